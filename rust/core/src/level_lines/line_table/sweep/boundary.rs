//! Starting and stopping lines at the border, at no-data and at the seams between bands.

use super::{CellCorner, Sweep};
use crate::image::cell_gradient::ABSENT;
use crate::level_lines::line::Side;
use crate::level_lines::line_table::band::{Beyond, Port};
use crate::level_lines::line_table::fragments::{End, NO_FACE};
use crate::level_lines::line_table::front::{Tally, blocks_of, levels_between};

impl Sweep<'_> {
    /// Starts lines on the top sides (`row` 0), or stops them on the bottom sides (`row` 1), of
    /// the cells that have no neighbour there in this band.
    pub(super) fn cross_horizontal_boundaries(&mut self, row: usize) {
        let gradient = &self.relief.topography.gradient;
        let next_y = (self.y + 2 * row).wrapping_sub(1);
        let is_seam = !self.rows.contains(&next_y);
        if !is_seam && self.relief.topography.grey.valid.is_none() {
            return;
        }
        let next_keys = (next_y < gradient.rows()).then(|| gradient.row(next_y));
        for (x, &key) in gradient.row(self.y).iter().enumerate() {
            let beyond = match next_keys.map(|keys| keys[x]) {
                _ if key == ABSENT => continue,
                None => Beyond::Border,
                Some(ABSENT) => Beyond::NoData,
                Some(_) if is_seam => [Beyond::BandAbove, Beyond::BandBelow][row],
                Some(_) => continue,
            };
            let (p, q) = ((row, x), (row, x + 1));
            let heads_down = self.rank(p) > self.rank(q);
            if row == 0 {
                let levels = levels_between(self.rank(p), self.rank(q));
                self.top.allocate(x, std::iter::once(blocks_of(levels)));
                self.add_ports([p, q], beyond, !heads_down, |sweep, level| {
                    start_line(sweep.top.end(x, level), &mut sweep.fragments.next)
                });
            } else {
                self.add_ports([p, q], beyond, heads_down, |sweep, level| {
                    let (&mut label, tally) = sweep.bottom.end(x, level);
                    let is_head = heads_down;
                    sweep.fragments.of(End { label, is_head }).settle(tally);
                    label
                });
            }
        }
    }

    pub(super) fn start_on_vertical_side(&mut self, x: usize) {
        let beyond = if x == 0 {
            Beyond::Border
        } else {
            Beyond::NoData
        };
        self.add_ports(
            [(0, x), (1, x)],
            beyond,
            !self.heads_right(x),
            |sweep, level| start_line(sweep.side.end(0, level), &mut sweep.fragments.next),
        );
    }

    /// Moves the tallies of the ends on a vertical side into their fragments.
    pub(super) fn settle_vertical_side(&mut self, x: usize) {
        let is_head = self.heads_right(x);
        for level in levels_between(self.ranks[0][x], self.ranks[1][x]) {
            let (&mut label, tally) = self.side.end(0, level);
            self.fragments.of(End { label, is_head }).settle(tally);
        }
    }

    /// Stops the ends on a vertical side, which have been settled.
    pub(super) fn stop_on_vertical_side(&mut self, x: usize) {
        let is_border = x + 1 == self.ranks[0].len();
        let beyond = if is_border {
            Beyond::Border
        } else {
            Beyond::NoData
        };
        self.add_ports(
            [(0, x), (1, x)],
            beyond,
            self.heads_right(x),
            |sweep, level| *sweep.side.end(0, level).0,
        );
    }

    fn heads_right(&self, x: usize) -> bool {
        self.ranks[1][x] > self.ranks[0][x]
    }

    /// Adds a port for each level between two pixels, and links the faces from one to the other.
    fn add_ports(
        &mut self,
        [p, q]: [CellCorner; 2],
        beyond: Beyond,
        is_head: bool,
        mut label_at: impl FnMut(&mut Self, usize) -> u32,
    ) {
        let levels = levels_between(self.rank(p), self.rank(q));
        let near_side = Side::bright_if(self.rank(p) > self.rank(q));
        let crossing = self.crossing(p, q);
        let mut face = self.pixel_face(p);
        for step in 0..levels.len() {
            let level = match near_side {
                Side::Dark => levels.start + step,
                Side::Bright => levels.end - 1 - step,
            };
            let label = label_at(self, level);
            let end = End { label, is_head };
            self.fragments.catch_up();
            let faces = self.fragments.of(end).faces(&mut self.faces);
            self.faces.union(face, faces[near_side as usize]);
            face = faces[near_side.other() as usize];
            self.band.ports.push(Port {
                crossing,
                level: level as u16,
                beyond,
                end,
            });
        }
        match &mut self.pixel_faces[q.0][q.1] {
            far_face @ &mut NO_FACE => *far_face = face,
            far_face => self.faces.union(face, *far_face),
        }
    }
}

/// Puts a new end, which has made one crossing, in a lane. Returns its label.
fn start_line((label, tally): (&mut u32, &mut u32), next_label: &mut usize) -> u32 {
    (*label, *tally) = (*next_label as u32, Tally::EMPTY.0 + 1);
    *next_label += 1;
    *label
}
