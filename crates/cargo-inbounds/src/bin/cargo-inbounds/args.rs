//! The command line.

use anyhow::{Context, Result, bail, ensure};
use inbounds_ptx_build::{ARCHITECTURES, ONLY_FOR, capability_of};
use lexopt::prelude::*;
use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;

const HELP: &str = "\
Builds a crate's kernels for the GPU, and prints their registers, shared memory, stack and spills.
It needs no GPU, driver or CUDA toolkit, and no `cuda` feature.

usage: cargo inbounds check [PATH] [OPTIONS]

  PATH                    the crate's folder or Cargo.toml [default: the crate around this folder]
  --manifest-path PATH    the same
  --arch GPUS             such as sm_89 or sm_80,sm_120 [default: INBOUNDS_BUILD_ARCH, or sm_75,sm_80,sm_90]
  -F, --features LIST     the crate's features to turn on, beside its default ones
  --ptxas PROGRAM         [default: the one on the PATH from CUDA 12.6 on, or else one that pip fetches]
  -h, --help
  -V, --version

Sizes are in bytes. The status is 0 if each kernel builds and assembles, 2 for wrong usage, and otherwise 1.
";

const VERSION: &str = concat!("cargo-inbounds ", env!("CARGO_PKG_VERSION"), "\n");

pub(crate) enum Request {
    Check(Options),
    Print(&'static str),
}

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) path: Option<PathBuf>,
    /// Their capabilities. There is at least one.
    pub(crate) gpus: BTreeSet<u32>,
    pub(crate) features: Vec<String>,
    pub(crate) ptxas: Option<PathBuf>,
}

pub(crate) fn parse() -> Result<Request> {
    let mut words = env::args_os().skip(1).peekable();
    // Cargo passes on the subcommand's own name.
    words.next_if(|word| word == "inbounds");
    let mut parser = lexopt::Parser::from_args(words);
    let (mut options, mut is_check) = (Options::default(), false);
    while let Some(argument) = parser.next()? {
        let mut path = None;
        match argument {
            Short('h') | Long("help") => return Ok(Request::Print(HELP)),
            Short('V') | Long("version") => return Ok(Request::Print(VERSION)),
            Value(word) if !is_check => {
                ensure!(word == "check", "there is no command {word:?}: the only one is `check`");
                is_check = true;
            }
            Value(word) => path = Some(word),
            Long("manifest-path") => path = Some(parser.value()?),
            Long("arch") => options.gpus.extend(gpus(&parser.value()?.string()?, "--arch")?),
            Short('F') | Long("features") => options.features.push(parser.value()?.string()?),
            Long("ptxas") => options.ptxas = Some(parser.value()?.into()),
            _ => bail!(argument.unexpected()),
        }
        if let Some(path) = path {
            ensure!(options.path.is_none(), "{path:?} is a second crate: check one at a time");
            options.path = Some(path.into());
        }
    }
    ensure!(is_check, "the command is missing: run `cargo inbounds check`");
    if options.gpus.is_empty() {
        options.gpus = match env::var(ONLY_FOR) {
            Ok(names) if !names.is_empty() => gpus(&names, ONLY_FOR)?,
            _ => ARCHITECTURES.into(),
        };
    }
    Ok(Request::Check(options))
}

/// The capabilities of a list of GPUs, which `source` gave.
fn gpus(names: &str, source: &str) -> Result<BTreeSet<u32>> {
    let capability = |name| {
        capability_of(name).with_context(|| {
            format!("{source} has {name:?}, and must name GPUs from sm_75 on, such as sm_89")
        })
    };
    names.split(',').map(capability).collect()
}
