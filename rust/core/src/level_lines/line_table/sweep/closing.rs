//! Recording the lines that close, and finding the faces that they lie in.

use std::ops::Range;

use super::Sweep;
use crate::level_lines::line::{Heading, Kind, Line, Side};
use crate::level_lines::line_table::fragments::{End, NO_FACE};

impl Sweep<'_> {
    /// Deals with the lines that have closed in a run of cells.
    pub(super) fn record_closings(&mut self, run_end: usize) {
        if self.closings.is_empty() {
            return;
        }
        let mut closings = std::mem::take(&mut self.closings);
        let log10_total = ((self.relief.specks + self.band.total) as f64).log10();
        // Faces are handed out first, because a line without any is invisible to the others.
        closings.retain(|closing| {
            let x = closing.x as usize;
            let start = self.crossing((0, x), (0, x + 1));
            let fragment = &mut self.fragments.by_head[closing.head as usize];
            let line = Line {
                start,
                end: start,
                crossings: fragment.crossings,
                level: closing.level,
                weakest: fragment.weakest,
                kind: Kind::Closed(Side::bright_if(start.heading == Heading::Down)),
                faces: [NO_FACE; 2],
            };
            if (self.sieve.test)(&line, log10_total) {
                let faces = fragment.faces(&mut self.faces);
                self.band.lines.push(Line { faces, ..line });
            } else if fragment.dark_face != NO_FACE {
                self.faces.union(fragment.dark_face, fragment.dark_face + 1);
            }
            fragment.dark_face != NO_FACE
        });
        for closing in closings.drain(..) {
            let x = closing.x as usize;
            let outside_is_bright = self.ranks[0][x] < self.ranks[0][x + 1];
            let own = self.fragments.by_head[closing.head as usize].dark_face;
            let rank_outside = closing.level + u16::from(outside_is_bright);
            let outer_face = self.face_rightward(x..run_end, rank_outside);
            self.faces
                .union(own + u32::from(outside_is_bright), outer_face);
        }
        self.closings = closings;
    }

    /// Links the boundary at the start of a run to what lies to its right, so that a hole in the
    /// data that no line reaches still belongs to a face.
    pub(super) fn tie_boundary_to_its_face(&mut self, cells: Range<usize>) {
        let boundary = self.pixel_face((0, cells.start));
        let face = self.face_rightward(cells.clone(), self.ranks[0][cells.start]);
        self.faces.union(boundary, face);
    }

    /// The face at the point of this `rank` on the top side of the first cell, as the next line or
    /// boundary to the right knows it.
    #[inline]
    fn face_rightward(&mut self, cells: Range<usize>, mut rank: u16) -> u32 {
        for x in cells.clone() {
            let next_rank = self.ranks[0][x + 1];
            while rank != next_rank {
                let descends = rank > next_rank;
                let level = rank - u16::from(descends);
                let fragment = self.fragments.of(End {
                    label: *self.top.end(x, level.into()).0,
                    is_head: descends,
                });
                if !fragment.is_joined || fragment.dark_face != NO_FACE {
                    return fragment.faces(&mut self.faces)[Side::bright_if(descends) as usize];
                }
                rank = level + u16::from(!descends);
            }
        }
        self.pixel_face((0, cells.end))
    }
}
