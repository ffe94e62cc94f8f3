//! Which side of a level is the object's, where the line itself cannot tell: at the border, at
//! no-data, and where two shapes meet at a corner. It is the side that holds less of the frame,
//! unless the pixels nearby can say.

use crate::image::Plane;
use crate::runtime::quantile::quantile;

/// A little over a half, so that a frame that is parted evenly always counts as bright.
const SHARE: f64 = 0.55;

/// A ring of pixels, as one point in each quarter, and how many of its sixteen must agree.
const RING: [[isize; 2]; 4] = [[24, 0], [22, 9], [17, 17], [9, 22]];
const MAJORITY: i32 = 13;

/// 1 if nearly all of a ring round a pixel is darker than the level, and −1 if it is brighter. So a small
/// object is known without the frame.
pub fn side_by_vote(plane: &Plane, pixel: usize, level: f32) -> Option<f32> {
    let ([x, y], mut darker, mut brighter) = (plane.pixel(pixel), 0, 0);
    for [dx, dy] in RING
        .into_iter()
        .flat_map(|[a, b]| [[a, b], [-b, a], [-a, -b], [b, -a]])
    {
        let within = |place: isize, side: usize| place.clamp(0, side as isize - 1) as usize;
        let value =
            plane.values[plane.index(within(x + dx, plane.width), within(y + dy, plane.height))];
        (darker, brighter) = (
            darker + i32::from(value < level),
            brighter + i32::from(value > level),
        );
    }
    (darker.max(brighter) >= MAJORITY).then_some(if darker > brighter { 1.0 } else { -1.0 })
}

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
