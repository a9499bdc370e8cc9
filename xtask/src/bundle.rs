//! `cargo xtask bundle`: one folder for a GPU machine that has no Rust.

use crate::{cargo, cuda, python, tools};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use xshell::{Shell, cmd};

const LIBRARY: &str = "libinbounds_dylib.so";
const LIMIT_BYTES: u64 = 50_000_000;

pub(crate) fn make(sh: &Shell) -> Result<PathBuf> {
    tools::rust_source(sh)?;
    // The programs share one library, so that the bundle holds each kernel once.
    let shared = "--features=inbounds-cli/__dylib,inbounds-bench/__dylib,inbounds-tests/__dylib";
    let options = [
        "--release",
        "--workspace",
        "--exclude=xtask",
        "--exclude=cargo-inbounds",
        cuda::FEATURE,
        shared,
    ];
    let built =
        cargo::build(sh, &[&options[..], &["--bins", "--test=suite", "--test=cli"]].concat())?;

    let target = cargo::target_dir(sh)?;
    let dir = target.join("bundle");
    sh.remove_path(&dir)?;
    let lib = sh.create_dir(dir.join("lib"))?;
    let mut files = vec![(target.join("release/deps").join(LIBRARY), lib.join(LIBRARY))];
    // Programs that share a Rust library share the standard one too.
    for file in sh.read_dir(cmd!(sh, "rustc --print target-libdir").read()?)? {
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if name.starts_with("libstd-") && name.ends_with(".so") {
            let stripped = target.join(&name);
            cmd!(sh, "strip {file} -o {stripped}").quiet().run()?;
            files.push((stripped, lib.join(name)));
        }
    }
    for name in ["inbounds", "inbounds-bench", "suite", "cli"] {
        files.push((built.executable(name)?, lib.join(name)));
    }
    files.extend(
        ["inbounds", "test", "bench", "python"]
            .map(|name| (format!("xtask/bundle/{name}").into(), dir.join(name))),
    );
    for file in sh.read_dir("bench")? {
        if file.extension().is_some_and(|extension| extension == "py" || extension == "tsv") {
            let to = lib.join(file.file_name().unwrap_or_default());
            files.push((file, to));
        }
    }

    let wheel = python::wheel(sh)?;
    files.push((wheel.clone(), dir.join(wheel.file_name().unwrap_or_default())));
    files
        .extend(python::for_bundle(sh, &wheel)?.into_iter().map(|(from, to)| (from, dir.join(to))));

    for (from, to) in files {
        sh.create_dir(to.parent().unwrap_or(&dir))?;
        sh.copy_file(from, &to)?;
    }
    let archive = dir.with_extension("tar.gz");
    cmd!(sh, "tar -czf {archive} -C {target} bundle").run()?;
    let bytes = archive.metadata()?.len();
    ensure!(
        bytes < LIMIT_BYTES,
        "the bundle's archive is {bytes} bytes, and must be under {LIMIT_BYTES}"
    );
    Ok(dir)
}
