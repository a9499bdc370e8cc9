//! `cargo xtask check`, which is this checkout's `cargo inbounds check`, and the test of that on real kernels.

use crate::test::OWN_KERNELS;
use crate::{cargo, tools};
use anyhow::{Result, ensure};
use inbounds_ptx_build::ONLY_FOR;
use std::process::Command;
use xshell::{Cmd, Shell, cmd};

/// The kernels of `examples/custom-kernel`, each with its bytes of shared memory and the registers that it may take.
const TUTORIAL: [(&str, usize, usize); 6] = [
    ("axpy", 0, 64),
    ("gemm", 33280, 128),
    ("histogram", 1024, 64),
    ("laplacian", 4624, 64),
    ("sum_long_rows", 32, 64),
    ("sum_short_rows", 0, 64),
];

pub(crate) fn command(sh: &Shell) -> Result<Command> {
    tools::rust_source(sh)?;
    let built = cargo::build(sh, &["--quiet", "--profile=quick", "--package=cargo-inbounds"])?;
    let mut command = Command::new(built.executable("cargo-inbounds")?);
    command.envs(sh.var_os(tools::SOURCE_OVERRIDE).map(|dir| (tools::SOURCE_OVERRIDE, dir)));
    command.arg("check");
    Ok(command)
}

/// Checks the tutorial in the workspace's target folder, where the lints have built what it depends on.
pub(crate) fn test(sh: &Shell) -> Result<()> {
    let program = cargo::build_tested(sh)?.executable("cargo-inbounds")?;
    let ptxas = tools::ptxas(sh)?.program;
    let check = cmd!(sh, "{program} check {OWN_KERNELS} --ptxas {ptxas}");
    expect_tutorial(check.env("CARGO_TARGET_DIR", cargo::target_dir(sh)?))
}

/// Requires `check` to print a row for each of the tutorial's kernels on each GPU.
pub(crate) fn expect_tutorial(check: Cmd<'_>) -> Result<()> {
    let table = check.env_remove(ONLY_FOR).read()?;
    let mut rows = table.lines().skip(1);
    for (kernel, shared, most) in TUTORIAL {
        for gpu in ["sm_75", "sm_80", "sm_90"] {
            let mut cells: Vec<_> = rows.next().unwrap_or_default().split_whitespace().collect();
            let registers = (cells.len() > 2).then(|| cells.remove(2).parse());
            ensure!(
                matches!(registers, Some(Ok(registers)) if (8..=most).contains(&registers))
                    && cells == [kernel, gpu, &shared.to_string(), "0", "0"],
                "{kernel} on {gpu} should take up to {most} registers, {shared} bytes of shared memory and no stack:\n{table}"
            );
        }
    }
    ensure!(rows.next().is_none(), "there are more rows than kernels:\n{table}");
    Ok(())
}
