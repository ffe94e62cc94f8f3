"""The pictures of `matching.md`. Run it with `PYTHONPATH=benchmarks`."""

import numpy as np
import sureline as sl
import trays
import views
from panels import panels
from skimage import data


def found_parts() -> None:
    grounds = {"bracket": data.gravel()[:300, :400] * 0.4, "clip": trays.GROUND}
    with panels("matching-find.jpg", 2, aspect=4 / 3) as grid:
        for axes, (name, ground) in zip(grid, grounds.items(), strict=True):
            image = trays.tray(trays.PARTS[name], 5, shape=(300, 400), ground=ground).image
            matches = sl.Shape(trays.template(trays.PARTS[name])).find(image)
            for number, match in enumerate(matches):
                match.plot(axes, color=f"C{number}", linewidth=1.6)
            axes.set_title(f"{len(matches)} of 10 {name}s")


def aligned_views() -> None:
    first = data.camera()
    with panels("matching-align.jpg", 3) as grid:
        grid[0].imshow(first, cmap="gray")
        grid[0].set_title("The first view")
        for axes, change in zip(grid[1:], ("tilt 3.5", "blur 4"), strict=True):
            view, true = views.changed(first, change, np.rot90(data.brick()))
            match = sl.align(first, view)
            error = views.transfer_error(match.matrix, true, first, view)
            match.plot(axes).set_title(f"{change.capitalize()}: {error:.2f} px off")


if __name__ == "__main__":
    found_parts()
    aligned_views()
