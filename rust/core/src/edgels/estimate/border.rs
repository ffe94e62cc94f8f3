//! Edgels at the border of the image.

use crate::edgels::EdgelFit;

/// Slides the edgels that lie outside the image back along their tangent. A coarse one that heads
/// for the border from nearby is copied onto it, for its plane has no pixel there.
pub fn reach_border(fits: &mut Vec<EdgelFit>, corner: [f64; 2]) {
    let mut copies = Vec::new();
    fits.retain_mut(|fit| {
        let margin = 1.5 * f64::from(fit.bin - 1.0);
        if (0..2).all(|axis| (margin..corner[axis] - margin).contains(&fit.at[axis])) {
            return true;
        }
        for (axis, last) in corner.into_iter().enumerate() {
            let border = if 2.0 * fit.at[axis] < last { 0.0 } else { last };
            let is_outside = !(0.0..=last).contains(&fit.at[axis]);
            if !is_outside && (border - fit.at[axis]).abs() >= margin {
                continue;
            }
            let travel = (border - fit.at[axis]) / f64::from(fit.tangent[axis]);
            if travel.abs() <= 2.0 * f64::from(fit.bin) {
                let mut moved = *fit;
                moved.at[1 - axis] += travel * f64::from(fit.tangent[1 - axis]);
                moved.at[axis] = border;
                match is_outside {
                    true => *fit = moved,
                    false => copies.push(moved),
                }
            }
        }
        is_inside(fit, corner)
    });
    fits.extend(copies.into_iter().filter(|fit| is_inside(fit, corner)));
}

fn is_inside(fit: &EdgelFit, corner: [f64; 2]) -> bool {
    (0..2).all(|axis| (0.0..=corner[axis]).contains(&fit.at[axis]))
}
