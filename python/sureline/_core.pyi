from sureline._arrays import Floats
from sureline._curves import Curves

VERSION: str
MAX_PIXELS: int

# curves.rs
def lengths(curves: Curves) -> Floats: ...
def signed_areas(curves: Curves) -> Floats: ...
