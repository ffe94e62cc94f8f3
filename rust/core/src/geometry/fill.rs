//! Scan-line filling of polygons.
//!
//! A polygon covers the pixels whose centres it winds around or passes through.

use rayon::prelude::*;

use crate::geometry::Point;
use crate::{Cancel, Result};

/// The pixels `start..end` of one row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub row: u32,
    pub start: u32,
    pub end: u32,
}

/// The pixels of a `[height, width]` image that a closed curve covers, in reading order.
pub fn spans(polygon: &[Point], [height, width]: [usize; 2]) -> Vec<Span> {
    // Events are (row, column, what changes from that column on), packed to sort as integers.
    const WIND: u64 = 0;
    const UNWIND: u64 = 1;
    const TOUCH: u64 = 2;
    const LEAVE: u64 = 3;
    let mut events: Vec<u64> = Vec::with_capacity(polygon.len());
    let mut add = |row: usize, column: usize, change: u64| {
        events.push((row as u64) << 33 | (column.min(width) as u64) << 2 | change);
    };
    for segment in polygon.windows(2) {
        let (a, b) = (segment[0], segment[1]);
        let (top, bottom, change) = if a[1] < b[1] {
            (a, b, WIND)
        } else {
            (b, a, UNWIND)
        };
        for row in first_from(top[1])..first_after(bottom[1]).min(height) {
            let y = row as f64;
            let (left, right) = if top[1] == bottom[1] {
                (a[0].min(b[0]), a[0].max(b[0]))
            } else if y == bottom[1] {
                (bottom[0], bottom[0])
            } else {
                let x = top[0] + (y - top[1]) * (bottom[0] - top[0]) / (bottom[1] - top[1]);
                add(row, first_from(x), change);
                (x, x)
            };
            if first_from(left) < first_after(right) {
                add(row, first_from(left), TOUCH);
                add(row, first_after(right), LEAVE);
            }
        }
    }
    events.sort_unstable();

    let mut spans = Vec::with_capacity(events.len() / 2);
    let (mut winding, mut touching, mut open) = (0, 0, None);
    for place in events.chunk_by(|a, b| a >> 2 == b >> 2) {
        for event in place {
            match event & 3 {
                WIND => winding += 1,
                UNWIND => winding -= 1,
                TOUCH => touching += 1,
                _ => touching -= 1,
            }
        }
        let (row, column) = (
            (place[0] >> 33) as u32,
            (place[0] >> 2) as u32 & (u32::MAX >> 1),
        );
        if winding != 0 || touching > 0 {
            open = open.or(Some(column));
        } else if let Some(start) = open.take() {
            spans.push(Span {
                row,
                start,
                end: column,
            });
        }
    }
    spans
}

/// The least index that is `position` or more.
#[inline]
pub fn first_from(position: f64) -> usize {
    let below = position as u32;
    below as usize + usize::from(f64::from(below) < position)
}

/// The least index that is more than `position`.
#[inline]
pub fn first_after(position: f64) -> usize {
    position as u32 as usize + usize::from(position >= 0.0)
}

/// Gives each pixel the value of the first polygon that covers it, and leaves the others alone.
/// Each pixel is written once, however many polygons lie over it.
pub fn paint<T: Copy + Send + Sync>(
    polygons: &[(&[Point], T)],
    image: &mut [T],
    width: usize,
    cancel: &Cancel,
) -> Result<()> {
    let shape = [image.len() / width, width];
    let covered = polygons.par_iter().map(|(polygon, _)| {
        cancel.check()?;
        Ok(spans(polygon, shape))
    });
    let mut rows = vec![Vec::new(); shape[0]];
    for (spans, &(_, value)) in covered
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .zip(polygons)
    {
        for span in spans {
            rows[span.row as usize].push((span.start as usize, span.end as usize, value));
        }
    }
    let rows = image.par_chunks_mut(width).zip(rows);
    rows.try_for_each_init(Vec::new, |painted, (pixels, spans)| {
        painted.clear();
        painted.resize(width.div_ceil(64), 0u64);
        for (start, end, value) in spans {
            let words = painted.iter_mut().enumerate();
            for (word, painted) in words.take(end.div_ceil(64)).skip(start / 64) {
                let (low, high) = (start.saturating_sub(64 * word), (end - 64 * word).min(64));
                let mut fresh = u64::MAX << low & u64::MAX >> (64 - high) & !*painted;
                *painted |= fresh;
                while fresh != 0 {
                    pixels[64 * word + fresh.trailing_zeros() as usize] = value;
                    fresh &= fresh - 1;
                }
            }
        }
        cancel.check()
    })
}
