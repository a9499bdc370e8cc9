//! `cargo xtask released`: programs that were written for a release must work with this code.

use crate::{cargo, driver, tools};
use anyhow::{Result, ensure};
use std::path::Path;
use xshell::{Shell, cmd};

/// The commit of each release.
const RELEASES: [&str; 1] = ["87bed9f"];

/// A release, a file of its tests, code there that expects a refusal of what now works, and what takes its place.
const LIFTED: [(&str, &str, &str, &str); 2] = [
    (
        "87bed9f",
        "cli/tests/cli/files.rs",
        r#"("complex.npy", handmade("'<c8'", "False", "(1,)", &[0; 8]), "complex numbers"),
        (
            "cube.npy",
            npy(&Array3::<f32>::zeros([2, 2, 2])),
            "must be a matrix, but its shape is [2, 2, 2]",
        ),"#,
        "",
    ),
    (
        "87bed9f",
        "cli/tests/cli/outside.rs",
        r#"| "testhdf5_7.4_GLNX86.mat" => "save(name, '-v7')","#,
        r#"=> "save(name, '-v7')", "testhdf5_7.4_GLNX86.mat" => continue,"#,
    ),
];

/// The stable crates that define their own items. `cargo-semver-checks` does not follow re-exports from another
/// crate, so it would take most of `inbounds` for removed.
const COMPARED: [&str; 3] =
    ["--package=inbounds-index", "--package=inbounds-device", "--package=inbounds-ptx-build"];

/// A package of the released tests of the command, which they reach through `INBOUNDS_BIN`.
const COMMAND_TESTS: &str = r#"
[workspace]

[package]
name = "released-cli"
edition = "2024"

[dev-dependencies]
fastrand = "2"
inbounds = { path = "../host" }
ndarray = "0.17"
ndarray-npy = { version = "0.11", default-features = false, features = ["num-complex-0_4"] }
png = "0.18"
serde_json = "1"
tempfile = "3"
zip = { version = "9", default-features = false, features = ["deflate-flate2-zlib-rs"] }
"#;

pub(crate) fn check(sh: &Shell) -> Result<()> {
    for commit in RELEASES {
        if cmd!(sh, "git cat-file -e {commit}").quiet().ignore_stderr().run().is_err() {
            println!("skipped the programs of release {commit}: this checkout lacks that commit");
            continue;
        }
        let dir = cargo::target_dir(sh)?.join("released").join(commit);
        sh.remove_path(&dir)?;
        sh.create_dir(&dir)?;
        cmd!(sh, "git archive --output {dir}.tar {commit}").run()?;
        cmd!(sh, "tar xf {dir}.tar -C {dir}").run()?;
        for (_, file, rows, instead) in LIFTED.into_iter().filter(|lifted| lifted.0 == commit) {
            let text = sh.read_file(dir.join(file))?;
            ensure!(text.contains(rows), "{file} of release {commit} lacks these rows:\n{rows}");
            sh.write_file(dir.join(file), text.replace(rows, instead))?;
        }
        compare_interfaces(sh, &dir)?;
        run_programs(sh, &dir)?;
    }
    Ok(())
}

fn compare_interfaces(sh: &Shell, release: &Path) -> Result<()> {
    let checker = tools::semver_checks(sh)?;
    let options = ["--release-type=minor", "--default-features"];
    Ok(cmd!(sh, "{checker} semver-checks {COMPARED...} {options...} --baseline-root {release}")
        .run()?)
}

fn run_programs(sh: &Shell, release: &Path) -> Result<()> {
    let (checkout, target) = (sh.current_dir(), cargo::target_dir(sh)?);
    let inbounds = cargo::build_tested(sh)?.executable("inbounds")?;
    let toolkit = driver::fake_toolkit(sh)?;
    sh.write_file(release.join("cli/Cargo.toml"), COMMAND_TESTS)?;
    sh.remove_path(release.join("cli/src"))?;
    sh.copy_file("Cargo.lock", release.join("cli"))?;

    for (folder, features) in
        [("examples/index-only", ""), ("examples/custom-kernel", "cuda"), ("cli", "")]
    {
        // Each path that led to the release's crates now leads to ours.
        let manifest = release.join(folder).join("Cargo.toml");
        let root = format!("path = \"{}", "../".repeat(folder.split('/').count()));
        let ours = format!("path = \"{}/", checkout.display().to_string().replace('\\', "/"));
        sh.write_file(&manifest, sh.read_file(&manifest)?.replace(&root, &ours))?;
        cmd!(sh, "cargo test --quiet --manifest-path {manifest} --features={features} --target-dir {target}")
            // They do little work themselves, and take a fraction of the time to build so.
            .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            // That release had its users link with a toolkit.
            .env("CUDA_LIBRARY_PATH", &toolkit)
            .env("CARGO_BIN_EXE_inbounds", &inbounds)
            .env("INBOUNDS_DEVICE", "sim")
            .run()?;
    }
    Ok(())
}
