//! Text and safetensors files through the commands. Each parser has its own tests beside it.

use crate::support::{Folder, npy};
use ndarray::{Array3, array};
use std::fs;

/// A file of `(name, dtype, shape, data)`.
fn safetensors(tensors: &[(&str, &str, &[usize], Vec<u8>)]) -> Vec<u8> {
    let (mut entries, mut all) = (vec![r#""__metadata__":{"format":"pt"}"#.to_owned()], Vec::new());
    for (name, dtype, shape, data) in tensors {
        let offsets = [all.len(), all.len() + data.len()];
        entries.push(format!(
            r#""{name}":{{"dtype":"{dtype}","shape":{shape:?},"data_offsets":{offsets:?}}}"#
        ));
        all.extend(data);
    }
    let header = format!("{{{}}}  ", entries.join(","));
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &all].concat()
}

fn f32s(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// 2 inputs, 3 hidden and 1 output, with the modules under these names.
fn network([first, second]: [&str; 2]) -> Vec<u8> {
    safetensors(&[
        (&format!("{second}.weight"), "F32", &[1, 3], f32s(&[1., 10., 100.])),
        (&format!("{first}.bias"), "BF16", &[3], vec![0, 0, 0, 0, 0x40, 0xc0]),
        (&format!("{first}.weight"), "F32", &[3, 2], f32s(&[1., 0., -1., 1., 0., 2.])),
    ])
}

#[test]
fn a_pytorch_network_runs_as_saved() {
    let (folder, x) = (Folder::new(), array![[1f32, 2.], [3., 1.], [-1., 0.]]);
    folder.write("x.npy", npy(&x)).write("xt.npy", npy(&x.t()));
    for names in [["0", "2"], ["net.2", "net.10"], ["fc1", "fc2"]] {
        folder.write("m.SafeTensors", network(names));
        folder.run("mlp x.npy --model m.SafeTensors --last none --check -o y.npy", 0);
        assert_eq!(folder.read::<f32>("y.npy"), array![[111.], [3.], [10.]].into_dyn());
    }
    let line = "mlp xt.npy --model m.SafeTensors --last none";
    folder.refuses(line, 1, "would fit (--features-first)");
    assert_eq!(folder.run(&format!("{line} --features-first"), 0).stdout, "111.0   3.0  10.0\n");
    assert_eq!(folder.run("copy m.SafeTensors:fc1.bias", 0).stdout, " 0.0  0.0 -3.0\n");
}

#[test]
fn what_is_not_a_chain_of_linear_layers_is_refused() {
    let folder = Folder::new();
    folder.write("x.npy", npy(&array![1f32, 2.]));
    let one = |name, dtype, shape, len| safetensors(&[(name, dtype, shape, vec![0; len])]);
    let norm = safetensors(&[
        ("0.weight", "F32", &[1, 2], vec![0; 8]),
        ("1.running_mean", "F32", &[1], vec![0; 4]),
    ]);
    let whole = network(["0", "2"]);
    for (bytes, cause) in [
        (
            network(["encoder", "decoder"]),
            "the order of decoder.weight and encoder.weight is unknown",
        ),
        (norm, "1.running_mean is not part of a Linear layer"),
        (one("0.weight", "F32", &[2], 8), "its shape is [2], so it is no Linear layer"),
        (one("0.weight", "F8_E4M3", &[1, 2], 2), "F8_E4M3 cannot be read"),
        (one("0.weight", "F32", &[1 << 40, 1 << 40], 8), "valid header"),
        (whole[..whole.len() - 1].to_vec(), "need 42 bytes of data, and 41 are there"),
        (whole[..20].to_vec(), "cut short within its header"),
    ] {
        folder.write("m.safetensors", bytes).refuses("mlp x.npy --model m.safetensors", 1, cause);
    }
    folder.refuses("mlp x.npy --model m.pt", 1, "safetensors.torch.save_file");
    let direct = folder
        .write("m.safetensors", network(["0", "1"]))
        .run("mlp x.npy --model m.safetensors", 0);
    assert!(direct.stderr.contains("`--activation none` leaves it out"));
}

#[test]
fn text_is_read_with_notes_and_written_exactly() {
    let folder = Folder::new();
    folder
        .write("a.CSV", "x;y\r\n1,5;2\r\n3;4\r\n")
        .write("w.mtx", "%%MatrixMarket matrix array real general\n2 1\n1\n10\n");
    let output = folder.write("b.txt", "0.1\n").run("matmul a.CSV w.mtx --bias b.txt -o y.tsv", 0);
    assert!(output.stderr.contains("note: a.CSV: skipping the header on line 1"));
    assert_eq!(fs::read_to_string(folder.path("y.tsv")).unwrap(), "21.6\n43.1\n");

    folder
        .write("f.npy", npy(&array![[0.1f32, f32::NAN], [-0.0, f32::INFINITY]]))
        .run("copy f.npy -o y.csv", 0);
    assert_eq!(
        fs::read_to_string(folder.path("y.csv")).unwrap(),
        "0.10000000149011612,NaN\n-0.0,inf\n"
    );

    folder.write("cube.npy", npy(&Array3::<f32>::zeros([2, 2, 2])));
    folder.refuses("copy cube.npy -o y.csv", 1, "the result is [2, 2, 2]: use .npy");
    folder.write("bad.csv", "1,2\n3\n").refuses(
        "copy bad.csv -o y.csv",
        1,
        "bad.csv: line 2, column 2",
    );
    assert!(fs::read_to_string(folder.path("y.csv")).unwrap().starts_with("0.1"));
}

#[test]
fn a_vector_may_be_a_row_or_a_column() {
    let folder = Folder::new();
    folder.write("m.csv", "1,2\n3,4\n").write("row.csv", "1,10\n").write("col.csv", "1\n10\n");
    folder.write_npz("net.npz", &[("w1", npy(&array![[1., 2.], [3., 4.]]))]);
    for v in ["row.csv", "col.csv"] {
        assert_eq!(folder.run(&format!("matmul m.csv {v}"), 0).stdout, "21.0\n43.0\n");
        assert_eq!(folder.run(&format!("matmul {v} m.csv --bias {v}"), 0).stdout, "32.0 52.0\n");
        assert_eq!(
            folder.run(&format!("mlp {v} --model net.npz --last none"), 0).stdout,
            "31.0 42.0\n"
        );
    }
    assert_eq!(folder.run("matmul col.csv row.csv", 0).stdout, "  1.0  10.0\n 10.0 100.0\n");
}
