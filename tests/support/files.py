"""Files that no library writes."""

import zlib

import tifffile


def png(header, rows=b"\0\x07"):
    """A PNG of some chunks, each a name and its bytes, and then these filtered rows."""
    chunks = [*header, (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)
        for name, body in chunks
    )


def write_ome_set(folder, channels):
    """One OME image whose channels are the files `0.ome.tif`, `1.ome.tif` and so on."""
    folder.mkdir(exist_ok=True)
    ids = [f"urn:uuid:00000000-0000-0000-0000-{c:012}" for c in range(len(channels))]
    parts = "".join(f'<Channel ID="Channel:0:{c}" SamplesPerPixel="1"/>' for c in range(len(ids)))
    for c, name in enumerate(ids):
        parts += f'<TiffData FirstC="{c}" IFD="0" PlaneCount="1">'
        parts += f'<UUID FileName="{c}.ome.tif">{name}</UUID></TiffData>'
    sizes = 'SizeY="{}" SizeX="{}" SizeC="{}"'.format(*channels[0].shape, len(ids))
    for c, name in enumerate(ids):
        xml = (
            '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="{name}"><Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" '
            f'Type="uint8" {sizes} SizeZ="1" SizeT="1">{parts}</Pixels></Image></OME>'
        )
        tifffile.imwrite(folder / f"{c}.ome.tif", channels[c], description=xml, metadata=None)
