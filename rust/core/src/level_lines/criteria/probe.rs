//! Reading the terms off one traced line. What several terms need is worked out once, on demand.

use super::candidates::Reading;
use super::contrast::{self, Marks};
use super::regularity::Measured;
use super::scales::{CoarseScale, nearest_pixels};
use super::terms::Term;
use crate::geometry::{self, Point};
use crate::level_lines::line::Line;
use crate::level_lines::trace::{Step, Tracer};

/// A first bound at the coarse scales looks at one vertex in so many.
const SAMPLE_STRIDE: usize = 4;

#[derive(Default)]
pub struct Scratch {
    marks: Marks,
    points: Vec<Point>,
    arc: Vec<f64>,
    nearest: Vec<[u32; 2]>,
}

pub struct Probe<'a> {
    tracer: &'a Tracer<'a>,
    coarse: &'a [CoarseScale<'a>],
    line: &'a Line,
    steps: &'a [Step],
    scratch: &'a mut Scratch,
    is_measured: bool,
    /// The stride of the vertices whose nearest pixels are in the scratch, or 0.
    nearest_stride: usize,
}

impl<'a> Probe<'a> {
    pub fn new(
        tracer: &'a Tracer,
        coarse: &'a [CoarseScale<'a>],
        (line, steps): (&'a Line, &'a [Step]),
        scratch: &'a mut Scratch,
    ) -> Self {
        Self {
            tracer,
            coarse,
            line,
            steps,
            scratch,
            is_measured: false,
            nearest_stride: 0,
        }
    }

    /// Lowers a bound, from a few vertices.
    #[inline]
    pub fn bound_from_samples(&mut self, term: Term, reading: &mut Reading) {
        match term {
            Term::Contrast {
                scale: scale @ 1.., ..
            } => {
                self.find_nearest(SAMPLE_STRIDE);
                reading.key = self.coarse[scale - 1].weakest(&self.scratch.nearest);
            }
            Term::Regularity(law) => reading.weight = law.evidence_bound(&self.measured()),
            _ => {}
        }
    }

    #[inline]
    pub fn read(&mut self, term: Term, reading: &mut Reading) {
        reading.is_exact = true;
        match term {
            Term::Contrast { scale, published } => {
                let pixels = if scale == 0 {
                    self.scratch
                        .marks
                        .corners_along(self.steps, self.tracer.topography.grey)
                } else {
                    self.find_nearest(1);
                    let (coarse, scratch) = (&self.coarse[scale - 1], &mut *self.scratch);
                    let (weakest, pixels) = coarse.read(&scratch.nearest, &mut scratch.marks);
                    reading.key = weakest;
                    pixels
                };
                reading.weight = match published && pixels > 0 {
                    true => contrast::published_samples(self.measured().length(), scale),
                    false => contrast::samples(pixels as f64),
                };
            }
            Term::Regularity(law) => reading.weight = law.evidence_of(&self.measured()),
            Term::Given(_) => {}
        }
    }

    fn find_nearest(&mut self, stride: usize) {
        if std::mem::replace(&mut self.nearest_stride, stride) != stride {
            nearest_pixels(
                self.tracer.topography,
                self.steps,
                stride,
                &mut self.scratch.nearest,
            );
        }
    }

    fn measured(&mut self) -> Measured<'_> {
        let Scratch { points, arc, .. } = self.scratch;
        if !std::mem::replace(&mut self.is_measured, true) {
            geometry::arc_lengths(self.tracer.points(self.steps, points), arc);
        }
        Measured {
            points: &points[..arc.len()],
            arc,
            is_closed: self.line.is_closed(),
        }
    }
}
