//! `inbounds devices`.

use crate::output::{note, to_stdout};
use anyhow::Result;
use inbounds::{Device, DeviceChoice, DeviceInfo};

pub(crate) fn run() -> Result<()> {
    let gpus = Device::gpu_count().unwrap_or_else(|reason| {
        note(reason);
        0
    });
    for choice in (0..gpus).map(DeviceChoice::Cuda).chain([DeviceChoice::Sim]) {
        let description = match Device::open(choice) {
            Ok(device) => {
                device.info().driver_advice().into_iter().for_each(note);
                describe(device.info())
            }
            Err(error) => format!("cannot be used: {error}"),
        };
        to_stdout(format_args!("{choice:8}{description}"))?;
    }
    Ok(())
}

fn describe(info: &DeviceInfo) -> String {
    let DeviceInfo { name, multiprocessors, .. } = info;
    match (info.capability, info.architecture, info.memory_bytes) {
        (Some(capability), Some(architecture), Some(bytes)) => format!(
            "{name}: sm_{capability}, {multiprocessors} multiprocessors, {:.1} GiB; \
             runs the sm_{architecture}{} kernels",
            bytes as f64 / f64::from(1 << 30),
            if info.hopper { "a and sm_80" } else { "" }
        ),
        _ => format!("{name}: runs the same kernels on the CPU"),
    }
}
