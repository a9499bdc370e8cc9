//! The kinds of hardware that multiply, and how fast each is on a GPU.

use crate::DeviceInfo;

/// Where a tile's multiply-adds run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The plain `f32` units.
    F32,
    /// The plain `f64` units.
    F64,
    /// `mma.sync` on `f16`.
    WarpF16,
    /// `mma.sync` on `bf16`.
    WarpBf16,
    /// `mma.sync` on tf32.
    WarpTf32,
    /// `mma.sync` on `f64`.
    WarpF64,
    /// `wgmma` on 16-bit types.
    Hopper16,
    /// `wgmma` on tf32.
    HopperTf32,
}

impl Unit {
    /// Its multiply-adds in a cycle of one multiprocessor, by NVIDIA's tables. `None` if `device` lacks it, or if it is
    /// `f64` tensor cores that are slower than the plain units.
    pub(super) fn rate(self, device: &DeviceInfo) -> Option<f64> {
        // The simulator stands for an H100.
        let architecture = device.architecture.unwrap_or(90);
        let capability = device.capability.unwrap_or(architecture);
        let has_fast_f64 = device.rates.f32_per_f64 <= 2;
        let plain = if capability <= 80 { 64.0 } else { 128.0 };
        let tensor = match capability {
            80 => 1024.0,
            90..120 => 2048.0,
            _ => 512.0,
        };
        match self {
            Self::F32 => Some(plain),
            Self::F64 => Some(plain / device.rates.f32_per_f64.max(1) as f64),
            Self::WarpF16 => Some(tensor),
            _ if architecture < 80 => None,
            Self::WarpBf16 => Some(tensor),
            Self::WarpTf32 => Some(tensor / 2.0),
            // Later GPUs get half their rate from sm_80's instruction.
            Self::WarpF64 => {
                has_fast_f64.then_some(if architecture == capability || capability > 90 {
                    plain
                } else {
                    plain / 2.0
                })
            }
            Self::Hopper16 => device.hopper.then_some(tensor),
            Self::HopperTf32 => device.hopper.then_some(tensor / 2.0),
        }
    }

    pub(super) fn is_hopper(self) -> bool {
        matches!(self, Self::Hopper16 | Self::HopperTf32)
    }
}
