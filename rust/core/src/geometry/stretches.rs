//! The split of a curve into lines, arcs and free stretches, by a penalised fit.
//!
//! A line or an arc costs its χ² and a price for each parameter, and a free stretch costs a price for each point.
//! Short blocks are merged from the bottom up, the best saving first, while the total falls. Each join
//! is then moved to where the two sides' costs balance, and the merging is repeated. The result is a
//! local minimum, found in time n·log n.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::arc::{Arc, Scatter, Weighted};

/// The points of a first block: the fewest that can disagree with a circle.
const BLOCK: usize = 4;
/// How many points a join may move by.
const SLACK: usize = 12;

/// In units of χ².
#[derive(Debug, Clone, Copy)]
pub struct Prices {
    /// For each parameter: a line has two, and an arc three.
    pub parameter: f64,
    pub has_arcs: bool,
    /// For each known point of a free stretch.
    pub free: f64,
    /// The least that a known point costs on a line or an arc. Where the weights state a tolerance and
    /// not a noise, a fit that is closer than this is no better.
    pub least: f64,
}

impl Prices {
    /// For independent errors. The best of some hundred places for a join saves up to about 25 by chance,
    /// and a free point is nearly one parameter at Akaike's price of 2. `benchmarks/accuracy.py` checks both.
    pub const OF_NOISE: Self = Self {
        parameter: 9.0,
        has_arcs: true,
        free: 1.8,
        least: 0.0,
    };
    /// For errors that are evenly spread within ±√3 deviations, and may stay the same for long.
    pub const OF_TOLERANCE: Self = Self {
        parameter: 6.0,
        has_arcs: true,
        free: 3.5,
        least: 1.0,
    };
}

#[derive(Debug, Clone)]
pub struct Stretch {
    /// It starts among the points. On a closed curve it may run past the last and on from the first.
    pub span: Range<usize>,
    pub arc: Arc,
    /// The sum of its points' weights.
    pub weight: f64,
}

/// A curve's points. A closed one does not repeat its first.
#[derive(Clone, Copy)]
pub struct Splitter<'a> {
    pub points: &'a [Weighted],
    pub closed: bool,
    pub prices: Prices,
}

#[derive(Clone)]
struct Part {
    span: Range<usize>,
    scatter: Scatter,
    known: f64,
    /// As the cheaper of a line and an arc.
    cost: f64,
    is_line: bool,
}

impl Part {
    fn arc(&self) -> Arc {
        if self.is_line {
            self.scatter.line()
        } else {
            self.scatter.circle()
        }
    }
}

impl Splitter<'_> {
    /// The lines and arcs, in order. What lies between them is free.
    pub fn stretches(&self) -> Vec<Stretch> {
        let (count, blocks) = (self.points.len(), self.points.len() / BLOCK);
        let block = |k: usize| self.part(k * count / blocks..(k + 1) * count / blocks);
        let parts = self.merged((0..blocks).map(block).collect());
        let parts = self.merged(self.balanced(&parts));
        let pays = |part: &&Part| self.pays(part);
        let mut found: Vec<Stretch> = parts
            .iter()
            .filter(pays)
            .map(|part| self.stretch(part, self.known_span(part)))
            .collect();
        found.sort_by_key(|stretch| stretch.span.start);
        found
    }

    /// The cheaper of the line and the arc through some of the points.
    pub fn fitted(&self, span: Range<usize>) -> Stretch {
        self.stretch(&self.part(span.clone()), span)
    }

    /// The point at an index that may have run round a closed curve.
    #[inline]
    pub fn point(&self, mut index: usize) -> Weighted {
        while index >= self.points.len() {
            index -= self.points.len();
        }
        self.points[index]
    }

    fn stretch(&self, part: &Part, span: Range<usize>) -> Stretch {
        let start = span.start % self.points.len();
        Stretch {
            span: start..start + span.len(),
            arc: part.arc(),
            weight: part.scatter.weight,
        }
    }

    /// From its first known point to its last.
    fn known_span(&self, part: &Part) -> Range<usize> {
        let mut known = part
            .span
            .clone()
            .filter(|&index| self.point(index).weight > 0.0);
        let first = known.next().unwrap_or(part.span.start);
        first..known.next_back().unwrap_or(first) + 1
    }

    /// Whether it costs less than a free stretch.  One parameter's price stands for its joins, which both pay.
    fn pays(&self, part: &Part) -> bool {
        part.known > BLOCK as f64
            && part.cost - self.prices.parameter < self.prices.free * part.known
    }

    #[inline]
    fn part(&self, span: Range<usize>) -> Part {
        let points = span.clone().map(|index| self.point(index));
        let known = points.clone().filter(|point| point.weight > 0.0).count();
        self.priced(span, Scatter::of(points), known as f64)
    }

    #[inline]
    fn priced(&self, span: Range<usize>, scatter: Scatter, known: f64) -> Part {
        let least = self.prices.least * known;
        let price = self.prices.parameter;
        let line = scatter.line_misfit().max(least);
        let arc = match self.prices.has_arcs && line > least + price && known > 2.0 {
            true => scatter.circle_misfit().max(least),
            false => f64::INFINITY,
        };
        let is_line = line <= arc + price;
        Part {
            span,
            scatter,
            known,
            cost: line.min(arc + price) + 2.0 * price,
            is_line,
        }
    }

    #[inline]
    fn joined(&self, first: &Part, second: &Part) -> Part {
        let span = first.span.start..first.span.end + second.span.len();
        self.priced(
            span,
            first.scatter.merged(&second.scatter),
            first.known + second.known,
        )
    }

    /// Merges neighbours while that saves anything. The parts must tile the curve.
    fn merged(&self, mut parts: Vec<Part>) -> Vec<Part> {
        const NONE: usize = usize::MAX;
        let count = parts.len();
        let wrap = |index: usize| if self.closed { index % count } else { NONE };
        let around = |k: usize| {
            [
                k.checked_sub(1).unwrap_or_else(|| wrap(count - 1)),
                if k + 1 < count { k + 1 } else { wrap(0) },
            ]
        };
        let mut links: Vec<[usize; 2]> = (0..count).map(around).collect();
        // An offer is void once either part has grown. Positive floats sort as their bits do.
        let offer = |parts: &[Part], first: usize, second: usize| {
            let (a, b) = (
                parts.get(first)?,
                parts.get(second).filter(|_| second != first)?,
            );
            let both = self.joined(a, b);
            // Among fits that are all within the tolerance, the closest goes first.
            let saving = a.cost + b.cost - both.cost;
            let rank = saving + self.prices.least / (1.0 + both.scatter.line_misfit());
            (saving > 0.0).then(|| {
                (
                    (rank as f32).to_bits(),
                    first as u32,
                    both.span.len() as u32,
                )
            })
        };
        let mut offers: BinaryHeap<_> = (0..count)
            .filter_map(|k| offer(&parts, k, links[k][1]))
            .collect();
        while let Some((_, first, length)) = offers.pop() {
            let (first, [before, second]) = (first as usize, links[first as usize]);
            if second == NONE
                || second == first
                || parts[first].span.len() + parts[second].span.len() != length as usize
            {
                continue;
            }
            parts[first] = self.joined(&parts[first], &parts[second]);
            let after = std::mem::replace(&mut links[second], [NONE; 2])[1];
            (parts[second].span, links[first][1]) = (0..0, after);
            if after != NONE {
                links[after][0] = first;
            }
            offers.extend(offer(&parts, before, first));
            offers.extend(offer(&parts, first, after));
        }
        parts.retain(|part| !part.span.is_empty());
        parts
    }

    /// Moves the end of each line or arc to where its points stop being cheaper than on the other side.
    fn balanced(&self, parts: &[Part]) -> Vec<Part> {
        let (count, total) = (parts.len(), self.points.len());
        let arcs: Vec<Option<Arc>> = parts
            .iter()
            .map(|part| self.pays(part).then(|| part.arc()))
            .collect();
        if count < 1 + usize::from(self.closed) {
            return parts.to_vec();
        }
        let cost = |arc: Option<&Arc>, point: Weighted| match arc {
            // An unknown point costs a little, so that it is left free.
            Some(arc) => point.weight * arc.gap(point.at).powi(2) + 1e-6,
            None => self.prices.free * f64::from(point.weight > 0.0),
        };
        // Walking over a join from one part into the next: where it is best to leave the first, and then
        // to enter the second. The points between are free.
        let cut = |[first, second]: [Option<usize>; 2]| {
            let reach =
                |part: Option<usize>| part.map_or(0, |k| (parts[k].span.len() / 2).min(SLACK));
            let join = total + second.map_or(total, |k| parts[k].span.start);
            let (from, to) = (join - reach(first), join + reach(second));
            let sides = [first, second].map(|part| part.and_then(|k| arcs[k].as_ref()));
            let (mut left, mut between, mut right) = (0.0, (0.0, from), (0.0, [from; 2]));
            for index in from..to {
                let point = self.point(index);
                left += cost(sides[0], point);
                between.0 += cost(None, point);
                right.0 += cost(sides[1], point);
                between = if left <= between.0 {
                    (left, index + 1)
                } else {
                    between
                };
                right = if between.0 <= right.0 {
                    (between.0, [between.1, index + 1])
                } else {
                    right
                };
            }
            right.1.map(|index| index as isize - join as isize)
        };
        let before = |k: usize| k.checked_sub(1).or(self.closed.then_some(count - 1));
        let mut cuts: Vec<[isize; 2]> = (0..count).map(|k| cut([before(k), Some(k)])).collect();
        cuts.push(if self.closed {
            cuts[0]
        } else {
            cut([Some(count - 1), None])
        });

        let mut moved = Vec::with_capacity(2 * count);
        for (k, part) in parts.iter().enumerate() {
            let lap = if self.closed { total } else { 0 };
            let start = (part.span.start + lap).wrapping_add_signed(cuts[k][1]);
            let [end, next] = cuts[k + 1].map(|by| (part.span.end + lap).wrapping_add_signed(by));
            if k == 0 && !self.closed && start > 0 {
                moved.push(self.part(0..start));
            }
            for span in [start..end, end..next]
                .into_iter()
                .filter(|span| !span.is_empty())
            {
                let span = span.start % total..span.start % total + span.len();
                moved.push(if span == part.span {
                    part.clone()
                } else {
                    self.part(span)
                });
            }
        }
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A side of 60, a half circle of radius 20, another side, and a ragged way back.
    fn slot(noise: f64, first: usize, random: &mut fastrand::Rng) -> Vec<Weighted> {
        let place = |k: usize| match k as f64 {
            t if k < 60 => [t, 0.0],
            t if k < 123 => [
                60.0 + 20.0 * ((t - 60.0) / 20.0).sin(),
                20.0 - 20.0 * ((t - 60.0) / 20.0).cos(),
            ],
            t if k < 183 => [182.8 - t, 40.0],
            t => [-3.0 * (k % 2) as f64 - 1.0, 222.0 - t],
        };
        let mut error = || noise * 12f64.sqrt() * (random.f64() - 0.5);
        let point = |k: usize| Weighted {
            at: place((k + first) % 222).map(|part| part + error()),
            weight: noise.powi(-2),
        };
        (0..222).map(point).collect()
    }

    #[test]
    fn a_slot_is_two_lines_an_arc_and_a_free_stretch_wherever_it_starts() {
        let mut random = fastrand::Rng::with_seed(0);
        for first in (0..222).step_by(7) {
            let points = &slot(0.05, first, &mut random);
            let mut found = Splitter {
                points,
                closed: true,
                prices: Prices::OF_NOISE,
            }
            .stretches();
            found.sort_by_key(|stretch| (stretch.span.start + first + 10) % 222);
            assert_eq!(found.len(), 3, "{first}: {found:?}");
            for (stretch, (start, curvature)) in
                found.iter().zip([(0, 0.0), (60, 0.05), (123, 0.0)])
            {
                assert!(
                    ((stretch.span.start + first + 10) % 222).abs_diff(start + 10) <= 4,
                    "{first}: {found:?}"
                );
                assert!((stretch.arc.curvature().abs() - curvature).abs() < 1e-3);
            }
        }
    }

    #[test]
    fn stretches_never_overlap() {
        let mut random = fastrand::Rng::with_seed(1);
        for trial in 0..2000 {
            let mut points = slot(0.3, random.usize(..222), &mut random);
            points.truncate(random.usize(..222));
            points
                .iter_mut()
                .for_each(|point| point.weight *= f64::from(random.u8(..4)));
            let (points, closed) = (&points[..], trial % 2 == 0);
            let mut uses = vec![0; points.len()];
            for stretch in (Splitter {
                points,
                closed,
                prices: Prices::OF_NOISE,
            })
            .stretches()
            {
                assert!(closed || stretch.span.end <= points.len());
                stretch
                    .span
                    .for_each(|index| uses[index % points.len()] += 1);
            }
            assert!(uses.iter().all(|&count| count <= 1));
        }
    }
}
