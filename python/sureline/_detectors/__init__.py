"""The detectors, and the ways to combine and run them."""
