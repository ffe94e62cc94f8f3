//! The paper's two results, on the library's own H; and the invariants, on small images.

use fastrand::Rng;

use super::criteria::neg_log_tails;
use super::invariants::{check_boundaries, check_lines};
use super::{Criterion, LevelChoice, MeaningfulBoundaries, Selection, level_lines};
use crate::Cancel;
use crate::image::cell_gradient::{CellGradient, Norm};
use crate::image::{Image, Prepared, Raster, Samples};

/// From two values with ties everywhere, to a heavy tail with none.
const LAWS: [fn(&mut Rng) -> f64; 4] = [
    |rng| rng.u8(0..2).into(),
    |rng| rng.u8(0..5).pow(2).into(),
    |rng| rng.u8(..).into(),
    |rng| (std::f64::consts::PI * rng.f64()).tan(),
];

/// What `look` makes of an image of noise.
fn noise<T>(
    rng: &mut Rng,
    law: usize,
    [height, width]: [usize; 2],
    no_data: f64,
    look: impl FnOnce(Image) -> T,
) -> T {
    let values: Vec<f64> = (0..height * width).map(|_| LAWS[law](rng)).collect();
    let valid: Vec<bool> = values.iter().map(|_| rng.f64() >= no_data).collect();
    let valid = (no_data > 0.0).then_some(valid.as_slice());
    let raster = Raster::new([height, width, 1], Samples::F64(&values), valid);
    look(Image::new(raster.unwrap(), &Prepared::default()))
}

/// The gradient, and −log₁₀ H for each of its keys.
fn tail_law(image: Image) -> (CellGradient, Vec<f64>) {
    let gradient = CellGradient::new(image.grey(0).unwrap(), 10.0, Norm::AtCentre);
    let table = neg_log_tails(&gradient.histogram(), false, |all, reaching| all / reaching);
    (gradient, table)
}

#[test]
fn lemma_1_h_of_a_cell_is_at_most_t_with_probability_at_most_t() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let shape = [rng.usize(2..90), rng.usize(2..90)];
        let (gradient, tail_law) = noise(rng, seed as usize % 4, shape, 0.02, tail_law);
        let counts = gradient.histogram();
        let total = f64::from(counts.iter().sum::<u32>());
        // The share changes only at the values that H takes.
        let mut at_most_t = 0.0;
        for (key, &count) in counts.iter().enumerate().rev().filter(|(_, n)| **n > 0) {
            at_most_t += f64::from(count);
            let t = 10f64.powf(-tail_law[key]);
            assert!(at_most_t / total <= t + 1e-12, "seed {seed}, key {key}");
        }
    }
}

/// For each of many random curves in one image, log₁₀ of N·H(μ)ᴸ. A curve is a staircase of cells
/// that share no pixel, and is drawn without a look at the image.
fn random_curves(rng: &mut Rng, law: usize) -> Vec<f64> {
    const SIDE: usize = 64;
    const CURVES: usize = 200;
    let (gradient, tail_law) = noise(rng, law, [SIDE; 2], 0.0, tail_law);
    let curve = |_| {
        let samples = rng.u32(1..12);
        let mut cell = rng.usize(..SIDE - 26) * SIDE + rng.usize(..SIDE - 26);
        let keys = (0..samples).map(|_| {
            cell += if rng.bool() { 2 } else { 2 * SIDE };
            gradient.keys[cell]
        });
        let mu = usize::from(keys.min().unwrap());
        (CURVES as f64).log10() - f64::from(samples) * tail_law[mu]
    };
    (0..CURVES).map(curve).collect()
}

#[test]
fn proposition_1_fewer_than_eps_random_curves_are_meaningful_on_average() {
    const IMAGES: usize = 500;
    for law in 0..LAWS.len() {
        let rng = &mut Rng::with_seed(law as u64);
        let scores: Vec<f64> = (0..IMAGES).flat_map(|_| random_curves(rng, law)).collect();
        for eps in [0.1f64, 1.0, 10.0] {
            let count = scores.iter().filter(|&&nfa| nfa < eps.log10()).count() as f64;
            let expected = eps * IMAGES as f64;
            let margin = 3.0 * expected.sqrt();
            assert!(count <= expected + margin, "law {law}, ε {eps}: {count}");
            // Without ties the bound is met with equality.
            assert!(law < 3 || count >= 0.9 * expected - margin);
        }
    }
}

#[test]
fn lines_and_boundaries_keep_their_invariants() -> crate::Result<()> {
    use Selection::{All, Local, Maximal};
    let cancel = &Cancel::default();
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let shape = [rng.usize(1..20), rng.usize(1..20)];
        let no_data = if rng.bool() { 0.05 } else { 0.0 };
        noise(
            &mut rng.fork(),
            seed as usize % 4,
            shape,
            no_data,
            |image| {
                let grey = image.grey(0)?;
                check_lines(grey, &level_lines(image, &LevelChoice::default(), cancel)?)?;
                for selection in [All, Maximal, Local] {
                    let detector = MeaningfulBoundaries {
                        criterion: Criterion::Contrast {
                            scales: rng.usize(1..4),
                            published: rng.bool(),
                        },
                        selection,
                        eps: 10f64.powi(rng.i32(0..7)),
                        levels: LevelChoice::AtMost(rng.usize(1..300)),
                    };
                    check_boundaries(grey, &detector.detect(image, cancel)?, detector.eps)?;
                }
                Ok(())
            },
        )?;
    }
    Ok(())
}
