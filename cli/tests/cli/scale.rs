//! `inbounds scale`.

use crate::support::{Folder, npy};
use inbounds::Complex;
use ndarray::array;

#[test]
fn the_example_is_checked_in_each_type() {
    for options in [
        "",
        "--sanitize --by -3",
        "--dtype float64 --slice ::2,::-3",
        "--by 1-2j",
        "--dtype complex128",
    ] {
        let report = Folder::new().run(&format!("scale {options}"), 0).stdout;
        assert!(report.contains("\ntime ") && report.ends_with("within bounds\n"), "{report}");
    }
}

#[test]
fn the_slice_is_scaled_and_the_whole_is_written() {
    let (folder, values) = (Folder::new(), array![[1f32, 2., 3.], [4., 5., 6.]]);
    for file in [npy(&values), npy(&values.t().as_standard_layout().t())] {
        folder
            .write("a.npy", file)
            .run("scale a.npy --by -0.5 --slice 1:,::-2 --check -o y.npy", 0);
        assert_eq!(folder.read::<f32>("y.npy"), array![[1., 2., 3.], [-2., 5., -3.]].into_dyn());
    }
    assert!(folder.run("scale a.npy --by 2 --slice 5:", 0).stderr.contains("nothing is scaled"));
}

#[test]
fn float64_is_not_read_as_float32() {
    let folder = Folder::new();
    folder.write("a.npy", npy(&array![1f64, 2., 3., 4.])).run("scale a.npy --by 2 -o y.npy", 0);
    assert_eq!(folder.read::<f64>("y.npy"), array![2., 4., 6., 8.].into_dyn());
}

#[test]
fn integers_and_a_complex_factor_widen_with_a_note() {
    let folder = Folder::new();
    folder.write("i.npy", npy(&array![1i32, 3])).write("f.npy", npy(&array![1f32, 3.]));
    let output = folder.run("scale i.npy --by 0.5", 0);
    assert!(output.stdout == "0.5 1.5\n" && output.stderr.contains("float64: i.npy (int32)"));
    assert!(
        folder.run("scale f.npy --by 1+2j --check -o y.npy", 0).stderr.contains("to complex64")
    );
    assert_eq!(
        folder.read::<Complex<f32>>("y.npy"),
        array![Complex::new(1., 2.), Complex::new(3., 6.)].into_dyn()
    );
    assert!(
        folder.run("scale f.npy --by 1e-60", 0).stderr.contains("the factor 1e-60 becomes 0.0")
    );

    folder.refuses("scale f.npy --by 2j --dtype float32", 2, "it can be complex64 or complex128");
    folder.refuses("scale f.npy --by 2 --dtype int8", 2, "--dtype is int8");
    folder.refuses("scale f.npy --by two", 2, "it must be a number");
    folder.refuses("scale f.npy", 2, "--by");
}

#[test]
fn a_product_that_overflows_is_right() {
    let folder = Folder::new();
    folder.write("a.npy", npy(&array![3e38f32, -3e38, 1.0]));
    assert_eq!(folder.run("scale a.npy --by 2 --check", 0).stdout, " inf -inf  2.0\n");
    folder.run("scale a.npy --by 2-2j --check", 0);
}
