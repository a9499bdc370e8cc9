//! `inbounds matmul` with a bias for each column or for each row.

use crate::support::{Folder, npy};
use ndarray::{Array2, array};

/// Has `eye.npy` `[2, 2]` and `tall.npy` `[3, 2]`.
fn with_matrices() -> Folder {
    let folder = Folder::new();
    folder.write("eye.npy", npy(&Array2::<f64>::eye(2)));
    folder.write("tall.npy", npy(&array![[1., 2.], [3., 4.], [5., 6.]]));
    folder
}

#[test]
fn a_column_that_fits_both_ways_goes_to_the_columns_with_a_note() {
    let folder = with_matrices();
    let (columns, rows) = ("11.0 20.0\n10.0 21.0\n", "11.0 10.0\n20.0 21.0\n");
    folder.write("column.npy", npy(&array![[10.], [20.]]));
    folder.write("row.npy", npy(&array![[10., 20.]])).write("flat.npy", npy(&array![10., 20.]));
    for bias in ["column.npy", "row.npy", "flat.npy"] {
        for (option, result) in
            [("", columns), ("--bias-axis columns", columns), ("--bias-axis rows", rows)]
        {
            let output =
                folder.run(&format!("matmul eye.npy eye.npy --bias {bias} {option} --check"), 0);
            assert_eq!(output.stdout, result, "{bias} {option}");
            let is_in_doubt = bias == "column.npy" && option.is_empty();
            assert_eq!(
                output.stderr.contains("--bias-axis rows"),
                is_in_doubt,
                "{}",
                output.stderr
            );
        }
    }
}

#[test]
fn a_column_that_fits_only_the_rows_has_one_value_for_each_row() {
    let folder = with_matrices();
    folder.write("b.npy", npy(&array![[10.], [20.], [30.]]));
    let output = folder.run("matmul tall.npy eye.npy --bias b.npy --check", 0);
    assert_eq!(output.stdout, "11.0 12.0\n23.0 24.0\n35.0 36.0\n");
    assert!(output.stderr.contains("A [3, 2] x W [2, 2] + B [3, 1] = [3, 2]"), "{}", output.stderr);
}

#[test]
fn a_column_that_fits_only_the_columns_has_one_value_for_each_column() {
    let folder = with_matrices();
    folder.write("b.npy", npy(&array![[10.], [20.]]));
    let output = folder.run("matmul tall.npy eye.npy --bias b.npy", 0);
    assert_eq!(output.stdout, "11.0 22.0\n13.0 24.0\n15.0 26.0\n");
    assert!(!output.stderr.contains("--bias-axis"), "{}", output.stderr);
}

#[test]
fn a_matrix_times_a_vector_takes_a_bias_as_long_as_the_result() {
    let folder = with_matrices();
    folder.write("v.npy", npy(&array![1., 1.])).write("b.npy", npy(&array![10., 20., 30.]));
    let output = folder.run("matmul tall.npy v.npy --bias b.npy --check", 0);
    assert_eq!(output.stdout, "13.0 27.0 41.0\n");
}

#[test]
fn each_matrix_of_a_batch_gets_the_same_row_bias() {
    let folder = with_matrices();
    folder.write("w.npy", npy(&array![[[1.], [2.]], [[3.], [4.]]])).write("b.csv", "10\n20\n");
    let output = folder.run("matmul eye.npy w.npy --bias b.csv --check", 0);
    assert_eq!(output.stdout, "11.0\n22.0\n\n13.0\n24.0\n");
}

#[test]
fn a_misfit_names_the_axis_that_fits() {
    let folder = with_matrices();
    let line = "matmul tall.npy eye.npy --bias b.npy";
    folder.write("b.npy", npy(&array![1., 2., 3.]));
    folder.refuses(line, 1, "One value for each row would fit (--bias-axis rows).");
    folder.write("b.npy", npy(&array![[1.], [2.], [3.]]));
    folder.refuses(&format!("{line} --bias-axis columns"), 1, "would fit (--bias-axis rows).");
    folder.write("b.npy", npy(&array![1., 2.]));
    folder.refuses(&format!("{line} --bias-axis rows"), 1, "would fit (--bias-axis columns).");

    folder.write("b.npy", npy(&array![1., 2., 3., 4.]));
    for (option, needed) in [("", "2 columns.\n"), ("--bias-axis rows", "3 rows.\n")] {
        let stderr = folder.run(&format!("{line} {option}"), 1).stderr;
        assert!(stderr.contains("has 4 elements") && stderr.ends_with(needed), "{stderr}");
    }
}
