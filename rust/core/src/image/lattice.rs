//! Recognising values that are evenly spaced, within rounding.
//!
//! Ties decide topology, and dividing an image by 255 breaks them. Mapping such values back to
//! whole numbers makes every result independent of the unit.

/// Past this many steps, products of differences are no longer exact in `f64`.
const MAX_STEPS: f64 = (1 << 26) as f64;

/// The values `origin + n·step` for whole `n`, give or take `tolerance`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lattice {
    pub origin: f64,
    pub step: f64,
    pub tolerance: f64,
}

impl Lattice {
    /// The coarsest lattice through `values`, which are sorted, distinct and finite.
    pub fn through(values: &[f64]) -> Option<Self> {
        let (&low, &high) = (values.first()?, values.last()?);
        let magnitude = low.abs().max(high.abs());
        let is_single = values.iter().all(|&v| f64::from(v as f32) == v);
        let roundings = [
            Some(0.0),
            Some(8.0 * f64::EPSILON),
            is_single.then_some(f64::from(f32::EPSILON)),
        ];
        let mut lattices = roundings.into_iter().flatten();
        lattices.find_map(|rounding| Self::within(values, rounding * magnitude))
    }

    fn within(values: &[f64], tolerance: f64) -> Option<Self> {
        let (origin, range) = (values[0], values[values.len() - 1] - values[0]);
        let step = match values.len() {
            1 => 1.0,
            _ => range / (range / common_step(values, tolerance)?).round(),
        };
        let lattice = Self {
            origin,
            step,
            tolerance: 2.0 * tolerance,
        };
        let fits = step.is_normal() && values.iter().all(|&value| lattice.holds(value));
        fits.then_some(lattice)
    }

    #[inline]
    pub fn index(&self, value: f64) -> f64 {
        ((value - self.origin) / self.step).round_ties_even()
    }

    #[inline]
    pub fn holds(&self, value: f64) -> bool {
        (value - self.origin - self.index(value) * self.step).abs() <= self.tolerance
    }
}

/// A length and a bound on its error.
#[derive(Clone, Copy)]
struct Inexact {
    value: f64,
    error: f64,
}

/// Euclid's algorithm on the distances from the closest pair of values, nearest first, so that
/// the step is known well enough by the time it must count off a long distance.
fn common_step(values: &[f64], tolerance: f64) -> Option<f64> {
    let finest = (values[values.len() - 1] - values[0]) / MAX_STEPS;
    let gap = |pair: &&[f64]| pair[1] - pair[0];
    let gaps = values.windows(2).filter(|pair| gap(pair) > tolerance);
    let closest = gaps.min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    let mut distances: Vec<f64> = values.iter().map(|v| (v - closest[0]).abs()).collect();
    distances.sort_by(f64::total_cmp);

    let measured = |value| Inexact {
        value,
        error: tolerance,
    };
    let mut step = measured(gap(&closest));
    for distance in distances.into_iter().filter(|&d| d > tolerance) {
        let mut dividend = measured(distance);
        loop {
            if !(step.value.is_finite() && step.value > finest.max(16.0 * step.error)) {
                return None;
            }
            let times = (dividend.value / step.value).round();
            let remainder = Inexact {
                value: (dividend.value - times * step.value).abs(),
                error: dividend.error + times * step.error,
            };
            if remainder.value <= remainder.error {
                break;
            }
            (dividend, step) = (step, remainder);
        }
        let times = (distance / step.value).round();
        step = Inexact {
            value: distance / times,
            error: tolerance / times,
        };
    }
    Some(step.value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn indices(values: &[f64]) -> Option<Vec<f64>> {
        Lattice::through(values).map(|lattice| values.iter().map(|&v| lattice.index(v)).collect())
    }

    #[test]
    fn whole_numbers_come_back_from_any_unit() {
        let whole = [0.0, 6.0, 10.0, 15.0, 254.0, 4095.0];
        let units: [fn(f64) -> f64; 5] = [
            |v| v * 257.0,
            |v| v / 255.0,
            |v| v / 255.0 + 1e6,
            |v| v * 1e-200 - 3e-200,
            |v| f64::from(v as f32 / 255.0),
        ];
        for unit in units {
            assert_eq!(indices(&whole.map(unit)), Some(whole.to_vec()));
        }
    }

    #[test]
    fn irrational_spacings_are_no_lattice() {
        let roots: Vec<f64> = (1..12).map(|n| f64::from(n).sqrt()).collect();
        assert_eq!(indices(&roots), None);
        assert_eq!(indices(&[f64::MIN, 0.0, f64::MAX]), None);
    }
}
