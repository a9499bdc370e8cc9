//! A folder to run the command in.

use ndarray::{ArrayD, ArrayRef, Dimension};
use ndarray_npy::{ReadNpyExt, ReadableElement, WritableElement, WriteNpyExt};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use zip::write::SimpleFileOptions;

pub(crate) struct Folder(tempfile::TempDir);

pub(crate) struct Output {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn npy<T: WritableElement, D: Dimension>(array: &ArrayRef<T, D>) -> Vec<u8> {
    let mut bytes = Vec::new();
    array.write_npy(&mut bytes).unwrap();
    bytes
}

/// An `.npy` file with this header.
pub(crate) fn handmade(descriptor: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': {descriptor}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

/// A folder of the outside test data, for a test that is marked `ignore`.
pub(crate) fn outside_data(name: &str) -> PathBuf {
    let data = std::env::var_os("INBOUNDS_DATA").expect("it needs INBOUNDS_DATA");
    fs::canonicalize(data).unwrap().join(name)
}

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    /// A compressed archive.
    pub(crate) fn write_npz(&self, name: &str, arrays: &[(&str, Vec<u8>)]) -> &Self {
        let mut zip = zip::ZipWriter::new(File::create(self.path(name)).unwrap());
        for (name, bytes) in arrays {
            zip.start_file(format!("{name}.npy"), SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
        }
        zip.finish().unwrap();
        self
    }

    /// Reads `FILE.npy` or `FILE.npz:NAME`.
    pub(crate) fn read<T: ReadableElement>(&self, name: &str) -> ArrayD<T> {
        let Some((file, array)) = name.split_once(':') else {
            return ndarray_npy::read_npy(self.path(name)).unwrap();
        };
        let mut zip = zip::ZipArchive::new(File::open(self.path(file)).unwrap()).unwrap();
        ArrayD::read_npy(zip.by_name(&format!("{array}.npy")).unwrap()).unwrap()
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let program =
            std::env::var_os("INBOUNDS_BIN").unwrap_or(env!("CARGO_BIN_EXE_inbounds").into());
        let mut command = Command::new(program);
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Runs `inbounds LINE`, which must exit with `status`.
    #[track_caller]
    pub(crate) fn run(&self, line: &str, status: i32) -> Output {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "inbounds {line}\n{stdout}{stderr}");
        Output { stdout, stderr }
    }

    /// Runs `inbounds LINE`, which must exit with `status`, print no result, and say `cause`.
    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, status: i32, cause: &str) {
        let Output { stdout, stderr } = self.run(line, status);
        assert!(stdout.is_empty() && stderr.contains(cause), "inbounds {line}\n{stdout}{stderr}");
    }
}
