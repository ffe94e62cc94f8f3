//! Every witness that there can be, with its tiles and its weight w. No pixel is read here.
//!
//! A *chain* starts at one of the (H + 1)(W + 1) corners of cells, and makes n moves, each one of
//! the K = 8s vectors on the square of half-side s. Each move has a tile. Its weight is
//!
//! ```text
//! w = share · 1/8 · 1/((H + 1)(W + 1)) · 1/K · 1/(n(n + 1)) · Π T(turn)
//! ```
//!
//! A *spot* is one tile: a disc against a ring, about one of the H·W cells. It has four radii and
//! two polarities, so w = share · 1/8 · 1/(H·W) · 1/8.
//!
//! Each factor is a probability distribution, over the channels, the eight kinds, the places, and
//! so on. So all the weights add up to 1.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use super::cells::{CellPlane, Site};

/// Seven kinds of chain, and the spot.
const KINDS: f64 = 8.0;

/// By their bin, step and half-width.
pub static CHAIN_KINDS: LazyLock<[ChainKind; 7]> = LazyLock::new(|| {
    [
        ChainKind::new(1, 4, 5.0),
        ChainKind::new(1, 6, 4.0),
        ChainKind::new(1, 3, 6.0),
        ChainKind::new(1, 8, 2.0),
        ChainKind::new(1, 12, 1.25),
        ChainKind::new(2, 4, 4.0),
        ChainKind::new(4, 4, 4.0),
    ]
});

/// By the squared radius of their disc, and then with the disc bright or dark.
pub static SPOT_TILES: LazyLock<[TileShape; 8]> = LazyLock::new(|| {
    std::array::from_fn(|shape| TileShape::of_spot([1, 2, 5, 10][shape / 2], shape % 2 == 0))
});
/// A spot's ring starts so many cells beyond its disc, and ends at this radius.
const RING_GAP: f64 = 1.5;
const RING_RADIUS: i64 = 8;

/// The bright cells of a tile and then the dark ones, counted from the place where it is laid.
pub struct TileShape(pub [Vec<Site>; 2]);

impl TileShape {
    /// Of the cells within `reach`, those for which `is_bright` has an answer.
    fn new(reach: i64, is_bright: impl Fn(Site) -> Option<bool>) -> Self {
        let cells = (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| [x, y]));
        let side = |wanted| {
            (cells.clone())
                .filter(|&cell| is_bright(cell) == Some(wanted))
                .collect()
        };
        Self([side(true), side(false)])
    }

    /// The cells whose centres project onto the move, without its end, and lie within `half_width`.
    fn of_move([dx, dy]: Site, half_width: f64) -> Self {
        let squared = dx * dx + dy * dy;
        Self::new(dx.abs().max(dy.abs()) + half_width as i64 + 1, |cell| {
            // Twice the centre is whole, so these tests are exact.
            let [x, y] = cell.map(|corner| 2 * corner + 1);
            let (along, across) = (dx * x + dy * y, dx * y - dy * x);
            let is_near =
                (across * across) as f64 <= 4.0 * half_width * half_width * squared as f64;
            ((0..2 * squared).contains(&along) && is_near && across != 0).then_some(across > 0)
        })
    }

    fn of_spot(squared_radius: i64, disc_is_bright: bool) -> Self {
        let ring = (squared_radius as f64).sqrt() + RING_GAP..=RING_RADIUS as f64;
        Self::new(RING_RADIUS, |[x, y]| match x * x + y * y {
            squared if squared <= squared_radius => Some(disc_is_bright),
            squared => (ring.contains(&(squared as f64).sqrt())).then_some(!disc_is_bright),
        })
    }
}

/// A move, by its number round the square.
pub type Move = u8;

pub struct ChainKind {
    pub bin: usize,
    pub step: i64,
    /// The vector and the tile of each move.
    pub moves: Vec<(Site, TileShape)>,
    /// log T, by how much the number of the move changes.
    log_turns: Vec<f64>,
}

impl ChainKind {
    pub fn new(bin: usize, step: i64, half_width: f64) -> Self {
        let vector = |number: i64| {
            let along = number % (2 * step) - step;
            [
                [step, along],
                [-along, step],
                [-step, -along],
                [along, -step],
            ][(number / (2 * step)) as usize]
        };
        let turn = |change: i64| change.min(8 * step - change) as f64;
        let odds = (0..8 * step).map(turn).map(|t| 1.0 / (2.0 + t * t.sqrt()));
        let total: f64 = odds.clone().sum();
        let vectors = (0..8 * step).map(vector);
        Self {
            bin,
            step,
            moves: vectors
                .map(|each| (each, TileShape::of_move(each, half_width)))
                .collect(),
            log_turns: odds.map(|each| (each / total).ln()).collect(),
        }
    }

    /// The move with this vector, which must lie on the square.
    pub fn move_by(&self, [dx, dy]: Site) -> Move {
        let step = self.step;
        let number = match (dx, dy) {
            _ if dx == step && dy < step => step + dy,
            _ if dy == step && dx > -step => 3 * step - dx,
            _ if dx == -step && dy > -step => 5 * step - dy,
            _ => 7 * step + dx,
        };
        number as Move
    }

    pub fn opposite(&self, number: Move) -> Move {
        ((usize::from(number) + self.moves.len() / 2) % self.moves.len()) as Move
    }

    pub fn log_turn(&self, from: Move, to: Move) -> f64 {
        self.log_turns[usize::from(from.abs_diff(to))]
    }

    /// log w of a chain of so many moves, without its turns.
    pub fn log_weight(&self, plane: &CellPlane, moves: usize) -> f64 {
        let (corners, n) = ((plane.size[0] + 1) * (plane.size[1] + 1), moves as f64);
        let choices = KINDS * corners as f64 * self.moves.len() as f64;
        (plane.channel.share / (choices * n * (n + 1.0))).ln()
    }
}

/// A witness in some plane, whose bin must be that of its kind.
#[derive(Clone, Copy)]
pub enum Witness<'a> {
    Chain {
        kind: &'a ChainKind,
        start: Site,
        moves: &'a [Move],
    },
    /// `shape` is an index of [`SPOT_TILES`].
    Spot { centre: Site, shape: usize },
}

impl Witness<'_> {
    /// log w. It is −∞ at a place that the weights do not count, so that nothing passes there.
    pub fn log_weight(&self, plane: &CellPlane) -> f64 {
        let [width, height] = plane.size;
        match *self {
            Self::Chain {
                kind,
                start: [x, y],
                moves,
            } if (0..=width).contains(&x) && (0..=height).contains(&y) => {
                let turns = moves.windows(2).map(|pair| kind.log_turn(pair[0], pair[1]));
                kind.log_weight(plane, moves.len()) + turns.sum::<f64>()
            }
            Self::Spot { centre: [x, y], .. }
                if (0..width).contains(&x) && (0..height).contains(&y) =>
            {
                let choices = KINDS * (width * height) as f64 * SPOT_TILES.len() as f64;
                (plane.channel.share / choices).ln()
            }
            _ => f64::NEG_INFINITY,
        }
    }

    /// Visits each tile in order, with the place where it is laid.
    pub fn for_each_tile(&self, mut visit: impl FnMut(Site, &TileShape)) {
        match *self {
            Self::Chain {
                kind,
                start: mut at,
                moves,
            } => {
                for &number in moves {
                    let ([dx, dy], tile) = &kind.moves[usize::from(number)];
                    visit(at, tile);
                    at = [at[0] + dx, at[1] + dy];
                }
            }
            Self::Spot { centre, shape } => visit(centre, &SPOT_TILES[shape]),
        }
    }

    /// A hash of the description, which is the same in every run.
    pub fn fingerprint(&self, plane: &CellPlane) -> u64 {
        let (mut hasher, channel) = (DefaultHasher::new(), plane.channel.number);
        match *self {
            Self::Chain { kind, start, moves } => {
                (channel, kind.bin, kind.step, start, moves).hash(&mut hasher)
            }
            Self::Spot { centre, shape } => (channel, centre, shape).hash(&mut hasher),
        }
        hasher.finish()
    }
}
