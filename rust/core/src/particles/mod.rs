//! Particles.

mod blur;
mod candidate;
mod choose;
mod evidence;
mod field;
mod kind;
mod part;
mod path;
mod score;
mod seeds;
mod settle;
mod stain;
mod star;

use rayon::prelude::*;

use self::candidate::{Candidate, candidates};
use self::choose::choose;
use self::evidence::Judge;
use self::field::Field;
use self::kind::{Poll, polls};
pub use self::score::{Fitted, TERMS};
use self::score::{Kind, chance, terms};
use self::seeds::ScaleSpace;
use self::settle::{Outline, settled};
use self::stain::{Stain, glow};
use self::star::Ellipse;
use crate::curves::Curves;
use crate::geometry::signed_area;
use crate::image::noise::Null;
use crate::image::spikes::SpikeHeights;
use crate::image::{Image, Plane};
use crate::runtime::simd::*;
use crate::{Cancel, Result, ensure};

static KNOBS: [std::sync::atomic::AtomicU32; 80] = [const { std::sync::atomic::AtomicU32::new(0) }; 80];
#[inline(always)]
fn k(i: usize, d: f32) -> f32 { let v = KNOBS[i].load(std::sync::atomic::Ordering::Relaxed); if v == 0 { d } else { f32::from_bits(!v) } }
fn knobs() { for x in &KNOBS { x.store(0, std::sync::atomic::Ordering::Relaxed) } for p in std::env::var("PK").unwrap_or_default().split_whitespace() { let (a, b) = p.split_once('=').unwrap(); KNOBS[a.parse::<usize>().unwrap()].store(!b.parse::<f32>().unwrap().to_bits(), std::sync::atomic::Ordering::Relaxed) } }

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub eps: f64,
    pub null: Null,
    /// In pixels. Found in the image if not given, as is the next.
    pub diameter: Option<f64>,
    pub is_bright: Option<bool>,
    pub fitted: Fitted,
}

/// The particles whose NFA is below `eps`, and whether the border or no-data cuts each.
pub fn particles(image: Image, settings: &Settings, cancel: &Cancel) -> Result<(Curves, Vec<bool>)> {
    let (mut outlines, mut log10_nfa, mut sign) = (Vec::new(), Vec::new(), 1.0);
    if let Some(mut search) = Search::new(image, settings, cancel)? {
        for round in 0..k(72, 2.0) as usize {
            if round > 0 { search.peel(&outlines, cancel)?; }
            let kind = &search.kind;
            let gain = |c: &Candidate| chance(settings.fitted.score(c, Some(kind))) - if round == 0 { k(45, 0.3) } else { k(73, 0.3) };
            let chosen = search.chosen(gain, true, cancel)?;
            log10_nfa.extend(search.judge.log10_nfa(&chosen, cancel)?);
            outlines.extend(search.outlines(&chosen, image)?);
        }
        let kind = &search.kind;
        part::part(&mut outlines, [image.raster.height, image.raster.width], cancel)?;
        sign = kind.sign;
    }
    let is_kept = |(outline, nfa): &(Outline, f64)| *nfa < settings.eps.log10() && signed_area(&outline.points) > f64::from(k(46, 6.0));
    let (mut outlines, log10_nfa): (Vec<Outline>, Vec<f64>) = outlines.into_iter().zip(log10_nfa).filter(is_kept).unzip();
    if sign < 0.0 {
        outlines.iter_mut().for_each(|outline| outline.points.reverse());
    }
    let curves = Curves {
        log10_nfa: Some(log10_nfa),
        parent: Some(vec![-1; outlines.len()]),
        ..Curves::of(outlines.iter().map(|outline| (&outline.points[..], true)))
    };
    Ok((curves, outlines.iter().map(|outline| outline.is_cut).collect()))
}

/// Every candidate's outline, as if it were alone, and the terms of its score: what the weights are fitted to.
pub fn examples(image: Image, settings: &Settings, cancel: &Cancel) -> Result<(Curves, Vec<[f32; TERMS]>)> {
    let Some(mut search) = Search::new(image, settings, cancel)? else {
        return Ok((Curves::of([]), Vec::new()));
    };
    let (mut outlines, mut all_terms) = (Vec::new(), Vec::new());
    for round in 0..2 {
        if round > 0 {
            let chosen = search.chosen(|c| chance(settings.fitted.score(c, Some(&search.kind))) - k(45, 0.3), true, cancel)?;
            let first = search.outlines(&chosen, image)?;
            search.peel(&first, cancel)?;
        }
        let all: Vec<&Candidate> = search.candidates.iter().collect();
        outlines.extend(search.outlines(&all, image)?);
        all_terms.extend(all.iter().map(|c| terms(c, Some(&search.kind))));
    }
    let curves = Curves::of(outlines.iter().map(|outline| (&outline.points[..], true)));
    Ok((curves, all_terms))
}

struct Search<'a> {
    judge: Judge<'a>,
    kind: Kind,
    plane: Plane,
    candidates: Vec<Candidate>,
}

impl<'a> Search<'a> {
    fn new(image: Image<'a>, settings: &Settings, cancel: &Cancel) -> Result<Option<Self>> {
        knobs();
        let (eps, radius) = (settings.eps, settings.diameter.map(|diameter| diameter as f32 / 2.0));
        ensure!(eps > 0.0, "eps must be positive, not {eps}");
        let planes = image.planes(1)?;
        ensure!(planes[0].values.len() < 1 << 31 && planes[0].height.max(planes[0].width) < 1 << 20, "the image is too large for particles; crop it");
        if planes[0].height.min(planes[0].width) < 4 {
            return Ok(None);
        }
        let (spikes, despiked) = rayon::join(|| planes.iter().map(SpikeHeights::of).collect(), || image.despiked());
        let judge = Judge { image: despiked?, spikes, null: settings.null };
        let stain = Stain::principal(judge.image)?;
        let mut space = ScaleSpace::new(stain.plane(), cancel)?;
        let signs = match settings.is_bright {
            None => &[1.0, -1.0][..],
            Some(true) => &[1.0],
            Some(false) => &[-1.0],
        };
        let odds = k(47, 3.0).powf(0.5 * glow(image)?);
        let votes = |poll: &Poll| poll.votes() * odds.powf(poll.sign);
        let all = polls(&space, signs, radius, cancel)?;
        if k(79, 0.0) > 0.0 { eprintln!("votes {:?} glow {} r {:?}", all.iter().map(Poll::votes).collect::<Vec<_>>(), glow(image)?, all.iter().map(|p| p.kind().map(|k| (k.radius, k.contrast))).collect::<Vec<_>>()); }
        let Some(mut poll) = all.into_iter().max_by(|a, b| votes(a).total_cmp(&votes(b))) else { return Ok(None) };
        if let Some(stain) = stain.parting(&poll).filter(|_| k(48, 1.0) > 0.0) {
            drop(space);
            space = ScaleSpace::new(stain.plane(), cancel)?;
            poll = polls(&space, &[poll.sign], radius, cancel)?.remove(0);
        }
        let Some(mut kind) = poll.kind() else { return Ok(None) };
        kind.radius = radius.unwrap_or(kind.radius);
        let octave = &space.octaves[space.octave_for(kind.radius, k(53, 16.0))];
        let plane = blur::smoothed(octave, (k(54, 0.06) * kind.radius / octave.bin as f32).max(k(55, 0.7)));
        let sizes = space.sizes.iter().filter(|size| (k(56, 0.3) * kind.radius..(k(57, 1.6) * kind.radius).max(3.0)).contains(&size.radius));
        let frames = sizes.flat_map(|size| {
            let strong = size.seeds.iter().filter(|seed| kind.sign * seed.response > k(58, 0.015) * kind.contrast);
            strong.map(|seed| Ellipse::circle(seed.centre, size.radius))
        });
        let (frames, field) = (frames.collect(), Field { plane: &plane, sign: kind.sign });
        drop(space);
        let candidates = candidates(field, &path::stars(field, frames, k(59, 0.5), cancel)?, cancel)?;
        let mut search = Self { judge, kind, plane, candidates };
        for _ in 0..k(60, 1.0) as usize {
            let kind = search.kind;
            let score = |c: &Candidate| { let own = settings.fitted.score(c, None); own + k(61, 0.5) * (settings.fitted.score(c, Some(&kind)) - own) };
            let chosen = search.chosen(|c| chance(score(c)) - k(62, 0.3), true, cancel)?;
            let vote = |c: &Candidate| chance(score(c)).powf(k(49, 1.0)) * c.contrast.powf(k(63, 0.5)) * c.ellipse.radius().powf(k(64, 1.5)) * c.seen;
            let poll = Poll::new(kind.sign, chosen.into_iter().map(|c| (*c, vote(c))).collect());
            search.kind = poll.kind().unwrap_or(kind);
            search.kind.radius = radius.unwrap_or(search.kind.radius);
        }
        if k(79, 0.0) > 0.0 { eprintln!("final {} {} {} {} n {}", search.kind.sign, search.kind.radius, search.kind.contrast, search.kind.spread, search.candidates.len()); }
        Ok(Some(search))
    }

    fn peel(&mut self, found: &[Outline], cancel: &Cancel) -> Result<()> {
        let (plane, kind) = (&mut self.plane, &mut self.kind);
        let (bin, shape) = (plane.bin as f64, [plane.height, plane.width]);
        let covered = |outline: &Outline| {
            let grown = |&point: &crate::geometry::Point| {
                let share = 1.0 + f64::from(k(74, 1.0)) * bin / crate::geometry::distance(outline.centre, point).max(0.1);
                crate::geometry::between(outline.centre, point, share).map(|along| (along + 0.5) / bin - 0.5)
            };
            crate::geometry::fill::spans(&outline.points.iter().map(grown).collect::<Vec<_>>(), shape)
        };
        let spans: Vec<_> = found.par_iter().map(covered).collect();
        let paint = |plane: &mut Plane, value: &dyn Fn(&Outline) -> f32| {
            for (outline, spans) in found.iter().zip(&spans) {
                for span in spans {
                    let first = plane.index(0, span.row as usize);
                    plane.values[first..][span.start as usize..span.end as usize].fill(value(outline));
                }
            }
        };
        paint(plane, &|outline| kind.sign * outline.ground);
        let sizes = ScaleSpace::new(std::borrow::Cow::Borrowed(plane), cancel)?.sizes;
        paint(plane, &|_| f32::NAN);
        let field = Field { plane, sign: kind.sign };
        let sizes = sizes.iter().filter(|size| (k(75, 0.3) * kind.radius..(k(76, 1.3) * kind.radius).max(3.0)).contains(&size.radius));
        let frames = sizes.flat_map(|size| {
            let strong = size.seeds.iter().filter(|seed| kind.sign * seed.response > k(77, 0.015) * kind.contrast && field.has(seed.centre));
            strong.map(|seed| Ellipse::circle(seed.centre, size.radius))
        });
        self.candidates = candidates(field, &path::stars(field, frames.collect(), k(59, 0.5), cancel)?, cancel)?;
        kind.is_second = true;
        Ok(())
    }

    fn chosen(&self, gain: impl Fn(&Candidate) -> f32, exchanges: bool, cancel: &Cancel) -> Result<Vec<&Candidate>> {
        let (ellipses, gains): (Vec<Ellipse>, Vec<f32>) = self.candidates.iter().map(|c| (c.ellipse, gain(c))).unzip();
        Ok(choose(&ellipses, &gains, exchanges, cancel)?.into_iter().map(|c| &self.candidates[c]).collect())
    }

    fn outlines(&self, objects: &[&Candidate], image: Image) -> Result<Vec<Outline>> {
        let (field, pixels) = (Field { plane: &self.plane, sign: self.kind.sign }, &image.planes(1)?[0]);
        Ok(objects.par_iter().with_min_len(path::TASK).map(|object| vectorised!(settled(field, object, self.kind.contrast, pixels))).collect())
    }
}
