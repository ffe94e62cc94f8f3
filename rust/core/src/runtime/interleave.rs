//! Planes of samples, rearranged pixel by pixel.

use std::array::from_fn;

use rayon::prelude::*;

use super::simd::*;

/// Pixels in one task, whose samples stay in cache while each channel is written.
const TASK: usize = 1 << 13;

/// Fills `pixels` from as many samples, which lie in `channels` planes one after the other.
pub fn interleave<T: Copy + Send + Sync>(planes: &[T], channels: usize, pixels: &mut [T]) {
    let count = planes.len() / channels;
    let tasks = pixels.par_chunks_mut(TASK * channels).enumerate();
    tasks.for_each(|(task, out)| {
        let plane = |channel: usize| &planes[channel * count + task * TASK..];
        match channels {
            2 => vectorised!(simd => few::<_, T, 2>(simd, from_fn(plane), out)),
            3 => vectorised!(simd => few::<_, T, 3>(simd, from_fn(plane), out)),
            4 => vectorised!(simd => few::<_, T, 4>(simd, from_fn(plane), out)),
            _ => (0..channels).for_each(|channel| {
                let places = out[channel..].iter_mut().step_by(channels);
                places
                    .zip(plane(channel))
                    .for_each(|(to, from)| *to = *from);
            }),
        }
    });
}

/// With the number of channels known, the compiler shuffles whole vectors.
#[simd]
fn few<S: Simd, T: Copy, const N: usize>(simd: S, planes: [&[T]; N], out: &mut [T]) {
    let (pixels, _) = out.as_chunks_mut::<N>();
    let planes = planes.map(|plane| &plane[..pixels.len()]);
    for (index, pixel) in pixels.iter_mut().enumerate() {
        *pixel = from_fn(|channel| planes[channel][index]);
    }
}
