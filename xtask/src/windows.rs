//! `cargo xtask windows`: the cross build for Windows.

use crate::{cargo, cuda, driver, tools};
use anyhow::Result;
use xshell::{Shell, cmd};

const TARGET: &str = "x86_64-pc-windows-gnu";

pub(crate) fn check(sh: &Shell) -> Result<()> {
    let has = |program: &str| cmd!(sh, "{program} --version").quiet().output().is_ok();
    if !has("x86_64-w64-mingw32-gcc") {
        println!(
            "skipped the build for Windows: it needs MinGW-w64, such as Debian's gcc-mingw-w64-x86-64"
        );
        return Ok(());
    }
    tools::rust_source(sh)?;
    cmd!(sh, "rustup target add {TARGET}").run()?;
    let options =
        ["--workspace", cuda::FEATURE, "--target", TARGET, "--config=profile.dev.opt-level=0"];
    let inbounds = cargo::build(sh, &options)?.executable("inbounds")?;
    if !has("wine") {
        println!("skipped running the build for Windows: it needs Wine");
        return Ok(());
    }

    let prefix = cargo::target_dir(sh)?.join("tools/wine");
    let wine = || cmd!(sh, "wine {inbounds}").env("WINEPREFIX", &prefix).env("WINEDEBUG", "-all");
    let fake = prefix.join("drive_c/windows/system32/nvcuda.dll");
    sh.remove_path(&fake)?;
    driver::falls_back(wine(), "nvcuda.dll cannot be loaded")?;
    driver::build_fake(sh, &fake, &["--target", TARGET])?;
    driver::falls_back_from_fake(wine)?;
    println!("The command runs under Wine.");
    Ok(())
}
