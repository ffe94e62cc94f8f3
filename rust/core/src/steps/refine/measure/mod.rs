//! Where the edge lies beside a curve, pixel by pixel along it, and how well that is known.
//!
//! 1. `transects`: a few of the curve's points tell the noise, and whether the edge is hard.
//! 2. `guide`: a smooth copy, with a station about every pixel. All else is offsets from it.
//! 3. `rows` and `fit`: a blurred step is fitted to the row or column through each station.
//! 4. `crowded`: rows that are clipped, or that reach another edge, get a fuller model.
//!
//! No offset is averaged with another here, so their errors are independent.

mod crowded;
mod edge;
mod equations;
mod fit;
mod guide;
mod neighbours;
mod noise;
mod pixels;
mod rows;
mod series;
mod transects;

pub use self::edge::Edge;
pub use self::guide::Guide;
pub use self::pixels::Pixels;
pub use self::series::{Ends, Series, blocks};
pub use self::transects::{Transect, Transects, steepest};
use crate::geometry::Point;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The standard error of a position spread evenly between two pixels: 1/√12.
pub const GRID_ERROR: f32 = 0.288_675;
/// The cosine of the least turn of a hard edge, within three stations each way, that is a corner.
const CORNER: f32 = 0.35;
/// The least change of offset over four stations that calls for a better guide, noise apart, in pixels.
const SWERVE: f32 = 0.25;
/// The greatest error of a station that shows the edge's shape clearly, in pixels.
const CLEAR: f32 = 0.2;

pub struct Measured<S: Simd> {
    pub guide: Guide<S>,
    pub transects: Transects,
    pub edge: Edge<S>,
    /// The share of the stations near each that are known.
    pub density: Series<S>,
}

/// `None` if the curve is too short, or the image is flat there.
#[simd]
pub fn measure<S: Simd>(
    simd: S,
    pixels: &Pixels,
    points: &[Point],
    closed: bool,
    cancel: &Cancel,
) -> Result<Option<Measured<S>>> {
    cancel.check()?;
    let Some(transects) = Transects::along(pixels, points) else {
        return Ok(None);
    };
    let Some(mut guide) = Guide::new(simd, points, closed, &transects) else {
        return Ok(None);
    };
    if transects.is_hard {
        let edge = staircase(&guide);
        return Ok(Some(Measured {
            density: edge.known.clone(),
            guide,
            transects,
            edge,
        }));
    }
    let mut edge = fit::along(&guide, pixels, &transects, cancel)?;
    let mut density = edge::bridge_gaps(&guide, &mut edge);
    if is_misguided(&guide, &edge)
        && let Some(better) = guide.through(&edge.offset, &transects)
    {
        guide = better;
        edge = fit::along(&guide, pixels, &transects, cancel)?;
        density = edge::bridge_gaps(&guide, &mut edge);
    }
    Ok(Some(Measured {
        guide,
        transects,
        edge,
        density,
    }))
}

/// Whether the edge is clear nearly everywhere, and shows that the guide has the wrong shape.
#[simd]
fn is_misguided<S: Simd>(guide: &Guide<S>, edge: &Edge<S>) -> bool {
    let [mut clear, mut astray] = [zeros(guide.simd); 2];
    for start in blocks(guide.count()) {
        let (known, error) = (edge.known.block(start), edge.error.block(start));
        let swerve = (edge.offset.shifted(start, 2) - edge.offset.shifted(start, -2)).abs();
        clear += known * splat(guide.simd, CLEAR).reaches(error);
        astray += known * swerve.reaches(error * 3.5 + SWERVE);
    }
    clear.reduce_sum() > 0.8 * guide.count() as f32 && astray.reduce_sum() > 0.0
}

/// A hard edge has no greys to fit, so the curve itself is the measurement. Its corners are unknown.
#[simd]
fn staircase<S: Simd>(guide: &Guide<S>) -> Edge<S> {
    let mut edge = Edge::unknown(guide);
    let ([rough_x, rough_y], [nx, ny]) = (&guide.rough, &guide.normal);
    for start in blocks(guide.count()) {
        let [x, y] = guide.block(start);
        let (dx, dy) = (rough_x.block(start) - x, rough_y.block(start) - y);
        edge.offset
            .set(start, dx * nx.block(start) + dy * ny.block(start));
        let turn: Lanes<S> = nx.shifted(start, -3) * nx.shifted(start, 3)
            + ny.shifted(start, -3) * ny.shifted(start, 3);
        edge.known.set(start, turn.reaches(CORNER));
    }
    edge.error.fill(GRID_ERROR);
    edge.offset.extend(guide.ends());
    edge
}
