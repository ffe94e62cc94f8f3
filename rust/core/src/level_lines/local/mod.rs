//! Local contrast (section 4): each line is judged against the region that it lies in.
//!
//! A *region* is what a kept line encloses, less what the kept lines inside it do. A visit scores
//! the region's lines against its histogram and keeps those that win the [`contest`]. Their
//! sections retire, they cut the region up, and each part is visited in turn. Lines around a kept
//! one stay in play.
//!
//! A line is tested once in each round, so ε is shared between the rounds. Histograms are counted
//! for all parts but the largest, so a cell is counted O(log cells) times however deep the tree.

mod area;
mod classes;
mod contest;
mod retired;

use rayon::prelude::*;

use self::area::Area;
pub use self::classes::Classes;
use self::contest::{Contest, Entry};
use self::retired::Retired;
use super::border::Border;
use super::criteria::{Candidates, Reading, Scorer, Threshold};
use super::draw::Verdict;
use super::line::{Kind, Side};
use super::maximal::Chosen;
use super::nesting;
use super::sections::{self, Sections};
use super::trace::Tracer;
use crate::Result;

/// The paper's factor on the number of tests, which photographs never need all of.
pub const LEAST_CHARGE: f64 = 100.0;

/// A part is large if it has one in so many of its region's cells.
const LARGE_PART: usize = 16;

/// The factor for a round, from 1 on. The reciprocals add up to ½ by round 50, and to ½ after it.
fn charge(round: usize) -> f64 {
    LEAST_CHARGE.max((round * (round - 1)) as f64 / 25.0)
}

struct Region {
    /// The lines still in play, in ascending order.
    lines: Vec<u32>,
    area: Area,
    histogram: Vec<u32>,
}

struct Winner {
    line: u32,
    verdict: Verdict,
    /// Those that retire with it.
    chains: Vec<u32>,
    interior: Area,
}

#[derive(Default)]
struct Visit {
    /// The lines that were traced, and their new readings.
    read: (Vec<u32>, Vec<Reading>),
    kept: Vec<(u32, Verdict)>,
    parts: Vec<Region>,
}

pub struct Search<'a> {
    tracer: &'a Tracer<'a>,
    scorer: &'a Scorer<'a>,
    classes: &'a Classes,
    /// Depth first: line `i` encloses the lines `i + 1..ends[i]`.
    candidates: Candidates,
    ends: Vec<u32>,
    insides: Vec<Side>,
    /// For each line, its section among all the candidates.
    chains: Vec<u32>,
}

impl<'a> Search<'a> {
    pub fn new(
        tracer: &'a Tracer,
        scorer: &'a Scorer,
        classes: &'a Classes,
        candidates: Candidates,
    ) -> Result<Self> {
        let table = &candidates.table;
        let width = tracer.topography.grey.width;
        let (tree, chains) = rayon::join(
            || {
                let insides = nesting::insides(tracer, &table.lines)?;
                let parents = nesting::parents(table, &insides);
                tracer.cancel.check()?;
                let (origins, ends) = nesting::depth_first(&parents);
                Ok((insides, origins, ends))
            },
            || {
                let lines = &table.lines;
                let parallel = |a, b| sections::are_parallel(&lines[a], &lines[b], width);
                Sections::new(table, parallel).labels()
            },
        );
        let (insides, origins, ends) = tree?;
        tracer.cancel.check()?;
        Ok(Self {
            tracer,
            scorer,
            classes,
            candidates: candidates.only(&origins),
            ends,
            insides: origins.iter().map(|&line| insides[line as usize]).collect(),
            chains: origins.iter().map(|&line| chains[line as usize]).collect(),
        })
    }

    pub fn run(mut self, threshold: Threshold) -> Result<Chosen> {
        let mut regions = vec![Region {
            lines: self.candidates.indices().collect(),
            area: Area::whole(self.cells()),
            histogram: self.classes.whole_image(),
        }];
        let (mut kept, mut round) = (Vec::new(), 0);
        while !regions.is_empty() {
            round += 1;
            let threshold = threshold.times(charge(round));
            let visits = std::mem::take(&mut regions).into_par_iter();
            let visits = visits.map(|region| self.visit(region, threshold));
            for visit in visits.collect::<Result<Vec<Visit>>>()? {
                self.candidates.update(&visit.read.0, &visit.read.1);
                kept.extend(visit.kept);
                regions.extend(visit.parts);
            }
        }
        Ok((self.candidates, kept))
    }

    fn cells(&self) -> [usize; 2] {
        let grey = self.tracer.topography.grey;
        [grey.height - 1, grey.width - 1]
    }

    fn visit(&self, mut region: Region, threshold: Threshold) -> Result<Visit> {
        self.tracer.cancel.check()?;
        let mut visit = Visit::default();
        let mut winners = self.winners(&self.meaningful(&region, threshold, &mut visit)?)?;
        // A large part changes the histogram of the rest, so the small ones wait to be judged by it.
        let large = region.area.cells().div_ceil(LARGE_PART);
        if winners
            .iter()
            .any(|winner| winner.interior.cells() >= large)
        {
            winners.retain(|winner| winner.interior.cells() >= large);
        }
        visit.kept = winners.iter().map(|w| (w.line, w.verdict)).collect();
        let retired = Retired::new(winners.iter().flat_map(|w| &w.chains).copied().collect());
        winners.retain(|w| self.candidates.table.lines[w.line as usize].kind != Kind::Cut);
        if !winners.is_empty() {
            region
                .lines
                .retain(|&line| !retired.holds(self.chains[line as usize]));
            visit.parts = self.split(region, winners);
        }
        Ok(visit)
    }

    /// Scores a region's lines, and traces those whose bounds leave it in doubt.
    fn meaningful(
        &self,
        region: &Region,
        threshold: Threshold,
        visit: &mut Visit,
    ) -> Result<Vec<Entry>> {
        let (scorer, candidates) = (self.scorer, &self.candidates);
        let tail_law = self.classes.tail_law(&region.histogram);
        let floor = threshold.floor();
        let hopeful: Vec<u32> = (region.lines.par_iter().with_min_len(1 << 13).copied())
            .filter(|&line| scorer.evidence(candidates.row(line), &tail_law) >= floor)
            .collect();
        let (known, doubtful): (Vec<u32>, Vec<u32>) =
            (hopeful.iter()).partition(|&&line| scorer.is_settled(candidates.row(line), &tail_law));
        let rows = scorer.read(self.tracer, candidates, &doubtful, &tail_law, |_| floor)?;

        let known = known.iter().map(|line| (line, candidates.row(*line)));
        let scored = known.chain(doubtful.iter().zip(rows.chunks(scorer.terms())));
        let mut entries: Vec<Entry> = scored
            .filter_map(|(&line, row)| {
                Some(Entry {
                    line,
                    end: self.ends[line as usize],
                    log10_nfa: threshold.passed(scorer.evidence(row, &tail_law))?,
                })
            })
            .collect();
        entries.sort_by_key(|entry| entry.line);
        visit.read = (doubtful, rows);
        Ok(entries)
    }

    /// In the order of their lines.
    fn winners(&self, entries: &[Entry]) -> Result<Vec<Winner>> {
        let (topography, lines) = (self.tracer.topography, &self.candidates.table.lines);
        let contest = Contest::new(entries, lines);
        let same_inside = |a: u32, b: u32| self.insides[a as usize] == self.insides[b as usize];
        let bundles = contest.bundles(same_inside, topography.grey.width);
        let winner = |(winner, bundle): (usize, Vec<usize>)| {
            let (log10_nfa, bundle) = (
                entries[winner].log10_nfa,
                bundle.iter().map(|&e| entries[e]),
            );
            let ties = bundle.clone().filter(|entry| entry.log10_nfa == log10_nfa);
            let ties: Vec<u32> = ties.map(|entry| entry.line).collect();
            let (line, moved_to) = sections::best(topography, lines, &ties, |_| 0.0)?;
            Some(Winner {
                line,
                verdict: Verdict {
                    log10_nfa,
                    inside: self.insides[line as usize],
                    moved_to,
                },
                chains: bundle
                    .map(|entry| self.chains[entry.line as usize])
                    .collect(),
                interior: Area::default(),
            })
        };
        let mut winners: Vec<Winner> = bundles.into_iter().filter_map(winner).collect();
        winners.sort_unstable_by_key(|winner| winner.line);
        let interiors = self.interiors(&winners.iter().map(|w| w.line).collect::<Vec<_>>())?;
        winners
            .iter_mut()
            .zip(interiors)
            .for_each(|(w, interior)| w.interior = interior);
        Ok(winners)
    }

    fn interiors(&self, lines: &[u32]) -> Result<Vec<Area>> {
        let (tracer, grey) = (self.tracer, self.tracer.topography.grey);
        let traced = self.candidates.table.lines_at(lines);
        tracer.gather(&traced, |number, steps, buffer, interiors| {
            let points = tracer.points(steps, buffer);
            let inside = self.insides[lines[number] as usize];
            let polygon = match traced[number].kind {
                Kind::Closed(_) => points.to_vec(),
                Kind::Spanning => Border::of(grey.height, grey.width).around(points, inside),
                Kind::Cut => Vec::new(),
            };
            interiors.push(Area::inside(polygon, self.cells()));
        })
    }

    /// The parts that have lines left, once a region is cut along these.
    fn split(&self, region: Region, winners: Vec<Winner>) -> Vec<Region> {
        let (enclosing, interiors): (Vec<u32>, Vec<Area>) =
            winners.into_iter().map(|w| (w.line, w.interior)).unzip();
        let areas = region.area.split(&interiors);

        let (mut lines, mut outside, mut rest) = (Vec::new(), Vec::new(), region.lines.as_slice());
        for line in enclosing {
            let (before, from) = rest.split_at(rest.partition_point(|&other| other < line));
            let end = self.ends[line as usize];
            let (within, after) = from.split_at(from.partition_point(|&other| other < end));
            outside.extend(before);
            lines.push(within.to_vec());
            rest = after;
        }
        outside.extend(rest);
        lines.push(outside);

        let largest = (0..areas.len()).max_by_key(|&part| areas[part].cells());
        let mut left = region.histogram;
        let mut parts = Vec::new();
        let mut largest_part = None;
        for (part, (lines, area)) in lines.into_iter().zip(areas).enumerate() {
            if Some(part) == largest {
                largest_part = Some((lines, area));
                continue;
            }
            let histogram = self.classes.histogram(&area);
            left.iter_mut()
                .zip(&histogram)
                .for_each(|(left, taken)| *left -= taken);
            parts.extend((!lines.is_empty()).then_some(Region {
                lines,
                area,
                histogram,
            }));
        }
        let largest_part = largest_part.filter(|(lines, _)| !lines.is_empty());
        parts.extend(largest_part.map(|(lines, area)| Region {
            lines,
            area,
            histogram: left,
        }));
        parts
    }
}
