//! Meaningful boundaries are level lines below ε, under any criterion and selection.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sureline_core::Cancel;
use sureline_core::level_lines::invariants::check_boundaries;
use sureline_core::level_lines::{Criterion, MeaningfulBoundaries, RegularityLaw, Selection};
use sureline_core::steps::close_along_boundary;
use sureline_fuzz::{Picture, check_geometry, check_steps};

fuzz_target!(|input: ([u8; 4], Picture)| {
    let ([criterion, scales, selection, exponent], picture) = input;
    let contrast = Criterion::Contrast {
        scales: 1 + usize::from(scales % 4),
        published: scales > 200,
    };
    let law = RegularityLaw::new(5.0, (0..20).map(|k| f64::from(k) / 10.0).collect());
    let regularity = Criterion::Regularity(vec![law.unwrap()]);
    let selections = [Selection::All, Selection::Maximal, Selection::Local];
    let detector = MeaningfulBoundaries {
        criterion: match criterion % 8 {
            0 => regularity,
            1 => Criterion::All(vec![contrast, regularity]),
            2 => Criterion::Any(vec![contrast, regularity]),
            _ => contrast,
        },
        selection: selections[usize::from(selection % 4)],
        eps: 10f64.powi(i32::from(exponent % 8) - 2),
        levels: Default::default(),
    };
    picture.with_image(32, |image| {
        let (grey, cancel) = (image.grey(0).unwrap(), &Cancel::default());
        let found = detector.detect(image, cancel).unwrap();
        check_boundaries(grey, &found, detector.eps).unwrap();
        let levels = found.level.as_ref().unwrap();
        let closed = close_along_boundary(found.polylines(), levels, grey, cancel).unwrap();
        check_geometry(image, &closed);
        check_steps(image, &found);
    });
});
