//! The command on crates with no dependencies, whose build scripts stand in for `inbounds-ptx-build`, and with a
//! script for ptxas. `cargo xtask test` runs it on real kernels with the real one.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

const MANIFEST: &str = "[workspace]\n[package]\nname = 'my-kernels'\nedition = '2024'\n";

/// Names the folder `ptx`, if the command has asked for PTX.
const BUILDER: &str = r#"fn main() {
    println!("cargo::rerun-if-env-changed=__INBOUNDS_CHECK_my_kernels");
    if std::env::var("__INBOUNDS_CHECK_my_kernels").is_ok() {
        println!("cargo::rustc-env=INBOUNDS_PTX_DIR={}/ptx", env!("CARGO_MANIFEST_DIR"));
    }
}"#;

/// It gives the number in the module's name as the registers, and so shows which module it was given.
const PTXAS: &str = r#"#!/bin/sh
case "$*" in
    *sm_99*) exit 255 ;;
    *--version) echo "Cuda compilation tools, release ${RELEASE:-13.0}, V0" ;;
    *broken*) echo "ptxas fatal   : Unresolved extern function 'f'" >&2; exit 255 ;;
    *) module=${6##*.sm_}
       echo "16 bytes stack frame, 8 bytes spill stores. Used ${module%.ptx} registers" >&2 ;;
esac
"#;

struct Crate(TempDir);

/// An exit status, standard output and standard error.
type Outcome = (i32, String, String);

impl Crate {
    fn new() -> Self {
        let new = Self(TempDir::new().unwrap());
        new.write("Cargo.toml", MANIFEST);
        new.write("build.rs", BUILDER);
        new.write("src/lib.rs", "");
        fs::create_dir(new.path("ptx")).unwrap();
        new.program("bin/ptxas", PTXAS);
        new.program("bin/python3", "#!/bin/sh\necho 'No module named pip' >&2; exit 1");
        new
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn write(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), text).unwrap();
    }

    fn program(&self, file: &str, text: &str) {
        self.write(file, text);
        fs::set_permissions(self.path(file), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn kernel(&self, name: &str, capabilities: &[u32], body: &str) {
        self.write(&format!("ptx/{name}_0123abcd.rs"), "");
        let mark = "// inbounds threads=32 blocks=1 shared=512 signature=7;";
        for capability in capabilities {
            let text = format!(".visible .entry k()\n{mark}\n{body}\nret;");
            self.write(&format!("ptx/{name}_0123abcd.sm_{capability}.ptx"), &text);
        }
    }

    fn check(&self, arguments: &str, variables: &[(&str, &str)]) -> Outcome {
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        let output = Command::new(env!("CARGO_BIN_EXE_cargo-inbounds"))
            .args(["inbounds", "check"])
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .env("PATH", path)
            .env("CARGO_TARGET_DIR", self.path("target"))
            .env_remove("INBOUNDS_BUILD_ARCH")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        (output.status.code().unwrap(), out, errors)
    }
}

#[track_caller]
fn assert_says((status, _, errors): &Outcome, expected: i32, phrases: &[&str]) {
    assert_eq!(*status, expected, "{errors}");
    for phrase in phrases {
        assert!(errors.contains(phrase), "no {phrase:?} in:\n{errors}");
    }
}

#[test]
fn each_gpu_gets_a_row_for_the_module_that_it_loads() {
    let own = Crate::new();
    own.kernel("halve_bf16", &[75, 80], "");
    own.kernel("patched", &[75, 80, 90], "");
    own.kernel("hopper", &[90], "");
    let outcome = own.check("", &[]);
    assert_says(&outcome, 0, &["ptxas 13.0"]);
    assert_eq!(
        outcome.1,
        "\
kernel      GPU     registers  shared  stack  spilled
halve_bf16  sm_75          75     512     16        8
halve_bf16  sm_80          80     512     16        8
halve_bf16  sm_90          80     512     16        8
hopper      sm_75   needs another GPU
hopper      sm_80   needs another GPU
hopper      sm_90          90     512     16        8
patched     sm_75          75     512     16        8
patched     sm_80          80     512     16        8
patched     sm_90          90     512     16        8
"
    );

    let narrowed = "\
kernel      GPU     registers  shared  stack  spilled
halve_bf16  sm_120         80     512     16        8
hopper      sm_120  needs another GPU
patched     sm_120         80     512     16        8
";
    let only = |gpu| [("INBOUNDS_BUILD_ARCH", gpu)];
    assert_eq!(own.check(". --arch sm_120", &only("sm_75")).1, narrowed);
    assert_eq!(own.check("--manifest-path=Cargo.toml", &only("sm_120")).1, narrowed);
    assert_eq!(own.check("--arch sm_90a,sm_86 --arch sm_90", &[]).1.lines().count(), 1 + 3 * 2);
}

#[test]
fn a_refused_kernel_fails_the_check_and_rival_barriers_do_not() {
    let own = Crate::new();
    own.kernel("rivals", &[80], "@%p bra B;\nbar.sync 0;\nbra END;\nB:\nbar.sync 0;\nEND:");
    let warning = ["warning: rivals has a barrier in each of two branches", "lines 4 and 7"];
    assert_says(&own.check("--arch sm_80", &[]), 0, &warning);

    own.kernel("broken", &[80], "");
    let outcome = own.check("--arch sm_80", &[]);
    assert_says(&outcome, 1, &["refuses broken for sm_80", "Unresolved extern function 'f'"]);
    assert!(outcome.1.contains("broken  sm_80   does not assemble\nrivals  sm_80          80"));
}

#[test]
fn a_crate_that_gives_no_ptx_is_told_why() {
    let own = Crate::new();
    let says = |phrases: &[&str]| assert_says(&own.check("", &[]), 1, phrases);
    says(&["my-kernels has no kernels", "#[kernel]"]);
    own.write("src/lib.rs", "const N: u32 = true;");
    says(&["error[E0308]: mismatched types", "my-kernels does not build"]);
    own.write("src/lib.rs", "");
    own.write("build.rs", "fn main() {}");
    says(&["compiles no kernels", "Builder::new"]);
    fs::remove_file(own.path("build.rs")).unwrap();
    says(&["my-kernels has no build script", "Builder::new"]);
    own.write("Cargo.toml", "[workspace]");
    says(&["is a workspace"]);
    assert_says(&own.check("src", &[]), 1, &["there is no src/Cargo.toml"]);
}

#[test]
fn features_reach_the_crate() {
    let own = Crate::new();
    own.kernel("k", &[75], "");
    own.write("Cargo.toml", &format!("{MANIFEST}[features]\ngpu = []"));
    own.write("build.rs", &BUILDER.replace("is_ok()", "is_ok() && cfg!(feature = \"gpu\")"));
    assert_says(&own.check("", &[]), 1, &["give that with --features"]);
    assert_says(&own.check("--features gpu", &[]), 0, &[]);
}

#[test]
fn an_unsuitable_ptxas_is_named() {
    let (own, old) = (Crate::new(), [("RELEASE", "12.4")]);
    own.kernel("k", &[80], "");
    let cure = ["older than CUDA 12.6", "No module named pip", "name a ptxas with --ptxas"];
    assert_says(&own.check("", &old), 1, &cure);
    assert_says(&own.check("--ptxas bin/ptxas", &old), 0, &["ptxas 12.4"]);
    assert_says(&own.check("--ptxas bin/none", &[]), 1, &["cannot run bin/none"]);
    assert_says(&own.check("--ptxas bin/python3", &[]), 1, &["bin/python3 is not ptxas"]);
    assert_says(&own.check("--arch sm_99", &[]), 1, &["knows no GPU called sm_99"]);
}

#[test]
fn wrong_usage_has_its_own_status() {
    let own = Crate::new();
    for (arguments, phrase) in [
        ("--arch sm_70", "from sm_75 on"),
        ("--arch", "missing argument"),
        ("--release", "invalid option '--release'"),
        ("a --manifest-path b", "a second crate"),
    ] {
        assert_says(&own.check(arguments, &[]), 2, &[phrase]);
    }
}
