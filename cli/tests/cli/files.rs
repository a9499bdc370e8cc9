//! Reading and writing array files.

use crate::support::{Folder, handmade, npy};
use ndarray::{Array2, arr0, array};
use std::fs;

fn with_identity() -> Folder {
    let folder = Folder::new();
    folder.write("eye.npy", npy(&Array2::<f64>::eye(2)));
    folder
}

#[test]
fn fortran_order_byte_order_and_old_headers_are_honoured() {
    let folder = with_identity();
    let data = [0., 1., 2., 3.].map(f64::to_be_bytes).concat();
    folder.write("a:b.npy", handmade("'>f8'", "True", "(2L, 2L)", &data));
    assert_eq!(folder.run("matmul a:b.npy eye.npy", 0).stdout, "0.0 2.0\n1.0 3.0\n");
}

#[test]
fn bad_inputs_are_named_with_their_cause() {
    let folder = with_identity();
    let eye = npy(&Array2::<f64>::eye(2));
    folder.write_npz("two.npz", &[("p", eye.clone()), ("q", eye.clone())]);
    for (name, bytes, cause) in [
        ("text.npy", b"1, 2\n3, 4\n".to_vec(), "valid .npy header"),
        ("tiny.npy", b"1 2\n".to_vec(), "valid .npy header"),
        ("nested.npy", handmade(&"[".repeat(60), "False", "()", &[]), "valid .npy header"),
        ("empty.npy", Vec::new(), "cut short"),
        ("short.npy", eye[..eye.len() - 1].to_vec(), "needs 32 bytes of data, and 31 are there"),
        ("vast.npy", handmade("'<f8'", "False", "(4294967296, 4294967296)", &[]), "cut short"),
        ("pickle.npy", handmade("'|O'", "False", "(1,)", &[]), "type '|O' cannot be read"),
        ("record.npy", handmade("[('x', '<f4')]", "False", "(1,)", &[]), "plain array of numbers"),
        ("number.npy", npy(&arr0(1.0)), "A must have 1 to 6 axes, but its shape is []"),
        ("torn.npz", b"PK\x03\x04".to_vec(), "not a whole .npz"),
        ("data.bin", eye.clone(), "must end in .npy or .npz"),
    ] {
        let stderr = folder.write(name, bytes).run(&format!("matmul {name} eye.npy"), 1).stderr;
        assert!(stderr.contains(&format!("{name}: ")) && stderr.contains(cause), "{stderr}");
    }
    folder.refuses("matmul absent.npy eye.npy", 1, "absent.npy: No such file");
    folder.refuses("matmul two.npz eye.npy", 1, "it holds p, q: pick one, as in two.npz:p");
    folder.refuses("matmul two.npz:r eye.npy", 1, "no array \"r\"; it holds p, q");
    folder.refuses("matmul eye.npy eye.npy --bias eye.npy", 1, "must be a vector");
}

#[test]
fn damage_inside_an_archive_is_noticed() {
    let folder = with_identity();
    folder.write("a.npy", npy(&array![[1.5, 2.0]])).run("matmul a.npy eye.npy -o y.npz", 0);
    let mut bytes = fs::read(folder.path("y.npz")).unwrap();
    let value = bytes.windows(8).position(|window| window == 1.5f64.to_le_bytes()).unwrap();
    bytes[value] ^= 1;
    folder.write("y.npz", bytes).refuses("matmul y.npz eye.npy", 1, "checksum");
}

#[test]
fn an_output_may_replace_an_input_but_not_lack_its_folder() {
    let folder = with_identity();
    folder.write("a.npy", npy(&array![[0., 2.], [1., 0.]])).run("matmul a.npy a.npy -o a.npy", 0);
    assert_eq!(folder.read::<f64>("a.npy"), array![[2., 0.], [0., 2.]].into_dyn());
    folder.refuses(
        "matmul a.npy a.npy -o absent/y.npy",
        1,
        "absent/y.npy: its folder does not exist",
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = with_identity();
    let mut command = folder.command("matmul eye.npy eye.npy");
    assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
}

#[test]
fn a_size_beyond_the_machine_is_refused_before_it_is_read() {
    let folder = Folder::new();
    folder.write("vast.npy", handmade("'<f8'", "False", "(1000000, 1000000)", &[]));
    // A hole takes no room on the disk.
    let file = fs::OpenOptions::new().write(true).open(folder.path("vast.npy")).unwrap();
    file.set_len(8_000_000_001_000).unwrap();
    folder.refuses("copy vast.npy", 1, "needs 8000000000000 bytes of memory, and ");

    folder.write("col.npy", npy(&Array2::<f64>::zeros([1_000_000, 1])));
    folder.refuses(
        "matmul col.npy col.npy --transpose w",
        1,
        "8000000000000 bytes are needed and ",
    );
}

#[cfg(unix)]
#[test]
fn an_output_is_written_through_a_link() {
    let folder = with_identity();
    std::os::unix::fs::symlink("real.npy", folder.path("link.npy")).unwrap();
    for _ in ["dangling", "existing"] {
        folder.run("copy eye.npy -o link.npy", 0);
        assert!(folder.path("link.npy").is_symlink());
        assert_eq!(folder.read::<f64>("real.npy"), Array2::<f64>::eye(2).into_dyn());
    }
}

#[test]
fn the_only_array_of_numbers_in_an_archive_is_taken() {
    let (folder, names) = (Folder::new(), handmade("'<U1'", "False", "(1,)", &[0; 4]));
    folder.write_npz("n.npz", &[("names", names), ("a", npy(&array![7u8]))]);
    assert_eq!(folder.run("copy n.npz", 0).stdout, "7\n");
    folder.refuses("copy n.npz:names", 1, "type '<U1' cannot be read");
}
