//! Which rims run along the same edge, and for how long.

use rayon::prelude::*;

use super::Candidate;
use crate::geometry::{Point, squared_distance};
use crate::groups::Groups;
use crate::{Cancel, Result};

/// The side of a cell of the index, in pixels.
const CELL: f64 = 4.0;
/// The least cosine between the normals of two rims on one edge.
const ALIGNMENT: f64 = 0.3;

/// For each candidate, the earlier ones that it runs along, with the length that they share.
pub fn overlaps(
    candidates: &[Candidate],
    shape: [usize; 2],
    cancel: &Cancel,
) -> Result<Vec<Vec<(usize, f64)>>> {
    let [rows, columns] = shape.map(|side| (side as f64 / CELL) as usize + 1);
    let cell = |[x, y]: Point| {
        [
            ((x / CELL) as usize).min(columns - 1),
            ((y / CELL) as usize).min(rows - 1),
        ]
    };
    let samples: Vec<_> = (candidates.iter().enumerate())
        .flat_map(|(owner, candidate)| {
            candidate
                .rim
                .samples
                .iter()
                .map(move |sample| (owner, sample))
        })
        .collect();
    let index = Groups::new(rows * columns, || {
        let cells = samples.iter().map(|(_, sample)| cell(sample.point));
        cells.map(|[x, y]| y * columns + x).zip(0..)
    });

    let met_by = |(own, candidate): (usize, &Candidate)| {
        cancel.check()?;
        let Candidate { rim, edge, .. } = candidate;
        let radius = 1.5 + 1.5 * edge.half_width();
        let stride = ((radius / 4.0) as usize).clamp(1, rim.samples.len() / 12 + 1);
        let (mut met, mut here) = (Vec::new(), Vec::new());
        for sample in rim.samples.iter().step_by(stride) {
            let [[left, top], [right, bottom]] =
                [-radius, radius].map(|r| cell(sample.point.map(|c| c + r)));
            here.clear();
            for y in top..=bottom {
                for &number in index.of_all(y * columns + left..y * columns + right + 1) {
                    let (owner, other) = samples[number as usize];
                    let cosine =
                        sample.normal[0] * other.normal[0] + sample.normal[1] * other.normal[1];
                    if owner != own
                        && cosine > ALIGNMENT
                        && squared_distance(sample.point, other.point) <= radius * radius
                        && !here.contains(&owner)
                    {
                        here.push(owner);
                    }
                }
            }
            met.extend(&here);
        }
        met.sort_unstable();
        let each = rim.length() / rim.samples.len().div_ceil(stride) as f64;
        let lengths = met
            .chunk_by(|a: &usize, b| a == b)
            .map(|same| (same[0], same.len() as f64 * each));
        Ok(lengths.collect::<Vec<_>>())
    };
    let met: Vec<_> = candidates
        .par_iter()
        .enumerate()
        .map(met_by)
        .collect::<Result<_>>()?;

    // The rim with the wider edge sees further, so the longer of the two readings counts.
    let mut overlaps = vec![Vec::new(); candidates.len()];
    for (own, met) in met.into_iter().enumerate() {
        met.into_iter()
            .for_each(|(other, length)| overlaps[own.max(other)].push((own.min(other), length)));
    }
    for earlier in &mut overlaps {
        earlier.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        earlier.dedup_by_key(|overlap| overlap.0);
    }
    Ok(overlaps)
}
