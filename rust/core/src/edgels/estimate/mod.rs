//! From pixels to the valid graph (section 4).
//!
//! A scale l is the image binned by l/2, in which the blurred step is fitted to windows of 3 × 7
//! pixels. So all the coarse scales together cost less than the finest.

mod border;
mod bridge;
mod channels;
mod fits;
mod gather;
pub(super) mod link;
mod maxima;
mod model;
mod purge;
mod scales;

use rayon::prelude::*;

use super::MeasuredEdgel;
use super::graph::{Arc, Edgel};
use crate::edgels::neighbours::EdgelIndex;
use crate::geometry::{Point, between, distance};
use crate::image::{Palette, Plane, Raster, planes};
use crate::runtime::parallel::PerThread;
use crate::{Cancel, Result, ensure};

/// The greatest half-width of a window, in pixels.
pub const MAX_SCALE: usize = 128;

/// The edgels of an image, and the valid arcs between them.
pub struct Estimate<'a> {
    pub(super) grid: EdgelIndex,
    pub(super) data: Data<'a>,
    pub(super) arcs: Vec<Arc>,
    /// What the fits' greys mean.
    pub palette: Palette,
    /// The number of places at which an edgel was looked for.
    pub(super) places: f64,
    /// The image's last pixel.
    pub(super) corner: Point,
}

impl<'a> Estimate<'a> {
    /// `scales` are the windows' half-widths in pixels. An odd one is rounded up.
    pub fn new(raster: &Raster<'a>, scales: &[usize], cancel: &Cancel) -> Result<Self> {
        ensure!(
            !scales.is_empty() && scales.iter().all(|scale| (1..=MAX_SCALE).contains(scale)),
            "scales must be one or more whole numbers from 1 to {MAX_SCALE}"
        );
        let mut bins: Vec<usize> = scales.iter().map(|scale| scale.div_ceil(2)).collect();
        bins.sort_unstable();
        bins.dedup();

        let (planes, palette) = planes(raster)?;
        let corner = [raster.width, raster.height].map(|side| (side - 1) as f64);
        let mut grid = fit_scales(planes, &palette, &bins, corner, cancel)?;
        scales::keep_best_scales(&mut grid, &bins, cancel)?;
        let data = Data {
            valid: raster.valid,
            width: raster.width,
        };
        let places = |&bin: &usize| raster.pixels() as f64 / (bin * bin) as f64;
        Ok(Self {
            arcs: link::link(&grid, data, bins[0] as f32, cancel)?,
            grid,
            data,
            palette,
            corner,
            places: bins.iter().map(places).sum(),
        })
    }

    /// Adds the long arcs that let a soft edge cross a sharp one in scale space.
    pub fn bridged(mut self, cancel: &Cancel) -> Result<Self> {
        bridge::add_bridges(&self.grid, self.data, &mut self.arcs, cancel)?;
        Ok(self)
    }

    /// The edgels that were not withdrawn for those of another scale, and the arcs between them.
    pub fn graph(&self) -> (Vec<MeasuredEdgel>, Vec<Arc>) {
        let (mut fits, mut numbers) = (Vec::new(), vec![0; self.grid.fits.len()]);
        for block in 0..self.grid.blocks() {
            for index in self.grid.of_bin(block, |bin| bin > 0.0) {
                numbers[index] = fits.len() as u32;
                fits.push(self.grid.fits[index]);
            }
        }
        let renumbered = |arc: &Arc| arc.map(|end| numbers[end as usize]);
        (fits, self.arcs.iter().map(renumbered).collect())
    }

    pub(super) fn edgels(&self) -> Vec<Edgel> {
        let fits = self.grid.fits.par_iter().with_min_len(1024);
        fits.map(MeasuredEdgel::edgel).collect()
    }
}

fn fit_scales(
    planes: Vec<Plane>,
    palette: &Palette,
    bins: &[usize],
    corner: Point,
    cancel: &Cancel,
) -> Result<EdgelIndex> {
    let shape = [planes[0].height, planes[0].width];
    let mut pyramid = vec![planes];
    for &bin in bins.iter().filter(|&&bin| bin > 1) {
        cancel.check()?;
        let divides = |planes: &&Vec<Plane>| bin % planes[0].bin == 0;
        let source = pyramid.iter().rfind(divides).unwrap_or(&pyramid[0]);
        let binned = source.par_iter().map(|plane| plane.binned(bin / plane.bin));
        pyramid.push(binned.collect());
    }
    let scratch = PerThread::default();
    let wanted = pyramid
        .into_par_iter()
        .filter(|planes| bins.contains(&planes[0].bin));
    let bands = wanted.map(|planes| fits::fit_planes(&planes, palette, corner, &scratch, cancel));
    let bands: Vec<Vec<Vec<MeasuredEdgel>>> = bands.collect::<Result<_>>()?;
    let bands: Vec<Vec<MeasuredEdgel>> = bands.into_iter().flatten().collect();
    ensure!(
        bands.iter().map(Vec::len).sum::<usize>() < 1 << 29,
        "the image has too many edgels; process it in tiles"
    );
    Ok(EdgelIndex::new(&bands, shape))
}

/// Which pixels have data.
#[derive(Clone, Copy)]
pub(super) struct Data<'a> {
    valid: Option<&'a [bool]>,
    width: usize,
}

impl Data<'_> {
    /// Whether a segment stays on pixels that have data.
    #[inline]
    pub fn spans(&self, from: Point, to: Point) -> bool {
        self.valid.is_none_or(|valid| {
            let steps = (1.5 * distance(from, to)) as u32 + 1;
            (0..=steps).all(|step| {
                let [x, y] = between(from, to, f64::from(step) / f64::from(steps));
                valid[(y + 0.5) as u32 as usize * self.width + (x + 0.5) as u32 as usize]
            })
        })
    }
}
