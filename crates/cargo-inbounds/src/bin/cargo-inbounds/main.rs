//! `cargo inbounds`.
#![forbid(unsafe_code)]

mod args;
mod check;
mod package;

use args::Request;
use std::process::ExitCode;

fn main() -> ExitCode {
    let outcome = match args::parse() {
        Ok(Request::Check(options)) => check::run(&options),
        Ok(Request::Print(text)) => check::print(text),
        Err(error) => {
            eprintln!("error: {error:#}\n`cargo inbounds check --help` lists the options.");
            return ExitCode::from(2);
        }
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
