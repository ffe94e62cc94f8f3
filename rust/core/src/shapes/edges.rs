//! What all the detectors of shapes start from: an image's edgel contours, split into lines and arcs.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::fit::Reach;
use super::models::Model;
use crate::curves::{Curves, Polylines};
use crate::geometry::arc::{Arc, Scatter, Weighted};
use crate::geometry::index::{Cells, PointIndex};
use crate::geometry::stretches::{Prices, Splitter};
use crate::geometry::{Point, difference, distance, unit};
use crate::image::Image;
use crate::image::noise::Null;
use crate::steps::{EdgeSample, EdgeSamples, Pixels, noise_log10_nfa};
use crate::{Cancel, Result};

/// The root mean square distance at which a stretch of contour is still a line or an arc, in pixels.
const TOLERANCE: f64 = 0.25;
/// In nats for each correlation length. It is the most that keeps the bound on the noises of
/// `benchmarks/false_alarms.py`.
const REBATE: f32 = 1.5;
/// How far a measured sample may be from a shape found on the contours, and how far it always may.
pub const REACH: Reach = Reach {
    first: 1.5,
    least: 0.1,
};
/// Samples further apart than this, in pixels, have a gap between them.
pub const LONGEST_STEP: f64 = 2.5;

/// A line or an arc of one contour.
#[derive(Clone)]
pub struct Piece {
    pub curve: usize,
    /// Of the contour's points. It may run round a closed one.
    pub span: Range<usize>,
    /// Its distances grow towards the brighter side.
    pub arc: Arc,
    pub length: f64,
}

pub struct Edges<'a> {
    image: Image<'a>,
    pixels: Pixels<'a>,
    contours: &'a Curves,
    pub lines: Polylines<'a>,
    /// In the order of the contours, and along each.
    pub pieces: Vec<Piece>,
    pub cancel: &'a Cancel,
    samples: Vec<OnceLock<EdgeSamples>>,
}

impl<'a> Edges<'a> {
    pub fn new(image: Image<'a>, contours: &'a Curves, cancel: &'a Cancel) -> Result<Self> {
        let lines = contours.polylines();
        let samples = (0..lines.len()).map(|_| OnceLock::new()).collect();
        let mut edges = Self {
            image,
            pixels: Pixels::new(image)?,
            contours,
            lines,
            pieces: Vec::new(),
            cancel,
            samples,
        };
        let whole = |curve: usize| edges.split(curve, 0..edges.count(curve), Prices::OF_TOLERANCE);
        edges.pieces = (0..lines.len())
            .into_par_iter()
            .with_max_len(8)
            .flat_map_iter(whole)
            .collect();
        cancel.check()?;
        Ok(edges)
    }

    /// The lines and arcs of some points of a contour.
    pub fn split(&self, curve: usize, span: Range<usize>, prices: Prices) -> Vec<Piece> {
        let weight = TOLERANCE.powi(-2);
        let points: Vec<Weighted> = span
            .clone()
            .map(|k| Weighted {
                at: self.point(curve, k),
                weight,
            })
            .collect();
        let closed = self.lines.is_closed(curve) && span.len() == self.count(curve);
        let stretches = Splitter {
            points: &points,
            closed,
            prices,
        }
        .stretches();
        let pieces = stretches.into_iter().map(|stretch| {
            let span = span.start + stretch.span.start..span.start + stretch.span.end;
            let middle = span.start + span.len() / 2;
            let steps = (span.start + 1..span.end)
                .map(|k| distance(self.point(curve, k - 1), self.point(curve, k)));
            let arc = stretch
                .arc
                .facing(self.point(curve, middle), self.normal(curve, middle));
            Piece {
                curve,
                arc,
                length: steps.sum(),
                span,
            }
        });
        pieces.collect()
    }

    /// The number of a contour's points, without the repeat that closes it.
    #[inline]
    pub fn count(&self, curve: usize) -> usize {
        self.lines.span(curve).len() - usize::from(self.lines.is_closed(curve))
    }

    /// An index among a contour's points, from one that may have run round it.
    #[inline]
    pub fn wrapped(&self, curve: usize, mut index: usize) -> usize {
        while index >= self.count(curve) {
            index -= self.count(curve);
        }
        index
    }

    #[inline]
    pub fn point(&self, curve: usize, index: usize) -> Point {
        self.lines.curve(curve)[self.wrapped(curve, index)]
    }

    /// The chord from the point before to the point after.
    #[inline]
    pub fn chord(&self, curve: usize, index: usize) -> Point {
        let count = self.count(curve);
        let [before, after] = match self.lines.is_closed(curve) {
            true => [index + count - 1, index + 1],
            false => [index.saturating_sub(1), (index + 1).min(count - 1)],
        };
        difference(self.point(curve, after), self.point(curve, before))
    }

    /// Towards the brighter side.
    #[inline]
    pub fn normal(&self, curve: usize, index: usize) -> Point {
        let [x, y] = unit(self.chord(curve, index));
        [-y, x]
    }

    pub fn ends(&self, piece: &Piece) -> [Point; 2] {
        [piece.span.start, piece.span.end - 1].map(|end| self.point(piece.curve, end))
    }

    pub fn scatter(&self, piece: &Piece) -> Scatter {
        Scatter::of(piece.span.clone().map(|k| Weighted {
            at: self.point(piece.curve, k),
            weight: 1.0,
        }))
    }

    pub fn blur(&self, curve: usize, index: usize) -> f64 {
        let point = self.lines.span(curve).start + self.wrapped(curve, index);
        self.contours.blur.as_ref().map_or(1.0, |blur| blur[point])
    }

    /// That of the contour itself, under independent noise.
    pub fn log10_nfa(&self, curve: usize) -> f64 {
        self.contours
            .log10_nfa
            .as_ref()
            .map_or(f64::NEG_INFINITY, |all| all[curve])
    }

    /// Adds the measurements of the edge beside some points of a contour, which lie along `shape`.
    /// A contour is measured when it is first asked for.
    pub fn measure<const N: usize>(
        &self,
        curve: usize,
        span: Range<usize>,
        shape: &impl Model<N>,
        into: &mut Vec<EdgeSample>,
    ) {
        let EdgeSamples { samples, firsts } = self.samples[curve].get_or_init(|| {
            let (points, closed) = (self.lines.curve(curve), self.lines.is_closed(curve));
            // The work is cancelled again where the caller next checks.
            EdgeSamples::along(&self.pixels, points, closed, self.cancel)
                .unwrap_or_else(|_| EdgeSamples::unmeasured(points, closed))
        });
        for point in span.map(|index| self.wrapped(curve, index)) {
            into.extend(
                samples[firsts[point] as usize..firsts[point + 1] as usize]
                    .iter()
                    .map(|&sample| {
                        let place = shape.locate(sample.at);
                        EdgeSamples::unshrunk(sample, place.curvature, place.normal)
                    }),
            );
        }
    }

    /// For each of some outlines of shapes: the greater of the NFA that is its `own`, and that of the
    /// outline against the image's noise.
    pub fn tested(&self, outlines: &[Vec<Point>], own: Vec<f64>, null: Null) -> Result<Vec<f64>> {
        if null == Null::Independent {
            return Ok(own);
        }
        let curves = Curves::of(outlines.iter().map(|outline| (&outline[..], false)));
        let tested = noise_log10_nfa(curves.polylines(), &own, REBATE, self.image, self.cancel)?;
        Ok(own
            .into_iter()
            .zip(tested)
            .map(|(own, tested)| own.max(tested))
            .collect())
    }

    /// The nearest point of the image.
    pub fn within(&self, [x, y]: Point) -> Point {
        let [bottom, right] = self.shape().map(|side| side as f64 - 0.5);
        [x.clamp(-0.5, right), y.clamp(-0.5, bottom)]
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.image.raster.height, self.image.raster.width]
    }
}

/// Things that each have a place, to be looked up by it in cells of `SIDE` pixels.
pub struct Placed<T, const SIDE: usize> {
    index: PointIndex<SIDE, SIDE>,
    pub items: Vec<(Point, T)>,
}

impl<T: Copy, const SIDE: usize> Placed<T, SIDE> {
    pub fn new(shape: [usize; 2], items: Vec<(Point, T)>) -> Self {
        let cells = Cells::covering(shape);
        let cell_of: Vec<u32> = items.iter().map(|item| cells.of(item.0)).collect();
        let (index, order) = PointIndex::new(cells, &cell_of);
        Self {
            index,
            items: order.into_iter().map(|k| items[k as usize]).collect(),
        }
    }

    /// All within `reach` of a point along each axis, and some more, with their indices in `items`.
    #[inline]
    pub fn near(
        &self,
        point: Point,
        reach: [f64; 2],
    ) -> impl Iterator<Item = (usize, &(Point, T))> {
        self.index
            .near(point, reach)
            .flat_map(|run| run.clone().zip(&self.items[run]))
    }
}
