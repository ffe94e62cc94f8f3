"""Compressible edgel graphs, after Casadei and Mitter."""
