//! The test of each object against the noise that the image shows near it.
//!
//! Each side of an object's star gains or loses by the step across it, as any curve does in the noise
//! model; but a step that runs against the others counts for none. The object's *evidence* is the sum
//! all round, in the plane and at the octave where that is greatest. A star is not free to wander, so
//! it pays nothing for turning.
//!
//! Among crowded objects the model takes their own edges for noise. But noise seldom makes a crowd
//! of clear objects, so each neighbour adds its evidence less a price, up to a multiple of the object's
//! own: one with no evidence gains none. Then NFA = tests·exp(−evidence), with fewer tests for a larger object.
//!
//! The constants keep the bound in `benchmarks/particles.py`. So it is measured, not proved.

use rayon::prelude::*;

use super::candidate::Candidate;
use super::path::TASK;
use super::star::Ellipse;
use crate::geometry::box_pairs::overlapping_pairs;
use crate::geometry::{Point, between, distance};
use crate::image::noise::{Null, Sampled, View};
use crate::image::spikes::SpikeHeights;
use crate::image::{Image, Plane};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

const BINS: [usize; 6] = [1, 2, 4, 8, 16, 32];
/// An object is not tested at an octave where its radius is under so many pixels.
const LEAST_RADIUS: f32 = 2.0;
/// In deviations: the most that a step counts for.
const MOST_Z: f32 = 25.0;
/// In pixels of a plane: the correlation length of independent pixels, the longest that is believed,
/// and the most that one side speaks for.
const LENGTHS: [f32; 2] = [3.0, 5.0];
const LONGEST_SIDE: f32 = 4.0;
/// The deviations that a slope as great as the spikes' height counts for, and how many times weaker
/// spikes are at each octave.
const PER_SPIKE: f32 = 2.8;
const SPIKE_DECAY: f32 = 2.5;
/// Neighbours' centres are within this many times the sum of their radii. So many of them count.
const NEAR: f32 = 3.0;
const NEIGHBOURS: usize = 24;
/// The evidence that a neighbour must exceed, in nats; and the most that it adds, in the object's own.
const PRICE: f32 = 6.5;
const MOST_GIFT: f32 = 2.0;
/// The tests in each plane, for each square whose side is the object's radius: its places and shapes.
const TESTS: f64 = 150.0;
/// Where the image shows less noise than its rounding makes, a codec or a filter has flattened it. There
/// one deviation is taken to be so many steps of that rounding, in the object's contrast.
const FLATTENED: f32 = 3.0;

/// log₁₀ of each object's NFA. `image` has no spikes, and `spikes` are those that each plane had.
pub fn log10_nfa(
    objects: &[Candidate],
    image: Image,
    spikes: &[SpikeHeights],
    null: Null,
    cancel: &Cancel,
) -> Result<Vec<f64>> {
    let suits = |radius: f32, bin: usize| bin == 1 || radius >= LEAST_RADIUS * bin as f32;
    let mut views = Vec::new();
    for bin in BINS {
        if objects
            .iter()
            .any(|object| suits(object.ellipse.radius(), bin))
        {
            views.extend(image.noise(bin, cancel)?.into_iter().zip(spikes));
        }
    }
    let (palette, pixels) = (image.palette()?, &image.planes(1)?[0]);
    let (rounding, is_exact) = (
        palette
            .axes
            .iter()
            .map(|axis| axis.rounding)
            .fold(f32::MAX, f32::min),
        palette.is_exact(),
    );
    let own = objects.par_iter().with_min_len(TASK).map(|object| {
        cancel.check()?;
        let (polygon, radius) = (object.star.polygon(), object.ellipse.radius());
        let mut most_z = MOST_Z.min(object.contrast / (FLATTENED * rounding));
        if most_z < MOST_Z && shown_around(object, &polygon, pixels) > rounding {
            most_z = MOST_Z;
        }
        let suited = views.iter().filter(|(view, _)| suits(radius, view.plane.bin));
        let each = suited.map(|(view, spikes)| vectorised!(simd => Judge { view, spikes, null, most_z, is_exact }.evidence(simd, &polygon)));
        Ok(each.fold(0.0, f32::max))
    });
    let evidences = with_neighbours(objects, own.collect::<Result<_>>()?, cancel)?;
    let pixels = (image.raster.pixels() * spikes.len()) as f64;
    let nfa = |(object, evidence): (&Candidate, f32)| {
        let tests = TESTS * pixels / f64::from(object.ellipse.radius()).powi(2);
        (tests.ln() - f64::from(evidence)) / std::f64::consts::LN_10
    };
    Ok(objects.iter().zip(evidences).map(nfa).collect())
}

/// The deviation of the noise that two rings round an object show.
fn shown_around(object: &Candidate, polygon: &[Point], plane: &Plane) -> f32 {
    let centre = object.ellipse.centre.map(f64::from);
    let cell = |share: f64, corner: Point| {
        let [x, y] = plane.cell(between(centre, corner, share));
        plane.index(x as usize, y as usize)
    };
    let rings = [1.6, 2.4].map(|share| polygon[1..].iter().map(move |&corner| cell(share, corner)));
    let cells: Vec<usize> = rings.into_iter().flatten().collect();
    vectorised!(simd => Sampled::at(simd, plane, cells.as_chunks().0)).deviation as f32
}

fn with_neighbours(
    objects: &[Candidate],
    mut evidences: Vec<f32>,
    cancel: &Cancel,
) -> Result<Vec<f32>> {
    let reach = |index: usize| {
        Ellipse::circle(
            objects[index].ellipse.centre,
            NEAR * objects[index].ellipse.radius(),
        )
    };
    let gifts = overlapping_pairs(
        objects.len(),
        cancel,
        |index| reach(index).bounds(),
        |index| (index, reach(index)),
        |&(a, own), &(b, other)| {
            let apart = distance(own.centre.map(f64::from), other.centre.map(f64::from)) as f32;
            let gift = |to: usize, from: usize| {
                (
                    to,
                    (evidences[from] - PRICE)
                        .min(MOST_GIFT * evidences[to])
                        .max(0.0),
                )
            };
            (apart < own.radius() + other.radius()).then(|| [gift(a, b), gift(b, a)])
        },
    )?;
    let mut gifts = gifts.into_flattened();
    gifts.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    for own in gifts.chunk_by(|a, b| a.0 == b.0) {
        evidences[own[0].0] += own
            .iter()
            .take(NEIGHBOURS)
            .map(|(_, gift)| gift)
            .sum::<f32>();
    }
    Ok(evidences)
}

/// One plane at one octave, as one object is tested in it.
struct Judge<'a> {
    view: &'a View<'a>,
    spikes: &'a SpikeHeights,
    null: Null,
    most_z: f32,
    /// A mask has no noise, so there every step earns in full.
    is_exact: bool,
}

impl Judge<'_> {
    #[simd]
    fn evidence<S: Simd>(&self, simd: S, polygon: &[Point]) -> f32 {
        let plane = self.view.plane;
        let per_spike = PER_SPIKE * SPIKE_DECAY.powi(plane.bin.ilog2() as i32);
        // For an object that is brighter than its ground in this plane, and for one that is darker.
        let mut sums = [zeros(simd); 2];
        for corners in polygon.array_windows::<{ LANES + 1 }>().step_by(LANES) {
            let (mut cells, mut columns) = ([[0; 2]; LANES], [[0.0; LANES]; 5]);
            for (lane, &[from, to]) in corners.array_windows().enumerate() {
                cells[lane] = plane.cell(between(from, to, 0.5));
                for (column, value) in columns.iter_mut().zip(self.side(from, to, cells[lane])) {
                    column[lane] = value;
                }
            }
            let [nx, ny, length, slope, spike] = &columns;
            let (length, slope) = (load(simd, length).at_most(LONGEST_SIDE), load(simd, slope));
            let mut scores =
                (self.view.map).scores(plane, &cells, [load(simd, nx), load(simd, ny)]);
            scores.bar = zeros(simd);
            let mut density = scores.density.at_least(LENGTHS[1].recip());
            if self.null == Null::Independent || self.is_exact {
                (scores.alignment, density) = (zeros(simd), splat(simd, LENGTHS[0].recip()));
            }
            scores.density = scores.density.pick(density, 0.0);
            let z = if self.is_exact {
                splat(simd, MOST_Z)
            } else {
                scores.z().at_most(self.most_z)
            };
            let z = (slope.abs() * per_spike / load(simd, spike)).at_most(z);
            for (sum, sign) in sums.iter_mut().zip([-1.0, 1.0]) {
                *sum += scores.rate(z * (slope * sign).reaches(f32::MIN_POSITIVE)) * length;
            }
        }
        sums[0].reduce_sum().max(sums[1].reduce_sum())
    }

    /// Of a side whose middle is in this cell: its outward normal; its length in the plane's pixels, or 0
    /// where it has no data; the cell's own slope across it; and the height of the spikes there.
    #[inline(always)]
    fn side(&self, from: Point, to: Point, cell: [u32; 2]) -> [f32; 5] {
        let (plane, [x, y]) = (self.view.plane, cell.map(|along| along as usize));
        let (middle, length) = (between(from, to, 0.5), distance(from, to).max(1e-9));
        let [nx, ny] = [to[1] - from[1], from[0] - to[0]].map(|part| (part / length) as f32);
        let (above, below) = (&plane.row(y)[x..x + 2], &plane.row(y + 1)[x..x + 2]);
        let (down, up) = (below[1] - above[0], above[1] - below[0]);
        let slope = 0.5 * ((down + up) * nx + (down - up) * ny);
        let is_inside =
            |along: f64, side: usize| (0.0..(side * plane.bin - 1) as f64).contains(&along);
        let is_seen = is_inside(middle[0], plane.width)
            && is_inside(middle[1], plane.height)
            && !slope.is_nan();
        let length = if is_seen {
            length as f32 / plane.bin as f32
        } else {
            0.0
        };
        [
            nx,
            ny,
            length,
            slope,
            self.spikes.at([x * plane.bin, y * plane.bin]),
        ]
    }
}
