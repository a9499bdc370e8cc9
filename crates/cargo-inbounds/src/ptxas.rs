//! Finds and runs NVIDIA's assembler, which needs no GPU and no driver.

use crate::kernel::Module;
use crate::{numbers_before, pip};
use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// NVIDIA's own package with ptxas in it.
const PACKAGE: &str = "nvidia-cuda-nvcc==13.0.88";

/// Older releases run our `wgmma`s one at a time, or take many seconds over them.
const OLDEST: [u32; 2] = [12, 6];

const NOWHERE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

pub struct Ptxas {
    pub program: PathBuf,
    /// CUDA's major and minor version.
    pub release: [u32; 2],
}

/// What a kernel takes of a GPU. `shared` is in bytes for a block, and `stack` and `spilled` in bytes for a thread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage {
    pub registers: usize,
    pub shared: usize,
    pub stack: usize,
    pub spilled: usize,
}

/// What ptxas says of a module that it accepts.
pub struct Report {
    pub usage: Usage,
    /// Its notes on `wgmma` and `setmaxnreg`, each of which means a large loss of speed.
    pub slowdowns: Vec<String>,
}

impl Ptxas {
    /// This very program, of any release.
    pub fn at(program: impl Into<PathBuf>) -> Result<Self> {
        let program = program.into();
        let version = run(Command::new(&program).arg("--version"))?.stdout;
        let release = release(&String::from_utf8_lossy(&version)).with_context(|| {
            format!("{} is not ptxas: its --version names no CUDA release", program.display())
        })?;
        Ok(Self { program, release })
    }

    /// The release that the shipped kernels are checked with. It is kept in cargo's `target` folder.
    pub fn fetch(target: &Path) -> Result<Self> {
        let dir = pip::install(target, PACKAGE, &["--no-deps"])?;
        Self::at(dir.join("nvidia/cu13/bin/ptxas").with_extension(EXE_EXTENSION))
    }

    /// The one on the `PATH` if it is new enough, or else a fetched one.
    pub fn find(target: &Path) -> Result<Self> {
        let [major, minor] = OLDEST;
        let lack = match Self::at("ptxas") {
            Ok(found) if found.release >= OLDEST => return Ok(found),
            Ok(_) => format!("the ptxas on the PATH is older than CUDA {major}.{minor}"),
            Err(_) => "there is no ptxas on the PATH".to_owned(),
        };
        Self::fetch(target).map_err(|error| {
            anyhow!(
                "{lack}, and {error:#}\n\
                 Install Python with pip, or CUDA {major}.{minor} or later, or name a ptxas with --ptxas."
            )
        })
    }

    /// Fails unless this release can assemble for GPUs of capability `gpu`.
    pub fn ensure_knows(&self, gpu: u32) -> Result<()> {
        let name = format!("sm_{gpu}");
        let output = run(Command::new(&self.program).args(["--gpu-name", &name, "--version"]))?;
        let [major, minor] = self.release;
        ensure!(
            output.status.success(),
            "ptxas {major}.{minor} knows no GPU called {name}: correct --arch, or name a newer ptxas with --ptxas"
        );
        Ok(())
    }

    /// Assembles each module for the GPU of the capability beside it, on all cores.
    pub fn assemble_all(&self, jobs: &[(&Module, u32)]) -> Vec<Result<Report>> {
        jobs.par_iter().map(|&(module, gpu)| self.assemble(module, gpu)).collect()
    }

    fn assemble(&self, module: &Module, gpu: u32) -> Result<Report> {
        let (name, target) = (&module.name, module.target(gpu));
        let mut ptxas = Command::new(&self.program);
        ptxas.args(["--verbose", "--gpu-name", &target, "-o", NOWHERE]).arg(&module.path);
        let output = run(&mut ptxas)?;
        let said = String::from_utf8_lossy(&output.stderr);
        let said = said.trim_end();
        ensure!(output.status.success(), "ptxas refuses {name} for {target}:\n{said}");
        Report::parse(said, module.shared)
            .with_context(|| format!("ptxas gives no registers or stack for {name}:\n{said}"))
    }
}

impl Report {
    /// `said` has a frame and spills for each function, of which the largest count. The frames of a chain of calls
    /// add up to the cumulative stack.
    fn parse(said: &str, shared: usize) -> Option<Self> {
        let most = |words| numbers_before(said, words).max();
        let usage = Usage {
            registers: most(" registers")?,
            shared,
            stack: most(" bytes stack frame").max(most(" bytes cumulative stack size"))?,
            spilled: most(" bytes spill stores")?,
        };
        let slowdowns = said.lines().filter(|line| line.contains("(C75")).map(str::to_owned);
        Some(Self { usage, slowdowns: slowdowns.collect() })
    }
}

fn run(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| format!("cannot run {}", command.get_program().display()))
}

fn release(version: &str) -> Option<[u32; 2]> {
    let (major, minor) = version.split_once(", release ")?.1.split_once(',')?.0.split_once('.')?;
    Some([major.parse().ok()?, minor.parse().ok()?])
}

#[cfg(test)]
mod tests {
    use super::{Report, Usage, release};

    const WITH_A_CALL: &str = "\
ptxas info    : 35 bytes gmem, 16 bytes cmem[4]
ptxas info    : Compiling entry function 'k_c9f1ecfd' for 'sm_80'
ptxas info    : Function properties for k_c9f1ecfd
    296 bytes stack frame, 292 bytes spill stores, 300 bytes spill loads
ptxas info    : Used 32 registers, used 1 barriers, 312 bytes cumulative stack size, 440 bytes cmem[0]
ptxas info    : Function properties for helper
    16 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads";

    #[test]
    fn a_report_gives_the_kernels_usage() {
        let report = Report::parse(WITH_A_CALL, 128).unwrap();
        assert_eq!(report.usage, Usage { registers: 32, shared: 128, stack: 312, spilled: 292 });
        assert!(report.slowdowns.is_empty());
        let without_sum = WITH_A_CALL.replace(" 312 bytes cumulative stack size,", "");
        assert_eq!(Report::parse(&without_sum, 0).unwrap().usage.stack, 296);
        assert!(Report::parse("ptxas info    : 0 bytes gmem", 0).is_none());
    }

    #[test]
    fn a_note_on_wgmma_is_a_slowdown() {
        let note = "ptxas info    : (C7515) Potential Performance Loss: wgmma.mma_async instructions are \
                    serialized due to non wgmma instructions defining accumulator registers of a wgmma";
        let report = Report::parse(&format!("{note}\n{WITH_A_CALL}"), 0).unwrap();
        assert_eq!((report.slowdowns, report.usage.registers), (vec![note.to_owned()], 32));
    }

    #[test]
    fn the_version_gives_the_release() {
        assert_eq!(release("Cuda compilation tools, release 12.10, V12.10.88"), Some([12, 10]));
        assert_eq!(release("true (GNU coreutils) 9.1"), None);
    }
}
