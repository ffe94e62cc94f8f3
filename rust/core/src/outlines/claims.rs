//! One outline for each edge, over all the octaves and planes.
//!
//! An outline claims the cells around it, for lines that face the way it does. In another plane, whose
//! bright side may be either, it claims both ways.

use super::contest::WALK;
use super::line::{Crossing, Outline, moves};
use super::merit::Cells;
use crate::image::Plane;

/// An outline is a fragment of a later one that runs along more than this share of it.
const FRAGMENT: f32 = 1.0 / 3.0;

/// Flags the cells of the `index`th plane that lie on the slopes of these outlines.
pub fn claim(cells: &mut Cells, plane: &Plane, index: usize, outlines: &[Outline]) {
    if outlines.is_empty() {
        return;
    }
    let (moves, mut marks) = (moves(plane), vec![0u8; plane.values.len()]);
    // The upper four bits are for the cells from which a slope has been followed.
    let mut follow = |start: usize, direction: usize| {
        if marks[start] & 16 << direction != 0 {
            return;
        }
        marks[start] |= 17 << direction;
        for step in [moves[direction], moves[direction].wrapping_neg()] {
            let is_sloping = |cell: usize| {
                let pair = Crossing {
                    bright: cell,
                    direction: direction % 2,
                };
                cells.merit(cell) > 0.0
                    && (pair.fall(&plane.values, &moves) > 0.0) == (direction < 2)
            };
            let mut cell = start;
            for _ in 0..WALK {
                cell = cell.wrapping_add(step);
                if !is_sloping(cell) {
                    break;
                }
                marks[cell] |= 1 << direction;
            }
        }
    };
    for outline in outlines {
        for (cell, direction) in places(outline, plane) {
            follow(cell, direction);
            if outline.plane != index {
                follow(cell, direction ^ 2);
            }
        }
    }
    let stride = plane.stride();
    let count = marks.len() - 2 * stride;
    let (above, own, below) = (
        &marks[..count],
        &marks[stride..][..count],
        &marks[2 * stride..],
    );
    let columns: Vec<u8> = (0..count).map(|k| above[k] | own[k] | below[k]).collect();
    for (flags, [left, own, right]) in cells.flags[stride + 1..]
        .iter_mut()
        .zip(columns.array_windows())
    {
        *flags |= (left | own | right) & 15;
    }
}

/// Drops the `old` outlines that lie along those newly found in the `index`th plane.
pub fn drop_fragments(old: &mut Vec<Outline>, new: &[Outline], plane: &Plane, index: usize) {
    if old.is_empty() || new.is_empty() {
        return;
    }
    let (mut marks, stride) = (vec![0u8; plane.values.len()], plane.stride());
    for (cell, direction) in new.iter().flat_map(|outline| places(outline, plane)) {
        for row in [cell - stride, cell, cell + stride] {
            marks[row - 1..=row + 1]
                .iter_mut()
                .for_each(|mark| *mark |= 1 << direction);
        }
    }
    old.retain(|outline| {
        let ways: u8 = if outline.plane == index { 1 } else { 0b1010101 };
        let (mut along, mut count) = (0.0, 0.0);
        for (cell, direction) in places(outline, plane) {
            along += f32::from(marks[cell] & ways.rotate_left(direction as u32) != 0);
            count += 1.0;
        }
        along <= FRAGMENT * count
    });
}

/// The cells of a plane that an outline passes through, each with the way that it faces there.
fn places(outline: &Outline, plane: &Plane) -> impl Iterator<Item = (usize, usize)> {
    outline
        .points
        .iter()
        .zip(&outline.directions)
        .filter_map(|(&point, &direction)| {
            let [x, y] = plane.cell(point);
            Some((plane.index(x as usize, y as usize), direction?.into()))
        })
}
