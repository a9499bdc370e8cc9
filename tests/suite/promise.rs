//! The five faults of `docs/safety.md`. Each message that the page shows is the real one.

use crate::support::device;
use inbounds::ndarray::Array2;
use inbounds::ops::{Lu, Matmul};
use inbounds::{Bytes, Device, Result};
use inbounds_tests::kernels::faulty::{one_row, shifted};
use std::fmt::Debug;

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[track_caller]
fn is_shown(message: &str) {
    let page = include_str!("../../docs/safety.md");
    assert!(squeezed(page).contains(&squeezed(message)), "the page lacks:\n{message}");
}

#[track_caller]
fn fails_as_shown<T: Debug>(result: Result<T>) {
    is_shown(&result.unwrap_err().to_string());
}

/// The page shows the first line of each of these compile-fail tests' messages, less any list of parameters.
macro_rules! do_not_compile_as_shown {
    ($($name:literal),+) => {$(
        is_shown(include_str!(concat!("../compile-fail/", $name, ".stderr")).lines().next().unwrap().split(" `(f32").next().unwrap());
    )+};
}

#[test]
fn samples_and_weights_that_do_not_fit() {
    let device = device();
    let [a, w] =
        [[12288, 209], [30, 12288]].map(|shape| device.unwritten::<f32, 2>(shape).unwrap());
    fails_as_shown(Matmul::new(&a, &w).run());
    do_not_compile_as_shown!("mixed_types_in_matmul");
}

#[test]
fn a_grid_that_does_not_match_its_array() {
    let device = device();
    let (x, mut out) = (device.zeros([100]).unwrap(), device.zeros([100]).unwrap());
    device.launch(shifted, (x.view(), 1, out.view_mut())).unwrap();
    fails_as_shown(device.sync());
    do_not_compile_as_shown!("wrong_axis", "grid_as_argument");
}

#[test]
fn a_flat_buffer_taken_for_rows() {
    fails_as_shown(device().upload_pitched(&Array2::<f32>::ones([4, 5]), Some(Bytes(16))));
    do_not_compile_as_shown!("wrong_rank", "reference_parameter");
}

#[test]
fn a_matrix_taken_for_a_batch() {
    fails_as_shown(Lu::of(&device().zeros::<f64, 3>([10, 10, 3]).unwrap()).map(drop));
    do_not_compile_as_shown!("matrix_as_batch");
}

#[test]
fn a_kernel_for_one_row_on_many_threads() {
    let device = Device::checking_simulator();
    for mistake in 0..3 {
        let mut sums = device.zeros([1]).unwrap();
        device.launch(one_row, (mistake, sums.view_mut())).unwrap();
        fails_as_shown(device.sync());
    }
}
