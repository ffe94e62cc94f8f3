//! From pixels to the valid graph (section 4).
//!
//! A scale l is the image binned by l/2, in which the blurred step is fitted to windows of 3 × 7
//! pixels. So all the coarse scales together cost less than the finest.

mod bridge;
mod fits;
mod grid;
mod link;
mod model;
mod noise;
mod peaks;
mod plane;
mod scales;

use rayon::prelude::*;

use self::grid::Grid;
use self::noise::Noise;
use self::plane::Plane;
use super::Fit;
use super::graph::{Arc, Edgel};
use crate::geometry::Point;
use crate::image::{Grey, Raster};
use crate::{Cancel, Result, ensure};

pub use model::{ROWS as WINDOW_ROWS, SAMPLES as WINDOW_PIXELS};

/// The greatest half-width of a window, in pixels.
pub const MAX_SCALE: usize = 128;

/// The edgels of an image, and the valid arcs between them.
pub struct Estimate {
    grid: Grid,
    grey: Grey,
    pub arcs: Vec<Arc>,
    /// A fit's grey `v` stands for `origin + v·unit` in the caller's image.
    pub origin: f64,
    pub unit: f64,
    /// The number of places at which an edgel was looked for.
    pub places: f64,
}

impl Estimate {
    /// `scales` are the windows' half-widths in pixels. An odd one is rounded up.
    pub fn new(raster: &Raster, scales: &[usize], cancel: &Cancel) -> Result<Self> {
        ensure!(
            !scales.is_empty() && scales.iter().all(|scale| (1..=MAX_SCALE).contains(scale)),
            "scales must be one or more whole numbers from 1 to {MAX_SCALE}"
        );
        let mut bins: Vec<usize> = scales.iter().map(|scale| scale.div_ceil(2)).collect();
        bins.sort_unstable();
        bins.dedup();

        let grey = Grey::luminance(raster)?;
        let (noise, mut grid) = fit_scales(raster, &grey, &bins, cancel)?;
        scales::keep_best_scales(&mut grid, &bins, cancel)?;
        let arcs = link::link(&grid, &grey, cancel)?;
        Ok(Self {
            grid,
            arcs,
            origin: grey.to_caller(noise.offset),
            unit: grey.unit,
            places: bins
                .iter()
                .map(|&bin| grey.pixels() as f64 / (bin * bin) as f64)
                .sum(),
            grey,
        })
    }

    /// Adds the long arcs that let a soft edge cross a sharp one in scale space.
    pub fn bridged(mut self) -> Self {
        self.arcs
            .extend(bridge::bridges(&self.grid, &self.grey, &self.arcs));
        self
    }

    pub fn fits(&self) -> &[Fit] {
        &self.grid.fits
    }

    /// The edgels within `reach` of a point, among others, with no gap in the data on the way.
    pub fn near(&self, point: Point, reach: f32) -> impl Iterator<Item = usize> {
        let near = self.grid.near(point, [reach; 2]).flatten();
        near.filter(move |&index| link::has_data(&self.grey, point, self.fits()[index].at))
    }

    pub fn edgels(&self) -> Vec<Edgel> {
        self.fits()
            .par_iter()
            .with_min_len(1024)
            .map(Fit::edgel)
            .collect()
    }
}

fn fit_scales(
    raster: &Raster,
    grey: &Grey,
    bins: &[usize],
    cancel: &Cancel,
) -> Result<(Noise, Grid)> {
    let noise = Noise::estimate(raster, grey)?;
    let mut planes = vec![Plane::new(grey, noise.offset)];
    for &bin in bins.iter().filter(|&&bin| bin > 1) {
        cancel.check()?;
        let source = planes
            .iter()
            .rfind(|plane| bin % plane.bin == 0)
            .unwrap_or(&planes[0]);
        planes.push(source.binned(bin / source.bin));
    }
    let wanted = planes
        .into_par_iter()
        .filter(|plane| bins.contains(&plane.bin));
    let bands = wanted.map(|plane| fits::fit_plane(&plane, noise, plane.bin == bins[0], cancel));
    let mut bands: Vec<Vec<Fit>> = bands
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect();
    let corner = [grey.width - 1, grey.height - 1].map(|last| last as f64);
    bands
        .par_iter_mut()
        .for_each(|band| reach_border(band, corner));
    let fits: Vec<&Fit> = bands.iter().flatten().collect();
    ensure!(
        fits.len() < 1 << 29,
        "the image has too many edgels; process it in tiles"
    );
    Ok((noise, Grid::new(&fits, [grey.height, grey.width])))
}

/// Slides the edgels that lie outside the image back along their tangent. A coarse one that heads
/// for the border from nearby is copied onto it, for its plane has no pixel there.
fn reach_border(fits: &mut Vec<Fit>, corner: [f64; 2]) {
    let mut copies = Vec::new();
    fits.retain_mut(|fit| {
        let margin = 1.5 * f64::from(fit.bin - 1.0);
        for (axis, last) in corner.into_iter().enumerate() {
            let border = if 2.0 * fit.at[axis] < last { 0.0 } else { last };
            let is_outside = !(0.0..=last).contains(&fit.at[axis]);
            if !is_outside && (border - fit.at[axis]).abs() >= margin {
                continue;
            }
            let travel = (border - fit.at[axis]) / f64::from(fit.tangent[axis]);
            if travel.abs() <= 2.0 * f64::from(fit.bin) {
                let mut moved = *fit;
                moved.at[1 - axis] += travel * f64::from(fit.tangent[1 - axis]);
                moved.at[axis] = border;
                match is_outside {
                    true => *fit = moved,
                    false => copies.push(moved),
                }
            }
        }
        is_inside(fit, corner)
    });
    fits.extend(copies.into_iter().filter(|fit| is_inside(fit, corner)));
}

fn is_inside(fit: &Fit, corner: [f64; 2]) -> bool {
    (0..2).all(|axis| (0.0..=corner[axis]).contains(&fit.at[axis]))
}
