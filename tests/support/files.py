"""Files that no library writes."""

import zlib


def png(header, rows=b"\0\x07"):
    """A PNG of some chunks, each a name and its bytes, and then these filtered rows."""
    chunks = [*header, (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)
        for name, body in chunks
    )
