//! `cargo xtask outside`: installs and uses the last commit as someone without a checkout would.

use crate::{cargo, check, cuda, tools};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const UNPUBLISHED: [&str; 5] = [
    "--exclude=inbounds-bench",
    "--exclude=inbounds-python",
    "--exclude=inbounds-tests",
    "--exclude=xtask",
    "--exclude=find_cuda_helper",
];

/// Code that the GPU cannot run, and what the build must say of it.
const MISTAKES: [(&str, &str); 4] = [
    ("std::hint::black_box(n)", "not `std`"),
    ("inbounds_runtime::Device::gpu_count().map_or(n, |_| 0)", "nor the rest of `inbounds`"),
    ("if n < 2 { n } else { work(n - 1) ^ work(n / 3) }", "is recursive in"),
    (
        "core::hint::black_box(&core::sync::atomic::AtomicU32::new(n)).fetch_add(1, core::sync::atomic::Ordering::Relaxed)",
        "uses an atomic of `core`",
    ),
];

struct Outside<'a> {
    sh: &'a Shell,
    /// Where builds and installed programs are kept.
    kept: PathBuf,
}

pub(crate) fn run(sh: &Shell) -> Result<()> {
    tools::rust_source(sh)?;
    let (target, ptxas) = (cargo::target_dir(sh)?, tools::ptxas(sh)?);
    let (checkout, folder) = (sh.current_dir(), sh.create_temp_dir()?);
    let url = format!("file://{}", checkout.display());
    sh.remove_path(target.join("package"))?;
    cmd!(sh, "cargo package --quiet --workspace --no-verify {UNPUBLISHED...}").run()?;

    sh.change_dir(folder.path());
    // The runs are tiny, so the builds need not optimise.
    sh.set_var("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
    sh.set_var("CARGO_PROFILE_DEV_STRIP", "true");
    let outside = Outside { sh, kept: target.join("outside") };
    outside.install("git", &["--locked", "--git", &url, "inbounds-cli"].map(String::from))?;
    let mut packages = unpack(sh, &target.join("package"))?;
    packages.push(format!("--config=patch.crates-io.find_cuda_helper.git={url:?}"));
    outside.install("package", &packages)?;
    outside.build_own_kernels(&checkout, &url, &ptxas.program)?;
    outside.install_python(&url)?;
    println!("Each way works. The installed programs are in {}.", outside.kept.display());
    Ok(())
}

/// Unpacks the crates, and returns the options that install the command from them alone.
fn unpack(sh: &Shell, packages: &Path) -> Result<Vec<String>> {
    let (mut options, version) = (Vec::new(), env!("CARGO_PKG_VERSION"));
    for file in sh.read_dir(packages)? {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = name.strip_suffix(&format!("-{version}.crate")) else { continue };
        cmd!(sh, "tar xzf {file}").quiet().run()?;
        let path = sh.current_dir().join(format!("{name}-{version}"));
        options.push(match name {
            "inbounds-cli" => format!("--path={}", path.display()),
            _ => format!("--config=patch.crates-io.{name}.path={path:?}"),
        });
    }
    Ok(options)
}

impl Outside<'_> {
    fn install_python(&self, url: &str) -> Result<()> {
        let (sh, dir) = (self.sh, self.kept.join("python"));
        sh.remove_path(&dir)?;
        cmd!(sh, "python3 -m venv {dir}").run()?;
        cmd!(
            sh,
            "{dir}/bin/pip install --quiet git+{url} --config-settings=build-args=--profile=dev"
        )
        .env("CARGO_TARGET_DIR", self.kept.join("build"))
        .run()?;
        let program = "import inbounds; assert inbounds.matmul([1, 2], [3, 4]) == 11";
        cmd!(sh, "{dir}/bin/python -c {program}").run()?;
        Ok(cmd!(sh, "{dir}/bin/inbounds devices").run()?)
    }

    /// Installs the command from `source` without `cuda` and with it, and multiplies with each.
    fn install(&self, name: &str, source: &[String]) -> Result<()> {
        let (sh, build) = (self.sh, self.kept.join("build"));
        sh.write_file("a.csv", "1,2\n3,4\n")?;
        for features in ["", "cuda"] {
            let root = self
                .kept
                .join(format!("{name}-{}", if features.is_empty() { "sim" } else { features }));
            cmd!(sh, "cargo install --quiet --debug --force --root {root} --target-dir {build} --features={features} {source...}").run()?;
            let device = if features.is_empty() || !cuda::gpu_present() { "sim" } else { "cuda" };
            let product =
                cmd!(sh, "{root}/bin/inbounds matmul a.csv a.csv --device {device}").read()?;
            let numbers: Vec<_> = product.split_whitespace().collect();
            ensure!(numbers == ["7.0", "10.0", "15.0", "22.0"], "{name} gives {product}");
        }
        Ok(())
    }

    /// Builds and checks a copy of the tutorial's project on a git dependency, and then breaks it in each way.
    fn build_own_kernels(&self, checkout: &Path, url: &str, ptxas: &Path) -> Result<()> {
        let (sh, build) = (self.sh, self.kept.join("build"));
        cmd!(sh, "cp -r {checkout}/examples/custom-kernel own").run()?;
        sh.change_dir("own");
        let manifest = sh.read_file("Cargo.toml")?;
        let on_git = |text: String, path| {
            text.replace(&format!("path = {path:?}"), &format!("git = {url:?}"))
        };
        sh.write_file(
            "Cargo.toml",
            ["../../crates/runtime", "../../crates/ptx-build", "../../crates/find-cuda-helper"]
                .into_iter()
                .fold(manifest, on_git),
        )?;
        cmd!(sh, "cargo run --quiet --target-dir {build}").run()?;
        let with_cuda = || cmd!(sh, "cargo build --quiet --features cuda --target-dir {build}");
        with_cuda().run()?;
        sh.copy_file(build.join("debug/custom-kernel"), self.kept.join("custom-kernel"))?;

        let root = self.kept.join("git-check");
        cmd!(sh, "cargo install --quiet --debug --force --locked --root {root} --target-dir {build} --git {url} cargo-inbounds").run()?;
        let checked = || {
            cmd!(sh, "{root}/bin/cargo-inbounds inbounds check --ptxas {ptxas}")
                .env("CARGO_TARGET_DIR", &build)
        };
        check::expect_tutorial(checked())?;

        let refuses = |command: xshell::Cmd<'_>, advice: &str| {
            let output = command.quiet().ignore_status().output()?;
            let errors = String::from_utf8_lossy(&output.stderr);
            ensure!(
                !output.status.success() && errors.contains(advice),
                "no {advice:?} in:\n{errors}"
            );
            Ok(())
        };
        let kernels = sh.read_file("src/kernels/mod.rs")?;
        for (body, advice) in MISTAKES {
            let kernel = format!(
                "use inbounds_runtime::kernel::prelude::*;\n\
                 #[inline(never)] fn work(n: u32) -> u32 {{ {body} }}\n\
                 #[kernel(threads = 32)] pub fn wrong(x: TileMut<u32, Row>) {{\n\
                     x.cells().for_each(|cell| cell.set(work(cell.get())));\n\
                 }}\n"
            );
            sh.write_file("src/kernels/mod.rs", format!("{kernels}{kernel}"))?;
            refuses(with_cuda(), advice)?;
            refuses(checked(), advice)?;
        }
        sh.write_file("src/kernels/mod.rs", "")?;
        sh.write_file("src/main.rs", "fn main() {}")?;
        refuses(checked(), "custom-kernel has no kernels")?;
        sh.write_file("src/kernels/mod.rs", kernels)?;
        [with_cuda(), checked()].into_iter().try_for_each(|command| {
            refuses(command.env(tools::SOURCE_OVERRIDE, "nowhere"), "rustup component add rust-src")
        })
    }
}
