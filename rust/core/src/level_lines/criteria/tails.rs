//! How rare each gradient is: the paper's H, as −log₁₀.

use crate::image::cell_gradient::FLAT;

/// −log₁₀ of the share of cells whose gradient reaches a key.
pub trait TailLaw: Sync {
    fn of(&self, scale: usize, published: bool, key: u16) -> f64;
}

/// The law over the whole image: by scale, by whether the rule is the published one, by key.
pub struct WholeImage(pub(super) Vec<[Vec<f64>; 2]>);

impl TailLaw for WholeImage {
    #[inline]
    fn of(&self, scale: usize, published: bool, key: u16) -> f64 {
        self.0[scale][usize::from(published)][usize::from(key)]
    }
}

/// For each key, log₁₀ `rarity(cells, cells that reach it)`, from the number of cells with each.
///
/// As published (equation 3), flat cells are left out, and a cell must exceed a key to count.
pub fn neg_log_tails(
    counts: &[u32],
    published: bool,
    rarity: impl Fn(f64, f64) -> f64,
) -> Vec<f64> {
    let first = usize::from(FLAT) + usize::from(published);
    let total = counts
        .iter()
        .skip(first)
        .map(|&count| u64::from(count))
        .sum::<u64>() as f64;
    let mut neg_log_tails = vec![0.0; counts.len()];
    let (mut reaching, mut last) = (total, (total, 0.0));
    for (key, &count) in counts.iter().enumerate().skip(first) {
        let counted = if published {
            reaching - f64::from(count)
        } else {
            reaching
        };
        if counted != last.0 {
            last = (counted, rarity(total, counted).log10());
        }
        neg_log_tails[key] = last.1;
        reaching -= f64::from(count);
    }
    neg_log_tails
}
