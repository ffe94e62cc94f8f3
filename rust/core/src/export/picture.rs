//! Pictures of 8 bits: drawing curves on them, and writing them as PNG.

use rayon::prelude::*;

use super::pen::{BAND_ROWS, Pen};
use crate::curves::Polylines;
use crate::{Cancel, Error, Result, ensure};

/// The height, the width, and 1 for grey or 3 for RGB. Samples are in row-major order.
pub type PictureShape = [usize; 3];

pub fn to_png([height, width, channels]: PictureShape, samples: &[u8]) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(match channels {
        1 => png::ColorType::Grayscale,
        _ => png::ColorType::Rgb,
    });
    encoder.set_compression(png::Compression::Fastest);
    let encode = || {
        let mut writer = encoder.write_header()?;
        writer.write_image_data(samples)?;
        writer.finish()
    };
    encode().map_err(|error| Error::Invalid(format!("cannot write a PNG: {error}")))?;
    Ok(file)
}

/// The PNG of a picture with anti-aliased curves over it.
pub fn overlay(
    shape: PictureShape,
    samples: &[u8],
    curves: Polylines,
    pen: Pen,
    cancel: &Cancel,
) -> Result<Vec<u8>> {
    let [height, width, channels] = shape;
    let is_picture = matches!(channels, 1 | 3) && samples.len() == height * width * channels;
    ensure!(is_picture && width > 0, "a picture must be grey or RGB");
    let mut pixels = vec![[0u8; 3]; height * width];
    let under = samples.par_chunks(BAND_ROWS * width * channels);
    let bands = pixels.par_chunks_mut(BAND_ROWS * width).zip(under);
    let bands = bands.zip(pen.runs_by_band(curves, height)).enumerate();
    bands.try_for_each(|(band, ((pixels, under), runs))| {
        match channels {
            1 => (pixels.iter_mut().zip(under)).for_each(|(pixel, &grey)| *pixel = [grey; 3]),
            _ => pixels.as_flattened_mut().copy_from_slice(under),
        }
        pen.draw(&runs, band * BAND_ROWS, pixels, width);
        cancel.check()
    })?;
    to_png([height, width, 3], pixels.as_flattened())
}
