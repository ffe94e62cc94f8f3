"""The pictures of `particles.md`. Run it with `PYTHONPATH=benchmarks`."""

import sureline as sl
from panels import panels
from plates import plate
from skimage import data

IMAGES = {
    "A drawn plate": plate(201)[0],
    "Stained tissue": data.immunohistochemistry()[200:456, 130:386],
    "Gravel": data.gravel()[:256, :256],
}

if __name__ == "__main__":
    with panels("particles.jpg", 3, 2) as grid:
        cases = [(find, *case) for find in (sl.particles, sl.outlines) for case in IMAGES.items()]
        for axes, (find, title, image) in zip(grid, cases, strict=True):
            found = find(image)
            found.plot(axes).set_title(f"{title}: {len(found)} {find.__name__}")
