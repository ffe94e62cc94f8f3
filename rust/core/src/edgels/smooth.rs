//! Adaptive-window smoothing of a path, sixteen edgels at a time.
//!
//! A circle is fitted to the edgels nearby, as far as the path turns little, and the edgel moves
//! onto it. Blur and a straight window both pull an edge of curvature κ towards its centre, by
//! κ/2 times their variance along the edge; the circle gives κ, so that is undone too.

use super::EdgelFit;
use super::graph::Path;
use crate::edge_model::bend::shrinkage;
use crate::geometry::Point;
use crate::geometry::fits::CircleSums;
use crate::runtime::simd::*;

/// The most neighbours smoothed on each side.
const NEIGHBOURS: usize = 12;
/// The cosine of the turn at which smoothing stops, so that corners stay where they are.
const LEAST_COSINE: f32 = 0.8;
/// How far an edgel may move, in its own standard errors.
const GREATEST_MOVE: f32 = 2.5;

#[derive(Debug, Clone, Copy)]
pub struct Vertex {
    pub at: Point,
    pub blur: f32,
    pub contrast: f32,
    /// κ/2, positive when the curve turns to its brighter side; 0 where it is not known.
    pub bend: f32,
}

/// A path's edgels by attribute, between margins. Those of a closed path continue it; otherwise
/// they are zeros, whose tangent is aligned with no other.
#[derive(Default)]
pub struct Smoother {
    /// From the edgel before.
    step: [Vec<f32>; 2],
    tangent: [Vec<f32>; 2],
    weight: Vec<f32>,
    blur_variance: Vec<f32>,
    contrast: Vec<f32>,
    spacing: Vec<f32>,
    vertices: Vec<Vertex>,
}

impl Smoother {
    /// One vertex for each edgel of the path.
    pub fn smoothed(&mut self, fits: &[EdgelFit], path: &Path) -> &[Vertex] {
        self.load(fits, path);
        vectorised!(smooth_all(self, fits, path));
        &self.vertices
    }

    fn load(&mut self, fits: &[EdgelFit], path: &Path) {
        let (vertices, count) = (&path.vertices, path.vertices.len());
        let ([dx, dy], [tx, ty]) = (&mut self.step, &mut self.tangent);
        let (weight, blur, contrast) = (
            &mut self.weight,
            &mut self.blur_variance,
            &mut self.contrast,
        );
        let mut columns =
            [dx, dy, tx, ty, weight, blur, contrast, &mut self.spacing].map(|column| {
                column.clear();
                column.resize(count + 2 * NEIGHBOURS + LANES + 1, 0.0);
                &mut column[..]
            });
        let overlap = if path.closed {
            NEIGHBOURS.min((count - 1) / 2)
        } else {
            0
        };
        let unrolled = [&vertices[count - overlap..], vertices, &vertices[..overlap]];
        let mut last = fits[vertices[0] as usize].at;
        for (place, &vertex) in (NEIGHBOURS - overlap..).zip(unrolled.into_iter().flatten()) {
            let fit = &fits[vertex as usize];
            let [dx, dy] = [0, 1].map(|axis| (fit.at[axis] - last[axis]) as f32);
            let ([tx, ty], weight) = (fit.tangent, fit.squared_error().recip());
            let row = [
                dx,
                dy,
                tx,
                ty,
                weight,
                fit.blur_variance(),
                fit.contrast,
                fit.spacing(),
            ];
            for (column, value) in columns.iter_mut().zip(row) {
                column[place] = value;
            }
            last = fit.at;
        }
    }

    /// How many neighbours in a row, on one side, are aligned with the edgels from `first` on.
    #[inline(always)]
    fn aligned<S: Simd>(&self, simd: S, first: usize, side: isize) -> Lanes<S> {
        let [tx, ty] = &self.tangent;
        let (x, y) = (load(simd, &tx[first..]), load(simd, &ty[first..]));
        let (mut count, mut is_aligned) = (zeros(simd), splat(simd, 1.0));
        for away in 1..NEIGHBOURS as isize + 1 {
            let other = first.wrapping_add_signed(side * away);
            let cosine = x * load(simd, &tx[other..]) + y * load(simd, &ty[other..]);
            is_aligned *= cosine.reaches(LEAST_COSINE);
            count += is_aligned;
        }
        count
    }

    /// The shift towards the brighter side, the blur, the contrast and the bend.
    #[inline(always)]
    fn smooth<S: Simd>(&self, simd: S, first: usize) -> [Lanes<S>; 4] {
        let load = |column: &[f32], place: usize| load(simd, &column[place..]);
        let (tx, ty) = (load(&self.tangent[0], first), load(&self.tangent[1], first));
        let (before, after) = (self.aligned(simd, first, -1), self.aligned(simd, first, 1));
        let taper = 1.0 / (before.at_least(after) + 1.0);

        let own = load(&self.weight, first);
        let mut sums = CircleSums([zeros(simd); 9]);
        sums.0[0] = own;
        let mut blur_variance = own * load(&self.blur_variance, first);
        let mut contrast = own * load(&self.contrast, first);
        for (side, count) in [(-1, before), (1, after)] {
            let [mut dx, mut dy] = [zeros(simd); 2];
            for away in 1..NEIGHBOURS as isize + 1 {
                let other = first.wrapping_add_signed(side * away);
                let step = other + usize::from(side < 0);
                dx += load(&self.step[0], step) * side as f32;
                dy += load(&self.step[1], step) * side as f32;
                let far = taper * away as f32;
                let weight = load(&self.weight, other) * (1.0 - far * far);
                let weight = weight * count.reaches(away as f32);
                sums.add(weight, [dx * tx + dy * ty, dy * tx - dx * ty]);
                blur_variance += weight * load(&self.blur_variance, other);
                contrast += weight * load(&self.contrast, other);
            }
        }
        let blur_variance = (blur_variance / sums.0[0]).at_least(0.0);

        let [offset, _, half_curvature] = sums.solve();
        let is_sound = (before + after).reaches(4.0)
            * splat(simd, f32::MAX).reaches(offset.abs() + half_curvature.abs());
        let bend = (is_sound * before.at_most(after).reaches(3.0)).pick(half_curvature, 0.0);
        let limit = GREATEST_MOVE / own.sqrt();
        let spacing = load(&self.spacing, first);
        let pull = shrinkage(
            bend * 2.0,
            blur_variance + spacing * spacing * 0.75 - 1.0 / 12.0,
        );
        let shift =
            is_sound.pick(offset.at_least(limit * -1.0).at_most(limit), 0.0) - pull.within(0.5);
        [shift, blur_variance.sqrt(), contrast / sums.0[0], bend]
    }
}

#[simd]
fn smooth_all<S: Simd>(simd: S, smoother: &mut Smoother, fits: &[EdgelFit], path: &Path) {
    smoother.vertices.clear();
    for (batch, vertices) in path.vertices.chunks(LANES).enumerate() {
        let [shift, blur, contrast, bend] = smoother.smooth(simd, NEIGHBOURS + batch * LANES);
        smoother
            .vertices
            .extend(vertices.iter().enumerate().map(|(lane, &vertex)| {
                let EdgelFit { at, tangent, .. } = fits[vertex as usize];
                let [dx, dy] = [-tangent[1], tangent[0]].map(|part| f64::from(shift[lane] * part));
                Vertex {
                    at: [at[0] + dx, at[1] + dy],
                    blur: blur[lane],
                    contrast: contrast[lane],
                    bend: bend[lane],
                }
            }));
    }
}
