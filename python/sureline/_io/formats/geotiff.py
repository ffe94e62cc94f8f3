"""GeoTIFFs, whose bands, no-data and place on the map are GDAL's to say."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sureline._arrays import Array
from sureline._io.formats.decoded import Decoded, Facts
from sureline._io.warning_filter import filtering

if TYPE_CHECKING:
    import tifffile

# Pixel scale, tie points, transformation, GeoKeys, and GDAL's metadata and no-data.
_TAGS = (33550, 33922, 34264, 34735, 42112, 42113)
_UNITS = {"metre": "m", "meter": "m", "unknown": None}
_LERC = 34887


def sidecars(path: Path) -> list[Path]:
    """The files beside a TIFF in which GDAL finds its mask or its place."""
    names = [f"{path.name}.msk", f"{path.name}.aux.xml", f"{path.name}w"]
    names += [f"{path.stem}.{suffix}" for suffix in ("tfw", "TFW", "wld")]
    return [other for name in names if (other := path.with_name(name)).is_file()]


def is_geotiff(tiff: tifffile.TiffFile, path: Path) -> bool:
    page = tiff.pages.first
    is_gdals = page.compression == _LERC or any(tag in page.tags for tag in _TAGS)
    return is_gdals or bool(sidecars(path))


def read_geotiff(path: Path, page: tifffile.TiffPage) -> Decoded:
    """The stored values of each band but alpha, masked as by `read(masked=True)`."""
    import rasterio
    from rasterio.enums import ColorInterp, MaskFlags

    with rasterio.Env():
        with filtering("ignore"):  # of a missing geotransform, or a rounded no-data value
            name = f"GTIFF_DIR:off:{page.offset}:{path}" if page.index else path
            raster = rasterio.open(name, driver="GTiff")
        with raster:
            flags = dict(zip(raster.indexes, raster.mask_flag_enums, strict=True))
            roles = dict(zip(raster.indexes, raster.colorinterp, strict=True))
            alphas = [band for band in roles if roles[band] == ColorInterp.alpha and band > 1]
            bands = [band for band in roles if band not in alphas]
            pixels: Array = np.empty((*raster.shape, len(bands)), raster.dtypes[0])
            raster.read(bands, out=np.moveaxis(pixels, 2, 0))
            hidden = None
            if MaskFlags.per_dataset in flags[1]:
                hidden = raster.read_masks([1]) == 0
            elif any(MaskFlags.all_valid not in flags[band] for band in bands):
                hidden = raster.read_masks(bands) == 0
            elif alphas:  # GDAL takes alpha for the mask only with two or four bands
                hidden = raster.read(alphas[-1:]) == 0
            if hidden is not None:
                hidden = np.broadcast_to(np.moveaxis(hidden, 0, 2), pixels.shape)
                pixels = np.ma.MaskedArray(pixels, hidden)
            names = tuple(raster.descriptions[band - 1] or "" for band in bands)
            return Decoded(pixels, False, _place(raster)._replace(channel_names=names))


def _place(raster: Any) -> Facts:
    if raster.transform.is_identity:
        return Facts()
    a, b, c, d, e, f = raster.transform[:6]
    # A geotransform starts at the corner of the first pixel, and ours at its centre.
    affine = np.array([[a, b, c + (a + b) / 2], [d, e, f + (d + e) / 2], [0, 0, 1]])
    if not (crs := raster.crs):
        return Facts(affine)
    unit = "degree" if crs.is_geographic else crs.linear_units
    authority = crs.to_authority(confidence_threshold=100)
    return Facts(affine, _UNITS.get(unit, unit), ":".join(authority) if authority else crs.to_wkt())
