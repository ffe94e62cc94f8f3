//! What a star shows of being one whole object. Each trait is free of size and of contrast.

use rayon::prelude::*;

use super::field::{Field, is_known};
use super::k;
use super::path::TASK;
use super::star::{Ellipse, RAYS, Star, unit, vertices};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

pub const TRAITS: usize = 20;
/// The fewest rays that must end where there is data.
const FEWEST_SEEN: f32 = 6.0;
/// A path whose normals have a lower mean cosine with the gradient follows no edge.
const LEAST_ALIGNMENT: f32 = 0.45;
/// Where the inside is read, as shares of the way to the outline.
const INSIDE: [f32; 3] = [0.2, 0.45, 0.65];

#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub star: Star,
    pub ellipse: Ellipse,
    /// The mean inside, less that just outside.
    pub contrast: f32,
    pub ground: f32,
    /// The share of the outline that lies where there is data.
    pub seen: f32,
    pub traits: [f32; TRAITS],
}

/// The stars that follow an edge and are brighter than what is round them.
pub fn candidates(field: Field, stars: &[Star], cancel: &Cancel) -> Result<Vec<Candidate>> {
    let all = stars.par_iter().with_min_len(TASK).filter_map(|star| {
        let measured = cancel.check().map(|()| vectorised!(measured(field, star)));
        measured.transpose()
    });
    all.collect()
}

/// A mean that passes over NaN.
#[derive(Clone, Copy)]
struct Mean<S: Simd>([Lanes<S>; 2]);

impl<S: Simd> Mean<S> {
    #[inline(always)]
    fn add(&mut self, values: Lanes<S>, weights: Lanes<S>) {
        let weights = weights * is_known(values);
        self.0[0] += weights.pick(values * weights, 0.0);
        self.0[1] += weights;
    }

    #[inline(always)]
    fn get(self) -> f32 {
        self.0[0].reduce_sum() / self.0[1].reduce_sum().max(1e-9)
    }
}

#[simd]
fn measured<S: Simd>(simd: S, field: Field, star: &Star) -> Option<Candidate> {
    let (ellipse, ring, none) = (star.ellipse(simd), star.ring(simd), Mean([zeros(simd); 2]));
    let (radius, one) = (ellipse.radius(), splat(simd, 1.0));
    let reach = (k(3, 0.35) * radius).max(k(4, 2.5) * field.pixel());
    let [mut alignment, mut aligned, mut fall, mut root_fall, mut edge, mut inside, mut outside, mut inner_slope, mut inner_rise, mut outer_fall, mut residual, mut wrong] = [none; 12];
    let (mut edges, mut outsides, mut rims, mut seen, mut dent, mut follows) = ([one; 2], [one; 2], [one; 2], 0.0, zeros(simd), 0);
    let mut insides = [[one; 3]; 2];
    for (block, first) in (0..RAYS).step_by(LANES).enumerate() {
        let own = vertices(simd, &ring, first);
        let points @ [x, y] = star.frame.along(own, one);
        let (before, after) = (vertices(simd, &ring, first + RAYS - 1), vertices(simd, &ring, first + 1));
        let [nx, ny] = unit([after[1] - before[1], before[0] - after[0]]);
        let (value, [gx, gy]) = field.read(points);
        let (known, falls) = (is_known(value), -(gx * nx + gy * ny));
        let cosine = falls / (gx * gx + gy * gy + 1e-30).sqrt();
        seen += known.reduce_sum();
        alignment.add(cosine, known);
        aligned.add(((cosine - 0.7) * 5.0).at_least(0.0).at_most(1.0), known);
        wrong.add((cosine * -1.0).reaches(0.0), known);
        follows |= (cosine.reaches(0.7) + 1.0 - known).bits() << first;
        fall.add(falls.at_least(0.0), known);
        root_fall.add(falls.at_least(0.0).sqrt(), known);
        edge.add(value, known);
        edges[block] = value;
        let outward @ [dx, dy] = [x - ellipse.centre[0], y - ellipse.centre[1]];
        let [ux, uy] = unit([dx, dy]);
        for (ring, share) in INSIDE.into_iter().enumerate() {
            let (value, [gx, gy]) = field.read(ellipse.along(outward, splat(simd, share)));
            let rise = (gx * ux + gy * uy).at_least(0.0);
            inside.add(value, splat(simd, share));
            inner_slope.add(gx * gx + gy * gy, known * share);
            inner_rise.add(rise * rise, known * share);
            rims[block] = value;
            insides[block][ring] = known.pick(value, f32::NAN);
        }
        let (value, [gx, gy]) = field.read([x + nx * reach, y + ny * reach]);
        outside.add(value, known);
        outsides[block] = value;
        outer_fall.add((-(gx * nx + gy * ny)).at_least(0.0), known * is_known(value));
        let off = ellipse.squared_depths(points).sqrt() - 1.0;
        residual.add(off * off, known);
        for apart in [2, 4] {
            let (from, to) = (vertices(simd, &ring, first + RAYS - apart), vertices(simd, &ring, first + apart));
            let [ex, ey] = unit([to[0] - from[0], to[1] - from[1]]);
            dent = ((ex * (own[1] - from[1]) - ey * (own[0] - from[0])) * known).at_least(dent);
        }
    }
    let (top, ground, level) = (inside.get(), outside.get(), edge.get());
    let mut low = none;
    for block in 0..2 { low.add(outsides[block], splat(simd, ground).reaches(outsides[block])); }
    let contrast = top - ground + k(70, 0.0) * (ground - low.get());
    let has_ground = outside.0[1].reduce_sum() >= 3.0;
    if !(seen >= FEWEST_SEEN && has_ground && alignment.get() > k(71, LEAST_ALIGNMENT) && contrast > 1e-12) {
        return None;
    }
    let [mut edge_spread, mut outer_spread, mut inner_spread, mut lower, mut open, mut steps] = [none; 6];
    for block in 0..2 {
        let (along, around) = (edges[block] - level, outsides[block] - ground);
        edge_spread.add(along * along, one);
        outer_spread.add(around * around, one);
        lower.add(outsides[block], zeros(simd).reaches(around));
        for value in insides[block] { inner_spread.add((value - top) * (value - top), one); }
        let step = (rims[block] - outsides[block]) / contrast;
        open.add((1.0 - step * 2.0).at_least(0.0).at_most(1.0), is_known(step));
        steps.add(step, one);
    }
    let ([major, minor], _) = ellipse.axes();
    let (mut gap, mut gaps) = (0, !(follows as u32));
    while gaps != 0 && gap < RAYS {
        (gap, gaps) = (gap + 1, gaps & gaps.rotate_left(1));
    }
    let share = |part: f32, whole: f32| part / (part + whole + 1e-30);
    let slope = root_fall.get().powi(2);
    let [valley, neck] = valley(simd, field, &ellipse);
    let traits = [
        aligned.get(),
        slope / (fall.get() + 1e-30),
        share(edge_spread.get().sqrt(), contrast),
        ((level - ground) / contrast).clamp(0.0, 1.0),
        share(valley, contrast),
        dent.reduce_max() / radius,
        residual.get().sqrt(),
        (major / minor).ln(),
        share(inner_slope.get().sqrt(), slope),
        share(inner_rise.get().sqrt(), slope),
        share(outer_fall.get(), slope),
        share(outer_spread.get().sqrt(), contrast),
        share(inner_spread.get().sqrt(), contrast),
        open.get(),
        gap as f32 / RAYS as f32,
        1.0 - seen / RAYS as f32,
        alignment.get(),
        share(contrast, slope * radius),
        share(neck, contrast),
        1.0 - inside.0[1].reduce_sum() / (1.3 * RAYS as f32),
    ];
    Some(Candidate { star: *star, ellipse, contrast, ground: lower.get(), seen: seen / RAYS as f32, traits })
}

/// The deepest dip, along the major axis, in the means over the chords across it; and the same for the
/// brighter of the chords' ends, which dips where two objects meet in a neck.
#[inline(always)]
fn valley<S: Simd>(simd: S, field: Field, ellipse: &Ellipse) -> [f32; 2] {
    let ([major, minor], [ux, uy]) = ellipse.axes();
    let along = (indices(simd) - 7.5) * (0.7 / 7.5);
    let (half, along) = ((1.0 - along * along).sqrt() * minor, along * major);
    let (mut sum, mut ends) = (zeros(simd), splat(simd, f32::MIN));
    for share in [-0.75f32, -0.35, 0.0, 0.35, 0.75] {
        let across = half * share;
        let offsets = [along * ux - across * uy, along * uy + across * ux];
        let values = field.values(ellipse.along(offsets, splat(simd, 1.0)));
        sum += values;
        if share.abs() > 0.5 {
            ends = is_known(values).pick(values.at_least(ends), ends);
        }
    }
    [dip((sum * 0.2).to_array()), dip(is_known(sum).pick(ends, f32::NAN).to_array())]
}

/// How far a profile falls below both what went before and what follows. NaN is passed over.
#[inline(always)]
fn dip(profile: [f32; LANES]) -> f32 {
    let (mut highest, mut deepest, mut rims) = (f32::MIN, 0f32, [0.0; LANES]);
    for (rim, value) in rims.iter_mut().zip(profile) {
        highest = highest.max(value);
        *rim = highest;
    }
    highest = f32::MIN;
    for (rim, value) in rims.into_iter().zip(profile).rev() {
        highest = highest.max(value);
        deepest = deepest.max(highest.min(rim) - value);
    }
    deepest
}
