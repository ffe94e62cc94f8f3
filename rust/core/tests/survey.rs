//! An image read in parts is the image read whole.

use fastrand::Rng;
use sureline_core::image::{Image, Prepared, Raster, Samples, Survey};

const FRAME: [usize; 2] = [150, 110];

/// From three values to a continuum. The last has one pixel that halves the step of the others.
const LAWS: [fn(&mut Rng, usize) -> f64; 4] = [
    |rng, place| f64::from(place / 700 % 2 == 0) + f64::from(rng.u8(..) == 0) * 20.0,
    |rng, _| f64::from(rng.u8(..)) / 255.0,
    |rng, place| rng.f64() * place as f64,
    |rng, place| f64::from(rng.u8(..)) + f64::from(place == 9000) / 2.0,
];

#[derive(Clone)]
struct Pixels {
    size: [usize; 2],
    channels: usize,
    values: Vec<f64>,
    valid: Vec<bool>,
}

impl Pixels {
    fn random(seed: u64) -> Self {
        let (rng, count) = (&mut Rng::with_seed(seed), FRAME[0] * FRAME[1]);
        let (law, channels) = (LAWS[seed as usize % 4], rng.usize(1..5));
        let hidden = [0, 20, 250][rng.usize(..3)];
        Self {
            size: FRAME,
            channels,
            values: (0..count * channels).map(|place| law(rng, place)).collect(),
            valid: (0..count).map(|_| rng.u8(..) >= hidden).collect(),
        }
    }

    fn cropped(&self, from: [usize; 2], to: [usize; 2]) -> Self {
        let rows = from[1]..to[1];
        let pixels = rows.flat_map(|y| (from[0]..to[0]).map(move |x| y * FRAME[0] + x));
        let channels = |pixel: usize| &self.values[pixel * self.channels..][..self.channels];
        Self {
            size: [to[0] - from[0], to[1] - from[1]],
            channels: self.channels,
            values: pixels.clone().flat_map(channels).copied().collect(),
            valid: pixels.map(|pixel| self.valid[pixel]).collect(),
        }
    }

    fn raster(&self) -> Raster<'_> {
        let shape = [self.size[1], self.size[0], self.channels];
        Raster::new(shape, Samples::F64(&self.values), Some(&self.valid)).unwrap()
    }
}

/// As text, in which NaN equals itself.
fn text(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}

#[test]
fn the_surveys_of_parts_merge_into_that_of_the_whole() -> sureline_core::Result<()> {
    for seed in 0..40 {
        let (pixels, prepared) = (Pixels::random(seed), Prepared::default());
        let whole = Image::new(pixels.raster(), &prepared);
        let cuts = FRAME.map(|side| Rng::with_seed(seed).usize(1..side - Survey::OVERLAP));
        let corners = [[1, 0], [0, 0], [1, 1], [0, 1]].map(|half| {
            let from = [0, 1].map(|axis| [0, cuts[axis]][half[axis]]);
            let to = [0, 1].map(|axis| [cuts[axis] + Survey::OVERLAP, FRAME[axis]][half[axis]]);
            (from, pixels.cropped(from, to))
        });
        let surveys = corners
            .iter()
            .map(|(from, part)| Survey::of(&part.raster(), *from, FRAME).unwrap());
        let merged = surveys.reduce(|a, b| a.merged(&b)).unwrap();
        let samples = |s: &Survey| text([&s.patches, &s.spreads, &s.pairs]);
        assert!(samples(&merged) == samples(whole.survey()?), "seed {seed}");

        let (([left, top], part), prepared) = (&corners[2], Prepared::default());
        let part = Image::part_of(merged, part.raster(), &prepared)?;
        assert_eq!(text(part.palette()?), text(whole.palette()?), "seed {seed}");
        for (own, all) in part.planes(1)?.iter().zip(whole.planes(1)?) {
            assert!((0..own.height).all(|y| text(own.row(y)) == text(&all.row(top + y)[*left..])));
        }
    }
    Ok(())
}

#[test]
fn each_thing_is_made_once() -> sureline_core::Result<()> {
    let (pixels, prepared) = (Pixels::random(1), Prepared::default());
    let [first, second] = [(); 2].map(|()| Image::new(pixels.raster(), &prepared));
    assert!(std::ptr::eq(first.planes(4)?, second.planes(4)?));
    assert!(std::ptr::eq(first.grey(2)?, second.grey(2)?));
    Ok(())
}
