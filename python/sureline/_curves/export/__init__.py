"""The exports. Each function takes the curves first, and is a method of `Curves`.

Those that lie over the image (SVG, PNG, labels, ImageJ, napari) are always in its pixels. The
others are in the curves' own coordinates, which `transform` changes.
"""
