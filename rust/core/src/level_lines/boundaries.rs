//! The detector: score the lines, select among the meaningful ones, and draw those.

use super::census::Census;
use super::criteria::{Criterion, Scorer, Shortlist};
use super::draw::{Verdict, draw};
use super::maximal;
use super::nesting::{self, Stance};
use super::topography::Topography;
use super::trace::Tracer;
use crate::curves::Curves;
use crate::image::Grey;
use crate::{Cancel, Result, ensure};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    /// Every meaningful line.
    All,
    /// The best of each monotone section (section 2.3).
    Maximal,
    /// The best against the contrast of the region that each lies in (section 4).
    Local,
}

#[derive(Debug, Clone)]
pub struct MeaningfulBoundaries {
    pub criterion: Criterion,
    pub selection: Selection,
    pub eps: f64,
    /// In the caller's unit, and chosen from the values if `None`.
    pub levels: Option<Vec<f64>>,
}

impl MeaningfulBoundaries {
    pub fn detect(&self, grey: &Grey, cancel: &Cancel) -> Result<Curves> {
        ensure!(self.eps > 0.0, "eps must be positive, not {}", self.eps);
        let topography = Topography::new(grey, self.levels.as_deref())?;
        let tracer = Tracer::new(&topography, cancel);
        let mut scorer = Scorer::new(&topography, &self.criterion)?;
        let (census, stances, mut chosen) = match self.selection {
            _ => self.select_globally(&tracer, &mut scorer)?,
        };
        chosen.sort_unstable_by_key(|&(index, _)| index);
        let (indices, mut verdicts): (Vec<usize>, Vec<Verdict>) = chosen.into_iter().unzip();
        let stances: Vec<Stance> = indices.iter().map(|&index| stances[index]).collect();
        let census = census.only(indices);
        maximal::confirm_moves(&tracer, &census.lines, &mut verdicts)?;
        draw(&tracer, &census, &stances, Some(&verdicts))
    }

    fn select_globally(&self, tracer: &Tracer, scorer: &mut Scorer) -> Result<Selected> {
        let surprise = scorer.whole_image();
        let margin = scorer.log10_tests() - self.eps.log10();
        let Shortlist { census, readings } = scorer.shortlist(tracer, &surprise, margin)?;
        let log10_tests = (census.total as f64).log10() + scorer.log10_tests();
        let rows = readings.chunks(scorer.terms());
        let log10_nfa: Vec<f64> = rows
            .map(|row| log10_tests - scorer.evidence(row, &surprise))
            .collect();

        let stances = nesting::stances(tracer, &census.lines)?;
        let verdict = |(index, moved_to): (usize, Option<f64>)| {
            let log10_nfa = log10_nfa[index];
            (
                index,
                Verdict {
                    log10_nfa,
                    moved_to,
                },
            )
        };
        let chosen = if self.selection == Selection::All {
            (0..census.lines.len())
                .map(|index| verdict((index, None)))
                .collect()
        } else {
            let sections = maximal::sections(&census, &stances);
            let runs = sections
                .iter()
                .map(|s| maximal::best_run(s, &census.lines, &log10_nfa));
            runs.map(|run| verdict(maximal::representative(tracer, run, &census.lines)))
                .collect()
        };
        Ok((census, stances, chosen))
    }
}

/// Some lines with their stances, and the indices of those to return.
pub type Selected = (Census, Vec<Stance>, Vec<(usize, Verdict)>);
