//! Builds the PTX, assembles it, and checks what the compiler made of each kernel.

mod barriers;

use crate::{cargo, cuda, tools};
use anyhow::{Context, Result, ensure};
use inbounds_ptx_build::{HOPPER, gpu_name};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const SHIPPED: &str = "inbounds-kernels";
const TESTS: &str = "inbounds-tests";

/// A test kernel with barriers in rival branches. Finding them shows that the search works.
const HAS_RIVAL_BARRIERS: &str = "unordered";

/// A test kernel that misuses the tensor cores on purpose.
const BREAKS_ITS_PIPELINE: &str = "out_of_step";

/// A kernel whose source picks one of several routines with shuffles, by a size that all threads share.
const HAS_RIVAL_SHUFFLES: &str = "iaa_toeplitz";

/// What a kernel's PTX must contain from some capability on, lest a compiler change drop it unseen.
const REQUIRED: [(&str, u32, &str); 20] = [
    ("shifted", 75, "[INBOUNDS_FAULT_SINK]"),
    ("copy_flat", 75, "st.global.v4"),
    ("copy_rows", 75, "ld.global.nc.v4"),
    ("scale_rows", 75, "st.global.v4"),
    ("transpose_ragged", 75, "st.relaxed.gpu"),
    ("lu_blocked", 80, "redux.sync"),
    ("iaa_toeplitz", 75, "fma.rn.f64"),
    ("gemm_f32", 75, "ld.shared.v4"),
    ("gemm_f32", 75, "st.global.v4"),
    ("gemm_f32", 80, "cp.async.ca"),
    ("gemm_f32_Aligned", 80, "cp.async.cg"),
    ("mma_gemm_f16", 75, "ldmatrix"),
    ("mma_gemm", 75, "mma.sync"),
    ("mma_gemm", 80, "cp.async.cg"),
    ("mma_gemm", 90, "griddepcontrol.wait"),
    ("mma_gemm_f64", 90, "m16n8k8"),
    ("small_gemm_f32_Aligned", 75, "ld.global.nc.v4"),
    ("repack", 75, "st.global.v4"),
    ("tensor_gemm", 90, "wgmma.mma_async"),
    ("tensor_gemm", 90, "multicast::cluster"),
];

/// One kernel, compiled for one capability.
struct Module {
    name: String,
    capability: u32,
    path: PathBuf,
    text: String,
}

fn build(sh: &Shell) -> Result<cargo::Built> {
    tools::rust_source(sh)?;
    cargo::run(sh, "check", &["--workspace", cuda::FEATURE, "--lib"])
}

fn modules(sh: &Shell, built: &cargo::Built, package: &str) -> Result<Vec<Module>> {
    let module = |path: PathBuf| {
        let (entry, capability) =
            path.file_name()?.to_str()?.strip_suffix(".ptx")?.split_once(".sm_")?;
        let (name, capability) = (entry.rsplit_once('_')?.0.to_owned(), capability.parse().ok()?);
        Some(sh.read_file(&path).map(|text| Module { name, capability, path, text }))
    };
    let mut modules = Vec::new();
    for dir in built.ptx_dirs(package) {
        modules.extend(
            sh.read_dir(dir)?.into_iter().filter_map(module).collect::<Result<Vec<_>, _>>()?,
        );
    }
    modules.sort_by(|a, b| a.path.cmp(&b.path));
    ensure!(!modules.is_empty(), "{package} built no PTX");
    Ok(modules)
}

/// The numbers that stand just before `words`.
fn numbers_before<'a>(text: &'a str, words: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(words)
        .filter_map(|(at, _)| text[..at].split([' ', '=']).next_back()?.parse().ok())
}

impl Module {
    /// Assembles it for each GPU that it is tuned for, and returns a row for each and whether any spills.
    fn assemble(&self, ptxas: &Path) -> Result<(String, bool)> {
        let (Self { name, path, .. }, sh) = (self, Shell::new()?);
        let shared =
            numbers_before(&self.text, " signature=").next().context("the entry has no mark")?;
        let (mut rows, mut spills) = (String::new(), false);
        for gpu in if self.capability == 80 { vec![80, 90] } else { vec![self.capability] } {
            let arch = if self.capability == HOPPER { gpu_name(gpu) } else { format!("sm_{gpu}") };
            let output = cmd!(sh, "{ptxas} --verbose --gpu-name {arch} {path} -o /dev/null")
                .ignore_status()
                .output()?;
            let report = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "ptxas refuses {name} for {arch}:\n{report}");
            // Its notes on `wgmma` and `setmaxnreg` each mean a large loss of speed.
            let is_slowed = report.contains("(C75") && name != BREAKS_ITS_PIPELINE;
            ensure!(!is_slowed, "ptxas has slowed {name} down:\n{report}");
            let [registers, stack, spilled] =
                [" registers", " bytes stack frame", " bytes spill stores"]
                    .map(|words| numbers_before(&report, words).max());
            let (registers, stack, spilled) = (
                registers.context("no registers")?,
                stack.context("no stack")?,
                spilled.context("no spills")?,
            );
            rows += &format!("{name:48}{arch:7}{registers:>9}{shared:>8}{stack:>7}{spilled:>8}\n");
            spills |= spilled > 0;
        }
        Ok((rows, spills))
    }
}

/// Assembles `modules` on all cores, prints their rows, and says of each whether it spills.
fn assemble_all(modules: &[Module], ptxas: &Path) -> Result<Vec<bool>> {
    let reports: Vec<_> =
        modules.par_iter().map(|module| module.assemble(ptxas)).collect::<Result<_>>()?;
    reports.iter().for_each(|(rows, _)| print!("{rows}"));
    Ok(reports.into_iter().map(|(_, spills)| spills).collect())
}

fn print_header() {
    println!(
        "{:48}{:7}{:>9}{:>8}{:>7}{:>8}",
        "kernel", "GPU", "registers", "shared", "stack", "spilled"
    );
}

/// `cargo xtask ptx`.
pub(crate) fn write(sh: &Shell) -> Result<()> {
    let (built, ptxas) = (build(sh)?, tools::ptxas(sh)?);
    let dir = cargo::target_dir(sh)?.join("ptx");
    sh.remove_path(&dir)?;
    print_header();
    let modules = modules(sh, &built, SHIPPED)?;
    for module in &modules {
        sh.write_file(
            dir.join(format!("{}.sm_{}.ptx", module.name, module.capability)),
            &module.text,
        )?;
    }
    assemble_all(&modules, &ptxas)?;
    println!("Sizes are in bytes. The PTX is in {}.", dir.display());
    Ok(())
}

/// Fails on PTX that does not assemble, a spill in a shipped kernel, or a duplicated barrier.
pub(crate) fn check(sh: &Shell) -> Result<()> {
    let (built, ptxas) = (build(sh)?, tools::ptxas(sh)?);
    let mut unmet = REQUIRED.to_vec();
    print_header();
    for package in [SHIPPED, TESTS] {
        let modules = modules(sh, &built, package)?;
        for (module, spills) in modules.iter().zip(assemble_all(&modules, &ptxas)?) {
            let Module { name, capability, text, .. } = module;
            ensure!(!spills || package == TESTS, "{name} spills registers");
            match barriers::rivals(text, !name.starts_with(HAS_RIVAL_SHUFFLES)) {
                Some([one, other]) => ensure!(
                    name == HAS_RIVAL_BARRIERS,
                    "{name} has a barrier in each of two branches: lines {one} and {other} of {}",
                    module.path.display()
                ),
                None => {
                    ensure!(name != HAS_RIVAL_BARRIERS, "the search misses {name}'s rival barriers")
                }
            }
            for rule @ (prefix, from, needed) in REQUIRED {
                if name.starts_with(prefix) && *capability >= from {
                    ensure!(text.contains(needed), "{name} for sm_{capability} has no {needed}");
                    unmet.retain(|other| *other != rule);
                }
            }
        }
    }
    ensure!(unmet.is_empty(), "no kernel matches {unmet:?}");
    Ok(())
}
