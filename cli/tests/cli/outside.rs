//! Files that other programs wrote, from the outside test data.

use crate::support::{Folder, outside_data};
use inbounds::Complex;
use ndarray::{Array2, ArrayD, Ix2};
use std::fs;

/// A folder with the files of `kind`, and their names.
fn files(kind: &str) -> (Folder, Vec<String>) {
    let (folder, mut names) = (Folder::new(), Vec::new());
    for entry in fs::read_dir(outside_data(kind)).unwrap().map(Result::unwrap) {
        names.push(entry.file_name().into_string().unwrap());
        folder.write(&names[names.len() - 1], fs::read(entry.path()).unwrap());
    }
    (folder, names)
}

fn as_complex(folder: &Folder, source: &str) -> ArrayD<Complex<f64>> {
    folder.run(&format!("copy {source} --dtype complex128 -o out.npy"), 0);
    folder.read("out.npy")
}

#[test]
#[ignore = "it needs INBOUNDS_DATA"]
fn numpy_and_matlab_files_read_as_scipy_reads_them_or_say_how_to_save_them() {
    let expected = outside_data("expected_values.json");
    let expected: serde_json::Value = serde_json::from_slice(&fs::read(expected).unwrap()).unwrap();
    for kind in ["mat", "npy"] {
        let (folder, names) = files(kind);
        for name in names {
            let advice = match &*name {
                "testmatrix_4.2c_SOL2.mat" => "save(name, '-v7')",
                // SciPy does not read it. It is MATLAB's `0:pi/4:2*pi`.
                "testhdf5_7.4_GLNX86.mat" => {
                    let angles = Array2::from_shape_fn([1, 9], |(_, at)| {
                        Complex::from(at as f64 * std::f64::consts::FRAC_PI_4)
                    });
                    assert_eq!(as_complex(&folder, &name), angles.into_dyn());
                    continue;
                }
                "testsparse_7.4_GLNX86.mat" => "save full(",
                "teststruct_7.4_GLNX86.mat" => "'-struct'",
                "py2-objarr.npy" | "structured.npy" => "plain array of numbers",
                "matlab_sine_float32.npy" => {
                    assert_eq!(as_complex(&folder, &name).shape(), [10000, 1]);
                    continue;
                }
                _ => {
                    for (variable, values) in
                        expected[format!("{kind}/{name}")].as_object().expect(&name)
                    {
                        let source = if variable.is_empty() {
                            name.clone()
                        } else {
                            format!("{name}:{variable}")
                        };
                        compare(&as_complex(&folder, &source), values, &source);
                    }
                    continue;
                }
            };
            folder.refuses(&format!("copy {name}"), 1, advice);
        }
    }
}

fn compare(array: &ArrayD<Complex<f64>>, expected: &serde_json::Value, source: &str) {
    assert_eq!(serde_json::json!(array.shape()), expected["shape"], "{source}");
    for (at, value) in array.iter().enumerate() {
        let [re, im] = ["re", "im"]
            .map(|part| expected[part][at].as_str().unwrap_or("0").parse::<f64>().unwrap());
        assert_eq!(format!("{value:?}"), format!("{:?}", Complex::new(re, im)), "{source}");
    }
}

#[test]
#[ignore = "it needs INBOUNDS_DATA"]
fn a_matlab_variable_has_its_class_and_is_picked_by_name() {
    let (folder, _) = files("mat");
    for (file, dtype) in
        [("testminus_6.1_SOL2", "float64"), ("testbool_8_WIN64", "bool"), ("big_endian", "float32")]
    {
        let said = folder.run(&format!("copy {file}.mat"), 0).stderr;
        assert!(said.ends_with(&format!(", {dtype}\n")), "{said}");
    }
    folder.refuses("copy testmulti_7.4_GLNX86.mat", 1, "it holds a, theta: pick one");
    folder.refuses("copy big_endian.mat:strings", 1, "it is a cell array");
}

/// By elimination with partial pivoting.
fn log_abs_det(mut matrix: Array2<Complex<f64>>) -> f64 {
    let (n, mut sum) = (matrix.nrows(), 0.0);
    for k in 0..n {
        let best = (k..n)
            .max_by(|&a, &b| matrix[[a, k]].norm().total_cmp(&matrix[[b, k]].norm()))
            .unwrap();
        (0..n).for_each(|col| matrix.swap([k, col], [best, col]));
        let pivot = matrix.row(k).to_owned();
        if pivot[k].norm() < 1e-12 {
            return f64::NEG_INFINITY;
        }
        sum += pivot[k].norm().ln();
        for row in k + 1..n {
            let factor = matrix[[row, k]] / pivot[k];
            matrix.row_mut(row).scaled_add(-factor, &pivot);
        }
    }
    sum
}

#[test]
#[ignore = "it needs INBOUNDS_DATA"]
fn matrix_market_files_have_their_known_determinants() {
    let (folder, _) = files("mtx");
    let matrix =
        |name| as_complex(&folder, &format!("{name}.mtx")).into_dimensionality::<Ix2>().unwrap();
    for (name, expected) in [
        ("west0067", -10.10816958),
        ("LFAT5", 73.53277614),
        ("full", -2.431447062),
        ("full_symmetric", 11.96062496),
        ("complex", -1.071772312),
        ("karate", f64::NEG_INFINITY),
        ("matrix_coordinate_complex_hermitian", f64::NEG_INFINITY),
    ] {
        let found = log_abs_det(matrix(name));
        assert!(found == expected || (found - expected).abs() < 1e-7, "{name}: {found}");
    }
    assert_eq!(matrix("karate").sum().re, 156.0);
    assert_eq!(matrix("matrix_coordinate_complex_hermitian")[[0, 2]], Complex::new(10.0, -1.0));
    let skew = matrix("skew_fp64");
    assert!(skew == -&skew.t() && skew[[4, 0]].re == f64::INFINITY);
}
