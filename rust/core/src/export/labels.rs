//! Label images.

use crate::curves::regions::Regions;
use crate::geometry::fill::paint;
use crate::image::check_shape;
use crate::runtime::memory::try_filled;
use crate::{Cancel, Result};

/// For each pixel, one more than the index of the outer curve of its innermost region, or 0.
pub fn labels(regions: &Regions, [height, width]: [usize; 2], cancel: &Cancel) -> Result<Vec<i32>> {
    check_shape(height, width)?;
    let curves = 0..regions.curves.len();
    let mut outwards: Vec<usize> = curves.filter(|&curve| regions.has_inside(curve)).collect();
    outwards.sort_by_key(|&curve| (regions.areas[curve].abs().to_bits(), -regions.depth[curve]));
    let layer = |curve| (regions.curves.curve(curve), regions.cover[curve] as i32 + 1);
    let layers: Vec<_> = outwards.into_iter().map(layer).collect();
    let mut image = try_filled(0, height * width, "labels")?;
    paint(&layers, &mut image, width, cancel)?;
    Ok(image)
}
