//! Our side of the benchmark. `bench.py` calls it for each case, and times the peer.

mod beamform;
mod checks;
mod copy;
mod kernels;
mod lu;
mod matmul;
mod runtime;
mod timing;

use anyhow::{Result, bail};
use clap::Parser;
use inbounds::{Device, DeviceChoice};
#[cfg(feature = "__dylib")]
use inbounds_dylib as _;

/// Times one case on the GPU.
#[derive(Parser)]
enum Command {
    /// Prints the milliseconds and the relative error of each case, such as matmul-f32-MxNxK.
    Time {
        cases: Vec<String>,
        /// Time the peer instead, for a case whose peer is ours too.
        #[arg(long)]
        twin: bool,
    },
    /// Prints the time of a matmul case with each tile and split, to tune the planner by.
    Sweep { cases: Vec<String> },
    /// Prints the microseconds that the host spends on queueing a small matmul, and a small permute.
    Launch,
    /// Prints the bytes per second of a large upload and of a large download.
    Transfer,
    /// Prints the median and 99th percentile of the milliseconds that a radar frame takes, host to host.
    Frame,
}

fn main() -> Result<()> {
    let command = Command::parse();
    let device = Device::open(match DeviceChoice::from_env()? {
        DeviceChoice::Auto => DeviceChoice::Cuda(0),
        DeviceChoice::Sim => bail!("the benchmark needs a GPU, and INBOUNDS_DEVICE is sim"),
        choice => choice,
    })?;
    match command {
        Command::Time { cases, twin } => {
            for case in cases {
                let (milliseconds, error) = match case.split('-').next() {
                    Some("matmul") => matmul::parse(&device, &case)?.measure(None)?,
                    Some("iaa" | "capon" | "das") => beamform::measure(&device, &case)?,
                    Some("lu") => lu::measure(&device, &case)?,
                    Some(kind @ ("safe" | "raw")) => {
                        checks::measure(&device, twin || kind == "raw")?
                    }
                    Some("graph" | "overlap" | "run") => {
                        (runtime::measure(&device, &case, twin)?, 0.0)
                    }
                    // These are compared bit for bit.
                    _ => (copy::measure(&device, &case)?, 0.0),
                };
                println!("{milliseconds}\t{error:e}");
            }
        }
        Command::Sweep { cases } => {
            for case in cases {
                println!("{case}");
                matmul::parse(&device, &case)?.sweep()?;
            }
        }
        Command::Launch => {
            let [matmul, copy] = timing::launch_microseconds(&device)?;
            println!("{matmul}\t{copy}");
        }
        Command::Transfer => {
            let [up, down] = copy::transfer_rates(&device)?;
            println!("{up}\t{down}");
        }
        Command::Frame => {
            let [median, slow] = beamform::frame_milliseconds(&device)?;
            println!("{median}\t{slow}");
        }
    }
    Ok(())
}
