"""A reader for each kind of image file."""
