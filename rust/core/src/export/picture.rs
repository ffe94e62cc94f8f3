//! Pictures of 8 bits: drawing curves on them, and writing them as PNG.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rayon::prelude::*;

use crate::curves::Polylines;
use crate::fill::{first_after, first_from};
use crate::geometry::{Point, squared_distance};
use crate::image::check_shape;
use crate::{Cancel, Error, Result, ensure};

/// Row-major grey or RGB pixels.
#[derive(Debug, Clone, Copy)]
pub struct Picture<'a> {
    height: usize,
    width: usize,
    channels: usize,
    samples: &'a [u8],
}

#[derive(Debug, Clone, Copy)]
pub struct Pen {
    pub colour: [u8; 3],
    /// In pixels of the picture.
    pub width: f64,
    /// The size of the picture over that of the curves' image, along x and y.
    pub zoom: [f64; 2],
}

impl<'a> Picture<'a> {
    pub fn new([height, width, channels]: [usize; 3], samples: &'a [u8]) -> Result<Self> {
        check_shape(height, width)?;
        ensure!(
            matches!(channels, 1 | 3) && samples.len() == height * width * channels,
            "a picture must be grey or RGB"
        );
        Ok(Self {
            height,
            width,
            channels,
            samples,
        })
    }

    pub fn to_png(&self) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(match self.channels {
            1 => png::ColorType::Grayscale,
            _ => png::ColorType::Rgb,
        });
        encoder.set_compression(png::Compression::Fastest);
        let encode = || {
            encoder.add_text_chunk("Software".into(), "sureline".into())?;
            let mut writer = encoder.write_header()?;
            writer.write_image_data(self.samples)?;
            writer.finish()
        };
        encode().map_err(|error| Error::Invalid(format!("cannot write a PNG: {error}")))?;
        Ok(file)
    }

    /// The PNG of this picture with anti-aliased curves over it.
    pub fn overlay(&self, curves: Polylines, pen: Pen, cancel: &Cancel) -> Result<Vec<u8>> {
        let ink = self.ink(curves, pen, cancel)?;
        let mut pixels = vec![[0u8; 3]; ink.len()];
        let under = self.samples.par_chunks(self.width * self.channels);
        let rows = pixels
            .par_chunks_mut(self.width)
            .zip(ink.par_chunks(self.width));
        rows.zip(under).for_each(|((pixels, ink), under)| {
            let under = under.chunks_exact(self.channels);
            for ((pixel, ink), under) in pixels.iter_mut().zip(ink).zip(under) {
                *pixel = under.try_into().unwrap_or([under[0]; 3]);
                let ink = u32::from(ink.load(Relaxed));
                if ink > 0 {
                    for (sample, colour) in pixel.iter_mut().zip(pen.colour) {
                        let mixed = u32::from(*sample) * (255 - ink) + u32::from(colour) * ink;
                        *sample = ((mixed + 127) / 255) as u8;
                    }
                }
            }
        });
        Picture::new([self.height, self.width, 3], pixels.as_flattened())?.to_png()
    }

    /// How much of each pixel the pen covers, judged by the distance to the nearest segment.
    /// Maxima commute, so the order in which threads draw does not matter.
    fn ink(&self, curves: Polylines, pen: Pen, cancel: &Cancel) -> Result<Vec<AtomicU8>> {
        let ink: Vec<AtomicU8> = (0..self.height * self.width).map(|_| 0.into()).collect();
        let zoomed = |point: Point| [0, 1].map(|axis| (point[axis] + 0.5) * pen.zoom[axis] - 0.5);
        (0..curves.len()).into_par_iter().try_for_each(|curve| {
            let points = curves.curve(curve);
            for segment in points.windows(points.len().min(2)) {
                let (a, b) = (zoomed(segment[0]), zoomed(segment[segment.len() - 1]));
                self.draw_segment(&ink, a, b, pen.width);
            }
            cancel.check()
        })?;
        Ok(ink)
    }

    fn draw_segment(&self, ink: &[AtomicU8], a: Point, b: Point, width: f64) {
        // A pen finer than a pixel draws fainter instead.
        let (reach, opacity) = (width.max(1.0) / 2.0 + 0.5, 255.0 * width.min(1.0));
        let near = |low: f64, high: f64, size: usize| {
            first_after(low - reach)..first_from(high + reach).min(size)
        };
        let (dx, dy) = (b[0] - a[0], b[1] - a[1]);
        let per_squared_length = 1.0 / squared_distance(a, b).max(f64::MIN_POSITIVE);
        for row in near(a[1].min(b[1]), a[1].max(b[1]), self.height) {
            let y = row as f64 - a[1];
            let [from, to] = if dy.abs() > reach {
                [y - reach, y + reach].map(|y| a[0] + (y / dy).clamp(0.0, 1.0) * dx)
            } else {
                [a[0], b[0]]
            };
            for column in near(from.min(to), from.max(to), self.width) {
                let x = column as f64 - a[0];
                let t = ((x * dx + y * dy) * per_squared_length).clamp(0.0, 1.0);
                let distance = squared_distance([x, y], [t * dx, t * dy]).sqrt();
                let amount = ((reach - distance).min(1.0) * opacity + 0.5) as u8;
                let pixel = &ink[row * self.width + column];
                if amount > pixel.load(Relaxed) {
                    pixel.fetch_max(amount, Relaxed);
                }
            }
        }
    }
}
