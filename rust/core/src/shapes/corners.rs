//! Corners and junctions: the places where the contours' lines and arcs meet, once they are extended.
//!
//! A contour turns away near a junction, so its own points there say little. Each edge that leaves the
//! place is an arm, and is fitted from where blur has left it in place. Two opposite arms are one edge
//! that passes through, and are fitted together: on a chessboard they have opposite polarity, so any
//! bias towards the bright side cancels. The place is the least-squares meeting of those fits.

use std::ops::Range;

use nalgebra::{Matrix2, SVector, Vector2};
use rayon::prelude::*;

use super::edges::{Edges, Piece, Placed, REACH};
use super::fit::{Fit, Found};
use super::models::{Circle, Line, Model};
use crate::Result;
use crate::edge_model::bend::rounded;
use crate::geometry::arc::Weighted;
use crate::geometry::{Point, cross, difference, distance, dot, moved, squared_distance};
use crate::image::noise::Null;
use crate::steps::EdgeSample;

/// The most arms that are reported for one place.
pub const MOST_ARMS: usize = 8;
/// The sine of the least angle between two edges that meet: 20°.
const LEAST_SINE: f64 = 0.34;
/// The cosines within which two arms are the same, and are one edge that passes through.
const SAME: f64 = 0.97;
const OPPOSITE: f64 = -0.996;
/// In pixels: the least and the greatest length over which an arm is fitted; how far aside it may pass
/// the place; and how far a seed may be from its corner.
const ARM: [f64; 2] = [4.0, 96.0];
const ASIDE: f64 = 1.6;
const SEED_REACH: f64 = 6.0;
/// The most that an arm may turn over the length that blur rounds, in radians.
const GENTLE: f64 = 0.25;

pub struct Corner {
    pub found: Found<2>,
    /// Those in which the edges leave it, as rising angles from x towards y, and then NaN.
    pub directions: [f64; MOST_ARMS],
}

struct Arm {
    piece: usize,
    span: Range<usize>,
    direction: Point,
    /// Its samples between these distances from the place are used.
    range: [f64; 2],
}

struct Junction {
    at: Point,
    arms: Vec<Arm>,
}

struct Search<'a> {
    edges: &'a Edges<'a>,
    /// Every other point of each piece: the piece, and the point's index in its contour.
    points: Placed<[u32; 2], 8>,
}

/// All of them, surest first; or for each seed the nearest, or a void one.
pub fn corners(
    edges: &Edges,
    seeds: Option<&[Point]>,
    eps: f64,
    null: Null,
) -> Result<Vec<Corner>> {
    let search = Search::new(edges);
    let mut places = search.places();
    if let Some(seeds) = seeds {
        let seeds: Placed<(), 16> = Placed::new(
            edges.shape(),
            seeds.iter().map(|&seed| (seed, ())).collect(),
        );
        places.retain(|&(at, _)| seeds.near(at, [SEED_REACH + 2.0; 2]).next().is_some());
    }
    let junctions: Vec<Junction> = places
        .into_par_iter()
        .filter_map(|(at, blur)| search.junction(at, blur))
        .collect();

    let arms = || {
        junctions
            .iter()
            .flat_map(|junction| junction.arms.iter().map(|arm| (junction.at, arm)))
    };
    let outline = |(at, arm): (Point, &Arm)| {
        let arc = edges.pieces[arm.piece].arc;
        [0.0, 0.5, 1.0]
            .map(|share| arc.foot(moved(at, arm.direction, share * arm.range[1])))
            .to_vec()
    };
    let own = arms()
        .map(|(_, arm)| edges.log10_nfa(edges.pieces[arm.piece].curve))
        .collect();
    let mut log10_nfa = edges
        .tested(&arms().map(outline).collect::<Vec<_>>(), own, null)?
        .into_iter();
    let tested: Vec<Vec<f64>> = junctions
        .iter()
        .map(|junction| log10_nfa.by_ref().take(junction.arms.len()).collect())
        .collect();
    let measured = junctions
        .into_par_iter()
        .zip(tested)
        .filter_map(|(junction, nfas)| search.measured(junction, &nfas, eps));
    let mut corners: Vec<Corner> = measured.collect();
    edges.cancel.check()?;
    corners.sort_by(|a, b| a.found.log10_nfa.total_cmp(&b.found.log10_nfa));
    let Some(seeds) = seeds else {
        return Ok(corners);
    };
    let placed: Placed<usize, 16> = Placed::new(
        edges.shape(),
        corners
            .iter()
            .zip(0..)
            .map(|(corner, k)| (corner.found.parameters, k))
            .collect(),
    );
    let nearest = |&seed: &Point| {
        let near = placed
            .near(seed, [SEED_REACH; 2])
            .map(|(_, &(at, k))| (distance(at, seed), k));
        match near
            .filter(|pair| pair.0 <= SEED_REACH)
            .min_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((_, k)) => Corner { ..corners[k] },
            None => Corner {
                found: Found::VOID,
                directions: [f64::NAN; MOST_ARMS],
            },
        }
    };
    Ok(seeds.iter().map(nearest).collect())
}

/// How far from where it meets another edge a contour's line or arc may end.
fn shortfall(blur: f64) -> f64 {
    (1.5 * rounded(blur) + 1.0).min(16.0)
}

impl<'a> Search<'a> {
    fn new(edges: &'a Edges) -> Self {
        let is_side = |(_, piece): &(usize, &Piece)| {
            piece.length >= ARM[0]
                && piece.arc.curvature().abs() * rounded(edges.blur(piece.curve, piece.span.start))
                    < GENTLE
        };
        let points = edges
            .pieces
            .iter()
            .enumerate()
            .filter(is_side)
            .flat_map(|(k, piece)| {
                let indices = piece.span.clone().step_by(2).chain([piece.span.end - 1]);
                indices
                    .map(move |index| (edges.point(piece.curve, index), [k as u32, index as u32]))
            });
        Self {
            edges,
            points: Placed::new(edges.shape(), points.collect()),
        }
    }

    /// The pieces that come within `reach` of a point, each with its nearest point and the square of that distance.
    fn pieces_near(&self, point: Point, reach: f64) -> Vec<(usize, usize, f64)> {
        let mut near: Vec<(usize, usize, f64)> = Vec::new();
        for (_, &(at, [piece, index])) in self.points.near(point, [reach; 2]) {
            let found = (piece as usize, index as usize, squared_distance(at, point));
            if found.2 <= reach * reach {
                match near.iter_mut().find(|other| other.0 == found.0) {
                    Some(other) if found.2 < other.2 => *other = found,
                    Some(_) => {}
                    None => near.push(found),
                }
            }
        }
        near
    }

    /// Where the end of a piece points at another piece, with the blur there. Of several that are close
    /// together, the one between the longest pieces stands for all.
    fn places(&self) -> Vec<(Point, f64)> {
        let edges = self.edges;
        let ends = self
            .points
            .items
            .par_iter()
            .filter(|&&(_, [piece, index])| {
                let span = &edges.pieces[piece as usize].span;
                index as usize == span.start || index as usize == span.end - 1
            });
        let meetings = ends.flat_map_iter(|&(end, [own, index])| {
            let piece = &edges.pieces[own as usize];
            let blur = edges.blur(piece.curve, index as usize);
            let others = self
                .pieces_near(end, 1.5 * shortfall(blur))
                .into_iter()
                .filter(move |other| other.0 != own as usize);
            others.filter_map(move |(other, index, _)| {
                let other = &edges.pieces[other];
                let (at, cosine) = piece.arc.meeting(&other.arc, end);
                let far = distance(at, end).max(distance(at, edges.point(other.curve, index)));
                let is_meeting =
                    1.0 - cosine * cosine >= LEAST_SINE * LEAST_SINE && far <= shortfall(blur);
                is_meeting.then(|| {
                    (
                        at,
                        (
                            piece.length.min(other.length).min(ARM[1]) * (1.0 - cosine * cosine)
                                - far,
                            blur,
                        ),
                    )
                })
            })
        });
        let placed: Placed<(f64, f64), 16> = Placed::new(edges.shape(), meetings.collect());
        let is_best = |&(own, &(at, (merit, blur))): &(usize, &(Point, (f64, f64)))| {
            let reach = rounded(blur).min(8.0);
            !placed
                .near(at, [reach; 2])
                .any(|(other, &(its, (its_merit, _)))| {
                    (its_merit, other) > (merit, own) && distance(at, its) < reach
                })
        };
        placed
            .items
            .iter()
            .enumerate()
            .filter(is_best)
            .map(|(_, &(at, (_, blur)))| (at, blur))
            .collect()
    }

    /// The arms that leave a place, longest first.
    fn junction(&self, at: Point, blur: f64) -> Option<Junction> {
        let (clear, mut arms) = (rounded(blur) * 1.0f64, Vec::new());
        for (index, nearest, _) in self.pieces_near(at, shortfall(blur) + 1.0) {
            let piece = &self.edges.pieces[index];
            let (gap, [nx, ny]) = piece.arc.locate(at);
            for (forwards, span) in [
                (-1.0, piece.span.start..nearest + 1),
                (1.0, nearest..piece.span.end),
            ] {
                let (direction, longest) = (
                    [ny * forwards, -nx * forwards],
                    span.len().min(ARM[1] as usize + 8),
                );
                let span = if forwards > 0.0 {
                    span.start..span.start + longest
                } else {
                    span.end - longest..span.end
                };
                let away = difference(
                    self.edges.point(
                        piece.curve,
                        if forwards > 0.0 {
                            span.end - 1
                        } else {
                            span.start
                        },
                    ),
                    at,
                );
                let length = dot(away, away).sqrt();
                if gap.abs() <= ASIDE && dot(away, direction) > 0.0 && length >= clear + ARM[0] {
                    arms.push(Arm {
                        piece: index,
                        span,
                        direction,
                        range: [
                            clear,
                            (length - 0.5 * clear).max(clear + ARM[0]).min(ARM[1]),
                        ],
                    });
                }
            }
        }
        arms.sort_by(|a, b| b.range[1].total_cmp(&a.range[1]));
        let mut distinct: Vec<Arm> = Vec::new();
        for arm in arms {
            if distinct.len() < MOST_ARMS
                && distinct
                    .iter()
                    .all(|other| dot(other.direction, arm.direction) < SAME)
            {
                distinct.push(arm);
            }
        }
        (distinct.len() >= 2).then_some(Junction { at, arms: distinct })
    }

    /// Its NFA is that of the surest pair of arms at an angle, and a pair is as sure as its weaker arm.
    fn measured(
        &self,
        Junction { at, arms }: Junction,
        log10_nfas: &[f64],
        eps: f64,
    ) -> Option<Corner> {
        let mut arms: Vec<(Arm, f64)> = arms.into_iter().zip(log10_nfas.iter().copied()).collect();
        let pairs = arms.iter().flat_map(|a| arms.iter().map(move |b| (a, b)));
        let crossing =
            pairs.filter(|(a, b)| cross(a.0.direction, b.0.direction).abs() >= LEAST_SINE);
        let log10_nfa = crossing
            .map(|(a, b)| a.1.max(b.1))
            .fold(f64::INFINITY, f64::min);
        if log10_nfa >= eps.log10() {
            return None;
        }
        // The arms do not depend on `eps`, unless it is looser than the default.
        arms.retain(|arm| arm.1 <= log10_nfa.max(0.0));

        let (mut sides, mut directions) = (Vec::new(), Vec::new());
        while !arms.is_empty() {
            let mut both = vec![arms.remove(0).0];
            let opposite = arms
                .iter()
                .position(|other| dot(other.0.direction, both[0].direction) < OPPOSITE);
            both.extend(opposite.map(|other| arms.remove(other).0));
            if let Some(side) = self.side(at, &both) {
                let [x, y] = [side.normal[1], -side.normal[0]];
                let signs = both.iter().map(|arm| dot(arm.direction, [x, y]).signum());
                directions.extend(signs.map(|sign| (sign * y).atan2(sign * x)));
                sides.push(side);
            }
        }
        let (mut left, mut right) = (Matrix2::zeros(), Vector2::zeros());
        for side in &sides {
            let normal = Vector2::from(side.normal);
            left += normal * normal.transpose() / side.variance;
            right -= normal * side.gap / side.variance;
        }
        let inverse = left.cholesky()?.inverse();
        let shift: Point = (inverse * right).into();
        let misfit: f64 = sides
            .iter()
            .map(|side| (side.gap + dot(shift, side.normal)).powi(2) / side.variance)
            .sum();
        let covariance = inverse * (misfit / (sides.len() as f64 - 2.0).max(1.0)).max(1.0);
        let mean =
            |value: fn(&Side) -> f64| sides.iter().map(value).sum::<f64>() / sides.len() as f64;
        directions.sort_by(f64::total_cmp);
        let found = Found {
            parameters: moved(at, shift, 1.0),
            covariance: covariance.into(),
            share: mean(|side| side.share),
            residual: mean(|side| side.residual),
            log10_nfa,
            ..Found::VOID
        };
        let directions = std::array::from_fn(|k| directions.get(k).copied().unwrap_or(f64::NAN));
        (sides.len() >= 2 && dot(shift, shift) < 9.0 && covariance.trace() < 4.0)
            .then_some(Corner { found, directions })
    }

    /// The fit of one arm, or of two that are opposite, over the same length of each.
    fn side(&self, at: Point, arms: &[Arm]) -> Option<Side> {
        let (line, mut samples) = (
            Line {
                origin: at,
                normal: [-arms[0].direction[1], arms[0].direction[0]],
            },
            Vec::new(),
        );
        let mut bend = 0.0f64;
        for arm in arms {
            let piece = &self.edges.pieces[arm.piece];
            self.edges
                .measure(piece.curve, arm.span.clone(), &line, &mut samples);
            bend = bend.max(piece.arc.curvature().abs());
        }
        let [near, far] = arms[arms.len() - 1].range;
        samples
            .retain(|sample| (near * near..=far * far).contains(&squared_distance(sample.at, at)));
        let points: Vec<Weighted> = samples
            .iter()
            .map(|sample| Weighted {
                at: sample.at,
                weight: 1.0,
            })
            .collect();
        let curved = || {
            let circle = Circle::through(&points)?;
            let unshrunk = |&sample: &EdgeSample| {
                crate::steps::EdgeSamples::unshrunk(
                    sample,
                    circle.radius.recip(),
                    circle.locate(sample.at).normal,
                )
            };
            Side::of(
                at,
                circle,
                &samples.iter().map(unshrunk).collect::<Vec<_>>(),
            )
        };
        (bend > 0.0f64)
            .then(curved)
            .flatten()
            .or_else(|| Side::of(at, Line::through(&points)?, &samples))
    }
}

/// Where a place lies from a fitted edge.
struct Side {
    gap: f64,
    normal: Point,
    variance: f64,
    share: f64,
    residual: f64,
}

impl Side {
    fn of<M: Model<N>, const N: usize>(
        at: Point,
        first: M,
        samples: &[EdgeSample],
    ) -> Option<Self> {
        let fit = Fit::new(first, samples, REACH)?;
        let place = fit.shape.locate(at);
        let gradient = SVector::from(place.gradient);
        let variance = gradient.dot(&(fit.covariance * gradient));
        Some(Self {
            gap: place.gap,
            normal: place.normal,
            variance,
            share: fit.share(),
            residual: fit.residual,
        })
    }
}
