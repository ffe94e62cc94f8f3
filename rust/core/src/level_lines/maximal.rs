//! Selection against the whole image: every meaningful line, or the maximal ones (Definition 3).
//!
//! Most meaningful lines are not maximal, and need not be traced to show it. Lines that already
//! form a section among the candidates still do among the meaningful ones. So the most promising
//! of each such *chain* is read first, and the others only if their bounds reach what it scored.

use rayon::prelude::*;

use super::criteria::{Candidates, Scorer, Threshold, WholeImage};
use super::draw::Verdict;
use super::line::Side;
use super::nesting;
use super::sections::{self, Sections};
use super::trace::Tracer;
use crate::Result;

/// Some candidates, and the verdict on each of those that are chosen.
pub type Chosen = (Candidates, Vec<(u32, Verdict)>);

pub struct Judge<'a> {
    pub tracer: &'a Tracer<'a>,
    pub scorer: &'a Scorer<'a>,
    pub tail_law: &'a WholeImage,
    pub threshold: Threshold,
}

impl Judge<'_> {
    pub fn all(&self, mut candidates: Candidates) -> Result<Chosen> {
        let lines: Vec<u32> = candidates.indices().collect();
        self.read(&mut candidates, &lines, |_| self.threshold.floor())?;
        let passes = |&line: &u32| self.merit_of(&candidates, line) > f64::MIN;
        let meaningful: Vec<u32> = lines.into_iter().filter(passes).collect();
        let insides = nesting::insides(self.tracer, &candidates.table.lines_at(&meaningful))?;
        let verdict = |(line, inside)| (line, self.verdict(&candidates, line, inside));
        let verdicts = meaningful.into_iter().zip(insides).map(verdict).collect();
        Ok((candidates, verdicts))
    }

    /// The best line of each section.
    pub fn maximal(&self, candidates: Candidates) -> Result<Chosen> {
        let topography = self.tracer.topography;
        let width = topography.grey.width;
        let lines = &candidates.table.lines;
        let chains = Sections::new(&candidates.table, |a, b| {
            sections::are_parallel(&lines[a], &lines[b], width)
        });
        let leaders = self.leaders(candidates, &chains)?;

        let lines = &leaders.table.lines;
        let insides = nesting::insides(self.tracer, lines)?;
        let sections = Sections::new(&leaders.table, |a, b| {
            insides[a] == insides[b] || sections::run_side_by_side(&lines[a], &lines[b], width)
        });
        let merits = self.merits(&leaders);
        let best = |section| {
            let (line, moved_to) =
                sections::best(topography, lines, section, |i| -merits[i as usize])?;
            let mut verdict = self.verdict(&leaders, line, insides[line as usize]);
            verdict.moved_to = moved_to;
            Some((line, verdict))
        };
        let verdicts = sections.iter().filter_map(best).collect();
        Ok((leaders, verdicts))
    }

    /// The meaningful lines that are best in their chains.
    fn leaders(&self, mut candidates: Candidates, chains: &Sections) -> Result<Candidates> {
        self.tracer.cancel.check()?;
        let bounds = self.merits(&candidates);
        // A guess, which only speed depends on. The bounds favour long lines too much.
        let promise = |&line: &u32| {
            let line = &candidates.table.lines[line as usize];
            u64::from(line.weakest) * u64::from(line.crossings)
        };
        let favourites: Vec<u32> = (chains.iter())
            .filter_map(|chain| chain.iter().copied().max_by_key(promise))
            .collect();
        self.read(&mut candidates, &favourites, |_| self.threshold.floor())?;

        let (mut rivals, mut floors) = (Vec::new(), Vec::new());
        for (chain, &favourite) in chains.iter().zip(&favourites) {
            let to_beat = self.merit_of(&candidates, favourite);
            let is_rival = |&&line: &&u32| line != favourite && bounds[line as usize] >= to_beat;
            rivals.extend(chain.iter().filter(is_rival));
            floors.resize(rivals.len(), to_beat.max(self.threshold.floor()));
        }
        self.read(&mut candidates, &rivals, |number| floors[number])?;

        let merits = self.merits(&candidates);
        let merit = |line: &u32| merits[*line as usize];
        let mut leaders: Vec<u32> = Vec::new();
        for chain in chains.iter() {
            let best = chain.iter().map(merit).fold(f64::MIN, f64::max);
            leaders.extend(chain.iter().filter(|line| merit(line) == best));
        }
        Ok(candidates.only(&leaders))
    }

    fn merits(&self, candidates: &Candidates) -> Vec<f64> {
        let lines = candidates.indices().into_par_iter().with_min_len(1 << 12);
        lines.map(|line| self.merit_of(candidates, line)).collect()
    }

    /// −∞ if the line is not meaningful. An upper bound until the line is settled.
    fn merit_of(&self, candidates: &Candidates, line: u32) -> f64 {
        let evidence = self.evidence(candidates, line);
        self.threshold
            .passed(evidence)
            .map_or(f64::NEG_INFINITY, |_| evidence)
    }

    fn verdict(&self, candidates: &Candidates, line: u32, inside: Side) -> Verdict {
        Verdict {
            log10_nfa: self.threshold.log10_nfa(self.evidence(candidates, line)),
            inside,
            moved_to: None,
        }
    }

    fn evidence(&self, candidates: &Candidates, line: u32) -> f64 {
        self.scorer.evidence(candidates.row(line), self.tail_law)
    }

    fn read(
        &self,
        candidates: &mut Candidates,
        lines: &[u32],
        floor: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        let rows = self
            .scorer
            .read(self.tracer, candidates, lines, self.tail_law, floor)?;
        candidates.update(lines, &rows);
        Ok(())
    }
}
