//! The peaks and the pictures of a beamformer's map, and the picture of a radar's frame.
//!
//! It serves the front ends of inbounds, and is not a stable interface.

mod levels;
mod losses;
pub mod peaks;
pub mod plot;
pub mod radar;
mod sweep;

pub use levels::{ANGLE, Levels, cut, shown_bins};
pub use losses::loss_curve;
pub use sweep::Sweep;

use inbounds::ops::beamform::Method;

/// The [`Sweep`] of a scan unless another is given.
pub const DEFAULT_ANGLES: &str = "-80:80:0.5";
/// The [`Levels::dynamic_range`] unless another is given.
pub const DEFAULT_DYNAMIC_RANGE: f64 = 40.0;

/// How reports and plots call a method.
pub fn title(method: Method) -> &'static str {
    match method {
        Method::Iaa => "IAA",
        Method::DelayAndSum => "delay-and-sum",
        Method::Capon => "Capon",
        other => other.name(),
    }
}
