//! `cargo xtask windows`: the cross build for Windows.

use crate::{cargo, cuda, driver, tools};
use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

const TARGET: &str = "x86_64-pc-windows-gnu";

pub(crate) fn check(sh: &Shell) -> Result<()> {
    let works = |command: Cmd<'_>| command.quiet().ignore_stdout().ignore_stderr().run().is_ok();
    if !works(cmd!(sh, "x86_64-w64-mingw32-gcc --version")) {
        println!(
            "skipped the build for Windows: it needs MinGW-w64, such as Debian's gcc-mingw-w64-x86-64"
        );
        return Ok(());
    }
    tools::rust_source(sh)?;
    cmd!(sh, "rustup target add {TARGET}").run()?;
    let options = [
        "--workspace",
        "--exclude=inbounds-python",
        cuda::FEATURE,
        "--target",
        TARGET,
        "--config=profile.dev.opt-level=0",
    ];
    // The PTX is the same for every system, so one architecture's will do.
    let _one = sh.push_env(inbounds_ptx_build::ONLY_FOR, "sm_75");
    let inbounds = cargo::build(sh, &options)?.executable("inbounds")?;

    let prefix = cargo::target_dir(sh)?.join("tools/wine");
    let system = prefix.join("drive_c/windows/system32");
    sh.set_var("WINEPREFIX", &prefix);
    sh.set_var("WINEDEBUG", "-all");
    // Rust's standard library needs this file, which Wine 8 lacks.
    if !works(cmd!(sh, "wine wineboot")) || !system.join("bcryptprimitives.dll").exists() {
        println!("skipped running the build for Windows: it needs Wine 9 or later");
        return Ok(());
    }
    let (wine, fake) = (|| cmd!(sh, "wine {inbounds}"), system.join("nvcuda.dll"));
    sh.remove_path(&fake)?;
    driver::falls_back(wine(), "nvcuda.dll cannot be loaded")?;
    driver::build_fake(sh, &fake, &["--target", TARGET])?;
    driver::falls_back_from_fake(wine)?;
    println!("The command runs under Wine.");
    Ok(())
}
