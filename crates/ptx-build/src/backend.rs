//! The compiler back end: rustc's own `nvptx64-nvidia-cuda` target.

use crate::architecture::{HOPPER, gpu_name};
use crate::error::{Error, IoContext};
use crate::wrapper::Wrapper;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "nvptx64-nvidia-cuda";

/// The target's unstable features can change between releases.
const TESTED_RUST: [&str; 1] = ["1.95"];

const PROFILE: [&str; 8] = [
    "opt-level=3",
    "lto='fat'",
    "codegen-units=1",
    "panic='abort'",
    "debug=false",
    "debug-assertions=false",
    "overflow-checks=false",
    "incremental=false",
];

/// Each bounds check ends a basic block. LLVM would move arithmetic past the checks, down to its first
/// use, and so keep all of its operands in registers until then.
const NO_SINKING: [&str; 2] =
    ["-Cllvm-args=-instcombine-code-sinking=false", "-Cllvm-args=-disable-machine-sink"];

/// This pass copies a call into both arms of a branch. It runs before inlining, and so does not know that
/// the function has a barrier.
const NO_SPLITTING: &str = "-Cllvm-args=-opt-disable=callsite-splitting";

/// The assembler runs a kernel's tensor-core products one at a time if it has a call.
const INLINE_ALL: &str = "-Cllvm-args=-inline-threshold=1000000";

fn tool(variable: &str, default: &str) -> OsString {
    env::var_os(variable).unwrap_or_else(|| default.into())
}

/// `cargo SUBCOMMAND` for the GPU, working in `target_dir`.
///
/// The caller adds its own options, then `--`, and gives the second part to the kernels' crate. Only that crate and
/// `inbounds-device` depend on the capability, so `core` and the rest are built once for all.
pub fn device_cargo(
    subcommand: &str,
    capability: u32,
    target_dir: &Path,
) -> (Command, [String; 2]) {
    let flags = [
        "-Ctarget-feature=+ptx80",
        // This pass copies a barrier into both arms of a branch.
        "-Zmir-enable-passes=-JumpThreading",
    ];
    let mut cargo = Command::new(tool("CARGO", "cargo"));
    cargo.args([subcommand, "--release", "--target", TARGET, "-Zbuild-std=core", "--target-dir"]);
    cargo.arg(target_dir);
    if capability >= 80 && subcommand != "clean" {
        cargo.arg("--features=inbounds-device/__sm_80");
    }
    for setting in PROFILE {
        cargo.args(["--config", &format!("profile.release.{setting}")]);
    }
    cargo
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        // An outer cargo holds the lock of its own build folder.
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("INBOUNDS_PTX_DIR");
    let gpu = format!("-Ctarget-cpu={}", gpu_name(capability));
    (cargo, ["-Zcrate-attr=feature(abi_ptx)".to_owned(), gpu])
}

/// Compiles the wrapper into one PTX text with all of its entries.
pub(crate) fn compile(wrapper: &Wrapper, capability: u32) -> Result<String, Error> {
    let ptx = wrapper.dir.join(format!("sm_{capability}.ptx"));
    build(wrapper, capability, &ptx)?;
    if !ptx.exists() {
        // An up-to-date build does not write it again. If this fails, so does the read below.
        let (mut clean, _) = device_cargo("clean", capability, &wrapper.lane.dir);
        let _ = clean.args(["--package", &wrapper.name]).current_dir(&wrapper.dir).output();
        build(wrapper, capability, &ptx)?;
    }
    fs::read_to_string(&ptx).at(&ptx)
}

fn build(wrapper: &Wrapper, capability: u32, ptx: &Path) -> Result<(), Error> {
    let library = rust_source()?;
    let (mut cargo, crate_flags) = device_cargo("rustc", capability, &wrapper.lane.dir);
    cargo
        .args(["--quiet", "--crate-type", "staticlib", "--", "--cap-lints=allow"])
        .args(crate_flags);
    cargo.args(NO_SINKING).arg(NO_SPLITTING).args((capability == HOPPER).then_some(INLINE_ALL));
    cargo.arg(format!("--emit=asm={}", ptx.display()));
    for (from, to) in
        [(&library, "library"), (&wrapper.device, "inbounds-device"), (&wrapper.workspace, "")]
    {
        cargo.arg(format!("--remap-path-prefix={}={to}", from.display()));
    }
    for feature in &wrapper.features {
        cargo.args(["--cfg", &format!("feature={feature:?}")]);
    }
    let output = cargo.current_dir(&wrapper.dir).output().at("cargo")?;
    if !output.status.success() {
        // Before the first error there are only warnings about our own flags.
        let output = String::from_utf8_lossy(&output.stderr);
        let output = output.lines().skip_while(|line| !line.to_lowercase().contains("error"));
        let output: String = output.flat_map(|line| [line, "\n"]).collect();
        let advice = advice(&output)?;
        return Err(Error::Compile { capability, output, advice });
    }
    Ok(())
}

/// The files that the last `compile` read, less the wrapper's own. Cargo would take one that this build has
/// written for an edit, and build again.
pub(crate) fn sources(wrapper: &Wrapper) -> Result<Vec<String>, Error> {
    let list = wrapper.lane.dir.join(format!("{TARGET}/release/lib{}.d", wrapper.name));
    let rule = fs::read_to_string(&list).at(&list)?.replace("\\ ", "\0");
    let paths = rule.split_whitespace().skip(1).map(|path| path.replace('\0', " "));
    let is_own =
        |path: &Path| path.starts_with(&wrapper.dir) || path.starts_with(&wrapper.lane.dir);
    Ok(paths.filter(|path| !is_own(Path::new(path))).collect())
}

fn rustc(arguments: &[&str]) -> Result<String, Error> {
    let output = Command::new(tool("RUSTC", "rustc")).args(arguments).output().at("rustc")?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The folder from which cargo will build `core`.
fn rust_source() -> Result<PathBuf, Error> {
    let library = match env::var_os("__CARGO_TESTS_ONLY_SRC_ROOT") {
        Some(folder) => folder.into(),
        None => Path::new(&rustc(&["--print", "sysroot"])?).join("lib/rustlib/src/rust/library"),
    };
    if library.join("core").is_dir() { Ok(library) } else { Err(Error::NoRustSource) }
}

fn advice(errors: &str) -> Result<String, Error> {
    let version = rustc(&["--version"])?;
    let mut advice = String::new();
    // These are the errors of names that are not found.
    if ["E0412", "E0425", "E0432", "E0433", "E0463"].iter().any(|code| errors.contains(code)) {
        advice += "On the GPU a kernel's module has only `core`, `inbounds::kernel` and what `Builder::dependency` \
                   adds: not `std`, nor the rest of `inbounds` or of its own crate. Move host code out of it.";
    }
    if !TESTED_RUST.iter().any(|tested| version.starts_with(&format!("rustc {tested}."))) {
        let tested = TESTED_RUST.join(" and ");
        advice += &format!("\nThe GPU build is tested with Rust {tested}, and this is {version}.");
    }
    Ok(advice)
}
