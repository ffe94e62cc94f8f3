//! Joining the pieces of lines that bands cut, and the faces along their seams.

use super::band::{Band, BandPiece, Beyond, Port, Sieve};

use crate::level_lines::line::{Heading, Kind, Line, Side};
use crate::runtime::union_find::UnionFind;
use crate::{Result, ensure};

/// The piece at a port, and the port across the seam from it.
#[derive(Clone, Copy, Default)]
struct Link {
    piece: u32,
    across: u32,
}

/// The ports and pieces of all bands, under one numbering.
#[derive(Default)]
struct Seams {
    ports: Vec<Port>,
    links: Vec<Link>,
    pieces: Vec<BandPiece>,
    is_followed: Vec<bool>,
}

/// The number of lines, those recorded, the faces that only no-data separates, and all the faces.
type Stitched = (u64, Vec<Line>, Vec<[u32; 2]>, UnionFind);

pub fn stitch(bands: Vec<Band>, specks: u64, sieve: &Sieve) -> Result<Stitched> {
    let face_count: usize = bands.iter().map(|band| band.face_count).sum();
    let port_count: usize = bands.iter().map(|band| band.ports.len()).sum();
    ensure!(
        face_count.max(port_count) <= u32::MAX as usize,
        "the image has too many level lines; pass fewer levels, or process it in tiles"
    );
    let first_faces: Vec<u32> = bands
        .iter()
        .scan(0, |next, band| {
            Some(std::mem::replace(next, *next + band.face_count as u32))
        })
        .collect();
    let placed = || bands.iter().zip(first_faces.iter().copied());

    let mut faces = UnionFind::new(face_count);
    for ((upper, upper_first), (lower, lower_first)) in placed().zip(placed().skip(1)) {
        for pair in upper.seam_faces[1].iter().zip(&lower.seam_faces[0]) {
            if let (Some(above), Some(below)) = pair {
                faces.union(upper_first + above, lower_first + below);
            }
        }
    }
    let stitched = Seams::new(placed()).into_lines(&mut faces);

    let total = specks + bands.iter().map(|band| band.total).sum::<u64>() + stitched.len() as u64;
    let log10_total = (total as f64).log10();
    let within = placed().flat_map(|(band, first)| {
        band.lines.iter().map(move |line| Line {
            faces: line.faces.map(|face| first + face),
            ..*line
        })
    });
    let most: usize = bands.iter().map(|band| band.lines.len()).sum();
    let mut lines = Vec::with_capacity(most + stitched.len());
    for line in stitched {
        if (sieve.test)(&line, log10_total) {
            lines.push(line);
        } else {
            faces.union(line.faces[0], line.faces[1]);
        }
    }
    lines.extend(within);
    let across_gaps = placed().flat_map(|(band, first)| {
        band.across_gaps
            .iter()
            .map(move |pair| pair.map(|face| first + face))
    });
    Ok((total, lines, across_gaps.collect(), faces))
}

impl Seams {
    fn new<'a>(bands: impl Iterator<Item = (&'a Band, u32)>) -> Self {
        let mut seams = Self::default();
        let mut waiting = Vec::new();
        for (band, first_face) in bands {
            let first_port = seams.ports.len() as u32;
            seams.ports.extend(&band.ports);
            seams.links.resize(seams.ports.len(), Link::default());
            for piece in &band.pieces {
                let ports = piece.ports.map(|port| first_port + port);
                for port in ports {
                    seams.links[port as usize].piece = seams.pieces.len() as u32;
                }
                let faces = piece.faces.map(|face| first_face + face);
                seams.pieces.push(BandPiece {
                    ports,
                    faces,
                    ..*piece
                });
            }
            let facing = |beyond: Beyond| {
                let ports = (first_port..).zip(&band.ports);
                ports.filter_map(move |(index, port)| (port.beyond == beyond).then_some(index))
            };
            for (above, below) in waiting.drain(..).zip(facing(Beyond::BandAbove)) {
                seams.links[above as usize].across = below;
                seams.links[below as usize].across = above;
            }
            waiting.extend(facing(Beyond::BandBelow));
        }
        seams.is_followed = vec![false; seams.pieces.len()];
        seams
    }

    fn into_lines(mut self, faces: &mut UnionFind) -> Vec<Line> {
        let mut lines = Vec::new();
        for port in 0..self.ports.len() {
            let Port { beyond, end, .. } = self.ports[port];
            if matches!(beyond, Beyond::Border | Beyond::NoData) && !end.is_head {
                lines.push(self.follow(port, faces));
            }
        }
        // The first port of a closed line is its leftmost on the highest seam that it crosses.
        for port in 0..self.ports.len() {
            let Link { piece, across } = self.links[port];
            if !self.is_followed[piece as usize] {
                let is_head = self.ports[port].end.is_head;
                lines.push(self.follow(if is_head { across as usize } else { port }, faces));
            }
        }
        lines
    }

    /// The line that starts at a tail's port.
    fn follow(&mut self, first_port: usize, faces: &mut UnionFind) -> Line {
        let start = self.ports[first_port];
        let mut line = Line {
            start: start.crossing,
            end: start.crossing,
            crossings: 0,
            level: start.level,
            weakest: u16::MAX,
            kind: Kind::Closed(Side::bright_if(start.crossing.heading == Heading::Up)),
            faces: self.pieces[self.links[first_port].piece as usize].faces,
        };
        let mut port = first_port;
        loop {
            let index = self.links[port].piece as usize;
            let piece = self.pieces[index];
            self.is_followed[index] = true;
            line.crossings += piece.crossings;
            line.weakest = line.weakest.min(piece.weakest);
            faces.union(line.faces[0], piece.faces[0]);
            faces.union(line.faces[1], piece.faces[1]);

            let exit = piece.ports[1] as usize;
            line.kind = match (start.beyond, self.ports[exit].beyond) {
                (Beyond::Border, Beyond::Border) => Kind::Spanning,
                (_, Beyond::Border | Beyond::NoData) => Kind::Cut,
                (_, Beyond::BandAbove | Beyond::BandBelow) => {
                    // Both bands counted the crossing on the seam.
                    line.crossings -= 1;
                    port = self.links[exit].across as usize;
                    if port != first_port {
                        continue;
                    }
                    return line;
                }
            };
            line.end = self.ports[exit].crossing;
            return line;
        }
    }
}
