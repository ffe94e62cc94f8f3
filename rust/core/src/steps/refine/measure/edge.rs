//! What is known of the edge at each station of a guide.

use super::guide::Guide;
use super::series::{Series, blocks};
use crate::geometry::arc::Weighted;
use crate::runtime::simd::*;

/// How many stations each way stand in for one that is not known.
const BRIDGE: usize = 4;
/// What that adds to its error, in pixels.
const BRIDGED_ERROR: f32 = 0.1;

pub struct Edge<S: Simd> {
    /// 1 where the offset was measured, else 0.
    pub known: Series<S>,
    /// From the guide, along its normal.
    pub offset: Series<S>,
    /// The standard error of the offset: the part that is the station's own, and the part that it
    /// shares with its neighbours, which no averaging removes.
    pub error: Series<S>,
    pub bias: Series<S>,
    /// In the unit of the transects. This and the blur are zero where no step fits.
    pub contrast: Series<S>,
    pub blur: Series<S>,
}

/// Sixteen stations of an [`Edge`].
pub struct Stations<S: Simd> {
    pub known: Lanes<S>,
    pub offset: Lanes<S>,
    pub error: Lanes<S>,
    pub contrast: Lanes<S>,
    pub blur: f32,
}

impl<S: Simd> Edge<S> {
    pub fn unknown(guide: &Guide<S>) -> Self {
        let filled = |value: f32| Series::filled(guide.simd, value, guide.count());
        let [known, offset, bias, contrast, blur] = [0.0; 5].map(filled);
        Self {
            known,
            offset,
            error: filled(1.0),
            bias,
            contrast,
            blur,
        }
    }

    #[inline(always)]
    pub fn set(&mut self, start: usize, found: &Stations<S>) {
        let known = found.known;
        self.known.set(start, known);
        self.offset.set(start, known.pick(found.offset, 0.0));
        self.error.set(
            start,
            known.pick(found.error.at_least(1e-5).at_most(4.0), 1.0),
        );
        self.contrast.set(start, known.pick(found.contrast, 0.0));
        self.blur.set(start, known * found.blur);
    }

    /// The stations as points. None is taken to be known better than to `least_error`.
    pub fn points(&self, guide: &Guide<S>, least_error: f32) -> Vec<Weighted> {
        let point = |station: usize| Weighted {
            at: guide.point(&self.offset, station),
            weight: (self.known[station] / self.error[station].max(least_error).powi(2)).into(),
        };
        (0..guide.count()).map(point).collect()
    }
}

/// Fills short gaps, and smooths the contrast and the blur. Returns the share of the stations nearby
/// that are known.
#[simd]
pub fn bridge_gaps<S: Simd>(guide: &Guide<S>, edge: &mut Edge<S>) -> Series<S> {
    let ends = guide.ends();
    let density = edge.known.smoothed(BRIDGE, ends);
    let offset = edge.offset.smoothed(BRIDGE, ends);
    let error = edge.error.smoothed(BRIDGE, ends);
    for series in [&mut edge.contrast, &mut edge.blur] {
        *series = series.smoothed(BRIDGE, ends);
    }
    for start in blocks(guide.count()) {
        let (known, scale) = (
            edge.known.block(start),
            1.0 / density.block(start).at_least(1e-3),
        );
        let filled = known.pick(edge.offset.block(start), offset.block(start) * scale);
        edge.offset.set(start, filled);
        // An unknown station has had an error of 1, which the mean is cleared of.
        let nearby = (error.block(start) + density.block(start) - 1.0).at_least(0.0) * scale;
        edge.error.set(
            start,
            known.pick(
                edge.error.block(start),
                (nearby + BRIDGED_ERROR * scale).at_most(4.0),
            ),
        );
        for series in [&mut edge.contrast, &mut edge.blur] {
            series.set(start, series.block(start) * scale);
        }
    }
    edge.offset.extend(ends);
    density
}
