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
mod quiet;
mod scales;
mod screen;

use rayon::prelude::*;

use self::quiet::Quiet;
use self::scales::{Scales, is_soft};
use super::EdgelFit;
use super::duplicates::keep_best_scales;
use super::graph::{Arc, Edgel};
use crate::edgels::neighbours::EdgelIndex;
use crate::geometry::Point;
use crate::image::noise::Null;
use crate::image::{Image, Palette, Plane, Raster};
use crate::runtime::parallel::PerThread;
use crate::{Cancel, Result, ensure};

pub use self::scales::MAX_SCALE;

/// The edgels of an image, and the valid arcs between them.
pub struct Estimate<'a> {
    pub(super) grid: EdgelIndex,
    pub(super) raster: Raster<'a>,
    pub(super) arcs: Vec<Arc>,
    /// What the fits' greys mean.
    pub palette: &'a Palette,
    /// The number of places at which an edgel was looked for.
    pub(super) places: f64,
    /// The steep peaks that were screened out. They too make steep edgels less rare.
    pub(super) screened: Vec<Point>,
    /// The finest planes.
    pub(super) planes: &'a [Plane],
    /// Whether contours are completed across gaps and into junctions. The paper's are not.
    pub(super) completes: bool,
    /// The image's last pixel.
    pub(super) corner: Point,
}

impl<'a> Estimate<'a> {
    /// `scales` are the windows' half-widths in pixels. An odd one is rounded up. With none, the
    /// image chooses: see [`Scales`].
    pub fn new(image: Image<'a>, scales: &[usize], null: Null, cancel: &Cancel) -> Result<Self> {
        let scales = Scales::new(scales, &image.raster)?;
        let bins = &scales.bins;

        let (raster, palette) = (image.raster, image.palette()?);
        let corner = [raster.width, raster.height].map(|side| (side - 1) as f64);
        let (mut grid, screened) = fit_scales(image, &scales, null, corner, cancel)?;
        keep_best_scales(&mut grid, bins, cancel)?;

        let places = |&bin: &usize| raster.pixels() as f64 / (bin * bin) as f64;
        Ok(Self {
            arcs: link::link(&grid, &raster, bins[0] as f32, cancel)?,
            grid,
            raster,
            palette,
            corner,
            screened,
            planes: image.planes(1)?,
            completes: null == Null::Local && raster.width.min(raster.height) > 1,
            places: bins.iter().map(places).sum(),
        })
    }

    /// Adds the long arcs that let a soft edge cross a sharp one in scale space.
    pub fn bridged(mut self, cancel: &Cancel) -> Result<Self> {
        bridge::add_bridges(&self.grid, &self.raster, &mut self.arcs, cancel)?;
        Ok(self)
    }

    /// The edgels that were not withdrawn for those of another scale, and the arcs between them.
    pub fn graph(&self) -> (Vec<EdgelFit>, Vec<Arc>) {
        let (mut fits, mut numbers) = (Vec::new(), vec![0; self.grid.fits.len()]);
        for index in self.grid.of_bin(0..self.grid.fits.len(), |bin| bin > 0.0) {
            numbers[index] = fits.len() as u32;
            fits.push(self.grid.fits[index]);
        }
        let renumbered = |arc: &Arc| arc.map(|end| numbers[end as usize]);
        (fits, self.arcs.iter().map(renumbered).collect())
    }

    pub(super) fn edgels(&self) -> Vec<Edgel> {
        let fits = self.grid.fits.par_iter().with_min_len(1024);
        fits.map(EdgelFit::edgel).collect()
    }
}

fn fit_scales(
    image: Image,
    scales: &Scales,
    null: Null,
    corner: Point,
    cancel: &Cancel,
) -> Result<(EdgelIndex, Vec<Point>)> {
    let (palette, scratch) = (image.palette()?, PerThread::default());
    let patches = palette.read(&image.survey()?.patches);
    let quiet = match null {
        Null::Local => Quiet::of(image, cancel)?,
        Null::Independent => None,
    };
    let level = |&bin: &usize| {
        let noise =
            match null == Null::Local && bin.is_power_of_two() && !scales.is_for_soft_edges(bin) {
                true => image.noise(bin, cancel)?,
                false => Vec::new(),
            };
        Ok((image.planes(bin)?, noise))
    };
    let pyramid: Vec<_> = scales.bins.iter().map(level).collect::<Result<_>>()?;
    let bands = pyramid.par_iter().map(|(planes, noise)| {
        let mut bands = fits::fit_planes(
            &channels::channels(planes, noise, palette),
            palette,
            &patches,
            quiet.as_ref(),
            corner,
            &scratch,
            cancel,
        )?;
        if scales.is_for_soft_edges(planes[0].bin) {
            bands.iter_mut().for_each(|(fits, _)| fits.retain(is_soft));
        }
        Ok(bands)
    });
    let bands: Vec<Vec<fits::Band>> = bands.collect::<Result<_>>()?;
    let (bands, screened): (Vec<_>, Vec<_>) = bands.into_iter().flatten().unzip();
    ensure!(
        bands.iter().map(Vec::len).sum::<usize>() < 1 << 29,
        "the image has over 2**29 edgels; crop it, or use fewer scales"
    );
    let shape = [image.raster.height, image.raster.width];
    Ok((EdgelIndex::new(&bands, shape), screened.concat()))
}
