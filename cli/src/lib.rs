//! The `inbounds` command, for its own program and for the Python package. It is not a stable interface.

mod args;
mod choices;
mod commands;
mod example;
mod guard;
mod listener;
mod output;
mod progress;
mod selection;
mod session;
mod sudden_end;

pub use sudden_end::Reporting;

use args::{Args, Command, Options};
use clap::Parser;
#[cfg(feature = "__dylib")]
use inbounds_dylib as _;
use inbounds_io::Usage;
use std::ffi::OsString;

/// Runs the command, once in a process, and returns its exit status. `arguments` start with the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Args { command, options } = Args::parse_from(arguments);
    inbounds_io::report::listen(&listener::Terminal);
    let display = progress::start();
    let outcome = run(&command, &options);
    drop(display);
    let Err(error) = outcome else { return 0 };
    output::to_stderr(format_args!("{error:#}"));
    match error {
        _ if error.is::<Usage>() => 2,
        _ if error.is::<sudden_end::Interrupted>() => sudden_end::INTERRUPTED,
        _ => 1,
    }
}

fn run(command: &Command, options: &Options) -> anyhow::Result<()> {
    guard::Files::of(command, options).check(options)?;
    match command {
        Command::Matmul(args) => commands::matmul::run(args, options),
        Command::Mlp(args) => commands::mlp::run(args, options),
        Command::Train(args) => commands::train::run(args, options),
        Command::Copy(args) => commands::copy::run(args, options),
        Command::Scale(args) => commands::scale::run(args, options),
        Command::Lu(args) => commands::lu::factor::run(args, options),
        Command::Solve(args) => commands::lu::solve::run(args, options),
        Command::Beamform(args) => commands::beamform::run(args, options),
        Command::Fft(args) => commands::fft::run(args, options),
        Command::Radar(args) => commands::radar::run(args, options),
        Command::Devices => commands::devices::run(),
    }
}
