//! The outlines of a label image.
//!
//! An outline joins the midpoints of the pixel sides that part one label from all others, so it
//! holds exactly that label's pixel centres, and neighbours share their common stretch. Pixels
//! that meet at a corner are joined; where two such pairs would cross, the greater label's is.
//!
//! One scan of the rows finds the outlines and nests them: those that a row has entered and not
//! yet left form a stack. The cost is linear in the pixels.

use crate::curves::Curves;
use crate::geometry::Point;
use crate::{Cancel, Result, ensure};

/// A pixel's column and row, or a step from one pixel to the next.
type Place = [isize; 2];

const LEFT: Place = [-1, 0];
const RIGHT: Place = [1, 0];
const UNTRACED: u32 = 0;

pub struct Outlines {
    /// Closed and nested. An outer outline has positive area, and a hole negative.
    pub curves: Curves,
    /// The label that each curve bounds.
    pub labels: Vec<i64>,
}

/// `labels` are in rows of `width`, and 0 is the background.
pub fn outlines<T: Copy + Into<i64>>(
    labels: &[T],
    width: usize,
    cancel: &Cancel,
) -> Result<Outlines> {
    ensure!(width > 0, "a label image must not be empty");
    let height = labels.len() / width;
    let mut tracer = Tracer {
        labels,
        size: [width, height],
        owners: vec![[UNTRACED; 2]; labels.len()],
    };
    let mut curves = Curves::of([]);
    let (mut bounded, mut parent, mut entered) = (Vec::new(), Vec::new(), Vec::new());
    for y in 0..height as isize {
        cancel.check()?;
        for x in 0..width as isize {
            let label = tracer.label([x, y]);
            for side in [LEFT, RIGHT] {
                if label == 0 || tracer.label(moved([x, y], side)) == label {
                    continue;
                }
                if *tracer.owner([x, y], side) == UNTRACED {
                    bounded.push(label);
                    parent.push(entered.last().map_or(-1, |&around| i64::from(around) - 1));
                    tracer.trace(([x, y], side), bounded.len() as u32, &mut curves.points);
                    curves.offsets.push(curves.points.len() as i64);
                }
                let outline = *tracer.owner([x, y], side);
                if entered.pop_if(|last| *last == outline).is_none() {
                    entered.push(outline);
                }
            }
        }
    }
    curves.closed = vec![true; bounded.len()];
    curves.parent = Some(parent);
    Ok(Outlines {
        curves,
        labels: bounded,
    })
}

fn moved(place: Place, step: Place) -> Place {
    [place[0] + step[0], place[1] + step[1]]
}

struct Tracer<'a, T> {
    labels: &'a [T],
    size: [usize; 2],
    /// The outlines, numbered from 1, that run along each pixel's left and right sides.
    owners: Vec<[u32; 2]>,
}

impl<T: Copy + Into<i64>> Tracer<'_, T> {
    /// The background goes on beyond the frame.
    #[inline]
    fn label(&self, [x, y]: Place) -> i64 {
        let (x, y, [width, height]) = (x as usize, y as usize, self.size);
        match x < width && y < height {
            true => self.labels[y * width + x].into(),
            false => 0,
        }
    }

    fn owner(&mut self, [x, y]: Place, side: Place) -> &mut u32 {
        &mut self.owners[y as usize * self.size[0] + x as usize][usize::from(side == RIGHT)]
    }

    /// Walks round from a pixel's side, which is named by the step out through it.
    fn trace(&mut self, start: (Place, Place), number: u32, points: &mut Vec<Point>) {
        let (label, first) = (self.label(start.0), points.len());
        let (mut pixel, mut out) = start;
        // A side is walked once. The limit only matters if the labels are written to meanwhile.
        for _ in 0..4 * self.labels.len() {
            points.push([0, 1].map(|axis| pixel[axis] as f64 + out[axis] as f64 / 2.0));
            if out[1] == 0 {
                *self.owner(pixel, out) = number;
            }
            let forward = [-out[1], out[0]];
            let (ahead, beside) = (moved(pixel, forward), moved(pixel, out));
            let (diagonal, rival) = (moved(ahead, out), self.label(ahead));
            let is_barred = rival != 0 && rival > label && rival == self.label(beside);
            (pixel, out) = if self.label(diagonal) == label && !is_barred {
                (diagonal, forward.map(|step| -step))
            } else if rival == label {
                (ahead, out)
            } else {
                (pixel, forward)
            };
            if (pixel, out) == start {
                break;
            }
        }
        points.push(points[first]);
    }
}
