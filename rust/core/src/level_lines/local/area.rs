//! Parts of the image, as runs of the cells whose centres they hold.

use crate::geometry::Point;
use crate::geometry::fill::{Span, spans};

/// Disjoint spans in reading order.
#[derive(Debug, Clone, Default)]
pub struct Area(Vec<Span>);

impl Area {
    pub fn whole([rows, columns]: [usize; 2]) -> Self {
        let row = |row: u32| Span {
            row,
            start: 0,
            end: columns as u32,
        };
        Self((0..rows as u32).map(row).collect())
    }

    /// `cells` are the numbers of rows and columns of cells in the image.
    pub fn inside(mut polygon: Vec<Point>, cells: [usize; 2]) -> Self {
        polygon
            .as_flattened_mut()
            .iter_mut()
            .for_each(|c| *c -= 0.5);
        Self(spans(&polygon, cells))
    }

    pub fn spans(&self) -> &[Span] {
        &self.0
    }

    pub fn cells(&self) -> usize {
        self.0
            .iter()
            .map(|span| (span.end - span.start) as usize)
            .sum()
    }

    /// What this area has in common with each of some disjoint others, and last what is left.
    pub fn split(&self, others: &[Self]) -> Vec<Self> {
        let numbered = others.iter().enumerate();
        let mut cuts: Vec<(Span, usize)> = numbered
            .flat_map(|(part, area)| area.0.iter().map(move |&span| (span, part)))
            .collect();
        cuts.sort_unstable_by_key(|(span, _)| (span.row, span.start));

        let mut parts = vec![Self::default(); others.len() + 1];
        let mut cuts = cuts.into_iter().peekable();
        for &Span {
            row,
            mut start,
            end,
        } in &self.0
        {
            while start < end {
                while cuts
                    .next_if(|(cut, _)| (cut.row, cut.end) <= (row, start))
                    .is_some()
                {}
                let (stop, part) = match cuts.peek().filter(|(cut, _)| cut.row == row) {
                    Some(&(cut, part)) if cut.start <= start => (cut.end.min(end), part),
                    Some((cut, _)) => (cut.start.min(end), others.len()),
                    None => (end, others.len()),
                };
                parts[part].0.push(Span {
                    row,
                    start,
                    end: stop,
                });
                start = stop;
            }
        }
        parts
    }
}
