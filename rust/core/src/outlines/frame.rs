//! Which side of a level is the object's, where the line itself cannot tell: at the border, at
//! no-data, and where two shapes meet at a corner. It is the side that holds less of the frame.

use crate::image::Plane;
use crate::runtime::quantile::quantile;

/// A little over a half, so that a frame that is parted evenly always counts as bright.
const SHARE: f64 = 0.55;

/// The usual value of the outermost pixels that have data. Objects are on the other side of a level.
pub fn ground(plane: &Plane) -> f32 {
    let mut outermost = Vec::new();
    let mut add_ends = |first: usize, step: usize, count: usize| {
        let mut known = (0..count)
            .map(|k| plane.values[first + k * step])
            .filter(|value| !value.is_nan());
        outermost.extend(
            [known.next(), known.next_back()]
                .into_iter()
                .flatten()
                .map(f64::from),
        );
    };
    (0..plane.height).for_each(|y| add_ends(plane.index(0, y), 1, plane.width));
    (0..plane.width).for_each(|x| add_ends(plane.index(x, 0), plane.stride(), plane.height));
    quantile(&mut outermost, SHARE) as f32
}
