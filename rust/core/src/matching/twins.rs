//! The turns under which a shape nearly fits itself, such as those of a gear with a keyway.
//!
//! If a map H fits an image and S is such a turn, H∘S fits it almost as well, and a coarse sweep cannot
//! tell which is right. Only the edgels that S takes off the shape can: they lie on edges under H∘S if
//! that is the true pose, and not otherwise. An exact symmetry has none, and needs no second look.

use std::f64::consts::TAU;

use nalgebra::Matrix2;
use rayon::prelude::*;

use super::edges::{Edgel, Edges, Polarity};
use super::evidence::{REACH, Target, count_within};
use super::model::{Model, thinned};
use super::motion::{Map, Motion, Vector, rotation};
use super::register::closed_in;

/// The shape is compared with itself at a radius of at most so many pixels.
const RADIUS: f64 = 64.0;
/// The turns that are tried. One step moves that rim by about 3 pixels.
const TURNS: usize = 128;
/// How far edgels are paired in each round on a turn, in those pixels.
const CLOSING_IN: [f64; 3] = [4.0, 3.0, 2.0];
/// The least share of the shape that a twin leaves in place. The sweep tells others apart.
const LEAST_ALIKE: f64 = 0.6;
/// The most edgels that a turn is fitted on.
const FITTED: usize = 128;
/// The fewest and the most edgels that tell a twin from the shape.
const TELLING: [usize; 2] = [4, 32];
/// A twin is tried if this share of those lie on edges.
const LEAST_TOLD: f64 = 0.4;
/// The most twins tried for one match.
const TRIED: usize = 2;

pub struct Twins(Vec<(Map, Vec<Edgel>)>);

impl Twins {
    /// `models` are the shape's, finest first.
    pub fn of(models: &[Model]) -> Self {
        let radius = models[0].radius();
        let model = models
            .iter()
            .find(|model| radius <= RADIUS * model.bin)
            .unwrap_or(&models[models.len() - 1]);
        let (centre, bin) = (model.spread.centre, model.bin.max(model.radius() / RADIUS));
        // The edgels are indexed in a square with room to spare around them.
        let side = 3.0 * RADIUS;
        let shift = Vector::repeat(side * bin / 2.0) - centre;
        let shifted = model.edgels.iter().map(|&edgel| Edgel {
            at: edgel.at + shift,
            ..edgel
        });
        let edges = Edges::of_edgels(shifted.collect(), [side as usize; 2], bin, None);
        let target = Target {
            edges: &edges,
            polarity: Polarity::Either,
            claimed: &[],
        };
        let (fitted, back) = (
            thinned(&model.edgels, FITTED),
            Map::taking(shift, Vector::zeros(), Matrix2::identity()),
        );
        let twin = |turn: usize| {
            let guess = Map::taking(
                centre,
                centre + shift,
                rotation(TAU * turn as f64 / TURNS as f64),
            );
            let map = closed_in(
                &fitted,
                target,
                guess,
                Motion::Rigid,
                &CLOSING_IN,
                LEAST_ALIKE,
            )?;
            let landings = target.landings(&model.edgels, map, REACH);
            let telling = model
                .edgels
                .iter()
                .zip(landings)
                .filter(|(_, landing)| !landing.is_within(bin));
            let telling: Vec<Edgel> = telling.map(|(&edgel, _)| edgel).collect();
            let is_alike = (telling.len() as f64) < (1.0 - LEAST_ALIKE) * model.edgels.len() as f64;
            (is_alike && telling.len() >= TELLING[0])
                .then(|| (Map(back.0 * map.0), thinned(&telling, TELLING[1])))
        };
        let mut twins: Vec<_> = (1..TURNS).into_par_iter().filter_map(twin).collect();
        twins.dedup_by(|(a, _), (b, _)| (a.0 - b.0).fixed_view::<2, 2>(0, 0).norm() < 1.0 / RADIUS);
        Self(twins)
    }

    /// The maps that may be the truth behind this one.
    pub fn rivals(&self, map: Map, target: Target) -> impl Iterator<Item = Map> {
        let told = self.0.iter().map(|(turn, telling)| {
            let rival = Map(map.0 * turn.0);
            let landings = target.landings(telling, rival, 2.0);
            (
                count_within(&landings, REACH * target.edges.bin) as f64 / telling.len() as f64,
                rival,
            )
        });
        let mut told: Vec<(f64, Map)> = told.filter(|&(share, _)| share >= LEAST_TOLD).collect();
        told.sort_by(|a, b| b.0.total_cmp(&a.0));
        told.into_iter().take(TRIED).map(|(_, rival)| rival)
    }
}
