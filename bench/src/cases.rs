//! Times cases by their names.

use crate::{
    beamform, case_name, checks, copy, fft, lu, matmul, own_kernels, radar, runtime, train,
};
use anyhow::{Context, Result, ensure};
use inbounds::Device;
use std::process::{Command, Stdio};

const ARCHITECTURE: &str = "INBOUNDS_ARCH";

/// Prints a line for each case: its milliseconds and relative error, or `failed`.
///
/// A case that leaves the device unusable gets no line, and ends the run.
pub(crate) fn time(device: &Device, cases: &[String], twin: bool) -> Result<()> {
    let mut failures = 0;
    for case in cases {
        match measure(device, case, twin) {
            Ok((milliseconds, error)) => println!("{milliseconds}\t{error:e}"),
            Err(error) => {
                eprintln!("{case}: {error:#}");
                device.sync()?;
                println!("failed");
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} of {} cases failed", cases.len());
    Ok(())
}

fn measure(device: &Device, case: &str, twin: bool) -> Result<(f64, f64)> {
    if let Some(architecture) = case_name::architecture(case)
        && std::env::var(ARCHITECTURE).as_deref() != Ok(architecture)
    {
        return measure_in_child(case, architecture);
    }
    if let Some(outcome) = own_kernels::measure(device, case) {
        return outcome;
    }
    match case.split('-').next() {
        Some("matmul" | "bmm") => matmul::measure(device, case),
        Some("iaa" | "capon" | "das") => beamform::measure(device, case),
        Some("fft") => fft::measure(device, case),
        Some("radar") => radar::measure(device, case),
        Some("train") => train::measure(device, case),
        Some("lu" | "solve" | "inverse") => lu::measure(device, case),
        Some(kind @ ("safe" | "raw")) => checks::measure(device, twin || kind == "raw"),
        Some("graph" | "overlap" | "run") => Ok((runtime::measure(device, case, twin)?, 0.0)),
        // These are compared bit for bit.
        _ => Ok((copy::measure(device, case)?, 0.0)),
    }
}

/// The architecture is read from the environment, so another one takes another process.
fn measure_in_child(case: &str, architecture: &str) -> Result<(f64, f64)> {
    let mut child = Command::new(std::env::current_exe()?);
    child.args(["time", case]).env(ARCHITECTURE, architecture).stderr(Stdio::inherit());
    let line = String::from_utf8(child.output()?.stdout)?;
    let (milliseconds, error) = (line.trim().split_once('\t'))
        .with_context(|| format!("it failed with {ARCHITECTURE}={architecture}"))?;
    Ok((milliseconds.parse()?, error.parse()?))
}
