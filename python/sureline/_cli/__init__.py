"""The command `sureline`."""
