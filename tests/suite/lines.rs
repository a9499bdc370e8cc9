//! Lines of a view, and plain data as a parameter.

use crate::support::device;
use inbounds::ndarray::{Array2, array};
use inbounds_device::ByValue;
use inbounds_tests::kernels::working::{mark_parts, pick_line};

#[test]
fn a_line_ends_at_the_edge_and_is_empty_outside() {
    let device = device();
    let x = Array2::from_shape_fn([3, 7], |(row, col)| (10 * row + col + 10) as u16);
    let x = device.upload(&x).unwrap();
    for (choice, len, expected) in [
        ([1, 2, 1, 1], 5, [22, 23, 24, 25, 9]),
        ([1, 2, 1, 1], 2, [22, 23, 9, 9, 9]),
        ([1, 2, 1, 2], 5, [22, 24, 26, 0, 9]),
        ([1, 6, 0, 1], 5, [26, 36, 0, 0, 9]),
        ([0, 0, 0, usize::MAX], 5, [10, 0, 0, 0, 9]),
        ([3, 0, 1, 1], 5, [0, 0, 0, 0, 9]),
        ([0, usize::MAX, 1, 1], 5, [0, 0, 0, 0, 9]),
        ([0, 0, 2, 1], 5, [0, 0, 0, 0, 9]),
    ] {
        let mut out = device.upload(&array![9, 9, 9, 9, 9]).unwrap();
        let part = out.view_mut().slice(0, ..len).unwrap();
        device.launch(pick_line, (x.view(), ByValue(choice), part)).unwrap();
        assert_eq!(out.download().unwrap().to_vec(), expected, "{choice:?}");
    }
}

#[test]
fn a_line_splits_at_16_byte_boundaries() {
    let device = device();
    for (range, step, expected) in [
        (1..11, 1, [0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 0]),
        (4..12, 1, [0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2]),
        (1..3, 1, [0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
        (3..6, 1, [0, 0, 0, 1, 3, 3, 0, 0, 0, 0, 0, 0]),
        (0..12, 2, [1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0]),
    ] {
        let mut out = device.zeros([12]).unwrap();
        let part = out.view_mut().slice(0, range).unwrap().step(0, step).unwrap();
        device.launch(mark_parts, (part,)).unwrap();
        assert_eq!(out.download().unwrap().to_vec(), expected);
    }
}
