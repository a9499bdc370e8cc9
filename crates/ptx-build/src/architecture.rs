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

/// The architectures that the GPU called `gpu` loads, or all of them if the name is empty.
pub(crate) fn needed_by(gpu: &str) -> Result<Vec<u32>, Error> {
    if gpu.is_empty() {
        return Ok(ARCHITECTURES.to_vec());
    }
    let unknown = || Error::NoSuchGpu { name: gpu.to_owned() };
    let number = gpu.strip_prefix("sm_").map(|number| number.trim_end_matches('a'));
    let capability: u32 = number.and_then(|number| number.parse().ok()).ok_or_else(unknown)?;
    let runs = |&code: &u32| code <= capability && code != HOPPER;
    let general = ARCHITECTURES.into_iter().rfind(runs).ok_or_else(unknown)?;
    Ok([general].into_iter().chain((capability == HOPPER).then_some(HOPPER)).collect())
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
