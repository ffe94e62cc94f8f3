//! Bounding boxes, and a tree of them for finding what lies near what.

use crate::geometry::Point;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    pub min: Point,
    pub max: Point,
}

impl Bounds {
    /// `points` must not be empty.
    #[inline]
    pub fn of(points: &[Point]) -> Self {
        let at = |&point: &Point| Self {
            min: point,
            max: point,
        };
        points[1..].iter().map(at).fold(at(&points[0]), Self::join)
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self {
            min: [0, 1].map(|axis| self.min[axis].min(other.min[axis])),
            max: [0, 1].map(|axis| self.max[axis].max(other.max[axis])),
        }
    }

    #[inline]
    pub fn grown(self, margin: f64) -> Self {
        Self {
            min: self.min.map(|side| side - margin),
            max: self.max.map(|side| side + margin),
        }
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        (self.min[0] <= other.max[0])
            & (other.min[0] <= self.max[0])
            & (self.min[1] <= other.max[1])
            & (other.min[1] <= self.max[1])
    }

    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        self.join(*other) == *self
    }
}

/// A binary tree over a sequence of boxes. It is quick when neighbours in the sequence are
/// neighbours in the plane, as the segments of a curve are.
pub struct BoxTree {
    /// The leaves first. Node `i` of a level joins nodes `2i` and `2i + 1` of the one before.
    levels: Vec<Vec<Bounds>>,
}

impl BoxTree {
    pub fn new(leaves: Vec<Bounds>) -> Self {
        let mut levels = vec![leaves];
        while let Some(top) = levels.last().filter(|top| top.len() > 1) {
            let joined = top.chunks(2).map(|pair| pair[0].join(pair[pair.len() - 1]));
            levels.push(joined.collect());
        }
        Self { levels }
    }

    /// Whether `test(i, j)` holds for some leaves `i < j` whose boxes meet.
    pub fn any_pair(&self, test: impl Fn(usize, usize) -> bool) -> bool {
        self.levels.iter().enumerate().any(|(level, nodes)| {
            (0..nodes.len() / 2).any(|pair| self.any_across(level, 2 * pair, 2 * pair + 1, &test))
        })
    }

    fn any_across(
        &self,
        level: usize,
        first: usize,
        second: usize,
        test: &impl Fn(usize, usize) -> bool,
    ) -> bool {
        let nodes = &self.levels[level];
        if !nodes.get(second).is_some_and(|b| b.meets(&nodes[first])) {
            return false;
        }
        if level == 0 {
            return test(first, second);
        }
        let children = [[0, 0], [0, 1], [1, 0], [1, 1]];
        children
            .iter()
            .any(|[i, j]| self.any_across(level - 1, 2 * first + i, 2 * second + j, test))
    }
}
