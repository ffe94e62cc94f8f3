//! How usual it is, in this image, for two colours to lie side by side.
//!
//! The black and white of a zebra meet everywhere, and its black and the grass only at its outline.
//! The measure is pointwise mutual information, ln(P(a, b)/P(a)P(b)), over pairs of nearby pixels,
//! as in Isola, Zoran, Krishnan and Adelson, "Crisp boundary detection" (2014).

/// Three sums of planes. All are NaN where there is no data.
pub type Colour = [f32; 3];

/// The bins of each part of a colour, and how many span one deviation of it.
const BINS: [usize; 3] = [8, 5, 5];
const FINENESS: [f32; 3] = [1.8, 1.1, 1.1];
/// Added to the variance of each part, in squared units of contrast.
const LEAST_VARIANCE: f32 = 30.0;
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
    pub fn new(pairs: &[[Colour; 2]], unit: f32) -> Self {
        let bins = Bins::fitting(pairs, unit);
        let (mut joint, mut single) = (
            vec![0; Bins::COUNT.pow(2)],
            vec![PRIOR * Bins::COUNT as f32; Bins::COUNT],
        );
        for &[a, b] in pairs {
            let (a, b) = (bins.of(a), bins.of(b));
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

    /// The deviation of the image's colour, against that of its luminance.
    pub fn colourfulness(&self) -> f32 {
        let [first, second, third] = self.bins.variance;
        ((second + third) / first.max(f32::MIN_POSITIVE)).sqrt()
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
    variance: Colour,
    scale: Colour,
}

impl Bins {
    const COUNT: usize = BINS[0] * BINS[1] * BINS[2];

    fn fitting(pairs: &[[Colour; 2]], unit: f32) -> Self {
        let (mut sums, mut squares) = ([0.0f64; 3], [0.0f64; 3]);
        for [colour, _] in pairs {
            for (part, &value) in colour.iter().enumerate() {
                sums[part] += f64::from(value);
                squares[part] += f64::from(value).powi(2);
            }
        }
        let count = pairs.len() as f64;
        let mean = sums.map(|sum| (sum / count) as f32);
        let variance = [0, 1, 2]
            .map(|part| (squares[part] / count - (sums[part] / count).powi(2)).max(0.0) as f32);
        let scale = [0, 1, 2]
            .map(|part| FINENESS[part] / (variance[part] + LEAST_VARIANCE * unit * unit).sqrt());
        Self {
            mean,
            variance,
            scale,
        }
    }

    #[inline(always)]
    fn of(&self, colour: Colour) -> usize {
        let mut bin = 0;
        for part in 0..3 {
            let place =
                (colour[part] - self.mean[part]) * self.scale[part] + 0.5 * BINS[part] as f32;
            bin = bin * BINS[part] + (place as u32 as usize).min(BINS[part] - 1);
        }
        bin
    }
}
