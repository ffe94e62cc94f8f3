"""The pictures of `outlines.md` and of the README."""

import sureline as sl
from panels import panels
from skimage import data

IMAGES = {
    "Coins": data.coins(),
    "A page": data.page()[:, :250],
    "Handwriting": data.text()[:, 100:330],
    "A cell": data.cell()[230:530, 150:],
    "Galaxies": data.hubble_deep_field()[:300, :400],
    "A phantom": data.shepp_logan_phantom(),
}


def gallery() -> None:
    with panels("outlines.jpg", 3, 2, aspect=1.3) as grid:
        for axes, (title, image) in zip(grid, IMAGES.items(), strict=True):
            found = sl.outlines(image)
            found[found.parent < 0].plot(axes)
            found[found.parent >= 0].plot(axes, color="deepskyblue")
            axes.set_title(f"{title}: {len(found)}")


def front_page() -> None:
    with panels("front.jpg", 2, aspect=1.27) as (left, right):
        sl.detect(data.camera()).plot(left, linewidth=1).set(title="sl.detect", ylim=(440, 37))
        sl.outlines(data.coins()).plot(right, linewidth=1.2).set_title("sl.outlines")


if __name__ == "__main__":
    gallery()
    front_page()
