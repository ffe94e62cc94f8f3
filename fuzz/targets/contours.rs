//! Edgel contours lie in the image, are below ε, and come surest first.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sureline_core::Cancel;
use sureline_core::edgels::{contours, graph::Space};
use sureline_core::image::noise::Null;
use sureline_fuzz::{Picture, check_geometry, check_steps};

fuzz_target!(|input: ([u8; 2], [bool; 2], Picture)| {
    let ([scales, exponent], [in_scale_space, is_local], picture) = input;
    let scales = [&[2, 4, 8][..], &[2], &[4], &[1, 16]][usize::from(scales % 4)];
    let space = [Space::Plane, Space::Scale][usize::from(in_scale_space)];
    let null = [Null::Independent, Null::Local][usize::from(is_local)];
    let exponent = f64::from(exponent % 8) - 2.0;
    picture.with_image(56, |image| {
        let eps = 10f64.powf(exponent);
        let found = contours(image, scales, space, eps, null, &Cancel::default()).unwrap();
        let log10_nfa = found.log10_nfa.as_ref().unwrap();
        assert!(log10_nfa.is_sorted() && log10_nfa.iter().all(|&nfa| nfa < exponent));
        for estimates in [&found.blur, &found.contrast] {
            assert!(estimates.as_ref().unwrap().iter().all(|v| v.is_finite()));
        }
        check_geometry(image, &found);
        check_steps(image, &found);
    });
});
