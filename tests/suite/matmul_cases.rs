//! Particular products: faults that other libraries have had, and what is refused.

use crate::matmul::ACTIVATIONS;
use crate::support::{device, gpu, refusal};
use inbounds::__internal::{Plan, run_with_plan};
use inbounds::ndarray::{Array1, Array2, array};
use inbounds::ops::{Activation, Matmul, Precision};
use inbounds::{Bytes, Device, ErrorKind, Layout, Tensor, TensorView};
use inbounds_reference::{self as reference, Arithmetic, Expected};

fn counting(device: &Device, len: usize) -> Tensor<f32, 1> {
    device.upload(&Array1::from_iter((0..len).map(|i| i as f32))).unwrap()
}

/// `matrix` as matmul reads it, which must be the same as A and as W.
fn as_read(matrix: TensorView<'_, f32, 2>) -> Array2<f32> {
    let [left, right] = matrix.shape().map(|n| matrix.device().upload(&Array2::eye(n)).unwrap());
    let as_a = Matmul::new(matrix, &right).run().unwrap().download().unwrap();
    assert_eq!(Matmul::new(&left, matrix).run().unwrap().download().unwrap(), as_a);
    as_a
}

#[test]
fn an_empty_inner_size_gives_the_bias() {
    let device = device();
    let (a, w) = (device.zeros([3, 0]).unwrap(), device.zeros([0, 4]).unwrap());
    let bias = device.upload(&array![1.0, -2.0, 3.0, 4.0]).unwrap();
    let mut out = device.upload(&Array2::from_elem([3, 4], f32::NAN)).unwrap();
    Matmul::new(&a, &w).bias(&bias).run_into(&mut out).unwrap();
    assert_eq!(out.download().unwrap(), array![1.0, -2.0, 3.0, 4.0].broadcast([3, 4]).unwrap());
}

#[test]
fn relu_keeps_nan() {
    let device = device();
    let a = array![[f32::NAN], [-1.0], [2.0], [f32::INFINITY], [f32::NEG_INFINITY]];
    let (a, w) = (device.upload(&a).unwrap(), device.upload(&array![[1.0]]).unwrap());
    let out = Matmul::new(&a, &w).activation(Activation::Relu).run().unwrap().download().unwrap();
    assert_eq!(format!("{:?}", out.as_slice().unwrap()), "[NaN, 0.0, 2.0, inf, 0.0]");
}

#[test]
fn every_activation_handles_extreme_values_split_or_not() {
    let device = device();
    let extremes = [
        f32::NAN,
        f32::INFINITY,
        f32::NEG_INFINITY,
        1e30,
        -1e30,
        95.0,
        -95.0,
        -9.0,
        1e-6,
        1e-40,
        0.0,
    ];
    let a = Array2::from_shape_fn(
        [extremes.len(), 64],
        |(i, k)| if k == 40 { extremes[i] } else { 0.0 },
    );
    let w = Array2::from_shape_fn([64, 3], |(_, j)| [1.0, 0.5, 0.25][j]);
    let (on_a, on_w) = (device.upload(&a).unwrap(), device.upload(&w).unwrap());
    for ((activation, same), splits) in
        ACTIVATIONS.into_iter().flat_map(|pair| [(pair, 1), (pair, 2)])
    {
        let mut out = device.unwritten([extremes.len(), 3]).unwrap();
        let product = Matmul::new(&on_a, &on_w).activation(activation);
        run_with_plan(product, out.view_mut(), Some(Plan { tile: 0, splits })).unwrap();
        let expected = reference::matmul(
            &Expected::exact(&a),
            &w,
            None,
            same,
            Arithmetic::of("float32", "exact"),
        );
        assert_eq!(expected.compare(&out.download().unwrap()).mismatch, None, "{activation:?}");
    }
}

#[test]
fn negative_fortran_and_zero_strides() {
    let values = counting(&device(), 9);
    let square = values.view_as(Layout::row_major([3, 3]).unwrap()).unwrap();
    assert_eq!(as_read(square.flip(0).unwrap()), array![[6., 7., 8.], [3., 4., 5.], [0., 1., 2.]]);
    let fortran = values.view_as(Layout::strided([2, 2], [1, 2], 0).unwrap()).unwrap();
    assert_eq!(as_read(fortran), array![[0., 2.], [1., 3.]]);
    let repeated = values.view().slice(0, 4..8).unwrap().broadcast([2, 4]).unwrap();
    assert_eq!(as_read(repeated), array![[4., 5., 6., 7.], [4., 5., 6., 7.]]);
}

#[test]
fn contiguous_is_not_taken_for_aligned() {
    let values = counting(&device(), 1025);
    let shifted = values.view_as(Layout::strided([32, 32], [32, 1], 1).unwrap()).unwrap();
    assert_eq!(as_read(shifted), Array2::from_shape_fn([32, 32], |(i, j)| (1 + 32 * i + j) as f32));
    let pitched = values.view_as(Layout::pitched::<f32>([4, 8], Bytes(36)).unwrap()).unwrap();
    assert_eq!(as_read(pitched), Array2::from_shape_fn([4, 8], |(i, j)| (9 * i + j) as f32));
}

#[test]
#[ignore = "it needs a GPU with 9 GB free"]
fn offsets_pass_32_bits() {
    let gpu = gpu();
    let layout = Layout::strided([3, 4], [1 << 30, 1], 0).unwrap();
    let mut spread = gpu.unwritten::<f32, 1>([layout.required_len()]).unwrap();
    let values = Array2::from_shape_fn([3, 4], |(i, j)| (4 * i + j) as f32);
    let (a, eye) = (gpu.upload(&values).unwrap(), gpu.upload(&Array2::eye(4)).unwrap());
    Matmul::new(&a, &eye).run_into(spread.view_as_mut(layout).unwrap()).unwrap();
    assert_eq!(as_read(spread.view_as(layout).unwrap()), values);
}

#[test]
#[ignore = "it needs a GPU"]
fn more_tiles_than_a_grids_second_axis_holds() {
    let gpu = gpu();
    let rows = 4_194_241;
    let a = Array2::from_shape_fn([rows, 4], |(i, j)| (i + j) as f32);
    let (on_a, eye) = (gpu.upload(&a).unwrap(), gpu.upload(&Array2::eye(4)).unwrap());
    let softmax =
        Matmul::new(&on_a, &eye).activation(Activation::Softmax).run().unwrap().download().unwrap();
    assert!(softmax.rows().into_iter().all(|row| (row[3] - 0.643_914_3).abs() < 1e-6));
    assert_eq!(
        Matmul::new(&eye, on_a.view().transposed()).run().unwrap().download().unwrap(),
        a.t()
    );
}

#[test]
fn a_misfit_names_both_shapes_and_the_transpose_that_fits() {
    let device = device();
    let message = |a, w| {
        let (a, w) = (device.unwritten::<f32, 2>(a).unwrap(), device.unwritten(w).unwrap());
        refusal(Matmul::new(&a, &w).run(), ErrorKind::Shape)
    };
    assert_eq!(
        message([12288, 209], [30, 12288]),
        "matmul: A is [12288, 209] and W is [30, 12288]: A's 209 columns must equal W's 30 rows.\n\
         Both transposed would fit (`.transposed()` on each view), giving [209, 30]."
    );
    assert!(
        message([2, 3], [4, 3])
            .ends_with("W transposed would fit (`w.transposed()`), giving [2, 4].")
    );
    assert!(message([2, 3], [4, 5]).ends_with("W's 4 rows."));
}

#[test]
fn a_wrong_bias_output_or_device_is_refused_and_nothing_is_written() {
    let device = device();
    let (a, w) = (device.zeros::<f32, 2>([2, 3]).unwrap(), device.zeros([3, 4]).unwrap());
    let (product, short) = (Matmul::new(&a, &w), device.zeros([3]).unwrap());
    assert!(refusal(product.bias(&short).run(), ErrorKind::Shape).contains("bias has 3 elements"));
    let mut out = device.upload(&Array2::ones([4, 2])).unwrap();
    assert_eq!(
        refusal(product.run_into(&mut out), ErrorKind::Shape),
        "matmul: [2, 3] times [3, 4] is [2, 4], but the output is [4, 2]"
    );
    assert_eq!(out.download().unwrap(), Array2::<f32>::ones([4, 2]));

    let mut elsewhere = Device::checking_simulator().zeros([2, 4]).unwrap();
    assert!(
        refusal(product.run_into(&mut elsewhere), ErrorKind::WrongDevice)
            .contains("the output is on")
    );
}

#[test]
fn a_product_takes_only_its_result_and_the_stated_workspace() {
    let device = device();
    let (a, w) = (device.zeros::<f32, 2>([8, 4000]).unwrap(), device.zeros([4000, 8]).unwrap());
    let before = device.allocated_bytes();
    let unsplit = Matmul::new(a.view().slice(1, ..8).unwrap(), w.view().slice(0, ..8).unwrap())
        .run()
        .unwrap();
    assert_eq!(device.allocated_bytes() - before, 8 * 8 * 4);

    let mut out = unsplit;
    Matmul::new(&a, &w).run_into(&mut out).unwrap();
    let with_workspace = device.allocated_bytes();
    Matmul::new(&a, &w).run_into(&mut out).unwrap();
    assert_eq!(device.allocated_bytes(), with_workspace);

    let mut large = device.info().clone();
    large.multiprocessors = 2000;
    for side in (1..60).map(|i| i * i) {
        let Plan { splits, .. } =
            Plan::choose::<f64>([side, side, 1 << 20], Precision::Exact, &large);
        assert!(
            splits == 1 || splits * side * side * 8 <= 32 << 20,
            "{splits} parts of side {side}"
        );
    }
}
