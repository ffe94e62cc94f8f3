//! A closed curve as evenly spaced samples, and the image read across it.

use crate::geometry::{Point, arc_lengths, distance, resample, signed_area};
use crate::image::Plane;
use crate::runtime::simd::*;

/// The most pixels between samples.
const SPACING: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct RimSample {
    pub point: Point,
    /// A unit vector toward the bright side.
    pub normal: [f32; 2],
}

pub struct Rim {
    /// A whole number of [`SampleBatch`]s.
    pub samples: Vec<RimSample>,
    /// With the wiggles of noise evened out.
    pub length: f64,
    pub signed_area: f64,
    /// The mean distance between the curve's own points.
    pub resolution: f64,
}

impl Rim {
    pub fn new(points: &[Point]) -> Option<Self> {
        let mut places = Vec::new();
        let whole = Some(arc_lengths(points, &mut places)).filter(|whole| whole.is_normal())?;
        // A curve far larger than any image gets no more samples than its points can justify.
        let count = ((whole / SPACING) as usize).clamp(1, points.len() << 12);
        let count = count.next_multiple_of(LANES);
        let even: Vec<Point> = resample(points, &mut places, count).collect();
        let (reach, mut chords) = (if count > LANES { 2 } else { 1 }, 0.0);
        let wrapped = |index: usize| even[if index < count { index } else { index - count }];
        let sample = |index: usize| {
            let (from, to) = (wrapped(index + count - reach), wrapped(index + reach));
            let chord = distance(from, to).max(f64::MIN_POSITIVE);
            chords += chord;
            RimSample {
                point: even[index],
                normal: [from[1] - to[1], to[0] - from[0]].map(|c| (c / chord) as f32),
            }
        };
        let samples = (0..count).map(sample).collect();
        Some(Self {
            samples,
            length: chords / (2 * reach) as f64,
            signed_area: signed_area(points),
            resolution: whole / (points.len() - 1) as f64,
        })
    }

    pub fn batches(&self) -> usize {
        self.samples.len() / LANES
    }

    /// Samples spread all round the curve, from the one at `first` on.
    #[inline(always)]
    pub fn batch<'a, S: Simd>(
        &self,
        simd: S,
        plane: &'a Plane,
        first: usize,
    ) -> SampleBatch<'a, S> {
        let sample = |lane: usize| &self.samples[first + lane * self.batches()];
        let samples: [&RimSample; LANES] = std::array::from_fn(sample);
        let sizes = [plane.width, plane.height];
        let origin = [0, 1].map(|axis| (samples[0].point[axis] as usize).min(sizes[axis] - 1));
        let axis = |axis: usize| RimAxis {
            at: Lanes::from_fn(simd, |lane| {
                (samples[lane].point[axis] - origin[axis] as f64) as f32
            }),
            normal: Lanes::from_fn(simd, |lane| samples[lane].normal[axis]),
            limits: [
                -(origin[axis] as f32),
                (sizes[axis] - 1 - origin[axis]) as f32,
            ],
        };
        SampleBatch {
            plane,
            origin: plane.index(origin[0], origin[1]),
            axes: [axis(0), axis(1)],
        }
    }
}

/// ∮ of the step across a rim, from `offset` pixels on its dark side to as many on the other.
#[simd]
pub fn flux<S: Simd>(simd: S, rim: &Rim, plane: &Plane, offset: f32) -> f64 {
    let mut sum = zeros(simd);
    for first in 0..rim.batches() {
        let steps = rim.batch(simd, plane, first).steps(offset);
        sum += steps.reaches(f32::MIN).pick(steps, 0.0);
    }
    f64::from(sum.reduce_sum()) * rim.length / rim.samples.len() as f64
}

/// Sixteen samples and their normals, placed from a pixel nearby so that `f32` will do.
pub struct SampleBatch<'a, S: Simd> {
    plane: &'a Plane,
    origin: usize,
    axes: [RimAxis<S>; 2],
}

struct RimAxis<S: Simd> {
    at: Lanes<S>,
    normal: Lanes<S>,
    /// The first and last pixel of the image.
    limits: [f32; 2],
}

impl<S: Simd> RimAxis<S> {
    /// The cells that lie `offset` along the normals, and the places within them.
    #[inline(always)]
    fn cells(&self, offset: f32) -> (i32x16<S>, Lanes<S>) {
        let [first, last] = self.limits;
        let at = (self.at + self.normal * offset)
            .at_least(first)
            .at_most(last);
        let cells = (at - 0.5).at_least(first).at_most(last - 1.0).whole();
        (cells, at - cells.to_float::<Lanes<S>>())
    }
}

impl<S: Simd> SampleBatch<'_, S> {
    /// 0, or NaN along the border and no-data, where a truncated curve has no edge.
    #[inline(always)]
    pub fn presence(&self) -> Lanes<S> {
        let mut presence = self.steps(0.25) * 0.0;
        for RimAxis { at, limits, .. } in &self.axes {
            let is_out = at.reaches(limits[1]) + splat(at.simd, limits[0]).reaches(*at);
            presence = is_out.pick(f32::NAN, presence);
        }
        presence
    }

    #[inline(always)]
    pub fn steps(&self, offset: f32) -> Lanes<S> {
        self.read(offset) - self.read(-offset)
    }

    /// The image `offset` pixels to the bright side, or at the nearest point within it. NaN if a
    /// pixel around that has no data.
    #[inline(always)]
    pub fn read(&self, offset: f32) -> Lanes<S> {
        let (columns, across) = self.axes[0].cells(offset);
        let (rows, down) = self.axes[1].cells(offset);
        let stride = self.plane.stride();
        let [mut a, mut b, mut c, mut d] = [splat(down.simd, f32::NAN); 4];
        for lane in 0..LANES {
            let shift = rows[lane] as isize * stride as isize + columns[lane] as isize;
            let rest = self
                .plane
                .values
                .get(self.origin.wrapping_add_signed(shift)..);
            if let Some(cell) = rest.and_then(|rest| rest.get(..stride + 2)) {
                (a[lane], b[lane]) = (cell[0], cell[1]);
                (c[lane], d[lane]) = (cell[stride], cell[stride + 1]);
            }
        }
        let (upper, lower) = (a + across * (b - a), c + across * (d - c));
        upper + down * (lower - upper)
    }
}
