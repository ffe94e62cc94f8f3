//! The sweep over one band of rows.

mod boundary;
mod closing;

use std::ops::Range;

use super::band::{Band, BandPiece, Relief, Sieve};
use super::fragments::{Closing, Fragments, NO_FACE};
use super::front::{Front, blocks_of, levels_between};
use super::passage::{Joins, STRETCH, Spans, Stretch, advance};

use crate::image::cell_gradient::ABSENT;
use crate::level_lines::line::{Crossing, Heading};
use crate::runtime::simd::*;
use crate::runtime::union_find::UnionFind;
use crate::{Cancel, Result};

/// Dead fragments are cleared out once there are this many labels, to keep the rest in cache.
const LABELS_BEFORE_RENAMING: usize = 1 << 15;

pub fn sweep(relief: Relief, rows: Range<usize>, sieve: &Sieve, cancel: &Cancel) -> Result<Band> {
    let mut sweep = Sweep::new(relief, rows.clone(), sieve);
    for y in rows {
        cancel.check()?;
        sweep.row(y);
    }
    Ok(sweep.finish())
}

/// A pixel of the upper (0) or lower (1) row of the current cells, and its column.
type CellCorner = (usize, usize);

struct Sweep<'a> {
    relief: Relief<'a>,
    sieve: &'a Sieve<'a>,
    rows: Range<usize>,
    y: usize,
    /// The ranks of the upper and lower pixels of the current cells.
    ranks: [&'a [u16]; 2],
    /// The faces of those pixels. Only pixels on a boundary get one.
    pixel_faces: [Vec<u32>; 2],
    first_row_faces: Vec<u32>,
    top: Front,
    bottom: Front,
    /// One column: the vertical side between the last stretch and the next.
    side: Front,
    joins: Joins,
    closings: Vec<Closing>,
    fragments: Fragments,
    spare_fragments: Fragments,
    rename_at: usize,
    faces: UnionFind,
    band: Band,
}

impl<'a> Sweep<'a> {
    fn new(relief: Relief<'a>, rows: Range<usize>, sieve: &'a Sieve) -> Self {
        let topography = relief.topography;
        let width = topography.grey.width;
        let mut side = Front::new(1);
        side.allocate(
            0,
            std::iter::once(blocks_of(0..topography.levels.stored.len())),
        );
        Self {
            relief,
            sieve,
            y: rows.start,
            rows,
            ranks: [&[]; 2],
            pixel_faces: [vec![NO_FACE; width], vec![NO_FACE; width]],
            first_row_faces: Vec::new(),
            top: Front::new(width),
            bottom: Front::new(width),
            side,
            joins: Joins::new(),
            closings: Vec::new(),
            fragments: Fragments::default(),
            spare_fragments: Fragments::default(),
            rename_at: LABELS_BEFORE_RENAMING,
            faces: UnionFind::new(NO_FACE as usize + 1),
            band: Band::default(),
        }
    }

    fn row(&mut self, y: usize) {
        let topography = self.relief.topography;
        let width = topography.grey.width;
        self.y = y;
        self.ranks = [y, y + 1].map(|y| &self.relief.ranks[y * width..][..width]);

        self.cross_horizontal_boundaries(0);
        let (keys, mut x, mut last_face) = (topography.gradient.row(y), 0, None);
        while let Some(gap) = keys[x..].iter().position(|&key| key != ABSENT) {
            let start = x + gap;
            x = match topography.grey.valid {
                Some(_) => start + keys[start..].iter().take_while(|&&k| k != ABSENT).count(),
                None => width - 1,
            };
            let first_face = self.pixel_face((0, start));
            self.band
                .across_gaps
                .extend(last_face.map(|last| [last, first_face]));
            self.run(start..x);
            last_face = Some(self.pixel_face((0, x)));
        }
        self.cross_horizontal_boundaries(1);

        if self.fragments.next > self.rename_at && y + 1 < self.rows.end {
            self.rename_fragments();
        }
        if y == self.rows.start {
            self.first_row_faces = self.pixel_faces[0].clone();
        }
        std::mem::swap(&mut self.top, &mut self.bottom);
        self.bottom.clear();
        self.pixel_faces.swap(0, 1);
        self.pixel_faces[1].fill(NO_FACE);
    }

    /// Sweeps the cells from one boundary to the next.
    fn run(&mut self, cells: Range<usize>) {
        self.start_on_vertical_side(cells.start);
        self.tie_boundary_to_its_face(cells.clone());
        for start in cells.clone().step_by(STRETCH) {
            let end = cells.end.min(start + STRETCH);
            vectorised!(simd => self.stretch(simd, start..end));
            self.settle_vertical_side(end);
        }
        self.stop_on_vertical_side(cells.end);
        self.record_closings(cells.end);
    }

    #[inline(always)]
    fn stretch<S: Simd>(&mut self, simd: S, columns: Range<usize>) {
        let stretch = Stretch {
            columns: columns.clone(),
            ranks: self.ranks,
            saddle_ranks: &self.relief.topography.saddle_ranks[self.y * self.ranks[0].len()..],
            keys: self.relief.topography.gradient.row(self.y),
        };
        let spans = Spans::of(&stretch);
        self.bottom
            .allocate(columns.start, spans.iter(columns.len()));
        for block in spans.all() {
            let ends = (&self.top, &mut self.side.blocks[block], &mut self.bottom);
            let next_label = &mut self.fragments.next;
            advance(
                simd,
                (&stretch, &spans, block),
                ends,
                next_label,
                &mut self.joins,
            );
            self.band.total += self.fragments.join(
                (&self.joins, block),
                self.relief.min_crossings,
                &mut self.faces,
                &mut self.closings,
            );
        }
    }

    fn pixel_face(&mut self, (row, x): CellCorner) -> u32 {
        let face = &mut self.pixel_faces[row][x];
        if *face == NO_FACE {
            *face = self.faces.add();
        }
        *face
    }

    fn rank(&self, (row, x): CellCorner) -> u16 {
        self.ranks[row][x]
    }

    /// The side from `p` to the pixel `q` on its right or below it.
    fn crossing(&self, p: CellCorner, q: CellCorner) -> Crossing {
        const HEADINGS: [[Heading; 2]; 2] = [
            [Heading::Up, Heading::Down],
            [Heading::Right, Heading::Left],
        ];
        Crossing {
            pixel: ((self.y + p.0) * self.ranks[0].len() + p.1) as u32,
            heading: HEADINGS[q.0 - p.0][usize::from(self.rank(p) > self.rank(q))],
        }
    }

    /// Gives the live fragments consecutive labels, and forgets the rest.
    fn rename_fragments(&mut self) {
        let gradient = &self.relief.topography.gradient;
        let (keys, next_keys) = (gradient.row(self.y), gradient.row(self.y + 1));
        let (old, new) = (&mut self.fragments, &mut self.spare_fragments);
        new.clear();
        for is_head in [true, false] {
            for (x, pair) in self.ranks[1].windows(2).enumerate() {
                if (pair[0] > pair[1]) == is_head && keys[x].min(next_keys[x]) != ABSENT {
                    for level in levels_between(pair[0], pair[1]) {
                        old.rename(self.bottom.end(x, level).0, is_head, new);
                    }
                }
            }
            for port in self
                .band
                .ports
                .iter_mut()
                .filter(|port| port.end.is_head == is_head)
            {
                old.rename(&mut port.end.label, is_head, new);
            }
        }
        std::mem::swap(old, new);
        self.rename_at = LABELS_BEFORE_RENAMING.max(12 * old.next);
    }

    fn finish(mut self) -> Band {
        let (labels, face_count) = self.faces.into_labels();
        let label = |face: u32| labels[face as usize];
        let (mut band, fragments) = (self.band, &mut self.fragments);
        // No fragment is joined again, so this table can point to ports instead.
        let port_of_tail = &mut fragments.head_of_tail;
        let ports = || (0..).zip(&band.ports);
        for (index, port) in ports().filter(|(_, port)| !port.end.is_head) {
            port_of_tail[port.end.label as usize] = index;
        }
        let pieces = ports()
            .filter(|(_, port)| port.end.is_head)
            .map(|(index, port)| {
                let fragment = fragments.by_head[port.end.label as usize];
                BandPiece {
                    ports: [port_of_tail[fragment.link as usize], index],
                    crossings: fragment.crossings,
                    weakest: fragment.weakest,
                    faces: [fragment.dark_face, fragment.dark_face + 1].map(label),
                }
            });
        band.pieces = pieces.collect();
        let pairs = band.lines.iter_mut().map(|line| &mut line.faces);
        pairs
            .chain(&mut band.across_gaps)
            .for_each(|pair| *pair = pair.map(label));
        band.seam_faces = [&self.first_row_faces, &self.pixel_faces[0]].map(|row| {
            row.iter()
                .map(|&face| (face != NO_FACE).then(|| label(face)))
                .collect()
        });
        band.face_count = face_count;
        band
    }
}
