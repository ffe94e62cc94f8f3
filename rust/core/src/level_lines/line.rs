//! A level line without its geometry: enough to trace it on demand.

use crate::geometry::Point;

/// The way that a line crosses a side of a cell. The next heading points to its bright hand, which
/// gives a bright region positive area.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Heading {
    Right,
    Down,
    Left,
    Up,
}

impl Heading {
    pub const COUNT: usize = 4;
}

/// A side of a cell with one pixel above the level and one not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(Rust, packed)]
pub struct Crossing {
    /// The upper or left pixel of the side.
    pub pixel: u32,
    pub heading: Heading,
}

impl Crossing {
    /// The middle of the side.
    pub fn middle(self, width: usize) -> Point {
        let (x, y) = (self.pixel as usize % width, self.pixel as usize / width);
        match self.heading {
            Heading::Down | Heading::Up => [x as f64 + 0.5, y as f64],
            Heading::Right | Heading::Left => [x as f64, y as f64 + 0.5],
        }
    }
}

/// One of a line's two sides, and an index into pairs of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Dark = 0,
    Bright = 1,
}

impl Side {
    #[inline]
    pub fn bright_if(is_bright: bool) -> Self {
        if is_bright { Self::Bright } else { Self::Dark }
    }

    #[inline]
    pub fn other(self) -> Self {
        Self::bright_if(self == Self::Dark)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// With this side inside.
    Closed(Side),
    /// From border to border, parting the image in two.
    Spanning,
    /// Ending at no-data, so that it encloses nothing.
    Cut,
}

#[derive(Debug, Clone, Copy)]
pub struct Line {
    pub start: Crossing,
    /// The start again, if the line is closed.
    pub end: Crossing,
    /// How many sides of cells the line crosses.
    pub crossings: u32,
    /// The index of its level.
    pub level: u16,
    /// The least gradient key among the cells that it crosses.
    pub weakest: u16,
    pub kind: Kind,
    /// The face on each [`Side`]: the connected part of the image, between lines, that lies there.
    pub faces: [u32; 2],
}

impl Line {
    pub fn is_closed(&self) -> bool {
        matches!(self.kind, Kind::Closed(_))
    }

    /// A closed line repeats its first vertex.
    pub fn vertices(&self) -> usize {
        self.crossings as usize + usize::from(self.is_closed())
    }

    pub fn face(&self, side: Side) -> usize {
        self.faces[side as usize] as usize
    }
}
