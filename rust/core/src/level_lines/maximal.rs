//! Selection against the whole image: every meaningful line, or the maximal ones (Definition 3).
//!
//! Most meaningful lines are not maximal, and need not be traced to show it. Lines that already
//! form a section among the candidates still do among the meaningful ones. So the most promising
//! of each such *chain* is read first, and the others only if their bounds reach what it scored.

use super::criteria::{Candidates, Scorer, Threshold, WholeImage};
use super::draw::Verdict;
use super::line::Line;
use super::nesting;
use super::sections::{self, Sections};
use super::trace::Tracer;
use crate::Result;

/// Some candidates, and the verdict on each of those that are chosen.
pub type Chosen = (Candidates, Vec<(u32, Verdict)>);

pub struct Judge<'a> {
    pub tracer: &'a Tracer<'a>,
    pub scorer: &'a Scorer<'a>,
    pub surprise: &'a WholeImage,
    pub threshold: Threshold,
}

impl Judge<'_> {
    pub fn all(&self, mut candidates: Candidates) -> Result<Chosen> {
        let lines: Vec<u32> = candidates.indices().collect();
        self.read(&mut candidates, &lines, |_| self.threshold.floor())?;
        let verdicts = lines.into_iter().filter_map(|line| {
            let log10_nfa = self.threshold.passed(self.evidence(&candidates, line))?;
            let moved_to = None;
            Some((
                line,
                Verdict {
                    log10_nfa,
                    moved_to,
                },
            ))
        });
        let verdicts = verdicts.collect();
        Ok((candidates, verdicts))
    }

    /// The best line of each section. Sections also end between lines that `are_apart`.
    pub fn maximal(
        &self,
        candidates: Candidates,
        are_apart: impl Fn(&Line, &Line) -> bool,
    ) -> Result<Chosen> {
        let topography = self.tracer.topography;
        let width = topography.grey.width;
        let lines = &candidates.census.lines;
        let chains = Sections::new(&candidates.census, |a, b| {
            sections::are_parallel(&lines[a], &lines[b], width) && !are_apart(&lines[a], &lines[b])
        });
        let leaders = self.leaders(candidates, &chains)?;

        let lines = &leaders.census.lines;
        let insides = nesting::insides(self.tracer, lines)?;
        let sections = Sections::new(&leaders.census, |a, b| {
            (insides[a] == insides[b] || sections::run_side_by_side(&lines[a], &lines[b], width))
                && !are_apart(&lines[a], &lines[b])
        });
        let log10_nfa: Vec<f64> = (leaders.indices())
            .map(|line| self.threshold.log10_nfa(self.evidence(&leaders, line)))
            .collect();
        let best = |section| sections::best(topography, lines, section, |i| log10_nfa[i as usize]);
        let verdicts = sections.iter().filter_map(best).collect();
        Ok((leaders, verdicts))
    }

    /// The meaningful lines that are best in their chains.
    fn leaders(&self, mut candidates: Candidates, chains: &Sections) -> Result<Candidates> {
        let bounds = self.scorer.evidences(&candidates, self.surprise);
        let by_bound = |a: &u32, b: &u32| bounds[*a as usize].total_cmp(&bounds[*b as usize]);
        let favourites: Vec<u32> = (chains.iter())
            .filter_map(|chain| chain.iter().copied().max_by(by_bound))
            .collect();
        self.read(&mut candidates, &favourites, |_| self.threshold.floor())?;

        let (mut rivals, mut floors) = (Vec::new(), Vec::new());
        for (chain, &favourite) in chains.iter().zip(&favourites) {
            let floor = self
                .evidence(&candidates, favourite)
                .max(self.threshold.floor());
            let is_rival = |&&line: &&u32| line != favourite && bounds[line as usize] >= floor;
            rivals.extend(chain.iter().filter(is_rival));
            floors.resize(rivals.len(), floor);
        }
        self.read(&mut candidates, &rivals, |number| floors[number])?;

        let evidences = self.scorer.evidences(&candidates, self.surprise);
        let evidence = |line: &u32| evidences[*line as usize];
        let mut leaders: Vec<u32> = Vec::new();
        for chain in chains.iter() {
            let best = chain.iter().map(evidence).fold(0.0, f64::max);
            if self.threshold.passed(best).is_some() {
                leaders.extend(chain.iter().filter(|line| evidence(line) == best));
            }
        }
        Ok(candidates.only(&leaders))
    }

    fn evidence(&self, candidates: &Candidates, line: u32) -> f64 {
        self.scorer.evidence(candidates.row(line), self.surprise)
    }

    fn read(
        &self,
        candidates: &mut Candidates,
        lines: &[u32],
        floor: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        let rows = self
            .scorer
            .read(self.tracer, candidates, lines, self.surprise, floor)?;
        candidates.update(lines, &rows);
        Ok(())
    }
}
