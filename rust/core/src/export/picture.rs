//! Pictures of 8 bits: drawing curves on them, and writing them as PNG.

use rayon::prelude::*;

use super::pen::{BAND_ROWS, Pen};
use crate::curves::Polylines;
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
        let mut pixels = vec![[0u8; 3]; self.height * self.width];
        let under = self
            .samples
            .par_chunks(BAND_ROWS * self.width * self.channels);
        let bands = pixels.par_chunks_mut(BAND_ROWS * self.width).zip(under);
        let bands = bands.zip(pen.runs_by_band(curves, self.height)).enumerate();
        bands.try_for_each(|(band, ((pixels, under), runs))| {
            match self.channels {
                1 => pixels
                    .iter_mut()
                    .zip(under)
                    .for_each(|(pixel, &grey)| *pixel = [grey; 3]),
                _ => pixels.as_flattened_mut().copy_from_slice(under),
            }
            pen.draw(&runs, band * BAND_ROWS, pixels, self.width);
            cancel.check()
        })?;
        Picture::new([self.height, self.width, 3], pixels.as_flattened())?.to_png()
    }
}
