//! `inbounds matmul` on batches.

use crate::support::{Folder, npy};
use ndarray::{ArrayD, ShapeBuilder, array};

/// 0, 1, 2, ... in row-major order, as a file.
fn counting(shape: &[usize]) -> Vec<u8> {
    let values = (0..shape.iter().product::<usize>()).map(|value| value as f32).collect();
    npy(&ArrayD::from_shape_vec(shape, values).unwrap())
}

#[test]
fn a_batch_times_one_matrix() {
    let folder = Folder::new();
    folder.write("a.npy", counting(&[5, 3, 4])).write("w.npy", counting(&[4, 2]));
    let report = folder.run("matmul a.npy w.npy --check -o y.npy", 0).stderr;
    assert!(report.contains("A [5, 3, 4] x W [4, 2] = [5, 3, 2], float32"), "{report}");
    let expected = array![
        [[28., 34.], [76., 98.], [124., 162.]],
        [[172., 226.], [220., 290.], [268., 354.]],
        [[316., 418.], [364., 482.], [412., 546.]],
        [[460., 610.], [508., 674.], [556., 738.]],
        [[604., 802.], [652., 866.], [700., 930.]],
    ];
    assert_eq!(folder.read::<f32>("y.npy"), expected.into_dyn());
}

#[test]
fn leading_axes_broadcast_on_both_sides() {
    let folder = Folder::new();
    folder.write("a.npy", npy(&array![[[[1., 2.]]], [[[3., 4.]]]]));
    folder.write("w.npy", npy(&array![[[1.], [0.]], [[0.], [1.]], [[10.], [1.]]]));
    folder.run("matmul a.npy w.npy --check -o y.npy", 0);
    let expected = array![[[[1.]], [[2.]], [[12.]]], [[[3.]], [[4.]], [[34.]]]];
    assert_eq!(folder.read::<f64>("y.npy"), expected.into_dyn());
}

#[test]
fn shapes_are_numpys() {
    let folder = Folder::new();
    let cases: [[&[usize]; 3]; 9] = [
        [&[3, 4], &[5, 4, 2], &[5, 3, 2]],
        [&[5, 3, 4], &[5, 4, 2], &[5, 3, 2]],
        [&[1, 3, 4], &[4, 2], &[1, 3, 2]],
        [&[4], &[5, 4, 2], &[5, 2]],
        [&[5, 3, 4], &[4], &[5, 3]],
        [&[2, 1, 3, 1, 2, 4], &[2, 1, 2, 4, 3], &[2, 2, 3, 2, 2, 3]],
        [&[0, 3, 4], &[1, 4, 2], &[0, 3, 2]],
        [&[1, 3, 4], &[0, 4, 2], &[0, 3, 2]],
        [&[5, 3, 0], &[0, 2], &[5, 3, 2]],
    ];
    for [a, w, result] in cases {
        folder.write("a.npy", counting(a)).write("w.npy", counting(w));
        folder.run("matmul a.npy w.npy --check -o y.npy", 0);
        assert_eq!(folder.read::<f32>("y.npy").shape(), result, "{a:?} x {w:?}");
    }
}

#[test]
fn a_vector_meets_each_matrix() {
    let folder = Folder::new();
    folder.write("m.npy", counting(&[2, 2, 2])).write("v.npy", npy(&array![1f32, 10.]));
    assert_eq!(folder.run("matmul v.npy m.npy", 0).stdout, "20.0 31.0\n64.0 75.0\n");
    folder.run("matmul m.npy v.npy -o y.csv", 0);
    assert_eq!(folder.run("copy y.csv", 0).stdout, "10.0 32.0\n54.0 76.0\n");
    let turned = folder.write("row.csv", "1,10\n").run("matmul m.npy row.csv", 0);
    assert_eq!(turned.stdout, "10.0\n32.0\n\n54.0\n76.0\n");
    assert!(turned.stderr.contains("taking [1, 2] as a vector"), "{}", turned.stderr);
}

#[test]
fn a_transpose_swaps_the_last_two_axes_in_either_order_of_storage() {
    let folder = Folder::new();
    let by_rows = array![[[1., 2., 3.]], [[4., 5., 6.]]].into_dyn();
    let mut by_columns = ArrayD::<f64>::zeros(by_rows.raw_dim().f());
    by_columns.assign(&by_rows);
    for a in [by_rows, by_columns] {
        folder.write("a.npy", npy(&a));
        assert_eq!(
            folder.run("matmul a.npy a.npy --transpose w --check", 0).stdout,
            "14.0\n\n77.0\n"
        );
    }
    folder.refuses(
        "matmul a.npy a.npy",
        1,
        "W transposed would fit (--transpose w), giving [2, 1, 1]",
    );
}

#[test]
fn a_batch_takes_a_bias_an_activation_and_any_real_type() {
    let folder = Folder::new();
    folder.write("a.npy", counting(&[2, 2, 1])).write("w.npy", npy(&array![[1f32, -1.]]));
    folder.write("b.npy", npy(&array![-1f32, 2.]));
    let line = "matmul a.npy w.npy --bias b.npy --check";
    for options in
        ["", "--dtype float16", "--dtype float64", "--precision tf32", "--sanitize --device sim"]
    {
        let relu = folder.run(&format!("{line} --activation relu {options}"), 0);
        assert_eq!(relu.stdout, "0.0 2.0\n0.0 1.0\n\n1.0 0.0\n2.0 0.0\n");
        folder.run(&format!("{line} --activation softmax {options}"), 0);
    }
}

#[test]
fn what_does_not_fit_is_refused_with_its_shapes() {
    let folder = Folder::new();
    folder.write("a.npy", counting(&[5, 3, 4]));
    for w in [[6, 4, 2], [5, 7, 2]] {
        let stderr = folder.write("w.npy", counting(&w)).run("matmul a.npy w.npy", 1).stderr;
        assert!(stderr.contains(&format!("A is [5, 3, 4] and W is {w:?}")), "{stderr}");
    }
    folder.write("w.npy", counting(&[1, 1, 1, 1, 1, 4, 2]));
    folder.refuses("matmul a.npy w.npy", 1, "w.npy: W must have 1 to 6 axes");
    folder.refuses(
        "matmul a.npy a.npy --transpose w -o y.csv",
        1,
        "the result is [5, 3, 3]: use .npy",
    );
}

#[test]
fn a_failed_check_names_the_matrix() {
    let folder = Folder::new();
    folder.write("a.npy", npy(&array![[[1f32]], [[1e30]]]));
    folder.refuses("matmul a.npy a.npy --check", 1, "element [1, 0, 0] is inf");
}

#[test]
fn a_vast_batch_is_quick_if_it_is_empty_and_refused_if_it_is_not() {
    let folder = Folder::new();
    folder.write("a.npy", counting(&[1 << 40, 0, 3])).write("w.npy", counting(&[3, 2]));
    let output = folder.run("matmul a.npy w.npy --activation softmax --check", 0);
    assert_eq!(output.stdout, "float32 [1099511627776, 0, 2]: empty\n");
    folder.write("a.npy", counting(&[1 << 40, 1, 0])).write("w.npy", counting(&[0, 2]));
    folder.refuses("matmul a.npy w.npy", 1, "8796093022208 bytes are needed");
    folder.write("a.npy", counting(&[1 << 40, 1, 0, 0])).write("w.npy", counting(&[1 << 40, 0, 0]));
    folder.refuses("matmul a.npy w.npy", 1, "1099511627776, 1099511627776, 0, 0]");
}
