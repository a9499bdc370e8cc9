//! `inbounds matmul`.

use crate::support::{Folder, npy};
use ndarray::{Array2, array};

#[test]
fn the_example_reports_device_shapes_time_and_error() {
    for line in [
        "matmul",
        "matmul --dtype float64 --activation gelu",
        "matmul --sanitize",
        "matmul --precision split",
        "matmul --precision tf32 --activation softmax",
        "matmul --precision bf16 --sanitize",
        "matmul --dtype float16",
        "matmul --dtype complex64",
    ] {
        let report = Folder::new().run(line, 0).stdout;
        let labels: Vec<_> = report.lines().map(|line| line.split(' ').next().unwrap()).collect();
        assert_eq!(labels, ["device", "matmul", "time", "error"]);
        assert!(report.ends_with("within bounds\n"), "{report}");
    }
}

#[test]
fn files_are_multiplied_printed_and_saved() {
    let folder = Folder::new();
    folder.write("a.npy", npy(&array![[1f32, 2.], [3., 4.]])).write_npz(
        "m.npz",
        &[("w", npy(&array![[1f32, -1.], [10., -1.]])), ("b", npy(&array![[0.5f32, 4.]]))],
    );
    let line = "matmul a.npy m.npz:w --bias m.npz:b --activation relu --check";
    assert_eq!(folder.run(line, 0).stdout, "21.5  1.0\n43.5  0.0\n");
    for (file, array) in [("y.npy", "y.npy"), ("y.NPZ", "y.NPZ:result")] {
        assert_eq!(folder.run(&format!("{line} -o {file}"), 0).stdout, "");
        assert_eq!(folder.read::<f32>(array), array![[21.5, 1.], [43.5, 0.]].into_dyn());
    }
}

#[test]
fn a_precision_computes_in_float32_and_says_so() {
    let folder = Folder::new();
    // 1 + 2^-9 has 10 binary digits.
    folder.write("a.npy", npy(&Array2::from_elem([1, 16], 1.0 + 1.0 / 512.0)));
    folder.write("w.npy", npy(&Array2::<f32>::ones([16, 1])));
    for (precision, sum) in [("split", "16.03125\n"), ("tf32", "16.03125\n"), ("bf16", "16.0\n")] {
        let line = format!("matmul a.npy w.npy --precision {precision} --device sim --check");
        let output = folder.run(&line, 0);
        assert_eq!(output.stdout, sum);
        assert!(
            output.stderr.contains("converting to float32: a.npy (float64)"),
            "{}",
            output.stderr
        );
        assert!(output.stderr.contains(&format!("float32 at precision {precision}")));
    }
    let line = "matmul a.npy w.npy --precision split --dtype float64";
    folder.refuses(line, 2, "only float32, since --precision is given");
}

#[test]
fn float16_overflows_with_a_note() {
    let folder = Folder::new();
    folder.write("a.npy", npy(&Array2::<f32>::from_elem([1, 32], 100.0)));
    let output = folder.run("matmul a.npy a.npy --transpose w --dtype float16", 0);
    assert_eq!(output.stdout, "inf\n");
    assert!(output.stderr.contains("float16 ends at 65504"), "{}", output.stderr);
}

#[test]
fn a_misfit_names_the_transpose_that_fits() {
    let folder = Folder::new();
    folder.write("x.npy", npy(&Array2::<f32>::ones([12288, 209])));
    folder.write("w.npy", npy(&Array2::<f32>::ones([30, 12288])));
    assert_eq!(
        folder.run("matmul x.npy w.npy", 1).stderr,
        "matmul: A is [12288, 209] and W is [30, 12288]: A's 209 columns must equal W's 30 rows.\n\
         Both transposed would fit (--transpose both), giving [209, 30].\n"
    );
    folder.refuses(
        "matmul x.npy w.npy --transpose a",
        1,
        "W transposed would fit (use --transpose both instead)",
    );
    let summary = folder.run("matmul x.npy w.npy --transpose both", 0).stdout;
    assert!(
        summary.starts_with("float32 [209, 30]: min 1.2288e4, mean 1.2288e4, max 1.2288e4"),
        "{summary}"
    );
}

#[test]
fn types_are_kept_or_widened_and_narrowed_only_on_request() {
    let folder = Folder::new();
    folder.write("f8.npy", npy(&array![[1f64], [2.], [3.], [4. + 1e-12]]));
    folder.write("f4.npy", npy(&array![[2f32]])).write("i2.npy", npy(&array![[2i16]]));
    for (two, stored) in [("f4.npy", "float32"), ("i2.npy", "int16")] {
        let output = folder.run(&format!("matmul f8.npy {two} -o y.npy"), 0);
        assert!(output.stderr.contains(&format!("{two} ({stored})")), "{}", output.stderr);
        assert_eq!(folder.read::<f64>("y.npy"), array![[2.], [4.], [6.], [8. + 2e-12]].into_dyn());
    }
    folder.run("matmul f8.npy f4.npy --dtype float32 -o y.npy", 0);
    assert_eq!(folder.read::<f32>("y.npy"), array![[2.], [4.], [6.], [8.]].into_dyn());
    let overflow = folder
        .write("f8.npy", npy(&array![[1e300]]))
        .run("matmul f8.npy f4.npy --dtype float32", 0);
    assert!(overflow.stderr.contains("f8.npy: values too large for float32"));
}

#[test]
fn a_vast_empty_result_takes_no_time() {
    let folder = Folder::new();
    folder
        .write("a.npy", npy(&Array2::<f32>::zeros([1 << 40, 0])))
        .write("w.npy", npy(&Array2::<f32>::zeros([0, 0])));
    let output = folder.run("matmul a.npy w.npy --activation softmax --check", 0);
    assert_eq!(output.stdout, "float32 [1099511627776, 0]: empty\n");
}

#[test]
fn a_vector_drops_its_axis_as_in_numpy() {
    let folder = Folder::new();
    folder.write("v.npy", npy(&array![1., 10.])).write("m.npy", npy(&array![[1., 2.], [3., 4.]]));
    assert_eq!(folder.run("matmul v.npy m.npy", 0).stdout, "31.0 42.0\n");
    assert_eq!(folder.run("matmul m.npy v.npy", 0).stdout, "21.0 43.0\n");
    assert_eq!(folder.run("matmul v.npy v.npy", 0).stdout, "101.0\n");
    assert_eq!(folder.run("matmul v.npy m.npy --transpose both", 0).stdout, "21.0 43.0\n");
    let softmax = folder.run("matmul m.npy v.npy --activation softmax", 0);
    assert!(softmax.stderr.contains("each row has one element"));
}

#[test]
fn a_failed_check_leaves_the_output_as_it_was() {
    let folder = Folder::new();
    folder.write("huge.npy", npy(&array![[1e30f32]])).write("y.npy", "precious");
    folder.refuses("matmul huge.npy huge.npy --check -o y.npy", 1, "element [0, 0] is inf");
    assert_eq!(std::fs::read_to_string(folder.path("y.npy")).unwrap(), "precious");
    assert_eq!(folder.path("").read_dir().unwrap().count(), 2);
}
