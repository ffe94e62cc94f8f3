"""Cao, Musé and Sur, "Extracting Meaningful Curves from Images" (2005)."""
