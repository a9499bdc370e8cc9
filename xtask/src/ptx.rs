//! Builds the PTX, assembles it, and checks what the compiler made of each kernel.

use crate::{cargo, cuda, tools};
use anyhow::{Result, ensure};
use cargo_inbounds::kernel::{Kernel, Module};
use cargo_inbounds::ptxas::Ptxas;
use cargo_inbounds::{barriers, table};
use xshell::Shell;

const SHIPPED: &str = "inbounds-kernels";
const TESTS: &str = "inbounds-tests";

/// A test kernel with barriers in rival branches. Finding them shows that the search works.
const HAS_RIVAL_BARRIERS: &str = "unordered";

/// Test kernels whose source has a barrier or a collective in each of two branches on purpose.
const BRANCH_ON_PURPOSE: [&str; 2] = ["hand_over", "two_ways"];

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

fn build(sh: &Shell) -> Result<cargo::Built> {
    tools::rust_source(sh)?;
    cargo::run(sh, "check", &["--workspace", cuda::FEATURE, "--lib"])
}

fn modules(built: &cargo::Built, package: &str) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    for dir in built.ptx_dirs(package) {
        modules.extend(Kernel::read_all(dir)?.into_iter().flat_map(|kernel| kernel.modules));
    }
    modules.sort_by(|a, b| a.path.cmp(&b.path));
    ensure!(!modules.is_empty(), "{package} built no PTX");
    Ok(modules)
}

/// Assembles each module for each GPU that it is tuned for, prints the table, and returns a kernel that spills.
fn assemble<'a>(modules: &'a [Module], ptxas: &Ptxas) -> Result<Option<&'a str>> {
    let mut jobs = Vec::new();
    for module in modules {
        jobs.push((module, module.capability));
        jobs.extend([(module, 90), (module, 120)].into_iter().filter(|_| module.capability == 80));
    }
    let (mut rows, mut spills) = (Vec::new(), None);
    for (&(module, gpu), report) in jobs.iter().zip(ptxas.assemble_all(&jobs)) {
        let (name, report) = (&*module.name, report?);
        let notes = report.slowdowns.join("\n");
        ensure!(
            notes.is_empty() || name == BREAKS_ITS_PIPELINE,
            "ptxas has slowed {name} down:\n{notes}"
        );
        spills = spills.or((report.usage.spilled > 0).then_some(name));
        rows.push(table::Row { kernel: name, gpu: module.target(gpu), usage: Ok(report.usage) });
    }
    print!("{}", table::render(&rows));
    Ok(spills)
}

/// `cargo xtask ptx`.
pub(crate) fn write(sh: &Shell) -> Result<()> {
    let (built, ptxas) = (build(sh)?, tools::ptxas(sh)?);
    let dir = cargo::target_dir(sh)?.join("ptx");
    sh.remove_path(&dir)?;
    let modules = modules(&built, SHIPPED)?;
    for module in &modules {
        sh.write_file(
            dir.join(format!("{}.sm_{}.ptx", module.name, module.capability)),
            &module.text,
        )?;
    }
    assemble(&modules, &ptxas)?;
    println!("Sizes are in bytes. The PTX is in {}.", dir.display());
    Ok(())
}

/// Fails on PTX that does not assemble, a spill in a shipped kernel, or a duplicated barrier.
pub(crate) fn check(sh: &Shell) -> Result<()> {
    let (built, ptxas) = (build(sh)?, tools::ptxas(sh)?);
    let mut unmet = REQUIRED.to_vec();
    for package in [SHIPPED, TESTS] {
        let modules = modules(&built, package)?;
        if let Some(name) = assemble(&modules, &ptxas)? {
            ensure!(package == TESTS, "{name} spills registers");
        }
        for module in &modules {
            let Module { name, capability, text, .. } = module;
            match barriers::rivals(text, !name.starts_with(HAS_RIVAL_SHUFFLES)) {
                Some([one, other]) => ensure!(
                    name == HAS_RIVAL_BARRIERS || BRANCH_ON_PURPOSE.contains(&&**name),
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
