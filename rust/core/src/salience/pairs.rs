//! How usual it is, in this image, for two colours to lie side by side.
//!
//! The black and white of a zebra meet everywhere, and its black and the grass only at its outline.
//! The measure is pointwise mutual information, ln(P(a, b)/P(a)P(b)), over pairs of nearby pixels,
//! as in Isola, Zoran, Krishnan and Adelson, "Crisp boundary detection" (2014).

use crate::image::statistics::sample_of;

/// Three sums of planes. All are NaN where there is no data.
pub type Colour = [f32; 3];

/// The pairs counted.
const PAIRS: usize = 4096;
/// From one pixel of a pair to the other, in turn.
const APART: [[isize; 2]; 12] = [
    [2, 0],
    [3, 3],
    [0, 6],
    [-2, 2],
    [5, 1],
    [1, 3],
    [-4, 4],
    [-4, 1],
    [0, 2],
    [5, 4],
    [-2, 5],
    [-3, 0],
];
/// The bins of each part of a colour, and how many span one deviation of it.
const BINS: [usize; 3] = [8, 5, 5];
const FINENESS: [f32; 3] = [1.8, 1.1, 1.1];
/// What every pair of bins is counted as having beforehand.
const PRIOR: f32 = 0.3;

pub struct Pairs {
    bins: Bins,
    /// By the bins of both colours, and of one.
    joint: Vec<u16>,
    single: Vec<f32>,
    total: f32,
}

impl Pairs {
    /// `unit` is the unit of contrast.
    pub fn new(
        [width, height]: [usize; 2],
        unit: f32,
        colour: impl Fn([isize; 2]) -> Colour,
    ) -> Self {
        let pairs = sample_of(PAIRS, width * height, |pixel| {
            let ([x, y], [dx, dy]) = (
                [pixel % width, pixel / width],
                APART[pixel / 2 % APART.len()],
            );
            let ([x, y], sign) = ([x as isize, y as isize], 1 - 2 * (pixel % 2) as isize);
            let pair = [colour([x, y]), colour([x + sign * dx, y + sign * dy])];
            (!(pair[0][0] + pair[1][0]).is_nan()).then_some(pair)
        });
        let bins = Bins::fitting(pairs.as_flattened(), unit);
        let (mut joint, mut single) = (
            vec![0; Bins::COUNT.pow(2)],
            vec![PRIOR * Bins::COUNT as f32; Bins::COUNT],
        );
        for pair in &pairs {
            let [a, b] = pair.map(|colour| bins.of(colour));
            for (a, b) in [(a, b), (b, a)] {
                joint[a * Bins::COUNT + b] += 1;
                single[a] += 1.0;
            }
        }
        Self {
            bins,
            joint,
            total: single.iter().sum(),
            single,
        }
    }

    /// P(a, b)/P(a)P(b).
    #[inline(always)]
    pub fn affinity(&self, [a, b]: [Colour; 2]) -> f32 {
        let (a, b) = (self.bins.of(a), self.bins.of(b));
        (f32::from(self.joint[a * Bins::COUNT + b]) + PRIOR) * self.total
            / (self.single[a] * self.single[b])
    }
}

struct Bins {
    mean: Colour,
    scale: Colour,
}

impl Bins {
    const COUNT: usize = BINS[0] * BINS[1] * BINS[2];

    fn fitting(colours: &[Colour], unit: f32) -> Self {
        let average = |read: &dyn Fn(&Colour) -> f32| {
            colours.iter().map(read).sum::<f32>() / colours.len() as f32
        };
        let mean = [0, 1, 2].map(|part| average(&|colour| colour[part]));
        let scale = [0, 1, 2].map(|part| {
            let variance = average(&|colour| (colour[part] - mean[part]).powi(2));
            FINENESS[part] / (variance + 30.0 * unit * unit).sqrt()
        });
        Self { mean, scale }
    }

    #[inline(always)]
    fn of(&self, colour: Colour) -> usize {
        (0..3).fold(0, |bin, part| {
            let place =
                (colour[part] - self.mean[part]) * self.scale[part] + 0.5 * BINS[part] as f32;
            bin * BINS[part] + (place as u32 as usize).min(BINS[part] - 1)
        })
    }
}
