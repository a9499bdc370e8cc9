//! Naming and describing devices.

use crate::{Error, ErrorKind, Result};
use std::fmt;
use std::str::FromStr;

/// Which device to open. It parses from and prints as `auto`, `cuda`, `cuda:N` or `sim`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// The first GPU if there is one, else the simulator, with a [reason](crate::Device::fallback_reason).
    #[default]
    Auto,
    /// The GPU of this number. It never falls back to the simulator.
    Cuda(usize),
    /// The simulator.
    Sim,
}

impl DeviceChoice {
    /// What `INBOUNDS_DEVICE` names, or [`Auto`](Self::Auto) if it is unset or empty.
    pub fn from_env() -> Result<Self> {
        match std::env::var_os("INBOUNDS_DEVICE").filter(|name| !name.is_empty()) {
            Some(name) => {
                Self::from_str(&name.to_string_lossy()).map_err(|e| e.within("INBOUNDS_DEVICE"))
            }
            None => Ok(Self::Auto),
        }
    }
}

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let choice = match name {
            "auto" => Some(Self::Auto),
            "sim" => Some(Self::Sim),
            "cuda" => Some(Self::Cuda(0)),
            _ => name.strip_prefix("cuda:").and_then(|number| number.parse().ok()).map(Self::Cuda),
        };
        choice.ok_or_else(|| {
            let message = format!("{name:?} is not a device: use auto, cuda, cuda:N or sim");
            Error::new(ErrorKind::Unavailable, message)
        })
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.pad("auto"),
            Self::Cuda(ordinal) => f.pad(&format!("cuda:{ordinal}")),
            Self::Sim => f.pad("sim"),
        }
    }
}

/// What a device is. It prints as `cuda:0 (NVIDIA H100)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The choice that opens it; never `Auto`.
    pub choice: DeviceChoice,
    /// The product's name.
    pub name: String,
    /// A GPU's compute capability: 90 for sm_90.
    pub capability: Option<u32>,
    /// The newest capability whose kernels this GPU loads. `INBOUNDS_ARCH=sm_75` lowers it.
    pub architecture: Option<u32>,
    /// Whether it runs kernels marked `hopper`, as the simulator and architecture 90 do.
    pub hopper: bool,
    /// The newest CUDA release that a GPU's driver supports, such as `(12, 6)`.
    pub driver: Option<(u32, u32)>,
    /// A GPU's memory.
    pub memory_bytes: Option<usize>,
    /// The number of multiprocessors.
    pub multiprocessors: usize,
    /// The most shared memory that a block can have.
    pub shared_bytes: usize,
    /// How fast it is.
    pub rates: Rates,
}

/// A GPU's peak rates, as its driver gives them. The simulator has those of a small part of an H100.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rates {
    /// The multiprocessors' highest clock.
    pub clock_hertz: usize,
    /// The bandwidth of its memory.
    pub memory_bytes_per_second: usize,
    /// How many plain operations it does in `f32` for each in `f64`: 2 on an H100, and 32 or 64 on a GeForce.
    pub f32_per_f64: usize,
}

impl DeviceInfo {
    /// What is lost to an old driver, and what to do about it, if anything is.
    pub fn driver_advice(&self) -> Option<String> {
        let (major, minor) = self.driver.filter(|&release| self.hopper && release < (12, 6))?;
        Some(format!(
            "this driver is for CUDA {major}.{minor}, which is slow to compile the tensor cores' kernels and can \
             slow them down: full speed needs 12.6, in release 560 or later"
        ))
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.choice, self.name)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Device, DeviceInfo};

    #[test]
    fn only_hopper_with_an_old_driver_gets_advice() {
        let advice = |hopper, driver| {
            DeviceInfo { hopper, driver, ..Device::checking_simulator().info().clone() }
                .driver_advice()
        };
        assert!(advice(true, Some((12, 2))).unwrap().contains("release 560"));
        assert_eq!(
            [advice(true, Some((12, 6))), advice(false, Some((12, 0))), advice(true, None)],
            [None, None, None]
        );
    }
}
