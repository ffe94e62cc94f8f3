"""Aligning two views, and finding a shape."""
