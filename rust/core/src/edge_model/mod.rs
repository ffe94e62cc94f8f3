//! What an edge looks like in pixels, for the edgels and for `Refine`: the [`profile`] of a blurred
//! step, its [`fit`], and the bias of that fit on a [`bend`].

pub mod bend;
pub mod fit;
pub mod profile;
