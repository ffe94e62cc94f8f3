//! What a star shows of being one whole object. Each trait is free of size and of contrast.

use rayon::prelude::*;

use super::field::{Field, Points, is_known};
use super::path::TASK;
use super::star::{Ellipse, RAYS, Ring, Star, unit, vertices};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The fewest rays that must end where there is data, and have data beyond their ends.
const FEWEST_SEEN: [f32; 2] = [6.0, 3.0];
/// A path whose normals have a lower mean cosine with the gradient follows no edge.
const LEAST_ALIGNMENT: f32 = 0.45;
/// The cosines between which a normal comes to count as following the gradient.
const FOLLOWING: [f32; 2] = [0.7, 0.9];
/// Where the inside is read, as shares of the way to the outline.
const INSIDE: [f32; 3] = [0.2, 0.45, 0.65];
/// How far beyond the outline the ground is read: in radii, and at least in pixels of the field.
const BEYOND: [f32; 2] = [0.35, 2.5];

#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub star: Star,
    pub ellipse: Ellipse,
    /// The mean just outside, and how much higher that inside is.
    pub ground: f32,
    pub contrast: f32,
    pub traits: Traits,
}

/// "A against B" is A/(A + B).
#[derive(Debug, Clone, Copy)]
pub struct Traits {
    /// The share of the outline that has data, and that of the inside that has none.
    pub seen: f32,
    pub hidden: f32,
    /// The mean cosine of the outline's normal with the gradient, and the share of it that follows that.
    pub alignment: f32,
    pub aligned: f32,
    /// The share of the outline across which the field hardly falls.
    pub open: f32,
    /// How far up from the ground to the inside the outline lies.
    pub edge_level: f32,
    /// The slope inside, and the fall that goes on outside, each against the slope of the edge.
    pub texture: f32,
    pub skirt: f32,
    /// The contrast against what the edge's slope would climb in one radius.
    pub softness: f32,
    /// The deviations inside and of the ground, and the depth of a neck, each against the contrast.
    pub mottle: f32,
    pub uneven_ground: f32,
    pub neck: f32,
    /// The deepest concavity, in radii.
    pub dent: f32,
    /// ln of the ratio of the axes.
    pub elongation: f32,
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
    fn weight(self) -> f32 {
        self.0[1].reduce_sum()
    }

    #[inline(always)]
    fn get(self) -> f32 {
        self.0[0].reduce_sum() / self.weight().max(1e-9)
    }
}

#[simd]
fn measured<S: Simd>(simd: S, field: Field, star: &Star) -> Option<Candidate> {
    let (ellipse, ring, none) = (star.ellipse(simd), star.ring(simd), Mean([zeros(simd); 2]));
    let (radius, one) = (ellipse.radius(), splat(simd, 1.0));
    let reach = (BEYOND[0] * radius).max(BEYOND[1] * field.pixel());
    let [mut alignment, mut aligned, mut root_slope, mut edge] = [none; 4];
    let [mut inside, mut inner_energy, mut outside, mut outer_fall] = [none; 4];
    // On each ray, the values inside and the one outside.
    let (mut insides, mut grounds, mut dent) = (
        [[one; INSIDE.len()]; RAYS / LANES],
        [one; RAYS / LANES],
        zeros(simd),
    );
    for (block, first) in (0..RAYS).step_by(LANES).enumerate() {
        let own = vertices(simd, &ring, first);
        let points @ [x, y] = star.frame.along(own, one);
        let [nx, ny] = chord(simd, &ring, first, 1).1;
        let (value, [gx, gy]) = field.read(points);
        let (known, fall) = (is_known(value), -(gx * nx + gy * ny));
        let cosine = fall / (gx * gx + gy * gy + 1e-30).sqrt();
        alignment.add(cosine, known);
        let following = (cosine - FOLLOWING[0]) / (FOLLOWING[1] - FOLLOWING[0]);
        aligned.add(following.at_least(0.0).at_most(1.0), known);
        root_slope.add(fall.at_least(0.0).sqrt(), known);
        edge.add(value, known);
        let outward = [x - ellipse.centre[0], y - ellipse.centre[1]];
        for (ring, share) in INSIDE.into_iter().enumerate() {
            let (value, [gx, gy]) = field.read(ellipse.along(outward, splat(simd, share)));
            inside.add(value, splat(simd, share));
            inner_energy.add(gx * gx + gy * gy, known * share);
            insides[block][ring] = value;
        }
        let (value, [gx, gy]) = field.read([x + nx * reach, y + ny * reach]);
        outside.add(value, known);
        outer_fall.add(
            (-(gx * nx + gy * ny)).at_least(0.0),
            known * is_known(value),
        );
        grounds[block] = value;
        for apart in [2, 4] {
            let ([x, y], [nx, ny]) = chord(simd, &ring, first, apart);
            dent = (((x - own[0]) * nx + (y - own[1]) * ny) * known).at_least(dent);
        }
    }
    let (ground, contrast) = (outside.get(), inside.get() - outside.get());
    let is_seen = edge.weight() >= FEWEST_SEEN[0] && outside.weight() >= FEWEST_SEEN[1];
    if !(is_seen && inside.weight() > 0.0 && alignment.get() > LEAST_ALIGNMENT && contrast > 1e-12)
    {
        return None;
    }
    let [mut variance, mut ground_variance, mut open] = [none; 3];
    for (values @ [.., rim], own) in insides.into_iter().zip(grounds) {
        for value in values {
            let off = value - (ground + contrast);
            variance.add(off * off, one);
        }
        ground_variance.add((own - ground) * (own - ground), one);
        let step = (rim - own) / contrast;
        open.add(
            (1.0 - step * 2.0).at_least(0.0).at_most(1.0),
            is_known(step),
        );
    }
    let against = |part: f32, other: f32| part / (part + other + 1e-30);
    let (slope, [major, minor]) = (root_slope.get().powi(2), ellipse.axes().0);
    let traits = Traits {
        seen: edge.weight() / RAYS as f32,
        hidden: 1.0 - inside.weight() / (INSIDE.iter().sum::<f32>() * RAYS as f32),
        alignment: alignment.get(),
        aligned: aligned.get(),
        open: open.get(),
        edge_level: ((edge.get() - ground) / contrast).clamp(0.0, 1.0),
        texture: against(inner_energy.get().sqrt(), slope),
        skirt: against(outer_fall.get(), slope),
        softness: against(contrast, slope * radius),
        mottle: against(variance.get().sqrt(), contrast),
        uneven_ground: against(ground_variance.get().sqrt(), contrast),
        neck: against(neck(simd, field, &ellipse), contrast),
        dent: dent.reduce_max() / radius,
        elongation: (major / minor).ln(),
    };
    Some(Candidate {
        star: *star,
        ellipse,
        ground,
        contrast,
        traits,
    })
}

/// For sixteen vertices, the chord between those so far `apart` on either side: its start, and its
/// outward unit normal.
#[inline(always)]
fn chord<S: Simd>(simd: S, ring: &Ring, first: usize, apart: usize) -> (Points<S>, Points<S>) {
    let (from, to) = (
        vertices(simd, ring, first + RAYS - apart),
        vertices(simd, ring, first + apart),
    );
    (from, unit([to[1] - from[1], from[0] - to[0]]))
}

/// The deepest dip, along the major axis, in the brighter of the two flanks. Both are dark only where
/// two objects meet.
#[inline(always)]
fn neck<S: Simd>(simd: S, field: Field, ellipse: &Ellipse) -> f32 {
    let ([major, minor], [ux, uy]) = ellipse.axes();
    let along = (indices(simd) - 7.5) * (0.7 / 7.5);
    let (half, along) = ((1.0 - along * along).sqrt() * (0.75 * minor), along * major);
    let mut flanks = [half, -half];
    for flank in &mut flanks {
        let offsets = [along * ux - *flank * uy, along * uy + *flank * ux];
        *flank = field.values(ellipse.along(offsets, splat(simd, 1.0)));
    }
    let [left, right] = flanks;
    dip(is_known(left)
        .pick(left.at_least(right), f32::NAN)
        .to_array())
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
