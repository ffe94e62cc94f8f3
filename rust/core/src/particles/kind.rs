//! The image's main kind of object, from a vote among its strongest blobs of every size.

use rayon::prelude::*;

use super::blur::smoothed;
use super::candidate::{Candidate, candidates};
use super::choose::choose;
use super::field::Field;
use super::k;
use super::path::stars;
use super::score::Kind;
use super::seeds::{ScaleSpace, Size};
use super::star::Ellipse;
use crate::{Cancel, Result};

/// The blobs of one polarity that look most like objects and do not overlap, each with its vote.
pub struct Poll {
    pub sign: f32,
    pub voters: Vec<(Candidate, f32)>,
}

/// One poll for each sign. Given a `radius`, only blobs of about that size take part.
pub fn polls(space: &ScaleSpace, signs: &[f32], radius: Option<f32>, cancel: &Cancel) -> Result<Vec<Poll>> {
    let is_near = |own: f32, factor: f32| radius.is_none_or(|radius| own < factor * radius && radius < factor * own);
    let pixels = space.octaves[0].height * space.octaves[0].width;
    let count = (k(7, 24.0) * (pixels as f32 / 65536.0).max(1.0).powf(k(8, 0.5))) as usize;
    let in_octave = |octave: usize| {
        let sizes = space.sizes.iter().filter(|size| space.octave_for(size.radius, 9.0) == octave);
        let sizes: Vec<&Size> = sizes.filter(|size| is_near(size.radius.max(4.0), 2.0) || is_near(size.radius, 2.0)).collect();
        if sizes.is_empty() {
            return Ok(vec![Vec::new(); signs.len()]);
        }
        let plane = &smoothed(&space.octaves[octave], k(9, 0.8));
        let of_sign = |&sign: &f32| {
            let frames = sizes.iter().flat_map(|size| strongest(size, sign, count)).collect();
            let field = Field { plane, sign };
            candidates(field, &stars(field, frames, k(10, 1.0), cancel)?, cancel)
        };
        signs.par_iter().map(of_sign).collect()
    };
    let found = (0..space.octaves.len()).into_par_iter().map(in_octave);
    let found: Vec<Vec<Vec<Candidate>>> = found.collect::<Result<_>>()?;
    let poll = |(index, &sign): (usize, &f32)| {
        let all = found.iter().flat_map(|octave| &octave[index]);
        let all: Vec<&Candidate> = all.filter(|c| is_near(c.ellipse.radius(), 1.7)).collect();
        let ellipses: Vec<Ellipse> = all.iter().map(|c| c.ellipse).collect();
        let gain = |c: &&Candidate| quality(c) * c.contrast.powf(k(11, 0.5)) * c.ellipse.radius().powf(k(12, 0.3)) * c.seen;
        let gains: Vec<f32> = all.iter().map(gain).collect();
        let chosen = choose(&ellipses, &gains, false, cancel)?;
        let vote = |c: &Candidate| quality(c).powf(k(13, 2.0)) * c.contrast.powf(k(14, 1.0)) * c.ellipse.radius().powf(k(15, 1.0)) * c.seen;
        Ok(Poll::new(sign, chosen.into_iter().map(|c| (*all[c], vote(all[c]))).collect()))
    };
    signs.iter().enumerate().map(poll).collect()
}

fn quality(candidate: &Candidate) -> f32 {
    let t = &candidate.traits;
    let odds = |share: f32| share / (1.0 - share + 1e-6);
    (t[16] - k(16, 0.7)).max(0.0) / (1.0 + odds(t[8]) + odds(t[10])) * (-k(17, 3.0) * t[5] - k(18, 2.0) * t[18] - k(19, 0.0) * t[7] - k(50, 0.0) * t[13]).exp()
}

fn strongest(size: &Size, sign: f32, count: usize) -> Vec<Ellipse> {
    let seeds = size.seeds.iter().enumerate().filter(|(_, seed)| sign * seed.response > 0.0);
    // The bits of positive numbers are in their order.
    let mut ranked: Vec<(u32, u32)> = seeds.map(|(k, seed)| (!seed.response.abs().to_bits(), k as u32)).collect();
    if ranked.len() > count {
        ranked.select_nth_unstable(count);
        ranked.truncate(count);
    }
    ranked.sort_unstable();
    ranked.iter().map(|&(_, k)| Ellipse::circle(size.seeds[k as usize].centre, size.radius)).collect()
}

impl Poll {
    /// A voter with few peers, alike in size and contrast, is more likely debris or the dish, and counts less.
    pub fn new(sign: f32, mut voters: Vec<(Candidate, f32)>) -> Self {
        let class = |voter: &Candidate| [voter.ellipse.radius().ln() / 0.3, voter.contrast.ln() / k(78, 0.4)].map(|steps| steps.floor() as i32);
        let mut counts = std::collections::HashMap::new();
        voters.iter().for_each(|(voter, _)| *counts.entry(class(voter)).or_insert(0u32) += 1);
        for (voter, vote) in &mut voters {
            let [size, strength] = class(voter);
            let near = (0..9).filter_map(|step| counts.get(&[size + step / 3 - 1, strength + step % 3 - 1]));
            let peers = near.sum::<u32>() as f32;
            *vote *= peers / (peers + k(66, 6.0)) / (1.0 + voter.ellipse.radius() / k(67, 100.0));
        }
        Self { sign, voters }
    }

    pub fn votes(&self) -> f32 {
        self.voters.iter().map(|(_, vote)| vote).sum()
    }

    /// The medians by vote, if anything voted.
    pub fn kind(&self) -> Option<Kind> {
        let half = 0.5 * self.votes();
        let median = |of: &dyn Fn(&Candidate) -> f32| {
            let mut all: Vec<(f32, f32)> = self.voters.iter().map(|(voter, vote)| (of(voter), *vote)).collect();
            all.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut below = 0.0;
            all.into_iter().find(|(_, vote)| { below += vote; below >= half }).map(|(value, _)| value)
        };
        let radius = median(&|voter| voter.ellipse.radius())?;
        Some(Kind {
            sign: self.sign,
            radius,
            is_second: false,
            contrast: median(&|voter| voter.contrast)?,
            spread: 1.48 * median(&|voter| (voter.ellipse.radius() / radius).ln().abs())?,
            ground: median(&|voter| voter.ground)?,
            traits: std::array::from_fn(|t| median(&|voter| voter.traits[t]).unwrap_or(0.0)),
        })
    }
}
