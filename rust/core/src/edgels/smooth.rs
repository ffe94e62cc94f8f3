//! smoothing each edgel of a path with its neighbours on it, sixteen edgels at a time.
//!
//! A circle is fitted to the edgels nearby, as far as the path turns little, and the edgel moves
//! onto it. Blur and a straight window both pull an edge of curvature κ towards its centre, by
//! κ/2 times their variance along the edge; the circle gives κ, so that is undone too.

use super::MeasuredEdgel;
use super::graph::Path;
use crate::geometry::Point;
use crate::runtime::simd::{LANES, Lanes};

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
    pub fn smoothed(&mut self, fits: &[MeasuredEdgel], path: &Path) -> &[Vertex] {
        self.load(fits, path);
        smooth_all(self, fits, path);
        &self.vertices
    }

    fn load(&mut self, fits: &[MeasuredEdgel], path: &Path) {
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
    fn aligned(&self, first: usize, side: isize) -> Lanes {
        let [tx, ty] = &self.tangent;
        let (x, y) = (Lanes::load(&tx[first..]), Lanes::load(&ty[first..]));
        let (mut count, mut is_aligned) = (Lanes::default(), Lanes::from(1.0));
        for away in 1..NEIGHBOURS as isize + 1 {
            let other = first.wrapping_add_signed(side * away);
            let cosine = x * Lanes::load(&tx[other..]) + y * Lanes::load(&ty[other..]);
            is_aligned = is_aligned * cosine.at_least(LEAST_COSINE);
            count += is_aligned;
        }
        count
    }

    /// The shift towards the brighter side, the blur, the contrast and the bend.
    #[inline(always)]
    fn smooth(&self, first: usize) -> [Lanes; 4] {
        let load = |column: &[f32], place: usize| Lanes::load(&column[place..]);
        let (tx, ty) = (load(&self.tangent[0], first), load(&self.tangent[1], first));
        let (before, after) = (self.aligned(first, -1), self.aligned(first, 1));
        let taper = Lanes::from(1.0) / (before.max(after) + 1.0);

        let own = load(&self.weight, first);
        let mut sums = Sums {
            weight: own,
            ..Sums::default()
        };
        let mut blur_variance = own * load(&self.blur_variance, first);
        let mut contrast = own * load(&self.contrast, first);
        for (side, count) in [(-1, before), (1, after)] {
            let [mut dx, mut dy] = [Lanes::default(); 2];
            for away in 1..NEIGHBOURS as isize + 1 {
                let other = first.wrapping_add_signed(side * away);
                let step = other + usize::from(side < 0);
                dx += load(&self.step[0], step) * side as f32;
                dy += load(&self.step[1], step) * side as f32;
                let far = taper * away as f32;
                let weight = load(&self.weight, other) * (Lanes::from(1.0) - far * far);
                let weight = weight * count.at_least(away as f32);
                sums.add(weight, dx * tx + dy * ty, dy * tx - dx * ty);
                blur_variance += weight * load(&self.blur_variance, other);
                contrast += weight * load(&self.contrast, other);
            }
        }
        let blur_variance = (blur_variance / sums.weight).max(0.0);

        let [offset, half_curvature] = sums.circle();
        let is_sound = (before + after).at_least(4.0)
            * Lanes::from(f32::MAX).at_least(offset.abs() + half_curvature.abs());
        let bend = (is_sound * before.min(after).at_least(3.0)).pick(half_curvature, 0.0);
        let limit = Lanes::from(GREATEST_MOVE) / own.sqrt();
        let spacing = load(&self.spacing, first);
        let pull = bend * (blur_variance + spacing * spacing * 0.75 - 1.0 / 12.0);
        let shift = is_sound.pick(offset.max(limit * -1.0).min(limit), 0.0) - pull.within(0.5);
        [shift, blur_variance.sqrt(), contrast / sums.weight, bend]
    }
}

#[multiversion::multiversion(targets = "simd")]
fn smooth_all(smoother: &mut Smoother, fits: &[MeasuredEdgel], path: &Path) {
    smoother.vertices.clear();
    for (batch, vertices) in path.vertices.chunks(LANES).enumerate() {
        let [shift, blur, contrast, bend] = smoother.smooth(NEIGHBOURS + batch * LANES);
        smoother
            .vertices
            .extend(vertices.iter().enumerate().map(|(lane, &vertex)| {
                let MeasuredEdgel { at, tangent, .. } = fits[vertex as usize];
                let [dx, dy] =
                    [-tangent[1], tangent[0]].map(|part| f64::from(shift.0[lane] * part));
                Vertex {
                    at: [at[0] + dx, at[1] + dy],
                    blur: blur.0[lane],
                    contrast: contrast.0[lane],
                    bend: bend.0[lane],
                }
            }));
    }
}

/// Weighted sums over points that lie v along a tangent and u across it, with q = v² + u².
#[derive(Default)]
struct Sums {
    weight: Lanes,
    /// Of v, q and u; of each times v; and of q and u times q.
    plain: [Lanes; 3],
    with_v: [Lanes; 3],
    with_q: [Lanes; 2],
}

impl Sums {
    #[inline(always)]
    fn add(&mut self, weight: Lanes, v: Lanes, u: Lanes) {
        let q = v * v + u * u;
        let terms = [weight * v, weight * q, weight * u];
        self.weight += weight;
        for (k, term) in terms.into_iter().enumerate() {
            self.plain[k] += term;
            self.with_v[k] += term * v;
        }
        self.with_q[0] += terms[1] * q;
        self.with_q[1] += terms[2] * q;
    }

    /// The a and c of the least-squares circle u = a + b·v + c·q.
    #[inline(always)]
    fn circle(&self) -> [Lanes; 2] {
        let share = Lanes::from(1.0) / self.weight;
        let ([v, q, u], [vv, vq, vu], [qq, qu]) = (self.plain, self.with_v, self.with_q);
        let (v, q, u) = (v * share, q * share, u * share);
        let (vv, vq, vu) = (vv * share - v * v, vq * share - v * q, vu * share - v * u);
        let (qq, qu) = (qq * share - q * q, qu * share - q * u);
        let c = (qu * vv - vu * vq) / (qq * vv - vq * vq);
        let b = (vu - c * vq) / vv;
        [u - b * v - c * q, c]
    }
}
