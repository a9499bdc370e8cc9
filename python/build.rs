//! Embeds the sources that a user's kernels are built with, and a fingerprint of them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const CRATES: [&str; 6] = ["device", "index", "macros", "plugin", "ptx-build", "sim"];

fn main() -> io::Result<()> {
    let [package, out] = ["CARGO_MANIFEST_DIR", "OUT_DIR"]
        .map(|name| PathBuf::from(env::var_os(name).expect("set by cargo")));
    let root = package.parent().expect("it is in the workspace");
    let mut files = Vec::new();
    for name in CRATES {
        for part in ["Cargo.toml", "build.rs", "src"] {
            gather(root, format!("crates/{name}/{part}"), &mut files)?;
        }
    }
    files.sort();
    let mut hasher = DefaultHasher::new();
    for file in &files {
        (file, fs::read_to_string(root.join(file))?.replace('\r', "")).hash(&mut hasher);
    }
    println!("cargo::rustc-env=FINGERPRINT={:016x}", hasher.finish());

    files.extend(["Cargo.toml", "Cargo.lock"].map(String::from));
    let row = |file: &String| format!("({file:?}, include_bytes!({:?})),", root.join(file));
    fs::write(out.join("sources.rs"), format!("&[{}]", String::from_iter(files.iter().map(row))))
}

/// Adds the file `name`, or all in the folder of that name.
fn gather(root: &Path, name: String, files: &mut Vec<String>) -> io::Result<()> {
    let path = root.join(&name);
    if path.exists() {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            gather(root, format!("{name}/{}", entry?.file_name().display()), files)?;
        }
    } else if path.is_file() {
        files.push(name);
    }
    Ok(())
}
