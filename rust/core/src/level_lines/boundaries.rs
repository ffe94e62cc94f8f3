//! The detector: score the lines, select among the meaningful ones, and draw those.

use super::criteria::{Candidates, Criterion, Scorer, Threshold};
use super::draw::{Verdict, draw};
use super::gradient::Gradient;
use super::line::Line;
use super::local::{Bundles, Classes, LEAST_CHARGE, Search};
use super::maximal::{Chosen, Judge};
use super::topography::Topography;
use super::trace::Tracer;
use super::{nesting, sections};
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
    /// The maximal lines that the local search confirms. Sections also end where their lines part,
    /// so that an object is found inside another of the same polarity; and the gradient is read over
    /// the whole of each cell, so that objects may touch at a corner.
    Regions,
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
        let gradient = match self.selection {
            Selection::Regions => Gradient::over_cells,
            _ => Gradient::at_centres,
        };
        let topography = Topography::with_gradient(grey, self.levels.as_deref(), gradient)?;
        let tracer = Tracer::new(&topography, cancel);
        let scorer = Scorer::new(&topography, &self.criterion)?;
        let (candidates, chosen) = match self.selection {
            Selection::Local => self.select_locally(&tracer, &scorer)?,
            _ => self.select_globally(&tracer, &scorer)?,
        };
        let (lines, mut verdicts): (Vec<u32>, Vec<Verdict>) = chosen.into_iter().unzip();
        let census = candidates.census.only(&lines);
        drop(candidates);
        sections::confirm_moves(&tracer, &census, &mut verdicts)?;
        let insides = nesting::insides(&tracer, &census.lines)?;
        draw(&tracer, &census, &insides, Some(&verdicts))
    }

    fn select_globally(&self, tracer: &Tracer, scorer: &Scorer) -> Result<Chosen> {
        let surprise = scorer.whole_image();
        let (candidates, threshold) = scorer.candidates(tracer, &surprise, self.eps)?;
        let judge = Judge {
            tracer,
            scorer,
            surprise: &surprise,
            threshold,
        };
        match self.selection {
            Selection::All => judge.all(candidates),
            Selection::Regions => {
                let maximal = judge.maximal(candidates, are_apart)?;
                confirm_locally(tracer, scorer, maximal, threshold)
            }
            _ => judge.maximal(candidates, |_, _| false),
        }
    }

    fn select_locally(&self, tracer: &Tracer, scorer: &Scorer) -> Result<Chosen> {
        let classes = Classes::of(scorer);
        let eps = self.eps / LEAST_CHARGE;
        let (candidates, threshold) = scorer.candidates(tracer, &classes.at_best(), eps)?;
        let search = Search::new(tracer, scorer, &classes, candidates, Bundles::Sections)?;
        let (candidates, _, verdicts) = search.run(threshold.with_eps(self.eps))?;
        Ok((candidates, verdicts))
    }
}

/// Moving a closed line outward by two pixels adds 16 crossings. Noise adds a share.
fn are_apart(line: &Line, other: &Line) -> bool {
    line.crossings.abs_diff(other.crossings) > 16.max(line.crossings.min(other.crossings) / 5)
}

/// Keeps the chosen lines that are also meaningful in their regions, with the worse of the two NFAs.
fn confirm_locally(
    tracer: &Tracer,
    scorer: &Scorer,
    (candidates, chosen): (Candidates, Vec<(u32, Verdict)>),
    threshold: Threshold,
) -> Result<Chosen> {
    let (lines, global): (Vec<u32>, Vec<Verdict>) = chosen.into_iter().unzip();
    let classes = Classes::of(scorer);
    let search = Search::new(
        tracer,
        scorer,
        &classes,
        candidates.only(&lines),
        Bundles::None,
    )?;
    // The test against the whole image has already paid for the bound.
    let (candidates, origins, mut verdicts) = search.run(threshold.times(1.0 / LEAST_CHARGE))?;
    for (line, verdict) in &mut verdicts {
        let global = global[origins[*line as usize] as usize];
        *verdict = Verdict {
            log10_nfa: verdict.log10_nfa.max(global.log10_nfa),
            ..global
        };
    }
    Ok((candidates, verdicts))
}
