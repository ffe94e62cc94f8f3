//! Guesses at a shape's poses, by trying them all on a coarse grid.
//!
//! The image is cut into cells a tenth of the shape's radius wide. Each cell responds to a direction
//! by the share of its edgels' strength that lies along it, whichever side is the brighter. So the
//! response does not depend on the light, and clutter, which has all directions, responds little.
//!
//! A pose scores the sum of the responses under a few dozen *probes* on the shape's curves. For one
//! linear map, the scores of all the shifts are a sum of shifted planes of bytes. The cost is
//! cells × maps × probes, whatever the image shows.

use std::f64::consts::TAU;

use nalgebra::Matrix2;
use rayon::prelude::*;

use super::edges::{self, Edgel, Edges, direction_of};
use super::motion::{Local, Map, Vector, rotation};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The cells in a shape's radius.
pub const CELLS: f64 = 10.0;
/// The most probes. Their sum must fit in a byte.
pub const PROBES: usize = 80;
const FULL_RESPONSE: f32 = 3.0;
/// Directions without their sign.
const DIRECTIONS: usize = edges::DIRECTIONS / 2;
/// The shares of a cell's strength at which its response starts, and is full. Isotropic clutter has 3/16.
const SHARES: [f32; 2] = [0.15, 0.65];
/// The least score of a guess, as a share of the full one.
const LEAST_SCORE: f64 = 0.3;
/// The side of a tile, in cells: about a shape's diameter.
const TILE: usize = 20;
/// Each tile gives guesses at its best few places, which are more than so many cells apart.
const PLACES: usize = 5;
const APART: usize = 2;
/// A place gives up to so many, if they score nearly as its best does: the grid's own error is that large.
const RIVALS: usize = 3;
const NEARLY: f64 = 0.85;

/// A local maximum of the score.
#[derive(Clone, Copy)]
struct Peak {
    score: u8,
    cell: [usize; 2],
    turn: usize,
}

pub struct Sweep<'a> {
    pub edges: &'a Edges<'a>,
    /// The side of a cell, in pixels of the image.
    pub cell: f64,
    pub probes: &'a [Edgel],
    /// The point of the shape that it is turned about, and its distance from the farthest probe.
    pub centre: Vector,
    pub radius: f64,
    /// The linear maps to try, each of which is followed by every turn.
    pub stretches: &'a [Matrix2<f64>],
}

/// The cells, with a margin that the probes can reach into.
struct Grid {
    columns: usize,
    rows: usize,
    margin: usize,
    stride: usize,
}

impl Sweep<'_> {
    /// The edgels that are `claimed` are left out.
    pub fn guesses(&self, claimed: &[bool], cancel: &Cancel) -> Result<Vec<Map>> {
        let longest = self
            .stretches
            .iter()
            .map(|stretch| stretch.singular_values().max());
        let reach = longest.fold(0.0, f64::max) * self.radius / self.cell;
        let [columns, rows] =
            [0, 1].map(|axis| (self.edges.extent()[axis] / self.cell) as usize + 2);
        let margin = reach as usize + 3;
        let grid = Grid {
            columns,
            rows,
            margin,
            stride: columns + margin,
        };
        let responses = self.responses(&grid, claimed);
        // A step of the turn moves the rim by a cell.
        let count = (TAU * reach.min(CELLS)).ceil().max(8.0) as usize;
        let turns = |stretch: &Matrix2<f64>| {
            let stretch = *stretch;
            (0..count).map(move |turn| rotation(TAU * turn as f64 / count as f64) * stretch)
        };
        let linears: Vec<Matrix2<f64>> = self.stretches.iter().flat_map(turns).collect();
        let places: Vec<Vec<usize>> = linears
            .par_iter()
            .map(|linear| self.places(&grid, linear))
            .collect();

        let least =
            (LEAST_SCORE * f64::from(FULL_RESPONSE) * self.probes.len() as f64).ceil() as u8;
        let bands = (0..rows.div_ceil(TILE)).into_par_iter().map(|band| {
            let mut tiles = vec![Vec::new(); columns.div_ceil(TILE)];
            let mut scores = Vec::new();
            for (first, places) in (0..).step_by(count).zip(places.chunks(count)) {
                cancel.check()?;
                let from = &responses[band * TILE * grid.stride..];
                for peak in vectorised!(peaks(&grid, from, places, band, least, &mut scores)) {
                    let turn = first + peak.turn;
                    tiles[peak.cell[0] / TILE].push(Peak { turn, ..peak });
                }
            }
            Ok(tiles.into_iter().flat_map(best).collect())
        });
        let bands: Vec<Vec<Peak>> = bands.collect::<Result<_>>()?;
        let map = |peak: &Peak| {
            let to = Vector::from(peak.cell.map(|place| place as f64)) * self.cell;
            Map::taking(self.centre, to, linears[peak.turn])
        };
        Ok(bands.iter().flatten().map(map).collect())
    }

    /// Row by row, a plane for each direction.
    fn responses(&self, grid: &Grid, claimed: &[bool]) -> Vec<u8> {
        let size = grid.size();
        let rows = (0..grid.rows).into_par_iter().with_min_len(8).map(|row| {
            let mut sums = vec![[0f32; DIRECTIONS]; grid.columns + 1];
            let middle = Vector::new(0.0, row as f64 * self.cell);
            self.edges
                .around(middle, [self.edges.extent().x, self.cell])
                .for_each(|(number, edgel)| {
                    let place = edgel.at / self.cell;
                    let height = 1.0 - (place.y - row as f64).abs() as f32;
                    if height > 0.0 && claimed.get(number) != Some(&true) {
                        let column = place.x as usize;
                        let (right, weight) =
                            ((place.x - column as f64) as f32, height * edgel.strength);
                        let direction = usize::from(edgel.direction) % DIRECTIONS;
                        sums[column][direction] += weight * (1.0 - right);
                        sums[column + 1][direction] += weight * right;
                    }
                });
            // Half the strength that the faintest edge has in a cell. It mutes a stray edgel.
            let faint = (self.cell / self.edges.bin / 2.0) as f32;
            sums[..grid.columns]
                .iter()
                .map(|sums| response(sums, faint))
                .collect::<Vec<_>>()
        });
        let mut planes = vec![0; DIRECTIONS * size];
        for (row, cells) in rows.collect::<Vec<_>>().iter().enumerate() {
            let start = (row + grid.margin) * grid.stride + grid.margin;
            for (direction, plane) in planes.chunks_mut(size).enumerate() {
                plane[start..]
                    .iter_mut()
                    .zip(cells)
                    .for_each(|(to, cell)| *to = cell[direction]);
            }
        }
        planes
    }

    /// Where each probe reads the responses, for the cell above and to the left of the first.
    fn places(&self, grid: &Grid, linear: &Matrix2<f64>) -> Vec<usize> {
        let local = Local {
            at: Vector::zeros(),
            jacobian: *linear,
        };
        let place = |probe: &Edgel| {
            let cell = (linear * (probe.at - self.centre) / self.cell)
                .add_scalar(grid.margin as f64 - 0.5);
            let direction = direction_of(local.turned(probe.normal).0) % DIRECTIONS;
            direction * grid.size() + cell.y as usize * grid.stride + cell.x as usize
        };
        self.probes.iter().map(place).collect()
    }
}

impl Grid {
    /// Of one plane, with room for a last band that is not full.
    fn size(&self) -> usize {
        (self.rows + 2 * self.margin + TILE + 2) * self.stride + RUN
    }
}

fn response(sums: &[f32; DIRECTIONS], faint: f32) -> [u8; DIRECTIONS] {
    let total: f32 = sums.iter().sum();
    if total == 0.0 {
        return [0; DIRECTIONS];
    }
    let (scale, slope) = (
        (total + faint).recip(),
        FULL_RESPONSE / (SHARES[1] - SHARES[0]),
    );
    std::array::from_fn(|own| {
        let along =
            sums[(own + DIRECTIONS - 1) % DIRECTIONS] + sums[own] + sums[(own + 1) % DIRECTIONS];
        ((along * scale - SHARES[0]) * slope + 0.5).min(FULL_RESPONSE) as u8
    })
}

/// The shifts that are summed in one go, in registers.
const RUN: usize = 128;

/// Scores one band of tiles and a cell around it at each turn, and returns the local maxima.
#[simd]
fn peaks<S: Simd>(
    _: S,
    grid: &Grid,
    responses: &[u8],
    places: &[Vec<usize>],
    band: usize,
    least: u8,
    scores: &mut Vec<u8>,
) -> Vec<Peak> {
    let mut found = Vec::new();
    let (stride, turns) = (grid.stride, places.len());
    let rows = TILE.min(grid.rows - band * TILE);
    let size = ((rows + 2) * stride).next_multiple_of(RUN);
    scores.resize(turns * size, 0);
    for (plane, places) in scores.chunks_mut(size).zip(places) {
        for (run, to) in plane.as_chunks_mut::<RUN>().0.iter_mut().enumerate() {
            let mut sums = [0u8; RUN];
            for &place in places {
                let from = &responses[place + run * RUN..][..RUN];
                for k in 0..RUN {
                    sums[k] = sums[k].wrapping_add(from[k]);
                }
            }
            *to = sums;
        }
    }
    for turn in 0..turns {
        let planes = [(turn + turns - 1) % turns, turn, (turn + 1) % turns];
        for row in 0..rows {
            let start = (row + 1) * stride + 1;
            let line = |plane: usize, shift: usize| {
                &scores[plane * size + start + shift - stride - 1..][..grid.columns]
            };
            let [above, left, here, right, below] =
                [1, stride, stride + 1, stride + 2, 2 * stride + 1].map(|shift| line(turn, shift));
            if here.iter().fold(0, |most, &score| most.max(score)) < least {
                continue;
            }
            for column in 0..grid.columns {
                let score = here[column];
                if !((score >= least)
                    & (score
                        >= above[column]
                            .max(left[column])
                            .max(right[column])
                            .max(below[column])))
                {
                    continue;
                }
                // Of equal scores, the first in memory wins.
                let own = turn * size + start + column;
                let beats = |other: usize| {
                    score > scores[other] || (score == scores[other] && own <= other)
                };
                let corners = planes.map(|plane| plane * size + start + column - stride - 1);
                if corners
                    .iter()
                    .all(|corner| (0..9).all(|k| beats(corner + k / 3 * stride + k % 3)))
                {
                    found.push(Peak {
                        score,
                        cell: [column, band * TILE + row],
                        turn,
                    });
                }
            }
        }
    }
    found
}

/// The peaks of a tile that are worth a fit.
fn best(mut tile: Vec<Peak>) -> Vec<Peak> {
    tile.sort_by_key(|peak| std::cmp::Reverse(peak.score));
    // The best peak of each place, and how many have been kept there.
    let mut places: Vec<(Peak, usize)> = Vec::new();
    tile.retain(|peak| {
        let is_near =
            |other: &Peak| (0..2).all(|axis| other.cell[axis].abs_diff(peak.cell[axis]) <= APART);
        if let Some((best, count)) = places.iter_mut().find(|(best, _)| is_near(best)) {
            *count += 1;
            return *count <= RIVALS && f64::from(peak.score) >= NEARLY * f64::from(best.score);
        }
        let has_room = places.len() < PLACES;
        places.extend(has_room.then_some((*peak, 1)));
        has_room
    });
    tile
}
