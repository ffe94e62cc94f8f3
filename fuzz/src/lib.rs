//! What the fuzz targets share: small images from a few bytes, and the checks of every step.
//!
//! Run a target with `cargo fuzz run --sanitizer none NAME`, on stable Rust.

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use sureline_core::Cancel;
use sureline_core::curves::Curves;
use sureline_core::image::{Image, Prepared, Raster, Samples};
use sureline_core::steps::{above_noise, certify, distinct, refine, salient, simplify, split};

/// Shapes under a repeating pattern, which makes the ties and saddles.
#[derive(Debug, Arbitrary)]
pub struct Picture {
    size: [u8; 2],
    depth: Depth,
    channels: u8,
    shapes: [Option<Shape>; 4],
    gaps: [Option<[u8; 4]>; 2],
    pattern: Vec<u8>,
}

#[derive(Debug, Arbitrary)]
struct Shape {
    centre: [u8; 2],
    radius: u8,
    contrast: i8,
    blur: u8,
    is_square: bool,
}

#[derive(Debug, Arbitrary)]
enum Depth {
    Byte { shift: u8 },
    Word { gain: u8 },
    Single { exponent: i8 },
    Double { exponent: i8, offset: i32 },
}

impl Shape {
    fn at(&self, place: [usize; 2]) -> f64 {
        let [y, x] = [0, 1].map(|k| (place[k] as f64 - f64::from(self.centre[k]) / 4.0).abs());
        let distance = if self.is_square { x.max(y) } else { x.hypot(y) };
        let inside = f64::from(self.radius) / 8.0 - distance;
        f64::from(self.contrast) / (1.0 + (-inside * 64.0 / (f64::from(self.blur) + 0.1)).exp())
    }
}

impl Picture {
    /// Calls `check` on the image, whose sides are at most `largest`.
    pub fn with_image(&self, largest: usize, check: impl FnOnce(Image) + Send) {
        let [height, width] = self.size.map(|side| 1 + usize::from(side) % largest);
        let channels = [1, 1, 1, 3, 2][usize::from(self.channels) % 5];
        let place = |pixel: usize| [pixel / width, pixel % width];
        let values = (0..height * width * channels).map(|index| {
            let shapes = self.shapes.iter().skip(index % channels).flatten();
            let ripple = self.pattern.get(index % self.pattern.len().max(1));
            f64::from(ripple.copied().unwrap_or(0))
                + shapes.map(|s| s.at(place(index / channels))).sum::<f64>()
        });
        let is_hidden = |pixel: usize, gap: &[u8; 4]| {
            let reach = |k: usize| place(pixel)[k].abs_diff(usize::from(gap[k]) % largest);
            (0..2).all(|k| reach(k) <= usize::from(gap[2 + k]) / 8)
        };
        let valid: Vec<bool> = (0..height * width)
            .map(|pixel| !self.gaps.iter().flatten().any(|gap| is_hidden(pixel, gap)))
            .collect();
        let run = |samples: Samples| {
            let valid = valid.contains(&false).then_some(&valid[..]);
            let raster = Raster::new([height, width, channels], samples, valid).unwrap();
            on_this_thread(|| check(Image::new(raster, &Prepared::default())));
        };
        match self.depth {
            Depth::Byte { shift } => run(Samples::U8(&mapped(values, |v| v as u8 >> (shift % 8)))),
            Depth::Word { gain } => run(Samples::U16(&mapped(values, |v| {
                (v * f64::from(gain)) as u16
            }))),
            Depth::Single { exponent } => run(Samples::F32(&mapped(values, |v| {
                (v * 1.8f64.powi(exponent.into())) as f32
            }))),
            Depth::Double { exponent, offset } => run(Samples::F64(&mapped(values, |v| {
                (v + f64::from(offset)) * 200f64.powi(exponent.into())
            }))),
        }
    }
}

fn mapped<T>(values: impl Iterator<Item = f64>, map: impl Fn(f64) -> T) -> Vec<T> {
    values.map(map).collect()
}

/// Keeps rayon's work on the calling thread, so that an input always takes the same path.
pub fn on_this_thread(work: impl FnOnce() + Send) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
    // This fails from the second input on, when the pool is already there.
    let _ = pool.use_current_thread().build_global();
    work();
}

/// Every step takes a detector's curves, and `refine` keeps them in the image and closed.
pub fn check_steps(image: Image, curves: &Curves) {
    let (lines, cancel) = (curves.polylines(), &Cancel::default());
    let refined = refine(image, lines, None, cancel).unwrap();
    assert!(refined.estimates[2].iter().all(|e| e.is_nan() || *e > 0.0));
    let refined = Curves {
        points: refined.points,
        ..curves.clone()
    };
    check_geometry(image, &refined);

    let (shape, log10_nfa) = (
        [image.raster.height, image.raster.width],
        curves.log10_nfa.as_ref().unwrap(),
    );
    distinct(lines, log10_nfa, shape, 2.0, cancel).unwrap();
    simplify(lines, 0.25);
    certify(lines, image.raster, 1.0, 1, cancel).unwrap();
    let parent = sureline_core::curves::nesting::enclosing(lines, cancel).unwrap();
    let parted = split(
        lines,
        &parent,
        &vec![false; lines.len()],
        image.raster,
        cancel,
    )
    .unwrap();
    check_geometry(image, &parted.curves);
    above_noise(curves.clone(), image, 1.0, cancel).unwrap();
    let (_, saliences) = salient(lines, 0.0, image, cancel).unwrap();
    assert!(saliences.iter().all(|&salience| salience > 0.0));
}

pub fn check_geometry(image: Image, curves: &Curves) {
    let corner = [image.raster.width, image.raster.height].map(|side| (side - 1) as f64);
    for point in &curves.points {
        let is_inside = (0..2).all(|k| (-0.5..=corner[k] + 0.5).contains(&point[k]));
        assert!(is_inside, "{point:?} is outside the image");
    }
    let lines = curves.polylines();
    for curve in (0..lines.len()).filter(|&curve| lines.is_closed(curve)) {
        assert_eq!(lines.curve(curve).first(), lines.curve(curve).last());
    }
}
