//! The detector: score the lines, select among the meaningful ones, and draw those.

use super::criteria::{Criterion, Scorer};
use super::draw::{Verdict, draw};
use super::gradient::Gradient;
use super::levels::LevelChoice;
use super::line::Line;
use super::local::{Classes, LEAST_CHARGE, Search};
use super::maximal::{Chosen, Judge};
use super::topography::Topography;
use super::trace::Tracer;
use super::{nesting, sections};
use crate::curves::Curves;
use crate::image::Grey;
use crate::{Cancel, Result, ensure};

/// The share of the cells, steepest first, that [`Selection::Regions`] keeps to.
const STEEPEST: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    /// Every meaningful line.
    All,
    /// The best of each monotone section (section 2.3).
    Maximal,
    /// The best against the contrast of the region that each lies in (section 4).
    Local,
    /// The maximal lines among those whose gradient is above the median all along. Sections also
    /// end where their lines part, so that an object is found inside another of the same polarity;
    /// and the gradient is read over the whole of each cell, so that objects may touch at a corner.
    Regions,
}

#[derive(Debug, Clone)]
pub struct MeaningfulBoundaries {
    pub criterion: Criterion,
    pub selection: Selection,
    pub eps: f64,
    pub levels: LevelChoice,
}

impl MeaningfulBoundaries {
    pub fn detect(&self, grey: &Grey, cancel: &Cancel) -> Result<Curves> {
        ensure!(self.eps > 0.0, "eps must be positive, not {}", self.eps);
        let gradient = match self.selection {
            Selection::Regions => Gradient::over_cells,
            _ => Gradient::at_centres,
        };
        let topography = Topography::with_gradient(grey, &self.levels, gradient)?;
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
        let moved_to = |line: usize| verdicts[line].moved_to;
        let insides = nesting::insides_at(&tracer, &census.lines, moved_to)?;
        draw(&tracer, &census, &insides, Some(&verdicts))
    }

    fn select_globally(&self, tracer: &Tracer, scorer: &Scorer) -> Result<Chosen> {
        let mut surprise = scorer.whole_image();
        if self.selection == Selection::Regions {
            surprise = surprise.among_steepest(STEEPEST);
        }
        let (candidates, threshold) = scorer.candidates(tracer, &surprise, self.eps)?;
        let judge = Judge {
            tracer,
            scorer,
            surprise: &surprise,
            threshold,
        };
        match self.selection {
            Selection::All => judge.all(candidates),
            Selection::Regions => judge.maximal(candidates, are_apart),
            _ => judge.maximal(candidates, |_, _| false),
        }
    }

    fn select_locally(&self, tracer: &Tracer, scorer: &Scorer) -> Result<Chosen> {
        let classes = Classes::of(scorer);
        let eps = self.eps / LEAST_CHARGE;
        let (candidates, threshold) = scorer.candidates(tracer, &classes.at_best(), eps)?;
        Search::new(tracer, scorer, &classes, candidates)?.run(threshold.with_eps(self.eps))
    }
}

/// Moving a closed line outward by two pixels adds 16 crossings. Noise adds a share.
fn are_apart(line: &Line, other: &Line) -> bool {
    line.crossings.abs_diff(other.crossings) > 16.max(line.crossings.min(other.crossings) / 5)
}
