"""The exports. Each function takes `Curves` first, and is one of its methods.

Those that lie over the image (SVG, PNG, labels, ImageJ, napari) are always in its pixels. The
others are in the curves' own coordinates, which `transform` changes.
"""
