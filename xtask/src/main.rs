//! `cargo xtask`: the workspace's automation.

mod bundle;
mod cargo;
mod check;
mod cuda;
mod driver;
mod lint;
mod outside;
mod ptx;
mod python;
mod released;
mod test;
mod tools;
mod windows;

use anyhow::{Context, Result};
use inbounds_ptx_build::ONLY_FOR;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use xshell::Shell;

const USAGE: &str = "\
usage: cargo xtask TASK

  run OP [ARGS]    build `inbounds` and run it: on the GPU if there is one, else on the simulator
  test             format, lints, all tests and the PTX checks; on the GPU too if there is one
  released         only the checks that programs written for a release still work
  windows          only the build for Windows; the command is then run, if Wine is installed
  ptx              write the kernels' PTX to target/ptx, and print their registers and spills
  check PATH       build the kernels of any crate for the GPU, and print the same; --help lists the options
  outside          install the last commit from git and from its packages, and build kernels on it
  wheel            build the Python package into target/wheels
  python [ARGS]    only build and test that package; ARGS are pytest's
  bundle           make target/bundle, to test and benchmark on a GPU machine without Rust
  bench [FILTER]   time each case beside its peer, and write bench.tsv; with --survey SEED, products
                   of random shapes instead; --help lists the other options";

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("xtask: {error:#}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    let mut arguments = std::env::args_os().skip(1);
    let (task, rest): (_, Vec<_>) = (arguments.next().unwrap_or_default(), arguments.collect());
    match (task.to_str(), rest.is_empty()) {
        (Some("run"), _) => return hand_over(Command::new(build_cli(&sh)?), &rest),
        (Some("check"), _) => return hand_over(check::command(&sh)?, &rest),
        (Some("bench"), _) => {
            anyhow::ensure!(
                cuda::gpu_present(),
                "the benchmark needs a GPU: `cargo xtask bundle` takes it to one"
            );
            return hand_over(Command::new(bundle::make(&sh)?.join("bench")), &rest);
        }
        (Some("test"), true) => test::run(&sh)?,
        (Some("released"), true) => released::check(&sh)?,
        (Some("windows"), true) => windows::check(&sh)?,
        (Some("ptx"), true) => ptx::write(&sh)?,
        (Some("outside"), true) => outside::run(&sh)?,
        (Some("wheel"), true) => println!("{}", python::wheel(&sh)?.display()),
        (Some("python"), _) => python::test(&sh, &rest)?,
        (Some("bundle"), true) => println!("{}", bundle::make(&sh)?.display()),
        (Some("help" | "--help" | "-h"), _) => println!("{USAGE}"),
        _ => {
            eprintln!("{USAGE}");
            return Ok(ExitCode::from(2));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

fn build_cli(sh: &Shell) -> Result<PathBuf> {
    let mut options = vec!["--profile=quick", "--package", "inbounds-cli"];
    let gpus = cuda::capabilities();
    if let Some(first) = gpus.first() {
        tools::rust_source(sh)?;
        options.extend(["--features", "cuda"]);
        // Only what this machine will load is built.
        let is_chosen = [ONLY_FOR, "INBOUNDS_ARCH"]
            .iter()
            .any(|name| sh.var(name).is_ok_and(|value| !value.is_empty()));
        if !is_chosen && *first >= 75 && gpus.iter().all(|gpu| gpu == first) {
            sh.set_var(ONLY_FOR, format!("sm_{first}"));
        }
    }
    cargo::build(sh, &options)?.executable("inbounds")
}

/// Runs `command` in the user's own folder, and takes its exit status.
fn hand_over(mut command: Command, arguments: &[OsString]) -> Result<ExitCode> {
    let status = command.args(arguments).status();
    let status =
        status.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    Ok(status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}
