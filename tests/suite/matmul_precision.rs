//! What each precision promises: its error, its infinities and NaNs, and its workspace.

use crate::matmul::rounded;
use crate::support::{device, hopper, is_slow, refusal};
use inbounds::ndarray::{Array2, Axis, array};
use inbounds::ops::{Activation, Matmul, MatmulElement, Precision};
use inbounds::{Device, ErrorKind, bf16, f16};

fn product(device: &Device, a: &Array2<f32>, w: &Array2<f32>, precision: Precision) -> Array2<f32> {
    let (a, w) = (device.upload(a).unwrap(), device.upload(w).unwrap());
    Matmul::new(&a, &w).precision(precision).run().unwrap().download().unwrap()
}

/// Each of `left` times each of `right`, as the only non-zero term of an inner axis of 70.
fn table(device: &Device, left: &[f32], right: &[f32], precision: Precision) -> Array2<f32> {
    let a = Array2::from_shape_fn([left.len(), 70], |(i, k)| if k == 66 { left[i] } else { 0.0 });
    let w = Array2::from_shape_fn([70, right.len()], |(k, j)| if k == 66 { right[j] } else { 0.0 });
    product(device, &a, &w, precision)
}

#[test]
fn split_keeps_each_product_of_parts() {
    // With 1, a value of 24 digits needs all of its parts. Two of 12 digits need both middle ones.
    let values = [1.0, f32::from_bits(0x3faa_aaab), -2731.0, 3413.0];
    let got = table(&device(), &values, &values, Precision::Split);
    for (i, j) in [(0, 1), (1, 0), (2, 2), (2, 3), (3, 2)] {
        assert_eq!(f64::from(got[[i, j]]), f64::from(values[i]) * f64::from(values[j]));
    }
}

#[test]
fn split_has_infinity_and_nan_where_exact_does() {
    let (inf, device) = (f32::INFINITY, device());
    let values = [
        inf,
        -inf,
        f32::NAN,
        f32::from_bits(0x7f80_0001),
        0.0,
        1.0,
        -0.3,
        1.7,
        1e-45,
        -1e-40,
        1e30,
        f32::MAX,
    ];
    let class = |x: f32| if x.is_finite() { "finite".to_owned() } else { x.to_string() };
    let [exact, split] =
        [Precision::Exact, Precision::Split].map(|at| table(&device, &values, &values, at));
    assert_eq!(split.mapv(class), exact.mapv(class));
    assert_eq!(split[[11, 5]], f32::MAX);

    let a = Array2::from_shape_fn([2, 200], |(i, k)| match (i, k) {
        (_, 3) => inf,
        (1, 190) => -inf,
        _ => 0.1,
    });
    let sums = product(&device, &a, &Array2::from_elem([200, 1], 0.7), Precision::Split);
    assert_eq!(sums.mapv(class), array![["inf"], ["NaN"]]);
}

#[test]
fn sm_90_the_rounding_precisions_take_the_nearest_value_and_keep_nan() {
    let device = hopper();
    for (precision, step) in [(Precision::Tf32, 2f32.powi(-10)), (Precision::Bf16, 2f32.powi(-7))] {
        let values =
            [1.0 + 0.4 * step, 1.0 + 0.6 * step, f32::from_bits(0x7f80_0001), f32::INFINITY];
        let as_a = table(&device, &values, &[1.0], precision);
        for got in [as_a, table(&device, &[1.0], &values, precision)] {
            let expected = format!("{:?}", [1.0, 1.0 + step, f32::NAN, f32::INFINITY]);
            assert_eq!(format!("{:?}", got.as_slice().unwrap()), expected, "{precision}");
        }
    }
}

/// The product in `f32` multiply-adds, in at most 16 sums of at least 256 terms.
fn in_plain_arithmetic(a: &Array2<f64>, w: &Array2<f64>) -> Array2<f32> {
    let (mut total, run) = (Array2::zeros([a.nrows(), w.ncols()]), (a.ncols() / 16).max(256));
    for (a, w) in a.axis_chunks_iter(Axis(1), run).zip(w.axis_chunks_iter(Axis(0), run)) {
        total += &Array2::from_shape_fn(total.dim(), |(i, j)| {
            (0..a.ncols()).fold(0f32, |sum, k| (f64::from(sum) + a[[i, k]] * w[[k, j]]) as f32)
        });
    }
    total
}

#[test]
fn split_has_at_most_twice_the_error_of_plain_arithmetic() {
    let device = device();
    let inner_sizes: &[usize] =
        if is_slow(&device) { &[64, 2048] } else { &[64, 1000, 8192, 65_536] };
    let mut rng = fastrand::Rng::with_seed(9);
    // The decades that magnitudes are spread over, each way, and whether signs vary.
    for (decades, signed) in [(0.0, true), (0.0, false), (4.0, true), (2.0, false), (12.0, true)] {
        let mut random = || {
            let sign = if signed && rng.bool() { -1.0 } else { 1.0 };
            sign * rng.f32() * 10f32.powf(decades * (2.0 * rng.f32() - 1.0))
        };
        for &inner in inner_sizes {
            let a = Array2::from_shape_simple_fn([64, inner], &mut random);
            let w = Array2::from_shape_simple_fn([inner, 64], &mut random);
            let (wide_a, wide_w) = (a.mapv(f64::from), w.mapv(f64::from));
            // Each error is weighed by the size of its terms, or a few large elements would decide.
            let (truth, size) = (wide_a.dot(&wide_w), wide_a.abs().dot(&wide_w.abs()));
            let error =
                |got: Array2<f32>| ((got.mapv(f64::from) - &truth) / &size).pow2().sum().sqrt();
            let plain = error(in_plain_arithmetic(&wide_a, &wide_w));
            let split = error(product(&device, &a, &w, Precision::Split));
            assert!(split <= 2.0 * plain, "{split:e} and {plain:e}: {inner}, {decades}, {signed}");
        }
    }
}

fn check_relu<T: MatmulElement + Into<f64>>(precision: Precision) {
    let (device, values) = (device(), [f64::NAN, -1.0, 2.0, f64::INFINITY, f64::NEG_INFINITY]);
    let a =
        Array2::from_shape_fn([5, 16], |(i, k)| rounded::<T>(if k == 9 { values[i] } else { 0.0 }));
    let w = Array2::from_elem([16, 1], rounded::<T>(1.0));
    let (a, w) = (device.upload(&a).unwrap(), device.upload(&w).unwrap());
    let product = Matmul::new(&a, &w).precision(precision).activation(Activation::Relu);
    let out: Vec<f64> =
        product.run().unwrap().download().unwrap().iter().map(|&x| x.into()).collect();
    assert_eq!(format!("{out:?}"), "[NaN, 0.0, 2.0, inf, 0.0]", "{} {precision}", T::NAME);
}

#[test]
fn relu_keeps_nan_in_each_type_and_precision() {
    check_relu::<bf16>(Precision::Exact);
    check_relu::<f16>(Precision::Exact);
    [Precision::Split, Precision::Tf32, Precision::Bf16].into_iter().for_each(check_relu::<f32>);
}

#[test]
fn sixteen_bit_sums_are_carried_in_f32() {
    // In either type, adding 1 to 2048 changes nothing.
    let device = device();
    let a = device.upload(&Array2::from_elem([1, 4096], bf16::ONE)).unwrap();
    let sum = Matmul::new(&a, a.view().transposed()).run().unwrap().download().unwrap();
    assert_eq!(sum, array![[bf16::from_f32(4096.0)]]);
    let a = device.upload(&Array2::from_elem([1, 4096], f16::ONE)).unwrap();
    let sum = Matmul::new(&a, a.view().transposed()).run().unwrap().download().unwrap();
    assert_eq!(sum, array![[f16::from_f32(4096.0)]]);
}

#[test]
fn the_workspace_is_at_most_twice_the_operands_and_can_be_released() {
    let device = device();
    for [m, n, k] in [[500, 300, 33], [3000, 1, 17], [1, 3000, 17]] {
        let (a, w) = (device.zeros::<f32, 2>([m, k]).unwrap(), device.zeros([k, n]).unwrap());
        let mut out = device.unwritten([m, n]).unwrap();
        let before = device.allocated_bytes();
        for precision in [Precision::Split, Precision::Tf32, Precision::Bf16] {
            Matmul::new(&a, &w).precision(precision).run_into(&mut out).unwrap();
            assert!(
                device.allocated_bytes() - before <= 2 * 4 * k * (m + n),
                "{precision} {m} {n}"
            );
            device.release_workspace();
            assert_eq!(device.allocated_bytes(), before);
        }
        assert_eq!(out.download().unwrap(), Array2::<f32>::zeros([m, n]));
    }
}

#[test]
fn only_f32_has_a_choice_of_precision() {
    let x = device().zeros::<f64, 2>([2, 2]).unwrap();
    assert_eq!(
        refusal(Matmul::new(&x, &x).precision(Precision::Split).run(), ErrorKind::Value),
        "matmul: precision split is for float32, and these tensors are float64: leave it at exact"
    );
}
