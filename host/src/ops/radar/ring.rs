//! Fits the CFAR ring and the limits of range to a frame.

use super::{Radar, bad_setting};
use crate::Result;
use crate::ops::beamform::bins_between;
use inbounds_kernels::signal::radar::detect::Ring;

/// The ring, and what to say if it is smaller than was asked for.
pub(super) fn fit(settings: &Radar<'_>) -> Result<(Ring, Option<String>)> {
    let Radar {
        chirp,
        shape: [loops, .., samples],
        guard,
        training,
        ranges: [nearest, furthest],
        ..
    } = *settings;
    let (bins, step, wanted) =
        (settings.bins(), chirp.range_step(samples), guard.saturating_add(training));
    let tested = bins_between(bins, step, nearest, furthest);
    if tested.is_empty() || nearest.is_nan() || furthest.is_nan() {
        let last = (bins - 1) as f64 * step;
        return bad_setting(format!(
            "no bin lies from {nearest} to {furthest} m: they are {step:.4} m apart, up to {last:.2} m"
        ));
    }
    // No row may count twice, and every cell needs a ring.
    let reach = [wanted.min(bins), wanted.min((loops - 1) / 2)];
    let guards = [guard.min((bins - 2) / 2), guard.min(reach[1])];
    let note = (reach[1] < wanted || guards[0] < guard).then(|| {
        format!(
            "a frame of {loops} loops and {bins} bins is too small for a ring of {guard} guard and {training} training cells: \
             it has {} and {} in Doppler, and {} and {} in range",
            guards[1], reach[1] - guards[1], guards[0], reach[0] - guards[0]
        )
    });
    let [guard, reach, bins] =
        [guards, reach, [tested.start, tested.end]].map(|pair| pair.map(|count| count as u32));
    Ok((Ring { guard, reach, bins, threshold: 10f64.powf(settings.threshold / 10.0) as f32 }, note))
}
