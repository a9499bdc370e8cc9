//! Batches, complex numbers and added terms, against values worked out in exact arithmetic.

use inbounds_reference::{Arithmetic, Bias, Product};
use ndarray::{Array, ArrayD, Dimension, array};
use num_complex::{Complex64, c64};

fn real<D: Dimension>(values: Array<i32, D>) -> ArrayD<Complex64> {
    values.mapv(|value| c64(value, 0)).into_dyn()
}

/// What is wrong with `result`, if anything.
fn mismatch(product: &Product, dtype: &str, result: &ArrayD<Complex64>) -> Option<String> {
    let expected = product.expected(Arithmetic::of(dtype, "exact"));
    expected.compare(result).mismatch.map(|mismatch| mismatch.to_string())
}

#[test]
fn leading_axes_broadcast_and_a_mismatch_has_its_whole_index() {
    let a = real(array![[[[1, 2]]], [[[3, 4]]]]);
    let product = Product::new(a, real(array![[[1], [0]], [[0], [1]], [[10], [1]]]));
    let mut result = real(array![[[[1]], [[2]], [[12]]], [[[3]], [[4]], [[34]]]]);
    assert_eq!(mismatch(&product, "float32", &result), None);
    result[[1, 2, 0, 0]].re += 1e-3;
    assert!(mismatch(&product, "float32", &result).unwrap().starts_with("element [1, 2, 0, 0] is"));
}

#[test]
fn each_operand_can_be_conjugated() {
    let plain = Product::new(array![[c64(1, 2)]].into_dyn(), array![[c64(3, 4)]].into_dyn());
    for (conjugate, value) in [
        ([false, false], c64(-5, 10)),
        ([true, false], c64(11, -2)),
        ([false, true], c64(11, 2)),
        ([true, true], c64(-5, -10)),
    ] {
        let (product, result) =
            (Product { conjugate, ..plain.clone() }, array![[value]].into_dyn());
        assert_eq!(mismatch(&product, "complex128", &result), None);
        let near = result + c64(0.0, 1e-6);
        assert_eq!(mismatch(&product, "complex64", &near), None);
        let text = mismatch(&product, "complex128", &near).unwrap();
        assert!(text.starts_with("the imaginary part of element [0, 0] is"), "{text}");
    }
}

#[test]
fn alpha_scales_the_product_alone_and_beta_scales_c() {
    let product = Product {
        alpha: c64(0, 2),
        beta_c: Some((c64(1, -1), real(array![[1, 0], [0, 5]]))),
        bias: Some(Bias::Rows(array![c64(10, 0), c64(0, 20)])),
        ..Product::new(real(array![[1], [2]]), real(array![[3, 4]]))
    };
    let result = array![[c64(11, 5), c64(10, 8)], [c64(0, 32), c64(5, 31)]].into_dyn();
    assert_eq!(mismatch(&product, "complex64", &result), None);
    assert!(mismatch(&product, "complex64", &(result + 1e-3)).is_some());
}

#[test]
fn c_is_not_read_when_beta_is_zero() {
    let product = Product {
        beta_c: Some((Complex64::ZERO, ArrayD::from_elem(vec![2, 2], f64::NAN.into()))),
        bias: Some(Bias::Columns(array![c64(10, 0), c64(20, 0)])),
        ..Product::new(real(array![[1], [2]]), real(array![[3, 4]]))
    };
    assert_eq!(mismatch(&product, "float64", &real(array![[13, 24], [16, 28]])), None);
}
