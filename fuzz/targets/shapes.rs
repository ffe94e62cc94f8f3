//! Shapes are finite, below ε, and have errors that are not negative.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sureline_core::Cancel;
use sureline_core::edgels::{contours, graph::Space};
use sureline_core::image::noise::Null;
use sureline_core::shapes::{Circle, Edges, Ellipse, Found, Given, corners, rims, segments};
use sureline_core::steps::refine;
use sureline_fuzz::Picture;

fn check<const P: usize>(all: impl IntoIterator<Item = Found<P>>) {
    for found in all {
        assert!(found.parameters.iter().all(|value| value.is_finite()) && found.log10_nfa < 0.0);
        assert!((0..P).all(|k| found.covariance[k][k] >= 0.0));
    }
}

fuzz_target!(|input: (Picture, bool, u8)| {
    let (picture, is_local, search) = input;
    picture.with_image(72, |image| {
        let (cancel, null) = (
            &Cancel::default(),
            if is_local {
                Null::Local
            } else {
                Null::Independent
            },
        );
        let found = contours(image, &[2, 4], Space::Plane, 1.0, Null::Independent, cancel).unwrap();
        let edges = &Edges::new(image, &found, cancel).unwrap();
        check(segments(edges, 1.0, null).unwrap());
        check(rims::<Circle, 3>(edges, 1.0, null).unwrap());
        check(rims::<Ellipse, 5>(edges, 1.0, null).unwrap());
        check(
            corners(edges, None, 1.0, null)
                .unwrap()
                .into_iter()
                .map(|corner| corner.found),
        );

        let curves = found.polylines();
        let refined = refine(image, curves, Some(f64::from(search % 16) + 0.5), cancel).unwrap();
        let [.., error, own, shared] = &refined.estimates;
        let given = Given {
            curves,
            errors: [error, own, shared],
            pixel: 1.0,
        };
        assert_eq!(given.lines(cancel).unwrap().len(), curves.len());
        assert_eq!(
            given.rims::<Ellipse, 5>(cancel).unwrap().len(),
            curves.len()
        );
    });
});
