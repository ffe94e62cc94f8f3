//! Which rims run along the same edge, and for how long.

use rayon::prelude::*;

use super::edge::{Candidate, half_width};
use super::rim::RimSample;
use crate::geometry::index::{Cells, PointIndex};
use crate::geometry::squared_distance;
use crate::{Cancel, Result};

/// The pixels of rim for each place at which it looks.
const LOOK_SPACING: f64 = 4.0;
/// A rim looks for others in discs of at most this radius, strung along its normals.
const DISC: f64 = 4.5;
/// The least cosine between the normals of two rims on one edge.
const ALIGNMENT: f32 = 0.3;
/// The most places at which a rim looks.
const MOST_LOOKS: usize = 32;

/// For each candidate, the earlier ones that it runs along, with the length that they share.
pub fn overlaps(
    candidates: &[Candidate],
    shape: [usize; 2],
    cancel: &Cancel,
) -> Result<Vec<Vec<(usize, f64)>>> {
    let index = Index::new(candidates, shape);
    let tallies = || vec![Meetings::default(); candidates.len()];
    let met = (0..candidates.len()).into_par_iter().with_min_len(16);
    let met = met.map_init(tallies, |tallies, own| {
        cancel.check()?;
        Ok(index.met_by(own, &candidates[own], tallies))
    });

    // The rim with the wider edge sees further, so the longer of the two readings counts.
    let mut overlaps = vec![Vec::new(); candidates.len()];
    for (own, met) in met.collect::<Result<Vec<_>>>()?.into_iter().enumerate() {
        for (other, length) in met {
            overlaps[own.max(other)].push((own.min(other), length));
        }
    }
    for earlier in &mut overlaps {
        earlier.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        earlier.dedup_by_key(|overlap| overlap.0);
    }
    Ok(overlaps)
}

/// How many of a rim's looks have met another, and the last of them, from 1.
#[derive(Clone, Copy, Default)]
struct Meetings {
    looks: u8,
    last: u8,
}

/// The rims' samples, with their owners, by the cell that each lies in.
struct Index {
    index: PointIndex<4, 4>,
    samples: Vec<(u32, RimSample)>,
}

impl Index {
    fn new(candidates: &[Candidate], shape: [usize; 2]) -> Self {
        let mut samples = Vec::new();
        for (owner, Candidate { rim, .. }) in (0..).zip(candidates) {
            let stride = (3.0 * rim.samples.len() as f64 / rim.length).clamp(1.0, 4.0) as usize;
            samples.extend(rim.samples.iter().step_by(stride).map(|&s| (owner, s)));
        }
        let cells = Cells::covering(shape);
        let cell_of: Vec<u32> = samples.iter().map(|(_, s)| cells.of(s.point)).collect();
        let (index, order) = PointIndex::new(cells, &cell_of);
        Self {
            index,
            samples: order.iter().map(|&s| samples[s as usize]).collect(),
        }
    }

    /// The other rims that a candidate runs along. `tallies` are left as they were found: empty.
    fn met_by(
        &self,
        own: usize,
        candidate: &Candidate,
        tallies: &mut [Meetings],
    ) -> Vec<(usize, f64)> {
        let Candidate { rim, edge, .. } = candidate;
        let reach = 1.5 + 1.5 * f64::from(half_width(edge.octave));
        let (radius, discs) = (
            reach.min(DISC),
            ((reach - DISC) / (1.5 * DISC)).ceil() as i32,
        );
        let gap = (reach - radius) / f64::from(discs.max(1));
        let looks = ((rim.length / LOOK_SPACING) as usize).clamp(6, MOST_LOOKS);
        let mut met = Vec::new();
        for look in 1..=looks {
            let RimSample { point, normal } = rim.samples[(look - 1) * rim.samples.len() / looks];
            for offset in (-discs..=discs).map(|disc| f64::from(disc) * gap) {
                let centre = [0, 1].map(|axis| point[axis] + offset * f64::from(normal[axis]));
                let near = self.index.near(centre, [radius; 2]);
                for (owner, other) in near.flat_map(|run| &self.samples[run]) {
                    let cosine = normal[0] * other.normal[0] + normal[1] * other.normal[1];
                    let tally = &mut tallies[*owner as usize];
                    if (cosine > ALIGNMENT)
                        & (squared_distance(centre, other.point) <= radius * radius)
                        & (tally.last != look as u8)
                    {
                        met.extend((tally.looks == 0).then_some(*owner as usize));
                        (tally.looks, tally.last) = (tally.looks + 1, look as u8);
                    }
                }
            }
        }
        let shared = |other: usize| {
            let share = f64::from(std::mem::take(&mut tallies[other]).looks) / looks as f64;
            (other != own).then_some((other, share * rim.length))
        };
        met.into_iter().filter_map(shared).collect()
    }
}
