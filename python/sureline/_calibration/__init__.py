"""Restoring the bound on noise of correlated pixels."""
