//! Unfinished lines, known by the labels on their two ends.
//!
//! A line runs from its tail to its head. Both ends of a new fragment carry the same label, and
//! keep it; a join links the far ends of its two fragments to each other in constant time.

use super::front::{LANES, Tally};
use super::passage::{Joins, STRETCH};
use crate::level_lines::line::Side;
use crate::runtime::union_find::UnionFind;

/// Marks a fragment whose faces nobody has asked for, and a pixel with no face yet.
pub const NO_FACE: u32 = 0;

/// What is known of a fragment, stored under the label of its head.
#[derive(Clone, Copy)]
pub struct Fragment {
    /// The label of its tail; once its head has been joined, the head that it became part of.
    pub link: u32,
    pub crossings: u32,
    /// The face on its dark side, or [`NO_FACE`]. The next face is on its bright side.
    pub dark_face: u32,
    pub weakest: u16,
    pub is_joined: bool,
}

/// One end of a fragment.
#[derive(Clone, Copy)]
pub struct End {
    pub label: u32,
    pub is_head: bool,
}

/// A line that closed around the top left corner of a cell.
#[derive(Clone, Copy, Default)]
pub struct Closing {
    pub head: u32,
    pub x: u32,
    pub level: u16,
}

#[derive(Default)]
pub struct Fragments {
    pub by_head: Vec<Fragment>,
    pub head_of_tail: Vec<u32>,
    /// The first unused label.
    pub next: usize,
    closing_places: Vec<u32>,
}

impl Fragments {
    /// Makes a fragment for each label that has been handed out.
    #[inline(always)]
    pub fn catch_up(&mut self) {
        let labels = self.by_head.len() as u32..self.next as u32;
        self.head_of_tail.extend(labels.clone());
        self.by_head.extend(labels.map(|link| Fragment {
            link,
            crossings: 0,
            dark_face: NO_FACE,
            weakest: u16::MAX,
            is_joined: false,
        }));
    }

    /// Makes the joins of one block. Returns how many lines closed, and lists those that have a
    /// face or at least `min_crossings`.
    #[inline(always)]
    pub fn join(
        &mut self,
        (joins, block): (&Joins, usize),
        min_crossings: u32,
        faces: &mut UnionFind,
        closings: &mut Vec<Closing>,
    ) -> u64 {
        self.catch_up();
        self.closing_places.resize(STRETCH * LANES, 0);
        let noted = &mut self.closing_places[..STRETCH * LANES];
        let by_head = self.by_head.as_mut_slice();
        let head_of_tail = &mut self.head_of_tail[..by_head.len()];
        let (mut closed, mut count) = (0, 0);
        let locate = |place: u32| (place as usize / LANES % STRETCH, place as usize % LANES);
        for &place in joins.places() {
            let (meeting, lane) = locate(place);
            let meeting = &joins.meetings[meeting];
            let (head, tally) = (meeting.heads[lane], Tally(meeting.tallies[lane]));
            let far_head = head_of_tail[meeting.tails[lane] as usize];
            let closes = far_head == head;

            // A line that closes takes the same steps, as no predictor could get that branch.
            let (first, second) = (by_head[head as usize], by_head[far_head as usize]);
            let other_crossings = second.crossings & u32::from(closes).wrapping_sub(1);
            let crossings = first.crossings + other_crossings + tally.crossings();
            let dark_face = first.dark_face.max(second.dark_face);
            head_of_tail[first.link as usize] = far_head;
            let joined = &mut by_head[far_head as usize];
            joined.link = first.link;
            joined.crossings = crossings;
            joined.dark_face = dark_face;
            joined.weakest = first.weakest.min(second.weakest).min(tally.weakest());
            by_head[head as usize].link = far_head;
            by_head[head as usize].is_joined = true;

            let other_face = first.dark_face.min(second.dark_face);
            if other_face.wrapping_sub(1) < dark_face.saturating_sub(1) {
                merge_faces(faces, dark_face, other_face);
            }
            closed += u64::from(closes);
            noted[count % (STRETCH * LANES)] = place;
            count += usize::from(closes & ((crossings >= min_crossings) | (dark_face != NO_FACE)));
        }
        closings.extend(noted[..count].iter().map(|&place| {
            let (meeting, lane) = locate(place);
            Closing {
                head: joins.meetings[meeting].heads[lane],
                x: joins.columns[meeting],
                level: (block * LANES + lane) as u16,
            }
        }));
        closed
    }

    /// The fragment that an end is part of by now. It is joined only if its line has closed.
    #[inline]
    pub fn of(&mut self, end: End) -> &mut Fragment {
        let start = match end.is_head {
            true => end.label,
            false => self.head_of_tail[end.label as usize],
        };
        let onward = |fragment: &Fragment, head| fragment.is_joined && fragment.link != head;
        let mut head = start;
        while onward(&self.by_head[head as usize], head) {
            head = self.by_head[head as usize].link;
        }
        // Shortening the way keeps a long, jagged line from being followed again and again.
        let mut passed = start;
        while passed != head {
            passed = std::mem::replace(&mut self.by_head[passed as usize].link, head);
        }
        &mut self.by_head[head as usize]
    }

    /// Moves a fragment to the next label of `other`. Every live end must be renamed, heads first.
    #[inline]
    pub fn rename(&mut self, label: &mut u32, is_head: bool, other: &mut Self) {
        if is_head {
            let (fragment, link) = (self.by_head[*label as usize], other.next as u32);
            other.by_head.push(Fragment { link, ..fragment });
            other.head_of_tail.push(link);
            other.next += 1;
            self.head_of_tail[fragment.link as usize] = link;
            *label = link;
        } else {
            *label = self.head_of_tail[*label as usize];
        }
    }

    pub fn clear(&mut self) {
        self.by_head.clear();
        self.head_of_tail.clear();
        self.next = 0;
    }
}

#[cold]
fn merge_faces(faces: &mut UnionFind, dark_face: u32, other_dark_face: u32) {
    faces.union(dark_face, other_dark_face);
    faces.union(dark_face + 1, other_dark_face + 1);
}

impl Fragment {
    /// The faces on its two sides, which are made when first asked for.
    #[inline]
    pub fn faces(&mut self, faces: &mut UnionFind) -> [u32; 2] {
        if self.dark_face == NO_FACE {
            self.dark_face = faces.add();
            faces.add();
        }
        [Side::Dark, Side::Bright].map(|side| self.dark_face + side as u32)
    }

    /// Takes over what one of its ends has gathered.
    #[inline]
    pub fn settle(&mut self, tally: &mut u32) {
        let tally = Tally(std::mem::replace(tally, Tally::EMPTY.0));
        self.crossings += tally.crossings();
        self.weakest = self.weakest.min(tally.weakest());
    }
}
