//! A match is finite, below ε and of the motion that was asked for.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sureline_core::Cancel;
use sureline_core::level_lines::{LevelChoice, level_lines};
use sureline_core::matching::{Match, Motion, Shape, align};
use sureline_fuzz::Picture;

fn check(found: &Match, motion: Motion, exponent: f64) {
    assert!(found.log10_nfa <= exponent + 1e-9);
    assert!((0.0..=1.0).contains(&found.seen));
    assert!(found.matrix.as_flattened().iter().all(|x| x.is_finite()));
    let [[a, b, _], [c, d, _], last] = found.matrix;
    assert!(motion == Motion::Homography || last == [0.0, 0.0, 1.0]);
    assert!(motion != Motion::Rigid || (a * d - b * c - 1.0).abs() < 1e-9);
}

fuzz_target!(|input: (u8, u8, Picture)| {
    let (exponent, choice, picture) = input;
    let exponent = f64::from(exponent % 64) - 3.0;
    let motions = [
        Motion::Rigid,
        Motion::Similarity,
        Motion::Affine,
        Motion::Homography,
    ];
    let (motion, eps) = (motions[usize::from(choice % 4)], 10f64.powf(exponent));
    picture.with_image(48, |image| {
        let cancel = &Cancel::default();
        let mut found = Vec::from_iter(align(image, image, motion, eps, cancel).unwrap());
        let shape = if choice & 4 == 0 {
            Shape::of_image(image, cancel)
        } else {
            Shape::of_curves(
                level_lines(image, &LevelChoice::AtMost(2), cancel)
                    .unwrap()
                    .polylines(),
            )
        };
        if let Ok(shape) = shape {
            found.extend(shape.find(image, motion, 0.8..=1.2, eps, cancel).unwrap());
        }
        found.iter().for_each(|each| check(each, motion, exponent));
    });
});
