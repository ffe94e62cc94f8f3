//! Each step of the proof, checked on the code that runs.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::cells::{CellPlane, Mixture, Site};
use super::certificates;
use super::evidence::Tiler;
use super::search::{Tilers, WitnessSearch};
use super::witness::{CHAIN_KINDS, ChainKind, Move, SPOT_TILES, Witness};
use crate::Cancel;
use crate::curves::Curves;
use crate::geometry::{Point, distance};
use crate::image::{Raster, Samples};

/// Every chain of up to `longest` moves, from every corner of a plane and from those just beyond.
fn all_chains(kind: &ChainKind, [width, height]: Site, longest: u32) -> Vec<(Site, Vec<Move>)> {
    let count = kind.moves.len();
    let digits = move |n, code: usize| {
        (0..n)
            .map(|k| (code / count.pow(k) % count) as Move)
            .collect()
    };
    let lists = (1..=longest).flat_map(|n| (0..count.pow(n)).map(move |code| digits(n, code)));
    let corners = (-1..height + 2).flat_map(|y| (-1..width + 2).map(move |x| [x, y]));
    corners
        .flat_map(|start| lists.clone().map(move |moves| (start, moves)))
        .collect()
}

/// The distinct ways to order the values among the pixels that have data. All are equally likely.
fn arrangements(values: [u8; 6], valid: [bool; 6]) -> Vec<[u8; 6]> {
    let orders =
        (0..6usize.pow(6)).map(|code| [0, 1, 2, 3, 4, 5].map(|k| code / 6usize.pow(k) % 6));
    let is_shuffle =
        |order: &[usize; 6]| (0..6).all(|k| order.contains(&k) && (valid[k] || order[k] == k));
    let mut all: Vec<_> = orders
        .filter(is_shuffle)
        .map(|order| order.map(|k| values[k]))
        .collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The least and greatest, over the chains with s = 1 in a 2 × 3 image, of the mean of E.
fn range_of_mean_evidence(values: [u8; 6], valid: [bool; 6]) -> [f64; 2] {
    let (kind, channels) = (&ChainKind::new(1, 1, 1.5), Mixture::all(1));
    let images = arrangements(values, valid);
    let rasters = images
        .iter()
        .map(|image| Raster::new([2, 3, 1], Samples::U8(image), Some(&valid)));
    let planes: Vec<_> = rasters
        .map(|raster| CellPlane::new(raster.unwrap(), &channels[0], 1, 1))
        .collect();
    let mean = |tiler: &mut Tiler, (start, moves): &(Site, Vec<Move>)| {
        let chain = Witness::Chain {
            kind,
            start: *start,
            moves,
        };
        let each = planes
            .iter()
            .map(|plane| tiler.log_evidence(plane, chain).exp());
        (chain.log_weight(&planes[0]).is_finite()).then(|| each.sum::<f64>() / planes.len() as f64)
    };
    let chains = all_chains(kind, [3, 2], 3);
    let means: Vec<f64> = chains
        .par_iter()
        .map_init(Tiler::default, mean)
        .flatten()
        .collect();
    assert_eq!(means.len(), 12 * (8 + 64 + 512));
    [f64::min, f64::max].map(|pick| means.iter().copied().reduce(pick).unwrap())
}

#[test]
fn evidence_has_a_mean_of_one_over_all_720_arrangements() {
    let range = range_of_mean_evidence([3, 1, 4, 15, 9, 2], [true; 6]);
    assert!(
        range.iter().all(|mean| (mean - 1.0).abs() < 1e-9),
        "{range:?}"
    );
}

#[test]
fn ties_and_no_data_only_lower_the_mean() {
    let masked = [true, true, true, true, false, true];
    for valid in [[true; 6], masked] {
        for values in [[0, 0, 1, 1, 2, 2], [0, 0, 0, 0, 7, 1], [5; 6]] {
            let [least, greatest] = range_of_mean_evidence(values, valid);
            assert!(
                least < 0.999 && greatest < 1.0 + 1e-9,
                "{least} to {greatest}"
            );
        }
    }
}

#[test]
fn the_weights_add_up_to_one() {
    // Chains of up to n moves have n/(n + 1) of their kind's eighth.
    let total = |kind: &ChainKind, samples: usize, longest: u32| {
        let pixels = vec![0; 6 * samples];
        let raster = Raster::new([2, 3, samples], Samples::U8(&pixels), None).unwrap();
        let (mut chains, mut spots) = (0.0, 0.0);
        for channel in &Mixture::all(samples) {
            let plane = CellPlane::new(raster, channel, 1, kind.bin);
            for &(start, ref moves) in &all_chains(kind, plane.size, longest) {
                chains += Witness::Chain { kind, start, moves }
                    .log_weight(&plane)
                    .exp();
            }
            for (cell, shape) in (0..49).flat_map(|c| (0..SPOT_TILES.len()).map(move |s| (c, s))) {
                let centre = [cell % 7 - 2, cell / 7 - 2];
                spots += Witness::Spot { centre, shape }.log_weight(&plane).exp();
            }
        }
        [chains, spots].map(|sum| sum * (CHAIN_KINDS.len() + 1) as f64)
    };
    for samples in [1, 2, 3, 5] {
        let [chains, spots] = total(&ChainKind::new(1, 1, 1.5), samples, 3);
        assert!((chains - 0.75).abs() < 1e-9, "{chains}");
        assert!((spots - 1.0).abs() < 1e-9, "{spots}");
    }
    for kind in &*CHAIN_KINDS {
        let [chains, _] = total(kind, 1, 2);
        assert!((chains - 2.0 / 3.0).abs() < 1e-9, "{chains}");
    }
}

#[test]
fn moves_are_numbered_round_their_square() {
    for kind in &*CHAIN_KINDS {
        for (number, &([dx, dy], _)) in (0..).zip(&kind.moves) {
            let [x, y] = kind.moves[(usize::from(number) + 1) % kind.moves.len()].0;
            assert_eq!(dx.abs().max(dy.abs()), kind.step);
            assert_eq!((x - dx).abs() + (y - dy).abs(), 1);
            assert_eq!(kind.move_by([dx, dy]), number);
            assert_eq!(kind.move_by([-dx, -dy]), kind.opposite(number));
        }
    }
}

/// A cell from its definition, in whole numbers.
fn slow_cell(
    raster: &Raster,
    channel: usize,
    [spacing, bin]: [i64; 2],
    [x, y]: Site,
) -> Option<i64> {
    let pixel = |k: i64| {
        let [x, y] = [(x * bin + k % bin) * spacing, (y * bin + k / bin) * spacing];
        let is_inside =
            (0..raster.width as i64).contains(&x) && (0..raster.height as i64).contains(&y);
        let pixel = (y * raster.width as i64 + x) as usize;
        let sample = |c: usize| raster.value(pixel, c) as i64;
        (is_inside && raster.has_data(pixel)).then(|| match (raster.channels, channel) {
            (3, 0) => 299 * sample(0) + 587 * sample(1) + 114 * sample(2),
            (3, 1) => sample(0) - sample(1),
            (3, 2) => 2 * sample(2) - sample(0) - sample(1),
            _ => sample(channel),
        })
    };
    (0..bin * bin).map(pixel).sum()
}

/// The cells of each tile from their definition, and whether each is bright.
fn slow_tiles(witness: Witness) -> Vec<Vec<(Site, bool)>> {
    let tile = |[x, y]: Site, side: &dyn Fn(f64, f64) -> Option<bool>| {
        let offsets = (-16..16).flat_map(|i| (-16..16).map(move |j| (i, j)));
        let cell = |(i, j)| Some(([x + i, y + j], side(i as f64, j as f64)?));
        offsets.filter_map(cell).collect()
    };
    match witness {
        Witness::Spot { centre, shape } => vec![tile(centre, &|x, y| {
            let radius = [1f64, 2.0, 5.0, 10.0][shape / 2].sqrt();
            let from_centre = (x * x + y * y).sqrt();
            let is_disc = from_centre <= radius;
            (is_disc || (radius + 1.5..=8.0).contains(&from_centre))
                .then_some(is_disc == (shape % 2 == 0))
        })],
        Witness::Chain {
            kind,
            mut start,
            moves,
        } => {
            let half_width = match (kind.bin, kind.step) {
                (1, 4) => 5.0,
                (1, 3) => 6.0,
                (1, 8) => 2.0,
                (1, 12) => 1.25,
                _ => 4.0,
            };
            let of_move = |&number: &Move| {
                let (vector, from) = (kind.moves[usize::from(number)].0, start);
                start = [from[0] + vector[0], from[1] + vector[1]];
                let [dx, dy] = vector.map(|c| c as f64);
                tile(from, &|x, y| {
                    let (x, y, squared) = (x + 0.5, y + 0.5, dx * dx + dy * dy);
                    let across = (dx * y - dy * x) / squared.sqrt();
                    let is_beside = (0.0..squared).contains(&(dx * x + dy * y));
                    (is_beside && across != 0.0 && across.abs() <= half_width)
                        .then_some(across > 0.0)
                })
            };
            moves.iter().map(of_move).collect()
        }
    }
}

fn slow_log_evidence(witness: Witness, cell: impl Fn(Site) -> Option<i64>) -> f64 {
    let q = (-0.25f64).exp();
    let g = |n: usize| {
        (1..=n as i32)
            .map(|i| ((1.0 - q.powi(i)) / (f64::from(i) * (1.0 - q))).ln())
            .sum::<f64>()
    };
    let (mut taken, mut sum) = (HashSet::new(), 0.0);
    for mut tile in slow_tiles(witness) {
        tile.retain(|&(site, _)| taken.insert(site));
        let side = |wanted| {
            tile.iter()
                .filter(|c| c.1 == wanted)
                .filter_map(|c| cell(c.0))
                .collect()
        };
        let (bright, dark): (Vec<i64>, Vec<i64>) = (side(true), side(false));
        let pairs = bright
            .iter()
            .flat_map(|b| dark.iter().map(move |d| b.cmp(d)));
        let discordant: f64 = pairs
            .map(|order| [1.0, 0.5, 0.0][(order as i8 + 1) as usize])
            .sum();
        sum += -discordant / 4.0 - g(bright.len() + dark.len()) + g(bright.len()) + g(dark.len());
    }
    sum
}

/// Each curve circles a bright disc twice, so runs are long, their tiles overlap, and the scan's
/// tiles lose cells that a witness on its own has. The widest leaves the image.
#[test]
fn every_certificate_is_its_witness_scored_alone_by_the_definition() {
    let (mut rng, cancel) = (fastrand::Rng::with_seed(1), &Cancel::default());
    let mut seen = HashSet::new();
    for (samples, spacing, radius) in [(1, 1, 23.0), (3, 1, 9.0), (2, 2, 17.0), (3, 1, 3.0)] {
        let (height, width) = (45, 51);
        let is_bright =
            |p: usize| distance([p % width, p / width].map(|c| c as f64), [24.0; 2]) < radius;
        let pixels: Vec<u8> = (0..height * width * samples)
            .map(|k| rng.u8(..4) + 2 * u8::from(is_bright(k / samples)))
            .collect();
        let valid: Vec<bool> = (0..height * width).map(|_| rng.u8(..) > 5).collect();
        let raster =
            Raster::new([height, width, samples], Samples::U8(&pixels), Some(&valid)).unwrap();
        let (channels, log_eps) = (Mixture::all(samples), 30.0);
        let search = WitnessSearch {
            raster,
            channels,
            spacing,
            log_eps,
            cancel,
        };
        let curve: Vec<Point> = (0..26)
            .map(|k| (f64::from(k) / 2.0).sin_cos().into())
            .map(|unit: Point| unit.map(|c| 23.0 + radius * c + 2.0 * rng.f64()))
            .collect();
        let found = search.first(&curve, &mut Tilers::default(), |plane, witness, shown| {
            let (bin, step) = match witness {
                Witness::Chain { kind, .. } => (kind.bin as i64, kind.step),
                Witness::Spot { .. } => (1, 0),
            };
            seen.insert((bin, step));
            let cell = |site| slow_cell(&raster, plane.channel.number, [spacing as i64, bin], site);
            let expected = log_eps + witness.log_weight(plane) + slow_log_evidence(witness, cell);
            let excess = shown.log_allowance - expected;
            assert!(
                excess.abs() < 1e-9,
                "E is off by a factor of {}",
                excess.exp()
            );
            false
        });
        assert!(found.unwrap().is_none());
    }
    assert_eq!(seen.len(), 8, "not every kind was tried: {seen:?}");
}

#[test]
fn no_witness_keeps_more_copies_of_a_curve_than_it_allows() {
    let mut rng = fastrand::Rng::with_seed(2);
    let pixels: Vec<u8> = (0..32 * 32)
        .map(|p| rng.u8(..100) + 36 * u8::from(p / 32 >= 16))
        .collect();
    let raster = Raster::new([32, 32, 1], Samples::U8(&pixels), None).unwrap();
    let copies = Curves::of([(&[[4.0, 15.5], [28.0, 15.5]][..], false); 2000]);
    let shown = certificates(copies.polylines(), raster, 1e-2, 1, &Cancel::default()).unwrap();
    let mut uses = HashMap::new();
    for certificate in shown.iter().flatten() {
        let (count, allowance) = (
            uses.entry(certificate.fingerprint).or_insert(0.0),
            certificate.log_allowance.exp(),
        );
        *count += 1.0;
        assert!(*count <= allowance, "{count} uses of {allowance}");
    }
    // Copies went on to other witnesses when the first was used up.
    assert!(uses.len() > 1, "{uses:?}");
    assert!(shown.is_sorted_by_key(Option::is_none));
}
