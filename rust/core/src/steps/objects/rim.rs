//! A closed curve as evenly spaced samples, and the image read across it.

use crate::geometry::{Point, between, distance, length, signed_area};
use crate::image::Plane;
use crate::runtime::simd::{LANES, Lanes, in_turn};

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
        let whole = length(points);
        // A curve far larger than any image gets no more samples than its points can justify.
        let count = ((whole / SPACING) as usize).clamp(1, points.len() << 12);
        let count = count.next_multiple_of(LANES);
        let (mut even, mut passed) = (Vec::with_capacity(count), 0.0);
        let spacing = whole / count as f64;
        for ends in points.windows(2) {
            let (start, extent) = (passed, distance(ends[0], ends[1]));
            passed += extent;
            while even.len() < count && even.len() as f64 * spacing < passed {
                let along = (even.len() as f64 * spacing - start) / extent;
                even.push(between(ends[0], ends[1], along));
            }
        }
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
        let samples = (even.len() == count).then(|| (0..count).map(sample).collect())?;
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
    pub fn batch<'a>(&self, plane: &'a Plane, first: usize) -> SampleBatch<'a> {
        let sample = |lane: usize| &self.samples[first + lane * self.batches()];
        let samples: [&RimSample; LANES] = std::array::from_fn(sample);
        let sizes = [plane.width, plane.height];
        let origin = [0, 1].map(|axis| (samples[0].point[axis] as usize).min(sizes[axis] - 1));
        let axis = |axis: usize| RimAxis {
            at: Lanes::from_fn(|lane| (samples[lane].point[axis] - origin[axis] as f64) as f32),
            normal: Lanes::from_fn(|lane| samples[lane].normal[axis]),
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
#[multiversion::multiversion(targets = "simd")]
pub fn flux(rim: &Rim, plane: &Plane, offset: f32) -> f64 {
    let mut sum = Lanes::default();
    for first in in_turn(0..rim.batches()) {
        let steps = rim.batch(plane, first).steps(offset);
        sum += steps.map(|step| if step.is_nan() { 0.0 } else { step });
    }
    f64::from(sum.sum()) * rim.length / rim.samples.len() as f64
}

/// Sixteen samples and their normals, placed from a pixel nearby so that `f32` will do.
pub struct SampleBatch<'a> {
    plane: &'a Plane,
    origin: usize,
    axes: [RimAxis; 2],
}

struct RimAxis {
    at: Lanes,
    normal: Lanes,
    /// The first and last pixel of the image.
    limits: [f32; 2],
}

impl RimAxis {
    /// The cells that lie `offset` along the normals, and the places within them.
    #[inline(always)]
    fn cells(&self, offset: f32) -> ([i32; LANES], Lanes) {
        let [first, last] = self.limits;
        let at = (self.at + self.normal * offset).max(first).min(last);
        let cells = (at - 0.5).max(first).min(last - 1.0).whole();
        (cells, at - Lanes::from_fn(|lane| cells[lane] as f32))
    }
}

impl SampleBatch<'_> {
    /// 0, or NaN along the border and no-data, where a truncated curve has no edge.
    #[inline(always)]
    pub fn presence(&self) -> Lanes {
        let mut presence = self.steps(0.25) * 0.0;
        for RimAxis { at, limits, .. } in &self.axes {
            let is_out = at.at_least(limits[1]) + Lanes::from(limits[0]).at_least(*at);
            presence = is_out.pick(f32::NAN, presence);
        }
        presence
    }

    #[inline(always)]
    pub fn steps(&self, offset: f32) -> Lanes {
        self.read(offset) - self.read(-offset)
    }

    /// The image `offset` pixels to the bright side, or at the nearest point within it. NaN if a
    /// pixel around that has no data.
    #[inline(always)]
    pub fn read(&self, offset: f32) -> Lanes {
        let (columns, across) = self.axes[0].cells(offset);
        let (rows, down) = self.axes[1].cells(offset);
        let stride = self.plane.stride();
        let [mut a, mut b, mut c, mut d] = [Lanes::from(f32::NAN); 4];
        for lane in 0..LANES {
            let shift = rows[lane] as isize * stride as isize + columns[lane] as isize;
            let rest = self
                .plane
                .values
                .get(self.origin.wrapping_add_signed(shift)..);
            if let Some(cell) = rest.and_then(|rest| rest.get(..stride + 2)) {
                (a.0[lane], b.0[lane]) = (cell[0], cell[1]);
                (c.0[lane], d.0[lane]) = (cell[stride], cell[stride + 1]);
            }
        }
        let (upper, lower) = (a + across * (b - a), c + across * (d - c));
        upper + down * (lower - upper)
    }
}
