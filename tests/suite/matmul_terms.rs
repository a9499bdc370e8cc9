//! The terms of `activation(alpha A W + beta C + bias)`: complex operands, factors, accumulation and a row bias.

use crate::matmul_problem::{
    Number, Problem, check_all, check_every_plan, leading, problems, sizes,
};
use crate::support::{device, refusal};
use inbounds::__internal::older_simulator;
use inbounds::ndarray::{Array2, array};
use inbounds::ops::{Activation, Matmul, Precision};
use inbounds::{Complex, Device, ErrorKind, bf16, f16};
use proptest::prelude::*;

/// 0, 1, or a few halves in each part, so that sums of integers stay exact.
fn factors() -> impl Strategy<Value = Complex<f64>> {
    let part = || (-5..=5).prop_map(|halves| f64::from(halves) / 2.0);
    let any = (part(), part()).prop_map(|(re, im)| Complex::new(re, im));
    prop_oneof![1 => Just(Complex::ZERO), 1 => Just(Complex::ONE), 4 => any]
}

/// Products with an alpha and a beta, mostly of one pair of matrices.
fn with_factors(largest: [usize; 3], precision: Precision) -> impl Strategy<Value = Problem> {
    let batches =
        prop_oneof![3 => Just(vec![]), 1 => leading(2usize..4).prop_map(|axis| vec![axis])];
    (problems(batches, sizes(largest), precision), [factors(), factors()])
        .prop_map(|(problem, factors)| Problem { alpha_beta: Some(factors), ..problem })
}

fn any_shape_and_layout<T: Number>(device: &Device, precision: Precision, cases: u32) {
    check_all::<T>(device, with_factors([90, 90, 120], precision), cases);
}

fn tiny_and_thin<T: Number>(precision: Precision, cases: u32) {
    let tiny = (with_factors([12, 12, 12], precision), leading(20usize..80))
        .prop_map(|(problem, axis)| Problem { batch: vec![axis], ..problem });
    let thin =
        [[4, 300, 300], [300, 4, 300], [6, 6, 2000]].map(|most| with_factors(most, precision));
    let problems = prop_oneof![tiny, prop::strategy::Union::new(thin)];
    check_all::<T>(&device(), problems, cases);
}

fn every_tile_and_split<T: Number>(device: &Device, precision: Precision, cases: u32) {
    check_every_plan::<T, _>(device, precision, |largest| with_factors(largest, precision), cases);
}

/// Each row has a module's name, a type, a precision, and its cases on the simulator: in all, and for each tile.
macro_rules! properties {
    ($($name:ident: $type:ty, $precision:ident, $any:literal, $each:literal;)+) => {$(
        mod $name {
            use super::*;

            #[test]
            fn in_any_shape_and_layout() {
                any_shape_and_layout::<$type>(&device(), Precision::$precision, $any);
            }

            #[test]
            fn in_tiny_and_thin_shapes() {
                tiny_and_thin::<$type>(Precision::$precision, $any);
            }

            #[test]
            fn with_every_tile_and_split() {
                every_tile_and_split::<$type>(&device(), Precision::$precision, $each);
            }

            #[test]
            fn with_every_tile_of_an_older_gpu() {
                every_tile_and_split::<$type>(&older_simulator(), Precision::$precision, $each);
            }
        }
    )+};
}

properties! {
    float32: f32, Exact, 60, 8;
    float64: f64, Exact, 40, 8;
    bfloat16: bf16, Exact, 40, 8;
    float16: f16, Exact, 24, 6;
    complex64: Complex<f32>, Exact, 60, 12;
    complex128: Complex<f64>, Exact, 60, 12;
    split: f32, Split, 16, 6;
    tf32: f32, Tf32, 16, 6;
    rounded_to_bf16: f32, Bf16, 16, 6;
}

#[test]
fn complex_types_in_any_shape_on_an_older_gpu() {
    any_shape_and_layout::<Complex<f32>>(&older_simulator(), Precision::Exact, 24);
    any_shape_and_layout::<Complex<f64>>(&older_simulator(), Precision::Exact, 24);
}

#[test]
fn each_conjugate_has_its_known_value() {
    let (device, c) = (device(), Complex::<f32>::new);
    let [a, w] = [c(1., 2.), c(3., 4.)].map(|z| device.upload(&array![[z]]).unwrap());
    let product = Matmul::new(&a, &w);
    for (product, value) in [
        (product, c(-5., 10.)),
        (product.conjugate_a(), c(11., -2.)),
        (product.conjugate_w(), c(11., 2.)),
        (product.conjugate_a().conjugate_w(), c(-5., -10.)),
        (product.conjugate_a().alpha(c(0., 1.)), c(2., 11.)),
    ] {
        assert_eq!(product.run().unwrap().download().unwrap(), array![[value]]);
    }
}

#[test]
fn alpha_scales_the_product_alone_and_the_activation_comes_last() {
    let device = device();
    let a = device.upload(&array![[1f32], [2.]]).unwrap();
    let w = device.upload(&array![[3., 4.]]).unwrap();
    let bias = device.upload(&array![10., 20.]).unwrap();
    let mut out = device.upload(&array![[1., 100.], [-2., 3.]]).unwrap();
    let product = Matmul::new(&a, &w).alpha(2.0).beta(-1.0).row_bias(&bias);
    product.activation(Activation::Relu).run_into(&mut out).unwrap();
    assert_eq!(out.download().unwrap(), array![[15., 0.], [34., 33.]]);
}

#[test]
fn the_later_bias_replaces_the_earlier() {
    let device = device();
    let eye = device.upload(&Array2::<f32>::eye(2)).unwrap();
    let bias = device.upload(&array![10., 20.]).unwrap();
    let (product, misfit) = (Matmul::new(&eye, &eye), device.zeros([3]).unwrap());
    let result = |product: Matmul<'_, f32>| product.run().unwrap().download().unwrap();
    assert_eq!(result(product.bias(&misfit).row_bias(&bias)), array![[11., 10.], [20., 21.]]);
    assert_eq!(result(product.row_bias(&misfit).bias(&bias)), array![[11., 20.], [10., 21.]]);
}

#[test]
fn an_empty_inner_size_leaves_beta_c_and_the_bias() {
    let device = device();
    let (a, w) = (device.zeros::<f32, 2>([2, 0]).unwrap(), device.zeros([0, 2]).unwrap());
    let bias = device.upload(&array![10., 20.]).unwrap();
    let mut out = device.upload(&array![[1., 2.], [3., 4.]]).unwrap();
    Matmul::new(&a, &w).alpha(7.0).beta(2.0).row_bias(&bias).run_into(&mut out).unwrap();
    assert_eq!(out.download().unwrap(), array![[12., 14.], [26., 28.]]);
}

#[test]
fn nan_and_infinity_in_c_reach_their_own_element_unless_beta_is_zero() {
    let device = device();
    let eye = device.upload(&Array2::<f32>::eye(2)).unwrap();
    for (beta, result) in [
        (0.5, "[NaN, inf, 1.0, 3.0]"),
        (0.0, "[1.0, 0.0, 0.0, 1.0]"),
        (-0.0, "[1.0, 0.0, 0.0, 1.0]"),
    ] {
        let mut out = device.upload(&array![[f32::NAN, f32::INFINITY], [2., 4.]]).unwrap();
        Matmul::new(&eye, &eye).beta(beta).run_into(&mut out).unwrap();
        assert_eq!(format!("{:?}", out.download().unwrap().as_slice().unwrap()), result);
    }
}

#[test]
fn a_sixteen_bit_result_is_rounded_once() {
    // 257 has no bf16, and nor has this alpha.
    let (device, one) = (device(), bf16::ONE);
    let a = device.upload(&Array2::from_elem([1, 256], one)).unwrap();
    let mut out = device.upload(&array![[bf16::from_f32(-256.0)]]).unwrap();
    let product = Matmul::new(&a, a.view().transposed()).alpha(257.0 / 256.0).beta(1.0);
    product.run_into(&mut out).unwrap();
    assert_eq!(out.download().unwrap(), array![[one]]);
}

#[test]
fn beta_needs_an_output() {
    let x = device().zeros::<f32, 2>([2, 2]).unwrap();
    let message = refusal(Matmul::new(&x, &x).beta(1.0).run(), ErrorKind::Value);
    assert!(message.contains("beta") && message.contains("run_into"), "{message}");
    Matmul::new(&x, &x).beta(0.0).run().unwrap();
}

#[test]
fn a_complex_product_takes_no_activation_or_precision_even_if_it_is_empty() {
    for side in [2, 0] {
        let x = device().zeros::<Complex<f32>, 2>([side, side]).unwrap();
        let product = Matmul::new(&x, &x);
        for &activation in Activation::ALL.iter().filter(|&&one| one != Activation::None) {
            let message = refusal(product.activation(activation).run(), ErrorKind::Value);
            assert!(
                message.contains(activation.name()) && message.contains("complex64"),
                "{message}"
            );
        }
        for precision in [Precision::Split, Precision::Tf32, Precision::Bf16] {
            let message = refusal(product.precision(precision).run(), ErrorKind::Value);
            assert!(
                message.contains(precision.name()) && message.contains("complex64"),
                "{message}"
            );
        }
    }
}

#[test]
fn a_row_bias_of_another_length_or_device_is_refused() {
    let device = device();
    let (a, w) = (device.zeros::<f32, 2>([2, 3]).unwrap(), device.zeros([3, 4]).unwrap());
    let (product, for_columns) = (Matmul::new(&a, &w), device.zeros([4]).unwrap());
    let message = refusal(product.row_bias(&for_columns).run(), ErrorKind::Shape);
    assert!(message.contains("has 4 elements") && message.contains("2 rows"), "{message}");
    let elsewhere = Device::checking_simulator().zeros([2]).unwrap();
    refusal(product.row_bias(&elsewhere).run(), ErrorKind::WrongDevice);
}
