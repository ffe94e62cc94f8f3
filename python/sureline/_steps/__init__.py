"""The steps, one in each file. `step.py` has what they share."""
