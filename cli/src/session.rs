//! What every operation does around its own work: open the device, check, and hand over the result.

use crate::args::Options;
use crate::output::{note, print_array, to_stderr, to_stdout};
use crate::progress;
use anyhow::{Context, Result, bail};
use inbounds::{Device, DeviceChoice};
use inbounds_io::{Array, Usage};
use inbounds_reference::{Comparison, Expected};
use ndarray::ArrayRef2;
use std::fmt::Display;

pub(crate) struct Session<'a> {
    pub(crate) device: Device,
    options: &'a Options,
    /// An example is always timed and checked, and its report is its result.
    is_example: bool,
}

impl<'a> Session<'a> {
    /// Fails before any work if a result of `shape` could not be saved.
    pub(crate) fn open(options: &'a Options, is_example: bool, shape: &[usize]) -> Result<Self> {
        options.check_output(shape)?;
        progress::step("computing", None);
        // Left to start itself, the pool would panic if it could not.
        let pool = rayon::ThreadPoolBuilder::new().build_global();
        pool.context("there is too little memory for threads, or too low a limit on them")?;
        let session = Self { device: open_device(options)?, options, is_example };
        session.report("device", session.device.info())?;
        Ok(session)
    }

    pub(crate) fn report(&self, label: &str, value: impl Display) -> Result<()> {
        let line = format_args!("{label:8}{value}");
        if self.is_example {
            to_stdout(line)?;
        } else {
            to_stderr(line);
        }
        Ok(())
    }

    /// Queues `work`. In an example it is also timed, on a second run that compiles no kernel.
    pub(crate) fn run<R>(&self, mut work: impl FnMut() -> inbounds::Result<R>) -> Result<R> {
        let mut result = work()?;
        if self.is_example {
            let time = self.device.time(|| work().map(|again| result = again))?;
            self.report("time", format_args!("{:.3} ms", time.as_secs_f64() * 1e3))?;
        }
        Ok(result)
    }

    pub(crate) fn is_example(&self) -> bool {
        self.is_example
    }

    pub(crate) fn checks(&self) -> bool {
        self.is_example || self.options.check
    }

    /// Reports the error of `result` after `prefix`, and fails if it is out of bounds.
    pub(crate) fn check<T: Copy + Into<f64>>(
        &self,
        prefix: &str,
        expected: &Expected,
        result: &ArrayRef2<T>,
    ) -> Result<()> {
        self.judge(prefix, expected.compare(result))
    }

    /// As [`check`](Self::check), for a comparison that is already made.
    pub(crate) fn judge(&self, prefix: &str, comparison: Comparison) -> Result<()> {
        if let Some(mismatch) = comparison.mismatch {
            bail!("the check against the f64 reference failed: {prefix}{mismatch}");
        }
        let (largest, relative) = (comparison.max_error, comparison.relative_error);
        self.report(
            "error",
            format_args!("{prefix}{largest:.1e} at most, {relative:.1e} relative: within bounds"),
        )
    }

    /// Saves the named arrays, or else prints them.
    pub(crate) fn deliver(&self, arrays: &[(String, Array)]) -> Result<()> {
        if let Some(destination) = &self.options.output {
            return destination.save(arrays);
        }
        for (name, array) in arrays.iter().filter(|_| !self.is_example) {
            if arrays.len() > 1 {
                to_stdout(format_args!("{name}:"))?;
            }
            print_array(array)?;
        }
        Ok(())
    }
}

fn open_device(options: &Options) -> Result<Device> {
    if options.sanitize {
        if let Some(gpu @ DeviceChoice::Cuda(_)) = options.device {
            bail!(Usage(format!(
                "--sanitize runs on the simulator, so it cannot go with --device {gpu}"
            )));
        }
        return Ok(Device::checking_simulator());
    }
    let choice = match options.device {
        Some(choice) => choice,
        None => DeviceChoice::from_env().map_err(|error| Usage(error.to_string()))?,
    };
    let device = Device::open(choice)?;
    if let Some(reason) = device.fallback_reason() {
        note(format_args!("using the simulator, as {reason}"));
    }
    Ok(device)
}
