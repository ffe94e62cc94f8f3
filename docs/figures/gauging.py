"""The picture of `gauging.md`."""

import sureline as sl
from panels import panels
from skimage import data

CASES = [
    (sl.segments, data.rocket()[:, 100:527]),
    (sl.circles, data.coins()[:, 40:343]),
    (sl.ellipses, data.coffee()[:, 90:490]),
    (sl.corners, data.camera()[120:400, 160:440]),
]

if __name__ == "__main__":
    with panels("gauging.jpg", 4) as grid:
        for axes, (find, image) in zip(grid, CASES, strict=True):
            found = find(image)
            found.plot(axes).set_title(f"{len(found)} {find.__name__}")
