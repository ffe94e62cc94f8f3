//! Binning: the step from one level of a pyramid to a coarser one.
//!
//! A coarse pixel is the plain mean of a block, which keeps white noise white. It has data if over
//! half of its block has. Rows and columns that fill no block are dropped.

use num_traits::Float;

use crate::runtime::simd::*;

/// Writes the means of the blocks that span `rows`, and are as wide as high. NaN is no data.
#[simd]
pub fn bin_rows<S: Simd, T: Float>(_: S, rows: &[&[T]], means: &mut [T]) {
    if let [upper, lower] = rows {
        let blocks = upper.as_chunks().0.iter().zip(lower.as_chunks().0);
        for (mean, (&[a, b], &[c, d])) in means.iter_mut().zip(blocks) {
            // Summed by diagonals, so that a flipped block rounds alike.
            *mean = mean_of_data([[a, d], [b, c]].into_iter());
        }
        return;
    }
    let side = rows.len();
    for (x, mean) in means.iter_mut().enumerate() {
        *mean = mean_of_data(
            rows.iter()
                .map(|row| row[x * side..][..side].iter().copied()),
        );
    }
}

#[inline(always)]
fn mean_of_data<T: Float>(block: impl Iterator<Item = impl IntoIterator<Item = T>>) -> T {
    let [mut sum, mut count, mut size] = [T::zero(); 3];
    for group in block {
        let mut part = T::zero();
        for value in group {
            part = part + if value.is_nan() { T::zero() } else { value };
            count = count + if value.is_nan() { T::zero() } else { T::one() };
            size = size + T::one();
        }
        sum = sum + part;
    }
    if count + count > size {
        sum / count
    } else {
        T::nan()
    }
}
