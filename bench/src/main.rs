//! Our side of the benchmark. `bench.py` calls it with the cases, and then times the peers.

mod beamform;
mod case_name;
mod cases;
mod checks;
mod copy;
mod fft;
mod kernels;
mod lu;
mod matmul;
mod operand;
mod own_kernels;
mod radar;
mod runtime;
mod sample;
mod sweep;
mod timing;
mod train;

use anyhow::{Result, bail};
use clap::Parser;
use inbounds::{Device, DeviceChoice};
#[cfg(feature = "__dylib")]
use inbounds_dylib as _;

/// Times cases on the GPU.
#[derive(Parser)]
enum Command {
    /// Prints the milliseconds and the relative error of each case, such as matmul-f32-MxNxK, or `failed`.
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
    /// Prints the median and 99th percentile of the milliseconds that a beamformer's frame takes, host to host.
    Frame,
    /// The same for a radar's whole chain.
    Chain,
}

fn main() -> Result<()> {
    let command = Command::parse();
    let device = Device::open(match DeviceChoice::from_env()? {
        DeviceChoice::Auto => DeviceChoice::Cuda(0),
        DeviceChoice::Sim => bail!("the benchmark needs a GPU, and INBOUNDS_DEVICE is sim"),
        choice => choice,
    })?;
    match command {
        Command::Time { cases, twin } => cases::time(&device, &cases, twin)?,
        Command::Sweep { cases } => sweep::run(&device, &cases)?,
        Command::Launch => {
            let [matmul, copy] = timing::launch_microseconds(&device)?;
            println!("{matmul}\t{copy}");
        }
        Command::Transfer => {
            let [up, down] = copy::transfer_rates(&device)?;
            println!("{up}\t{down}");
        }
        Command::Frame | Command::Chain => {
            let is_chain = matches!(command, Command::Chain);
            let [median, slow] = if is_chain {
                radar::frame_milliseconds(&device)
            } else {
                beamform::frame_milliseconds(&device)
            }?;
            println!("{median}\t{slow}");
        }
    }
    Ok(())
}
