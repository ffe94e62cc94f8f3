//! The detector: score the lines, select among the meaningful ones, and draw those.

use super::criteria::{Criterion, Scorer};
use super::draw::{Verdict, draw};
use super::levels::LevelChoice;
use super::line::Side;
use super::local::{Classes, LEAST_CHARGE, Search};
use super::maximal::{Chosen, Judge};
use super::sections;
use super::topography::Topography;
use super::trace::Tracer;
use crate::curves::Curves;
use crate::image::Image;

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
    pub levels: LevelChoice,
}

impl MeaningfulBoundaries {
    pub fn detect(&self, image: Image, cancel: &Cancel) -> Result<Curves> {
        ensure!(self.eps > 0.0, "eps must be positive, not {}", self.eps);

        let topography = Topography::new(image, &self.levels)?;
        let tracer = Tracer::new(&topography, cancel);
        let scorer = Scorer::new(image, &topography, &self.criterion)?;
        let (candidates, chosen) = match self.selection {
            Selection::Local => self.select_locally(&tracer, &scorer)?,
            _ => self.select_globally(&tracer, &scorer)?,
        };
        let (lines, mut verdicts): (Vec<u32>, Vec<Verdict>) = chosen.into_iter().unzip();
        let table = { candidates }.table.only(&lines);
        sections::confirm_moves(&tracer, &table, &mut verdicts)?;
        let insides: Vec<Side> = verdicts.iter().map(|verdict| verdict.inside).collect();
        draw(&tracer, &table, &insides, Some(&verdicts))
    }

    fn select_globally(&self, tracer: &Tracer, scorer: &Scorer) -> Result<Chosen> {
        let tail_law = scorer.whole_image();
        let (candidates, threshold) = scorer.candidates(tracer, &tail_law, self.eps)?;
        let judge = Judge {
            tracer,
            scorer,
            tail_law: &tail_law,
            threshold,
        };
        match self.selection {
            Selection::All => judge.all(candidates),
            _ => judge.maximal(candidates),
        }
    }

    fn select_locally(&self, tracer: &Tracer, scorer: &Scorer) -> Result<Chosen> {
        let classes = Classes::of(scorer);
        let eps = self.eps / LEAST_CHARGE;
        let (candidates, threshold) = scorer.candidates(tracer, &classes.at_best(), eps)?;
        Search::new(tracer, scorer, &classes, candidates)?.run(threshold.with_eps(self.eps))
    }
}
