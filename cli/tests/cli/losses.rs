//! No run loses data, hides its outcome or leaves a draft behind.

use crate::support::{Folder, handmade, npy};
use inbounds::Complex;
use ndarray::{Array2, array};
use std::fs;

impl Folder {
    /// Runs `inbounds LINE`, which must be refused and leave `file` as it is.
    #[track_caller]
    fn spares(&self, file: &str, line: &str, status: i32, cause: &str) {
        let before = fs::read(self.path(file)).unwrap();
        self.refuses(line, status, cause);
        assert!(fs::read(self.path(file)).unwrap() == before, "{line} has changed {file}");
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path(".")).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

#[test]
fn an_output_that_would_lose_other_data_is_refused() {
    let (folder, eye) = (Folder::new(), npy(&Array2::<f64>::eye(2)));
    folder
        .write_npz("data.npz", &[("A", eye.clone()), ("B", eye.clone()), ("C", eye.clone())])
        .write_npz("model.npz", &[("w1", eye.clone())])
        .write_npz("one.npz", &[("A", eye)])
        .write("y.npy", npy(&Array2::<Complex<f32>>::ones([2, 1])))
        .write("p.csv", "0\n0.5\n")
        .write("named.csv", "name,a\nx,1\ny,2\n");
    for (file, line, lost) in [
        ("data.npz", "scale data.npz:A --by 2 -o data.npz", "lose B, C:"),
        ("data.npz", "matmul data.npz:A data.npz:B -o ./data.npz", "lose A, B, C:"),
        ("model.npz", "mlp one.npz --model model.npz -o model.npz", "lose the model"),
        ("named.csv", "scale named.csv --by 2 -o named.csv", "lose the row labels"),
        ("p.csv", "beamform y.npy --positions p.csv --peaks p.csv", "lose the positions"),
        ("p.csv", "beamform y.npy --calibration p.csv -o p.csv", "lose the gains"),
        ("p.csv", "beamform p.csv --peaks p.csv", "lose the input"),
    ] {
        folder.spares(file, line, 2, lost);
    }
    folder.run("scale one.npz --by 2 -o one.npz", 0);
    assert_eq!(folder.read::<f64>("one.npz:result"), array![[2., 0.], [0., 2.]].into_dyn());
}

#[test]
fn a_failure_leaves_an_input_as_it_was() {
    let folder = Folder::new();
    folder.write("s.csv", "1,2\n2,4\n").write("b.csv", "1\n2\n");
    folder.spares(
        "b.csv",
        "solve s.csv b.csv -o b.csv",
        1,
        "b.csv is an input, so it is left as it was",
    );
    folder.spares("s.csv", "solve s.csv --inverse -o s.csv", 1, "singular");
    folder.write("y.npy", npy(&Array2::<Complex<f64>>::ones([8, 1])));
    folder.spares(
        "y.npy",
        "beamform y.npy --method capon --loading 0 -o y.npy",
        1,
        "left as it was",
    );
}

#[test]
fn a_closed_pipe_changes_neither_the_files_nor_the_status() {
    let folder = Folder::new();
    folder.write("s.csv", "1,2\n2,4\n");
    for (line, status) in [("matmul -o y.npy", 0), ("solve s.csv --inverse", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            folder.command(line).stdout(writer).output().unwrap().status.code(),
            Some(status)
        );
    }
    assert_eq!(folder.read::<f32>("y.npy").shape(), [256, 200]);
}

#[test]
fn limits_are_checked_from_the_header() {
    // No machine could read either.
    let folder = Folder::new();
    folder.write(
        "vast.mtx",
        "%%MatrixMarket matrix coordinate real general\n9000000 9000000 1\n1 1 1\n",
    );
    folder.write("cube.npy", handmade("'<f8'", "False", "(3000, 50000, 7000)", &[]));
    let cube = fs::OpenOptions::new().write(true).open(folder.path("cube.npy")).unwrap();
    cube.set_len(8_400_000_001_000).unwrap();
    folder.write_npz("both.npz", &[("b", npy(&Array2::<f64>::eye(2)))]);
    for (line, cause) in [
        ("lu vast.mtx", "needs 648000000000000 bytes"),
        ("solve vast.mtx --inverse", "needs 648000000000000 bytes"),
        ("lu cube.npy", "must be a square matrix"),
        ("matmul vast.mtx both.npz:b", "A is [9000000, 9000000] and W is [2, 2]"),
        ("copy cube.npy -o y.csv", "the result is [3000, 50000, 7000]"),
        ("scale cube.npy --by 2 --slice 3000", "scale: "),
        ("beamform cube.npy", "3000 elements, and the limit is"),
    ] {
        folder.refuses(line, 1, cause);
    }
}

#[cfg(target_os = "linux")]
impl Folder {
    /// `inbounds LINE` on the simulator, after a shell has run `prelude`.
    fn after(&self, prelude: &str, line: &str) -> std::process::Command {
        let plain = self.command(line);
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("{prelude}; exec \"$@\" --device sim"), "sh"]);
        shell.arg(plain.get_program()).args(plain.get_args()).current_dir(self.path("."));
        shell
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_lack_of_memory_or_of_room_is_an_error() {
    let folder = Folder::new();
    folder.write("wide.csv", "1,2,3,4,5,6,7,8\n".repeat(2_000_000));
    for (limit, line, cause) in [
        ("-v 200000", "copy wide.csv -o y.npy", "memory"),
        ("-v 200000", "matmul -o y.npy", "memory"),
        ("-f 1", "copy -o y.npy", "cannot write y.npy"),
    ] {
        let output = folder.after(&format!("ulimit {limit}"), line).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && said.contains(cause),
            "{line}: {}: {said}",
            output.status
        );
        assert_eq!(folder.names(), ["wide.csv"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_draft_outlives_a_signal() {
    use std::os::unix::process::ExitStatusExt;
    let folder = Folder::new();
    folder.write("a.npy", npy(&Array2::from_elem([2000, 2000], 0.1f32)));
    let is_writing = || {
        let mut entries = fs::read_dir(folder.path(".")).unwrap().flatten();
        entries.any(|entry| {
            entry.file_name() != "a.npy" && entry.metadata().is_ok_and(|file| file.len() > 0)
        })
    };
    for signal in [libc::SIGTERM, libc::SIGUSR1, libc::SIGALRM, libc::SIGXCPU, libc::SIGABRT] {
        let mut child = folder
            .after("ulimit -c 0", "copy a.npy -o y.csv")
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        while !is_writing() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        // SAFETY: it only sends a signal, to a child that has not been waited for.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(folder.names(), ["a.npy"]);
    }
}
