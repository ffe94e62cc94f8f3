//! The image's main kind of object, from a vote among its strongest blobs of every size.
//!
//! A blob's vote is the square of how much it looks like an object, times its contrast and its radius.
//! The polarity with more votes wins, and its medians by vote are the kind.

use std::collections::HashMap;

use rayon::prelude::*;

use super::blur::smoothed;
use super::candidate::{Candidate, candidates};
use super::choose::{Bid, best_first};
use super::field::Field;
use super::path::stars;
use super::score::Kind;
use super::seeds::{ScaleSpace, Size};
use super::stain::{Stain, glow};
use super::star::Ellipse;
use crate::image::Image;
use crate::{Cancel, Result};

/// The blobs of each size that are followed in 256 × 256 pixels. They grow with the side of a larger image.
const STRONGEST: f32 = 24.0;
/// In pixels of an octave: the greatest seed that is followed in it, and the smoothing.
const GREATEST_SEED: f32 = 9.0;
const SMOOTHING: f32 = 0.8;
/// The price of bending a path.
const STIFFNESS: f32 = 1.0;
/// In pixels. A smaller blob may be a hot pixel that the camera has spread.
pub const LEAST_RADIUS: f32 = 2.0;
/// The factors by which a seed, and then a voter, may differ from a radius that is given.
const NEAR: [f32; 2] = [2.0, 1.7];
/// A blob with this many times the radius of those inside it is their dish, and does not hide them.
const DISH: f32 = 14.0;
/// A voter's peers are within a class of it. These are the classes' widths in ln radius and ln contrast.
const CLASSES: [f32; 2] = [0.3, 0.4];
/// The number of peers, and the radius in pixels, at which a vote is halved.
const FEW_PEERS: f32 = 15.0;
const HUGE: f32 = 100.0;
/// The odds that objects are dark where colour comes only with darkness, as in stained tissue; and that
/// they are bright where it comes with light. Among crowded nuclei the gaps look like objects too.
const DYE_ODDS: f32 = 3.0;

/// The plane in which the objects show best, and their kind. A `radius` or polarity that is given is kept.
pub fn main_kind<'a>(
    image: Image<'a>,
    radius: Option<f32>,
    is_bright: Option<bool>,
    cancel: &Cancel,
) -> Result<Option<(ScaleSpace<'a>, Kind)>> {
    let signs = match is_bright {
        None => &[-1.0, 1.0][..],
        Some(true) => &[1.0],
        Some(false) => &[-1.0],
    };
    let (stain, glow) = (Stain::principal(image)?, glow(image)?);
    let odds = DYE_ODDS.powf(0.5 * glow);
    let mut space = ScaleSpace::new(stain.plane(), cancel)?;
    let votes = |poll: &Poll| poll.votes() * odds.powf(poll.sign);
    let all = polls(&space, signs, radius, cancel)?;
    let Some(mut poll) = all.into_iter().max_by(|a, b| votes(a).total_cmp(&votes(b))) else {
        return Ok(None);
    };
    if let Some(stain) = stain.parting(&poll.voters, poll.sign) {
        drop(space);
        space = ScaleSpace::new(stain.plane(), cancel)?;
        poll = polls(&space, &[poll.sign], radius, cancel)?.remove(0);
    }
    let is_dyed = poll.sign < 0.0 && glow < -0.5;
    Ok(poll.kind().map(|kind| {
        (
            space,
            Kind {
                radius: radius.unwrap_or(kind.radius),
                is_dyed,
                ..kind
            },
        )
    }))
}

/// Objects of one polarity, each with its vote.
pub struct Poll {
    sign: f32,
    voters: Vec<(Candidate, f32)>,
}

/// One poll for each sign. Given a `radius`, only blobs of about that size take part.
fn polls(
    space: &ScaleSpace,
    signs: &[f32],
    radius: Option<f32>,
    cancel: &Cancel,
) -> Result<Vec<Poll>> {
    let is_near = |own: f32, factor: f32| {
        radius.map_or(own > LEAST_RADIUS, |radius| {
            own < factor * radius && radius < factor * own
        })
    };
    let pixels = space.octaves[0].height * space.octaves[0].width;
    let count = (STRONGEST * ((pixels as f32).sqrt() / 256.0).max(1.0)) as usize;
    let in_octave = |octave: usize| {
        let is_followed = |size: &&Size| {
            space.octave_for(size.radius, GREATEST_SEED) == octave && is_near(size.radius, NEAR[0])
        };
        let sizes: Vec<&Size> = space.sizes.iter().filter(is_followed).collect();
        if sizes.is_empty() {
            return Ok(vec![Vec::new(); signs.len()]);
        }
        let plane = &smoothed(&space.octaves[octave], SMOOTHING);
        let of_sign = |&sign: &f32| {
            let frames = sizes
                .iter()
                .flat_map(|size| strongest(size, sign, count))
                .collect();
            let field = Field { plane, sign };
            candidates(field, &stars(field, frames, STIFFNESS, cancel)?, cancel)
        };
        signs.par_iter().map(of_sign).collect()
    };
    let found = (0..space.octaves.len()).into_par_iter().map(in_octave);
    let found: Vec<Vec<Vec<Candidate>>> = found.collect::<Result<_>>()?;
    let poll = |(index, &sign): (usize, &f32)| {
        let all = found.iter().flat_map(|octave| &octave[index]);
        let all: Vec<&Candidate> = all
            .filter(|blob| is_near(blob.ellipse.radius(), NEAR[1]))
            .collect();
        let bid = |blob: &&Candidate| {
            let weight = blob.contrast.sqrt() * blob.ellipse.radius().powf(0.3) * blob.traits.seen;
            Bid {
                ellipse: blob.ellipse,
                gain: quality(blob) * weight,
                score: 0.0,
            }
        };
        let voter = |blob: &Candidate| {
            (
                *blob,
                quality(blob).powi(2) * blob.contrast * blob.ellipse.radius() * blob.traits.seen,
            )
        };
        let chosen = best_first(&all.iter().map(bid).collect::<Vec<_>>(), DISH, cancel)?;
        Ok(Poll::new(
            sign,
            chosen.into_iter().map(|blob| voter(all[blob])).collect(),
        ))
    };
    signs.iter().enumerate().map(poll).collect()
}

/// How much a blob looks like an object of any kind: it follows an edge that is steeper than anything
/// beside it, and has neither dent nor neck.
fn quality(Candidate { traits, .. }: &Candidate) -> f32 {
    let odds = |share: f32| share / (1.0 - share + 1e-6);
    let clarity =
        (traits.alignment - 0.7).max(0.0) / (1.0 + odds(traits.texture) + odds(traits.skirt));
    clarity * (-3.0 * traits.dent - 2.0 * traits.neck).exp()
}

fn strongest(size: &Size, sign: f32, count: usize) -> Vec<Ellipse> {
    let seeds = size
        .seeds
        .iter()
        .enumerate()
        .filter(|(_, seed)| sign * seed.response > 0.0);
    // The bits of positive numbers are in their order.
    let mut ranked: Vec<(u32, u32)> = seeds
        .map(|(k, seed)| (!seed.response.abs().to_bits(), k as u32))
        .collect();
    if ranked.len() > count {
        ranked.select_nth_unstable(count);
        ranked.truncate(count);
    }
    ranked.sort_unstable();
    ranked
        .iter()
        .map(|&(_, k)| Ellipse::circle(size.seeds[k as usize].centre, size.radius))
        .collect()
}

impl Poll {
    /// A voter with few peers, alike in size and contrast, is more likely debris, and counts less.
    pub fn new(sign: f32, mut voters: Vec<(Candidate, f32)>) -> Self {
        let class = |voter: &Candidate| {
            [
                voter.ellipse.radius().ln() / CLASSES[0],
                voter.contrast.ln() / CLASSES[1],
            ]
            .map(|classes| classes.floor() as i32)
        };
        let mut counts = HashMap::new();
        voters
            .iter()
            .for_each(|(voter, _)| *counts.entry(class(voter)).or_insert(0u32) += 1);
        for (voter, vote) in &mut voters {
            let [size, strength] = class(voter);
            let near = (0..9)
                .filter_map(|step| counts.get(&[size + step / 3 - 1, strength + step % 3 - 1]));
            let peers = near.sum::<u32>() as f32;
            *vote *= peers / (peers + FEW_PEERS) / (1.0 + voter.ellipse.radius() / HUGE);
        }
        Self { sign, voters }
    }

    fn votes(&self) -> f32 {
        self.voters.iter().map(|(_, vote)| vote).sum()
    }

    /// The medians by vote, if anything voted.
    pub fn kind(&self) -> Option<Kind> {
        let half = 0.5 * self.votes();
        let median = |of: fn(&Candidate) -> f32| {
            let mut all: Vec<(f32, f32)> = self
                .voters
                .iter()
                .map(|(voter, vote)| (of(voter), *vote))
                .collect();
            all.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut below = 0.0;
            all.into_iter().find_map(|(value, vote)| {
                below += vote;
                (below >= half).then_some(value)
            })
        };
        Some(Kind {
            sign: self.sign,
            radius: median(|voter| voter.ellipse.radius())?,
            contrast: median(|voter| voter.contrast)?,
            is_dyed: false,
            ground: median(|voter| voter.ground)?,
        })
    }
}
