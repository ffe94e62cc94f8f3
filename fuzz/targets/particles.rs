//! Particles are closed, lie in the frame, are below ε, and share no pixel.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sureline_core::Cancel;
use sureline_core::geometry::fill::spans;
use sureline_core::image::noise::Null;
use sureline_core::particles::{Fitted, Settings, particles};
use sureline_fuzz::{Picture, check_steps};

fuzz_target!(|input: (u8, Option<u8>, Option<bool>, bool, Picture)| {
    let (exponent, diameter, is_bright, is_independent, picture) = input;
    let exponent = f64::from(exponent % 16) - 2.0;
    let settings = Settings {
        eps: 10f64.powf(exponent),
        null: [Null::Local, Null::Independent][usize::from(is_independent)],
        diameter: diameter.map(|diameter| 3.0 + f64::from(diameter) / 4.0),
        is_bright,
        fitted: Fitted::default(),
    };
    picture.with_image(64, |image| {
        let (found, truncated) = particles(image, &settings, &Cancel::default()).unwrap();
        let (lines, [height, width]) =
            (found.polylines(), [image.raster.height, image.raster.width]);
        assert_eq!(truncated.len(), lines.len());
        assert!(
            found
                .log10_nfa
                .as_ref()
                .unwrap()
                .iter()
                .all(|&nfa| nfa < exponent)
        );
        let is_inside = |along: f64, side: usize| (-0.5..=side as f64 - 0.5).contains(&along);
        assert!(
            lines
                .points()
                .iter()
                .all(|&[x, y]| is_inside(x, width) && is_inside(y, height))
        );
        let mut is_taken = vec![false; height * width];
        for points in (0..lines.len()).map(|curve| lines.curve(curve)) {
            assert_eq!(points.first(), points.last());
            for span in spans(points, [height, width]) {
                let row = &mut is_taken[span.row as usize * width..];
                let pixels = &mut row[span.start as usize..span.end as usize];
                assert!(!pixels.contains(&true));
                pixels.fill(true);
            }
        }
        check_steps(image, &found);
    });
});
