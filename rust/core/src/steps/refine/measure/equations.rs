//! Sixteen linear least-squares problems that share their last two unknowns.
//!
//! Gaussian elimination of each problem's own unknowns leaves its part of the equations for the shared
//! ones, the Schur complement. Those parts are added up and solved, and the rest follows backwards.

use crate::runtime::simd::*;

/// The upper triangle of the normal equations. Of the `N` columns, the last is the right side.
pub struct Equations<S: Simd, const N: usize>([[Lanes<S>; N]; N]);

impl<S: Simd, const N: usize> Equations<S, N> {
    /// The number of each problem's own unknowns.
    pub const OWN: usize = N - 3;

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self([[zeros(simd); N]; N])
    }

    /// Observations whose rows are the given ones, and whose columns `skipped` are zero.
    #[inline(always)]
    pub fn observe(&mut self, rows: &[[Lanes<S>; N]], skipped: usize) {
        for i in (0..N).filter(|&i| i != skipped) {
            for j in (i..N).filter(|&j| j != skipped) {
                let mut sum = self.0[i][j];
                for row in rows {
                    sum += row[i] * row[j];
                }
                self.0[i][j] = sum;
            }
        }
    }

    /// A prior: unknown `i` less the later unknown `j` should be `gap`.
    #[inline(always)]
    pub fn tie(&mut self, [i, j]: [usize; 2], gap: Lanes<S>, weight: Lanes<S>) {
        self.0[i][i] += weight;
        self.0[j][j] += weight;
        self.0[i][j] -= weight;
        self.0[i][N - 1] += weight * gap;
        self.0[j][N - 1] -= weight * gap;
    }

    /// The sum of the squares of the right sides, until `eliminate`.
    #[inline(always)]
    pub fn residual(&self) -> Lanes<S> {
        self.0[N - 1][N - 1]
    }

    #[inline(always)]
    pub fn eliminate(&mut self) {
        for k in 0..Self::OWN {
            self.0[k][k] = self.0[k][k].at_least(1e-9);
            let per_pivot = 1.0 / self.0[k][k];
            for i in k + 1..N - 1 {
                let factor = self.0[k][i] * per_pivot;
                for j in i..N {
                    self.0[i][j] -= factor * self.0[k][j];
                }
            }
        }
    }

    /// For the shared unknowns u and v: the sums uu, uv, vv, and the right sides of u and of v.
    #[inline(always)]
    pub fn shared(&self) -> [Lanes<S>; 5] {
        let (u, v) = (&self.0[N - 3], &self.0[N - 2]);
        [u[N - 3], u[N - 2], v[N - 2], u[N - 1], v[N - 1]]
    }

    /// Of the last own unknown: its inverse variance, and how it changes with each shared one.
    #[inline(always)]
    pub fn last(&self) -> (Lanes<S>, [Lanes<S>; 2]) {
        let row = &self.0[N - 4];
        (
            row[N - 4],
            [
                row[N - 3] / row[N - 4] * -1.0,
                row[N - 2] / row[N - 4] * -1.0,
            ],
        )
    }

    /// All the unknowns, given the shared ones.
    #[inline(always)]
    pub fn solve(&self, shared: [f32; 2]) -> [Lanes<S>; N] {
        let simd = self.0[0][0].simd;
        let mut unknowns = [zeros(simd); N];
        (unknowns[N - 3], unknowns[N - 2]) = (splat(simd, shared[0]), splat(simd, shared[1]));
        for (k, row) in self.0[..Self::OWN].iter().enumerate().rev() {
            let mut rest = row[N - 1];
            for j in k + 1..N - 1 {
                rest -= row[j] * unknowns[j];
            }
            unknowns[k] = rest / row[k];
        }
        unknowns
    }
}
