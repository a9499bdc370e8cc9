//! The GPUs that kernels are compiled for.

use crate::error::Error;

/// The compute capabilities that kernels are compiled for, in rising order.
pub const ARCHITECTURES: [u32; 3] = [75, 80, HOPPER];

/// Kernels marked `hopper` are compiled for this one alone, and others only get its few instructions patched in.
pub const HOPPER: u32 = 90;

/// Names the one GPU to build for, such as `sm_89`.
pub const ONLY_FOR: &str = "INBOUNDS_BUILD_ARCH";

/// The compiler's name for the GPUs of a capability.
pub fn gpu_name(capability: u32) -> String {
    format!("sm_{capability}{}", if capability == HOPPER { "a" } else { "" })
}

/// The capability of the GPU called `gpu`, if kernels run on it: 89 for `sm_89`.
pub fn capability_of(gpu: &str) -> Option<u32> {
    let capability = gpu.strip_prefix("sm_")?.trim_end_matches('a').parse().ok()?;
    (capability >= ARCHITECTURES[0]).then_some(capability)
}

/// The architectures that a GPU of this capability loads, in rising order.
pub fn loaded_by(capability: u32) -> impl Iterator<Item = u32> {
    let general = ARCHITECTURES.into_iter().rfind(|&code| code <= capability && code != HOPPER);
    general.into_iter().chain((capability == HOPPER).then_some(HOPPER))
}

/// The variable through which `cargo inbounds check` has `package` build its kernels, with `cuda` or without. It
/// holds the names of GPUs, with commas between.
///
/// Each package has its own, so that cargo builds no other again when it comes or goes.
pub fn check_variable(package: &str) -> String {
    format!("__INBOUNDS_CHECK_{}", package.replace('-', "_"))
}

/// The architectures that the GPU called `gpu` loads, or all of them if the name is empty.
pub(crate) fn needed_by(gpu: &str) -> Result<Vec<u32>, Error> {
    if gpu.is_empty() {
        return Ok(ARCHITECTURES.to_vec());
    }
    let capability = capability_of(gpu).ok_or_else(|| Error::NoSuchGpu { name: gpu.to_owned() })?;
    Ok(loaded_by(capability).collect())
}

#[cfg(test)]
mod tests {
    use super::needed_by;

    #[test]
    fn one_gpu_needs_only_what_it_loads() {
        for (gpu, needed) in [
            ("", &[75, 80, 90][..]),
            ("sm_75", &[75]),
            ("sm_89", &[80]),
            ("sm_90a", &[80, 90]),
            ("sm_120", &[80]),
        ] {
            assert_eq!(needed_by(gpu).unwrap(), needed);
        }
        for gpu in ["sm_70", "hopper"] {
            assert!(needed_by(gpu).unwrap_err().to_string().contains("from sm_75 on"));
        }
    }
}
