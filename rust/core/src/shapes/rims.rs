//! Circles and ellipses, whole or in pieces.
//!
//! Seeds are whole contours, then arcs, then pairs of arcs that face each other. Each seed's shape is
//! regrown on the contour points near its rim whose normals agree with it, and is kept if those cover
//! half of the rim. Each point serves one shape, the best covered first.

use std::f64::consts::TAU;

use rayon::prelude::*;

use super::edges::{Edges, LONGEST_STEP, Piece, Placed, REACH};
use super::fit::{Fit, Found, Reach};
use super::models::{Ellipse, Rim};
use super::surest_first;
use crate::Result;
use crate::geometry::arc::Weighted;
use crate::geometry::{Point, cross, difference, distance, dot, moved, unit};
use crate::image::noise::Null;

/// A point is on a rim within so many pixels plus such a share of the minor semi-axis, and at most the third.
const TOLERANCE: [f64; 3] = [0.6, 0.025, 4.0];
/// The cosine of the angle within which its normal must agree.
const AGREEMENT: f64 = 0.95;
/// That is less by this over the square of the minor semi-axis, as the pixels square a small rim off.
const SMALL: f64 = 1.5;
/// The least share of a rim that must be seen. A short rim must be nearly whole, as many small things
/// look like half of one: so many pixels of it must be seen, or the last share.
const LEAST_COVERAGE: f64 = 0.5;
const LEAST_SEEN: f64 = 28.0;
const NEARLY_WHOLE: f64 = 0.8;
/// What lies beyond the image counts as this much seen, so a third is enough of a rim that the border cuts.
const BEYOND: f64 = 0.25;
/// A line that stands further off a rim than this, in pixels, is the side of a polygon.
const MOST_SAGITTA: f64 = 1.6;
/// In pixels.
const LEAST_AXIS: f64 = 1.5;
/// The least turn of an arc that is a seed, in radians.
const LEAST_TURN: f64 = 0.4;
/// While a shape grows it is probed at so many places, within these multiples of the tolerance.
const PROBES: usize = 32;
const WIDENINGS: [f64; 3] = [3.0, 2.0, 1.0];
/// How many partners an arc is tried with, and how far away they may be: in its lengths, and in pixels.
const PARTNERS: usize = 2;
const FURTHEST: [f64; 2] = [3.0, 400.0];

#[derive(Clone, Copy)]
struct Edgel {
    curve: u32,
    index: u32,
    normal: [f32; 2],
    /// The length of contour that it stands for, and that of the line that it lies on, or 0.
    step: f32,
    straight: f32,
}

struct Grown<M> {
    shape: M,
    /// 1 if it is brighter inside, else −1.
    polarity: f64,
    /// Its points, each as a contour and an index in that, in order round it.
    support: Vec<[u32; 2]>,
    coverage: f64,
}

struct Search<'a> {
    edges: &'a Edges<'a>,
    edgels: Placed<Edgel, 8>,
    /// For each point of the contours.
    is_claimed: Vec<bool>,
}

pub fn rims<M: Rim<N>, const N: usize>(
    edges: &Edges,
    eps: f64,
    null: Null,
) -> Result<Vec<Found<N>>> {
    let mut search = Search::new(edges);
    let whole = |curve: usize| search.of_contour::<M, N>(curve);
    let grown = (0..edges.lines.len())
        .into_par_iter()
        .filter_map(whole)
        .collect();
    // A contour that only partly follows its shape may have led it astray, so it waits for the arcs.
    let (sure, mut others): (Vec<Grown<M>>, Vec<Grown<M>>) =
        Vec::into_iter(grown).partition(|rim| rim.coverage >= NEARLY_WHOLE);
    let mut rims = search.claim(sure);
    others.extend(search.of_arcs::<M, N>()?);
    rims.extend(search.claim(others));

    let outline = |rim: &Grown<M>| {
        let (ellipse, count) = (
            rim.shape.ellipse(),
            rim.shape.ellipse().perimeter() as usize + 1,
        );
        circle(count)
            .cycle()
            .take(count + 1)
            .map(|u| moved(ellipse.centre, ellipse.times(u), 1.0))
            .collect()
    };

    let own = |rim: &Grown<M>| {
        rim.support
            .iter()
            .map(|&[curve, _]| edges.log10_nfa(curve as usize))
            .fold(f64::MAX, f64::min)
    };
    let log10_nfa = edges.tested(
        &rims.iter().map(outline).collect::<Vec<_>>(),
        rims.iter().map(own).collect(),
        null,
    )?;
    let passed = rims
        .par_iter()
        .zip(log10_nfa)
        .filter(|&(_, nfa)| nfa < eps.log10());
    let found = passed.filter_map(|(rim, log10_nfa)| {
        let mut samples = Vec::new();
        for &[curve, index] in &rim.support {
            edges.measure(
                curve as usize,
                index as usize..index as usize + 1,
                &rim.shape,
                &mut samples,
            );
        }
        let fit = Fit::new(
            rim.shape,
            &samples,
            Reach {
                first: tolerance(&rim.shape.ellipse()) + 1.0,
                ..REACH
            },
        )?;
        Some(Found {
            log10_nfa,
            polarity: rim.polarity,
            coverage: rim.coverage.min(1.0),
            ..fit.rim(&samples, LONGEST_STEP)
        })
    });
    surest_first(found.collect(), edges.cancel)
}

fn tolerance(ellipse: &Ellipse) -> f64 {
    (TOLERANCE[0] + TOLERANCE[1] * ellipse.semi_axes()[1]).min(TOLERANCE[2])
}

/// So many unit vectors, evenly round the circle.
fn circle(count: usize) -> impl Iterator<Item = Point> + Clone {
    let (sine, cosine) = (TAU / count as f64).sin_cos();
    let next = move |&[x, y]: &Point| Some([x * cosine - y * sine, x * sine + y * cosine]);
    std::iter::successors(Some([1.0, 0.0]), next).take(count)
}

/// A point of a seed, with its normal.
type Oriented = (Point, Point);

impl<'a> Search<'a> {
    fn new(edges: &'a Edges) -> Self {
        let mut straight = vec![0.0; edges.lines.points().len()];
        for piece in edges.pieces.iter().filter(|piece| piece.arc.is_line()) {
            for index in piece.span.clone() {
                straight[edges.lines.span(piece.curve).start + edges.wrapped(piece.curve, index)] =
                    piece.length as f32;
            }
        }
        let edgel = |curve: usize, index: usize| {
            let chord = edges.chord(curve, index);
            let (length, straight) = (
                dot(chord, chord).sqrt(),
                straight[edges.lines.span(curve).start + index],
            );
            let normal = [-chord[1], chord[0]].map(|part| (part / length) as f32);
            (
                edges.point(curve, index),
                Edgel {
                    curve: curve as u32,
                    index: index as u32,
                    normal,
                    step: length as f32 / 2.0,
                    straight,
                },
            )
        };
        let all = (0..edges.lines.len())
            .flat_map(|curve| (0..edges.count(curve)).map(move |index| edgel(curve, index)));
        let edgels = Placed::new(edges.shape(), all.collect());
        Self {
            edges,
            is_claimed: vec![false; edges.lines.points().len()],
            edgels,
        }
    }

    #[inline]
    fn place(&self, [curve, index]: [u32; 2]) -> usize {
        self.edges.lines.span(curve as usize).start + index as usize
    }

    /// A closed contour that keeps well within the tolerance needs no search.
    fn of_contour<M: Rim<N>, const N: usize>(&self, curve: usize) -> Option<Grown<M>> {
        let count = self.edges.count(curve);
        let seed = self.points(curve, 0..count, 24);
        let (shape, polarity, misfit) = self.through::<M, N>(&seed)?;
        if misfit > 0.5 || !self.edges.lines.is_closed(curve) {
            return self.grown(&seed);
        }
        let support = (0..count as u32)
            .map(|index| [curve as u32, index])
            .collect();
        Some(Grown {
            shape,
            polarity,
            support,
            coverage: 1.0,
        })
    }

    /// At most so many, evenly chosen.
    fn points(&self, curve: usize, span: std::ops::Range<usize>, most: usize) -> Vec<Oriented> {
        let count = span.len().min(most);
        let indices = (0..count).map(|k| span.start + (2 * k + 1) * span.len() / (2 * count));
        indices
            .map(|index| {
                (
                    self.edges.point(curve, index),
                    self.edges.normal(curve, index),
                )
            })
            .collect()
    }

    /// The shape through a seed, its polarity, and the seed's greatest distance from it in tolerances.
    fn through<M: Rim<N>, const N: usize>(&self, seed: &[Oriented]) -> Option<(M, f64, f64)> {
        let points: Vec<Weighted> = seed
            .iter()
            .map(|&(at, _)| Weighted { at, weight: 1.0 })
            .collect();
        let shape = M::through(&points)
            .filter(|shape| points.len() > N && self.is_plausible(&shape.ellipse()))?;
        let (mut outwards, mut furthest) = (0.0, 0.0f64);
        for &(at, normal) in seed {
            let place = shape.locate(at);
            (outwards, furthest) = (
                outwards + dot(place.normal, normal),
                furthest.max(place.gap.abs()),
            );
        }
        let misfit = furthest / tolerance(&shape.ellipse());
        (misfit < WIDENINGS[1] && outwards.abs() > 0.8 * seed.len() as f64).then_some((
            shape,
            -outwards.signum(),
            misfit,
        ))
    }

    fn least_coverage(&self, ellipse: &Ellipse) -> f64 {
        let [height, width] = self.edges.shape().map(|side| side as f64 - 1.5);
        let is_beyond = |&u: &Point| {
            let [x, y] = moved(ellipse.centre, ellipse.times(u), 1.0);
            x < 0.5 || y < 0.5 || x > width || y > height
        };
        LEAST_COVERAGE - BEYOND * circle(PROBES).filter(is_beyond).count() as f64 / PROBES as f64
    }

    /// Half of a larger rim could not be in the image.
    fn is_plausible(&self, ellipse: &Ellipse) -> bool {
        let ([major, minor], [height, width]) = (ellipse.semi_axes(), self.edges.shape());
        minor >= LEAST_AXIS && major < height.max(width) as f64
    }

    /// The unclaimed points that agree with a rim at the end of `u`, within `along` and `across` of it.
    #[inline]
    fn agreeing(
        &self,
        ellipse: &Ellipse,
        u: Point,
        polarity: f64,
        [along, across]: [f64; 2],
    ) -> impl Iterator<Item = (usize, f64)> {
        let (at, outwards) = (
            moved(ellipse.centre, ellipse.times(u), 1.0),
            unit(ellipse.over(u)),
        );
        let reach =
            [0, 1].map(|axis| outwards[axis].abs() * across + outwards[1 - axis].abs() * along);
        // A line of length L stands L²/8R off a rim whose radius of curvature is R.
        let ([xx, xy, yy], speed) = (ellipse.matrix, dot(ellipse.over(u), outwards));
        let longest = (8.0 * MOST_SAGITTA * speed.powi(3) / (xx * yy - xy * xy)).sqrt();
        let agreement = (AGREEMENT - SMALL / ellipse.semi_axes()[1].powi(2)).max(0.7);
        self.edgels
            .near(at, reach)
            .filter_map(move |(k, &(point, edgel))| {
                let (away, inwards) = (
                    difference(point, at),
                    -polarity * dot(edgel.normal.map(f64::from), outwards),
                );
                // Where the ground changes, the polarity may too. Such a point counts as further off.
                let gap = dot(away, outwards).abs() * if inwards > 0.0 { 1.0 } else { 2.0 }
                    + if inwards > 0.0 { 0.0 } else { 0.2 * across };
                let is_near = (gap <= across)
                    & (cross(outwards, away).abs() <= along)
                    & (inwards.abs() >= agreement);
                (is_near
                    && f64::from(edgel.straight) <= longest
                    && !self.is_claimed[self.place([edgel.curve, edgel.index])])
                .then_some((k, gap))
            })
    }

    fn grown<M: Rim<N>, const N: usize>(&self, seed: &[Oriented]) -> Option<Grown<M>> {
        let (mut shape, polarity, _) = self.through::<M, N>(seed)?;
        let nearest = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1);
        let mut points = Vec::with_capacity(PROBES + seed.len());
        for (round, widening) in WIDENINGS.into_iter().enumerate() {
            let ellipse = shape.ellipse();
            let window = [
                (0.2 * ellipse.semi_axes()[1]).clamp(0.8, 2.5),
                widening * tolerance(&ellipse),
            ];
            let hits = circle(PROBES)
                .filter_map(|u| self.agreeing(&ellipse, u, polarity, window).min_by(nearest));
            points.clear();
            points.extend(hits.map(|(k, _)| Weighted {
                at: self.edgels.items[k].0,
                weight: 1.0,
            }));
            if (points.len() as f64)
                < (self.least_coverage(&ellipse) - if round == 0 { 0.2 } else { 0.08 })
                    * PROBES as f64
            {
                return None;
            }
            // The seed is surer than what it has found so far.
            let weight = (widening - 1.0) * points.len() as f64 / seed.len() as f64;
            points.extend(seed.iter().map(|&(at, _)| Weighted { at, weight }));
            shape = M::through(&points).filter(|shape| self.is_plausible(&shape.ellipse()))?;
        }

        let ellipse = shape.ellipse();
        let (count, mut support) = (
            (TAU * ellipse.semi_axes()[0] / 3.0) as usize + 24,
            Vec::new(),
        );
        let (mut found, mut seen) = (Vec::new(), 0.0);
        for u in circle(count) {
            let along = 0.6 * TAU / count as f64 * dot(ellipse.over(u), ellipse.over(u)).sqrt();
            found.clear();
            found.extend(self.agreeing(&ellipse, u, polarity, [along, tolerance(&ellipse)]));
            let Some(&(best, _)) = found.iter().min_by(|a, b| nearest(a, b)) else {
                continue;
            };
            for &(k, _) in &found {
                let edgel = self.edgels.items[k].1;
                let is_new = !support
                    .iter()
                    .rev()
                    .take(8)
                    .chain(support.iter().take(8))
                    .any(|&other| other == [edgel.curve, edgel.index]);
                if is_new && edgel.curve == self.edgels.items[best].1.curve {
                    seen += f64::from(edgel.step);
                    support.push([edgel.curve, edgel.index]);
                }
            }
        }
        let coverage = seen / ellipse.perimeter();
        (coverage >= self.least_coverage(&ellipse)
            && (seen >= LEAST_SEEN || coverage >= NEARLY_WHOLE))
            .then_some(Grown {
                shape,
                polarity,
                support,
                coverage,
            })
    }

    /// Those whose points are nearly all still free, when the better covered have taken theirs.
    fn claim<M>(&mut self, mut rims: Vec<Grown<M>>) -> Vec<Grown<M>> {
        rims.sort_by(|a, b| b.coverage.total_cmp(&a.coverage));
        rims.retain(|rim| {
            let is_free = 4 * rim
                .support
                .iter()
                .filter(|&&point| self.is_claimed[self.place(point)])
                .count()
                < rim.support.len();
            for &point in &rim.support {
                let place = self.place(point);
                self.is_claimed[place] |= is_free;
            }
            is_free
        });
        rims
    }

    /// What grows from each unclaimed arc, alone or else with one of its best partners.
    fn of_arcs<M: Rim<N>, const N: usize>(&self) -> Result<Vec<Grown<M>>> {
        let middle = |piece: &Piece| {
            self.edges
                .point(piece.curve, piece.span.start + piece.span.len() / 2)
        };
        let is_seed = |piece: &&Piece| {
            let point = [
                piece.curve,
                self.edges
                    .wrapped(piece.curve, piece.span.start + piece.span.len() / 2),
            ];
            piece.arc.curvature().abs() * piece.length >= LEAST_TURN
                && !self.is_claimed[self.place(point.map(|part| part as u32))]
        };
        let arcs: Vec<&Piece> = self.edges.pieces.iter().filter(is_seed).collect();
        let seeds: Vec<Vec<Oriented>> = arcs
            .iter()
            .map(|arc| self.points(arc.curve, arc.span.clone(), 7))
            .collect();
        let inwards = |arc: &Piece| unit(difference(arc.arc.centre(), middle(arc)));
        let placed: Placed<(usize, Point), 32> = Placed::new(
            self.edges.shape(),
            arcs.iter()
                .enumerate()
                .map(|(k, arc)| (middle(arc), (k, inwards(arc))))
                .collect(),
        );
        let grow = |(own, arc): (usize, &&Piece)| {
            self.edges.cancel.check()?;
            let alone = self.grown::<M, N>(&seeds[own]);
            if alone
                .as_ref()
                .is_some_and(|rim| rim.coverage >= NEARLY_WHOLE)
            {
                return Ok(alone);
            }
            let (from, facing, curvature) = (middle(arc), inwards(arc), arc.arc.curvature());
            // Together they should cover a fair part of their rim, whose size is at least their distance.
            let reach = (FURTHEST[0] * arc.length).min(FURTHEST[1]);
            let partners =
                placed
                    .near(from, [reach; 2])
                    .filter_map(|(_, &(to, (other, its_facing)))| {
                        let (way, partner) = (difference(to, from), arcs[other]);
                        let ratio = partner.arc.curvature() / curvature;
                        let is_like = ratio > 0.0 && (N > 3 || (0.6..1.7).contains(&ratio));
                        let is_shorter = (partner.length, other) < (arc.length, own);
                        if !(is_like
                            && is_shorter
                            && distance(from, to) <= reach
                            && dot(way, facing) > 0.0
                            && dot(way, its_facing) < 0.0)
                        {
                            return None;
                        }
                        let seed = [&seeds[own][..], &seeds[other]].concat();
                        let (_, _, misfit) = self.through::<M, N>(&seed)?;
                        (misfit < 1.0).then_some(((misfit + 0.2) / partner.length, seed))
                    });
            let mut partners: Vec<_> = partners.collect();
            partners.sort_by(|a, b| a.0.total_cmp(&b.0));
            let paired = partners
                .iter()
                .take(PARTNERS)
                .filter_map(|(_, seed)| self.grown::<M, N>(seed));
            Ok(paired
                .chain(alone)
                .max_by(|a, b| a.coverage.total_cmp(&b.coverage)))
        };
        let grown: Result<Vec<Option<Grown<M>>>> = arcs.par_iter().enumerate().map(grow).collect();
        Ok(grown?.into_iter().flatten().collect())
    }
}
