//! Outlines are closed, lie in the image, and are below ε.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sureline_core::Cancel;
use sureline_core::image::noise::Null;
use sureline_core::outlines::outlines;
use sureline_fuzz::{Picture, check_geometry, check_steps};

fuzz_target!(|input: (Picture, bool)| {
    let (picture, close) = input;
    picture.with_image(72, |image| {
        let (curves, truncated) =
            outlines(image, 1.0, Null::Local, close, &Cancel::default()).unwrap();
        assert!(close || !truncated.contains(&true));
        assert!(!curves.closed.contains(&false));
        assert!(curves.log10_nfa.iter().flatten().all(|&nfa| nfa < 0.0));
        check_geometry(image, &curves);
        check_steps(image, &curves);
    });
});
