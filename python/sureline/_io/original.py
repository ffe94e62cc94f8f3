"""What a result remembers of its image, so that it is never drawn over another."""

from typing import NamedTuple

import numpy as np

from sureline._io.image import Address, Image, checksum, read_at


class Original(NamedTuple):
    checksum: int
    address: Address | None
    image: Image | None
    """The pixels, which may be the user's own array. Those of a file are read again instead."""
    window: tuple[slice, slice] | None = None
    """Where `image` lies in the frame, if it is only the part that has data."""

    @classmethod
    def of(cls, image: Image) -> Original:
        return cls(image._checksum, image._address, None if image._address else image._detached())

    def restored(self, shape: tuple[int, int] | None) -> Image | None:
        """The image, or None if its file is gone."""
        image = self.image
        if image is None and self.address is not None and self.address.path.is_file():
            image = read_at(self.address)
        if image is None:
            return None
        if checksum(image.pixels) != self.checksum:
            raise ValueError(
                f"{image.path or 'the array'} has changed since the curves were found in it: "
                "pass image=False, or the image to draw over"
            )
        if self.window is None or shape is None:
            return image
        pixels = np.zeros((*shape, image.pixels.shape[2]), image.pixels.dtype)
        valid = np.zeros(shape, bool)
        pixels[self.window] = image.pixels
        valid[self.window] = True if image.valid is None else image.valid
        return Image._borrowing(pixels, valid)
