//! `inbounds matmul` on complex numbers.

use crate::support::{Folder, npy};
use inbounds::Complex;
use ndarray::{Array3, array};

fn c(re: f32, im: f32) -> Complex<f32> {
    Complex::new(re, im)
}

#[test]
fn j_times_j_is_minus_one() {
    let folder = Folder::new();
    folder.write("j.npy", npy(&array![[c(0., 1.)]])).write("j.csv", "1j\n");
    assert_eq!(folder.run("matmul j.npy j.npy --check", 0).stdout, "-1.0+0.0j\n");
    folder.run("matmul j.csv j.csv --check -o y.npy", 0);
    assert_eq!(folder.read::<Complex<f64>>("y.npy"), array![[Complex::new(-1., 0.)]].into_dyn());
}

#[test]
fn either_side_can_be_conjugated() {
    let folder = Folder::new();
    folder.write("a.npy", npy(&array![[c(1., 2.)]])).write("w.npy", npy(&array![[c(3., 4.)]]));
    for (option, product) in [
        ("", "-5.0+10.0j\n"),
        ("--conjugate a", "11.0-2.0j\n"),
        ("--conjugate w", "11.0+2.0j\n"),
        ("--conjugate both", "-5.0-10.0j\n"),
    ] {
        assert_eq!(folder.run(&format!("matmul a.npy w.npy --check {option}"), 0).stdout, product);
    }
    folder.write("x.npy", npy(&array![[3.]]));
    assert_eq!(folder.run("matmul x.npy x.npy --conjugate both --check", 0).stdout, "9.0\n");
}

#[test]
fn a_conjugate_transpose_gives_the_gram_matrix_and_leaves_the_bias_alone() {
    let folder = Folder::new();
    folder.write("a.npy", npy(&array![[c(1., 1.), c(2., 0.)], [c(0., 3.), c(1., -1.)]]));
    folder.write("b.npy", npy(&array![c(0., 100.), c(0., 200.)]));
    let line = "matmul a.npy a.npy --transpose a --conjugate a --bias b.npy --check -o y.npy";
    let report = folder.run(line, 0).stderr;
    assert!(
        report.contains("conjugate A [2, 2] x W [2, 2] + B [2] = [2, 2], complex64"),
        "{report}"
    );
    let expected = array![[c(11., 100.), c(-1., 195.)], [c(-1., 105.), c(6., 200.)]];
    assert_eq!(folder.read::<Complex<f32>>("y.npy"), expected.into_dyn());
}

#[test]
fn one_complex_input_makes_the_product_complex() {
    let folder = Folder::new();
    folder.write("c8.npy", npy(&array![[c(1., 2.)]]));
    folder.write("f4.npy", npy(&array![[3f32]])).write("f8.npy", npy(&array![[3f64]]));
    for (inputs, product, said) in [
        ("c8.npy f4.npy", "3.0+6.0j\n", "converting to complex64: f4.npy (float32)"),
        ("f8.npy c8.npy", "3.0+6.0j\n", "converting to complex128: f8.npy (float64), c8.npy"),
        ("f4.npy f4.npy --bias c8.npy", "10.0+2.0j\n", "converting to complex64"),
        ("f8.npy c8.npy --dtype complex64", "3.0+6.0j\n", "[1, 1], complex64"),
        ("f4.npy f4.npy --dtype complex128", "9.0+0.0j\n", "[1, 1], complex128"),
    ] {
        let output = folder.run(&format!("matmul {inputs} --check"), 0);
        assert_eq!(output.stdout, product);
        assert!(output.stderr.contains(said), "{}", output.stderr);
    }
}

#[test]
fn a_complex_batch_passes_the_check() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(1));
    for (name, shape) in [("a.npy", [3, 50, 70]), ("w.npy", [1, 45, 70])] {
        let random = || c(rng.f32() - 0.5, rng.f32() - 0.5);
        folder.write(name, npy(&Array3::from_shape_simple_fn(shape, random)));
    }
    for dtype in ["complex64", "complex128"] {
        let line =
            format!("matmul a.npy w.npy --transpose w --conjugate w --dtype {dtype} --check");
        let output = folder.run(&line, 0);
        assert!(output.stdout.starts_with(&format!("{dtype} [3, 50, 45]: magnitude")));
        assert!(output.stderr.ends_with("within bounds\n"), "{}", output.stderr);
    }
}

#[test]
fn the_check_takes_each_part_on_its_own() {
    let folder = Folder::new();
    folder.write("a.npy", npy(&array![[c(0., 1e30)]])).write("w.npy", npy(&array![[c(1e30, 0.)]]));
    folder.refuses("matmul a.npy w.npy --check", 1, "the imaginary part of element [0, 0] is inf");
    folder.write("a.npy", npy(&array![[c(f32::INFINITY, 1.)]]));
    folder.write("w.npy", npy(&array![[c(1., -1.)]]));
    assert_eq!(folder.run("matmul a.npy w.npy --check", 0).stdout, "inf-infj\n");
}

#[test]
fn what_needs_real_numbers_is_refused() {
    let folder = Folder::new();
    folder.write("j.npy", npy(&array![[c(0., 1.)]]));
    for (option, cause) in [
        ("--activation relu", "relu is for real numbers, and this product is complex64"),
        (
            "--precision split",
            "j.npy: it holds complex numbers, and this --precision takes real ones",
        ),
        ("--dtype float32", "j.npy: float32 cannot hold 0.0+1.0j"),
    ] {
        folder.refuses(&format!("matmul j.npy j.npy {option}"), 1, cause);
    }
    folder.write_npz("m.npz", &[("w1", npy(&array![[1f32]]))]);
    folder.refuses("mlp j.npy --model m.npz", 1, "j.npy: it holds complex numbers");
}
