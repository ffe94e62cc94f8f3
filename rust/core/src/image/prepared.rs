//! An image, with all that stages derive from it: each thing made once, when first asked for.

use std::ops::Range;

use rayon::prelude::*;

use super::cell_gradient::{CellGradient, Norm};
use super::grey::Grey;
use super::histogram::Histogram;
use super::noise::{Floors, NoiseMap, View};
use super::palette::Palette;
use super::plane::Plane;
use super::ranks::spans_decades;
use super::raster::{Raster, Samples};
use super::spikes::despiked;
use super::survey::Survey;
use crate::runtime::lazy::Lazy;
use crate::{Cancel, Result};

/// The greatest side of the blocks that planes are binned in.
pub const MAX_BIN: usize = 64;
/// The most levels of the luminance's pyramid, the image itself included.
pub const MAX_SCALES: usize = 16;

/// The least side of a plane whose noise is read: as it comes, and once binned. A smaller one has too
/// few tiles to tell one region from another.
const LEAST_SIDES: [usize; 2] = [4, 16];

/// What has been made of one image so far. It borrows nothing, so it can outlive a call, and be
/// lent to the next stage along with the same pixels.
#[derive(Default)]
pub struct Prepared {
    survey: Lazy<Survey>,
    palette: Lazy<Palette>,
    /// By their bin less one, in rows of eight.
    planes: [[Lazy<Vec<Plane>>; 8]; MAX_BIN / 8],
    floors: Lazy<Vec<Floors>>,
    /// By the number of halvings.
    noise: [Lazy<Vec<NoiseMap>>; MAX_SCALES],
    greys: [Lazy<Grey>; MAX_SCALES],
    cell_gradients: [[Lazy<CellGradient>; 2]; MAX_SCALES],
    histogram: Lazy<Histogram>,
    despiked: Lazy<Box<Prepared>>,
}

#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub raster: Raster<'a>,
    prepared: &'a Prepared,
}

impl<'a> Image<'a> {
    /// `prepared` must be new, or have been used with these very pixels alone.
    pub fn new(raster: Raster<'a>, prepared: &'a Prepared) -> Self {
        Self { raster, prepared }
    }

    /// A part of a larger image, which is read by the survey of the whole. `prepared` must be new.
    pub fn part_of(whole: Survey, raster: Raster<'a>, prepared: &'a Prepared) -> Result<Self> {
        prepared.survey.get_or_make(|| Ok(whole))?;
        Ok(Self { raster, prepared })
    }

    /// Lends `work` a copy of some columns and rows, which is read by this image's survey.
    pub fn with_part<T>(
        &self,
        [xs, ys]: [Range<usize>; 2],
        work: impl FnOnce(Image) -> Result<T>,
    ) -> Result<T> {
        let Raster {
            width, channels, ..
        } = self.raster;
        if xs.len() * ys.len() == self.raster.pixels() {
            return work(*self);
        }
        let pixels = || {
            ys.clone()
                .flat_map(|y| y * width + xs.start..y * width + xs.end)
        };
        let values = |pixel| (0..channels).map(move |channel| self.raster.value(pixel, channel));
        let samples: Vec<f64> = pixels().flat_map(values).collect();
        let valid: Option<Vec<bool>> = self
            .raster
            .valid
            .map(|all| pixels().map(|k| all[k]).collect());
        let shape = [ys.len(), xs.len(), channels];
        let raster = Raster::unchecked(shape, Samples::F64(&samples), valid.as_deref());
        let prepared = Prepared::default();
        prepared.palette.get_or_make(|| self.palette().cloned())?;
        work(Image::part_of(self.survey()?.clone(), raster, &prepared)?)
    }

    pub fn survey(&self) -> Result<&'a Survey> {
        let make = || {
            Survey::of(
                &self.raster,
                [0; 2],
                [self.raster.width, self.raster.height],
            )
        };
        self.prepared.survey.get_or_make(make)
    }

    pub fn palette(&self) -> Result<&'a Palette> {
        (self.prepared.palette).get_or_make(|| Ok(Palette::of(self.survey()?)))
    }

    /// The planes, as means of `bin` × `bin` pixels. An even bin is the halving of a finer one.
    pub fn planes(&self, bin: usize) -> Result<&'a [Plane]> {
        let make = || {
            if bin == 1 {
                return Ok(self.palette()?.planes(&self.raster));
            }
            let factor = if bin.is_multiple_of(2) { 2 } else { bin };
            let finer = self.planes(bin / factor)?;
            Ok(finer.iter().map(|plane| plane.binned(factor)).collect())
        };
        Ok(self.prepared.planes.as_flattened()[bin - 1].get_or_make(make)?)
    }

    /// The image with its spikes taken out of the planes, and so out of their noise.
    pub fn despiked(&self) -> Result<Self> {
        let prepared = self.prepared.despiked.get_or_make(|| {
            let prepared = Box::<Prepared>::default();
            prepared.survey.get_or_make(|| self.survey().cloned())?;
            prepared.palette.get_or_make(|| self.palette().cloned())?;
            prepared.planes[0][0].get_or_make(|| {
                let (survey, palette) = (self.survey()?, self.palette()?);
                let samples = spans_decades(survey).then(|| palette.read(&survey.patches));
                let planes = self.planes(1)?.iter().enumerate();
                Ok(planes
                    .map(|(index, plane)| {
                        despiked(plane, samples.as_ref().map(|all| &all[index][..]))
                    })
                    .collect())
            })?;
            Ok(prepared)
        })?;
        Ok(Self::new(self.raster, prepared))
    }

    /// The planes at a `bin` that is a power of two, with their noise; none if they are too small.
    /// Cameras and codecs leave no detail in single pixels of colour, so those are left out.
    pub fn noise(&self, bin: usize, cancel: &Cancel) -> Result<Vec<View<'a>>> {
        if self.raster.height.min(self.raster.width) / bin < LEAST_SIDES[usize::from(bin > 1)] {
            return Ok(Vec::new());
        }
        let (planes, palette) = (self.planes(bin)?, self.palette()?);
        let planes = if bin == 1 && palette.is_opponent {
            &planes[..1]
        } else {
            planes
        };
        let maps = self.prepared.noise[bin.ilog2() as usize].get_or_make(|| {
            let floors = self
                .prepared
                .floors
                .get_or_make(|| Ok(Floors::of(self.survey()?, palette)))?;
            let finer = if bin > 1 {
                self.noise(bin / 2, cancel)?
            } else {
                Vec::new()
            };
            let map = |(index, plane)| {
                NoiseMap::new(
                    plane,
                    &floors[index],
                    finer.get(index).map(|view: &View| view.map),
                    cancel,
                )
            };
            planes.par_iter().enumerate().map(map).collect()
        })?;
        Ok(planes
            .iter()
            .zip(maps)
            .map(|(plane, map)| View { plane, map })
            .collect())
    }

    /// The luminance, halved so many times.
    pub fn grey(&self, halvings: usize) -> Result<&'a Grey> {
        self.prepared.greys[halvings].get_or_make(|| match halvings {
            0 => Grey::luminance(&self.raster),
            _ => Ok(self.grey(halvings - 1)?.halved()),
        })
    }

    /// The histogram of the luminance.
    pub fn histogram(&self) -> Result<&'a Histogram> {
        (self.prepared.histogram).get_or_make(|| Ok(Histogram::of(self.grey(0)?)))
    }

    /// The size of the gradient in each cell of the luminance, halved so many times; or of its
    /// ranks, if its values span decades.
    pub fn cell_gradient(&self, halvings: usize, norm: Norm) -> Result<&'a CellGradient> {
        self.prepared.cell_gradients[halvings][norm as usize].get_or_make(|| {
            if spans_decades(self.survey()?) {
                let ranks = self.grey(halvings)?.ranked();
                return Ok(CellGradient::new(&ranks, ranks.range[1], norm));
            }
            // Each halving stores sums of four.
            let range = self.histogram()?.robust_range() * 4f64.powi(halvings as i32);
            Ok(CellGradient::new(self.grey(halvings)?, range, norm))
        })
    }
}
