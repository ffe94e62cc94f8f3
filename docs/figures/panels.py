"""What the scripts in this folder share. Run one to remake its pictures in `docs/images`."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from PIL import Image

IMAGES = Path(__file__).parents[1] / "images"
WIDTH = 12


@contextmanager
def panels(name: str, columns: int, rows: int = 1, aspect: float = 1) -> Iterator[list[Axes]]:
    """Bare axes, each `aspect` times as wide as high, that are saved as `name` at the end."""
    height = rows * (WIDTH / columns / aspect + 0.35)
    figure, _ = plt.subplots(rows, columns, figsize=(WIDTH, height), layout="constrained")
    for axes in figure.axes:
        axes.axis("off")
    yield list(figure.axes)
    figure.savefig(buffer := io.BytesIO(), dpi=100)
    plt.close(figure)
    Image.open(buffer).convert("RGB").save(IMAGES / name, quality=85, subsampling=0)
