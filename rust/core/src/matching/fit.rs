//! One Gauss–Newton step on point-to-line distances, and the covariance of its result.
//!
//! The map H becomes H N⁻¹ (I + Σ pₖ Gₖ) N, where N takes the source's points to about the unit disc
//! and Gₖ generate the group. Two shifts and a turn come first, then a zoom, two shears and two tilts
//! of the horizon, so each [`Motion`] frees the first few. A last unknown moves every edge towards its
//! brighter side, as blur, saturation and gamma do: left out, it would shift a part that is half hidden.
//!
//! Residuals along a piece are correlated, so the covariance is the sandwich A⁻¹ (Σ g gᵀ) A⁻¹, with A
//! the normal matrix and g the sum of each piece's terms of the gradient. Neighbouring pieces share
//! pixels, so their products count by half, as in Newey and West's estimate.

use nalgebra::{Matrix2, Matrix3, SMatrix, SVector};

use super::motion::{Disc, Local, Map, Motion, Vector, rotation};

const UNKNOWNS: usize = 9;
const OFFSET: usize = UNKNOWNS - 1;
/// The damping of each step, as a weight of edgels. It holds what the curves leave free, such as the
/// angle of a disc.
const DAMPING: f64 = 0.05;
/// The share of all the weight that holds the offset at 0. On a circle it could not be told from a zoom.
const OFFSET_PRIOR: f64 = 0.03;
/// Robust weights follow the fit, so it is looser than A says: by the mean of Tukey's weight over the
/// mean of his ψ′, on Gaussian residuals.
const REWEIGHTING: f64 = 1.2;

type Row = SVector<f64, UNKNOWNS>;
type Square = SMatrix<f64, UNKNOWNS, UNKNOWNS>;
/// Of a matrix's entries, row by row.
pub type Covariance = SMatrix<f64, 9, 9>;

/// A point of the source should move by `gap` along `normal`, in the target.
#[derive(Clone, Copy)]
pub struct Constraint {
    pub source: Vector,
    /// The normal, pulled back by the transposed Jacobian.
    pull: Vector,
    pub gap: f64,
    pub weight: f64,
}

impl Constraint {
    #[inline]
    pub fn new(source: Vector, local: &Local, target: Vector, normal: Vector, weight: f64) -> Self {
        let (pull, gap) = (
            local.jacobian.tr_mul(&normal),
            (target - local.at).dot(&normal),
        );
        Self {
            source,
            pull,
            gap,
            weight,
        }
    }

    #[inline]
    pub fn weighing(self, factor: f64) -> Self {
        Self {
            weight: self.weight * factor,
            ..self
        }
    }
}

pub struct Fit {
    motion: Motion,
    spread: Disc,
    frees_offset: bool,
    inverse: Square,
    /// In pixels of the source, at the rim of `spread`.
    step: Row,
    /// How far the step moves the curves across themselves: a root mean square, in the target.
    pub size: f64,
}

impl Fit {
    /// None if there are too few constraints.
    pub fn new(constraints: &[Constraint], motion: Motion, frees_offset: bool) -> Option<Self> {
        let spread = Disc::spread_of(constraints.iter().map(|each| each.source));
        let (mut normal, mut right) = (Square::zeros(), Row::zeros());
        let mut fit = Self {
            motion,
            spread,
            frees_offset,
            inverse: normal,
            step: right,
            size: 0.0,
        };
        let (mut total, mut pulls) = (0.0, 0.0);
        for each in constraints {
            let row = fit.row(each);
            let weighted = row * each.weight;
            for k in (0..motion.freedoms()).chain([OFFSET]) {
                for j in k..UNKNOWNS {
                    normal[(j, k)] += weighted[k] * row[j];
                }
            }
            right += weighted * each.gap;
            total += each.weight;
            pulls += each.weight * each.pull.norm_squared();
        }
        if constraints.len() < motion.freedoms() || total <= 0.0 {
            return None;
        }
        for k in 0..UNKNOWNS {
            normal[(k, k)] += if k == OFFSET {
                OFFSET_PRIOR * total
            } else {
                DAMPING * pulls / constraints.len() as f64
            };
        }
        let factors = normal.cholesky()?;
        fit.step = factors.solve(&right);
        if frees_offset {
            fit.inverse = factors.inverse();
            // The offset is found afresh at each step, so it is no part of the change.
            let moved = |each: &Constraint| {
                each.weight * (fit.row(each).dot(&fit.step) - fit.offset()).powi(2)
            };
            fit.size = (constraints.iter().map(moved).sum::<f64>() / total).sqrt();
        }
        Some(fit)
    }

    /// The derivatives of a constraint's distance.
    #[inline]
    fn row(&self, constraint: &Constraint) -> Row {
        let u = (constraint.source - self.spread.centre) * self.spread.radius.recip();
        let (m, outward) = (constraint.pull, constraint.pull.dot(&u));
        let all = [
            m.x,
            m.y,
            u.perp(&m),
            outward,
            m.x * u.x - m.y * u.y,
            m.x * u.y + m.y * u.x,
            -outward * u.x,
            -outward * u.y,
            f64::from(self.frees_offset),
        ];
        Row::from_fn(|k, _| {
            if k < self.motion.freedoms() || k == OFFSET {
                all[k]
            } else {
                0.0
            }
        })
    }

    /// How far the target's edges lie to the brighter side of the source's.
    pub fn offset(&self) -> f64 {
        self.step[OFFSET]
    }

    pub fn applied_to(&self, map: Map) -> Map {
        self.moved(map, &self.step)
    }

    fn moved(&self, map: Map, step: &Row) -> Map {
        let (Disc { centre, radius }, p) = (self.spread, step / self.spread.radius);
        // An exact turn keeps a rigid map rigid.
        let linear = rotation(p[2]) * (1.0 + p[3]) + Matrix2::new(p[4], p[5], p[5], -p[4]);
        let change = Matrix3::new(
            linear.m11,
            linear.m12,
            step[0],
            linear.m21,
            linear.m22,
            step[1],
            p[6] / radius,
            p[7] / radius,
            1.0,
        );
        Map(map.0 * Matrix3::new_translation(&centre) * change * Matrix3::new_translation(&-centre))
    }

    /// Of the unknowns, from the constraints of each piece. The offset must have been freed.
    fn sandwich<'a>(&self, pieces: impl Iterator<Item = &'a [Constraint]>) -> Square {
        let (mut filling, mut count) = (Square::zeros(), 0.0);
        let mut before = Row::zeros();
        for piece in pieces {
            let term = |each: &Constraint| {
                let row = self.row(each);
                row * (each.weight * (each.gap - row.dot(&self.step)))
            };
            let sum: Row = piece.iter().map(term).sum();
            let both = sum + before;
            filling += both * both.transpose() / 2.0;
            before = sum;
            count += f64::from(piece.iter().any(|each| each.weight > 0.0));
        }
        filling += before * before.transpose() / 2.0;
        let spare = (count - self.motion.freedoms() as f64 - 1.0).max(1.0);
        self.inverse * filling * self.inverse * (count / spare * REWEIGHTING.powi(2))
    }

    /// The standard error of a typical point in pixels of the source, and the covariance of the map's
    /// entries once it is divided by its last.
    pub fn errors<'a>(
        &self,
        map: Map,
        pieces: impl Iterator<Item = &'a [Constraint]>,
    ) -> (f64, Covariance) {
        /// In pixels: small against any radius, and large against rounding.
        const NUDGE: f64 = 1e-3;
        let entries = |step: Row| {
            let Map(matrix) = self.moved(map, &step);
            Row::from_iterator((matrix / matrix.m33).transpose().iter().copied())
        };
        let slope =
            |k: usize| (entries(Row::ith(k, NUDGE)) - entries(Row::ith(k, -NUDGE))) / (2.0 * NUDGE);
        let slopes = Square::from_columns(&std::array::from_fn::<_, UNKNOWNS, _>(slope));
        let sandwich = self.sandwich(pieces);
        let variance = sandwich.fixed_view::<OFFSET, OFFSET>(0, 0).trace();
        (variance.sqrt(), slopes * sandwich * slopes.transpose())
    }
}
