//! `cargo xtask bundle`: one folder for a GPU machine that has no Rust.

use crate::{cargo, cuda};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use xshell::Shell;

const LIMIT_BYTES: u64 = 50_000_000;

pub(crate) fn make(sh: &Shell) -> Result<PathBuf> {
    cuda::prepare(sh)?;
    let options = ["--release", "--workspace", "--exclude=xtask", "--features=inbounds/cuda"];
    let built =
        cargo::build(sh, &[&options[..], &["--bins", "--test=suite", "--test=cli"]].concat())?;

    let dir = cargo::target_dir(sh)?.join("bundle");
    sh.remove_path(&dir)?;
    let lib = sh.create_dir(dir.join("lib"))?;
    let mut files = vec![(built.executable("inbounds")?, dir.join("inbounds"))];
    for name in ["inbounds-bench", "suite", "cli"] {
        files.push((built.executable(name)?, lib.join(name)));
    }
    files.extend(
        ["test", "bench"].map(|name| (format!("xtask/bundle/{name}").into(), dir.join(name))),
    );
    files.extend(
        ["accuracy.py", "bench.py", "peers.py", "targets.tsv"]
            .map(|name| (format!("bench/{name}").into(), lib.join(name))),
    );

    let mut bytes = 0;
    for (from, to) in files {
        sh.copy_file(from, &to)?;
        bytes += to.metadata()?.len();
    }
    ensure!(bytes < LIMIT_BYTES, "the bundle is {bytes} bytes, and must be under {LIMIT_BYTES}");
    Ok(dir)
}
