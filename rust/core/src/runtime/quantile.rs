//! Order statistics.

/// The value that this share of `values` lie below, or 0 if there are none. Reorders them.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let rank = (share * values.len() as f64) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
