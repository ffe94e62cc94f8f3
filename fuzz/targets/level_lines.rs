//! The level lines of any image are level lines, and nest as their tree says.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sureline_core::Cancel;
use sureline_core::level_lines::{LevelChoice, invariants::check_lines, level_lines};
use sureline_fuzz::Picture;

fuzz_target!(|input: (Option<[u8; 3]>, Picture)| {
    let (eighths, picture) = input;
    picture.with_image(12, |image| {
        let grey = image.grey(0).unwrap();
        // Levels of the user's own, which may equal pixel values.
        let levels = eighths.map_or_else(LevelChoice::default, |eighths| {
            LevelChoice::Given(eighths.map(|level| f64::from(level) / 8.0).to_vec())
        });
        let lines = level_lines(image, &levels, &Cancel::default()).unwrap();
        check_lines(grey, &lines).unwrap();
    });
});
