//! Lines of a view, atomic stores, arrays from shared memory, and plain data or optional tiles as parameters.

use crate::support::{device, refusal};
use inbounds::ndarray::{Array1, Array2, array};
use inbounds::{Cause, ErrorKind, TensorViewMut};
use inbounds_device::ByValue;
use inbounds_tests::kernels::working::{
    count_first, mark_parts, pick_line, pick_words, scatter, three_from,
};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// An axis whose position is 0 the first time that it is asked, and far away from then on.
#[derive(Clone, Copy)]
struct Fickle(usize);

impl inbounds::index::Axis for Fickle {
    const NAME: &'static str = "Fickle";
}

impl From<usize> for Fickle {
    fn from(position: usize) -> Self {
        Self(position)
    }
}

impl From<Fickle> for usize {
    fn from(Fickle(position): Fickle) -> Self {
        static ASKED: AtomicBool = AtomicBool::new(false);
        if ASKED.swap(true, Relaxed) { position } else { 0 }
    }
}

#[inbounds::kernel::kernel(threads = 32)]
fn write_far_away(out: inbounds::kernel::TileMut<f32, Fickle>) {
    if inbounds::kernel::thread::index() == 0 {
        out.line::<inbounds::index::Row>(Fickle(1 << 40), 0).set_first([1.0]);
    }
}

#[test]
fn a_line_starts_at_the_position_that_was_checked() {
    let mut out = inbounds::Device::checking_simulator().zeros([2]).unwrap();
    out.device().clone().launch(write_far_away, (out.view_mut(),)).unwrap();
    assert_eq!(out.download().unwrap().to_vec(), [1.0, 0.0]);
}

#[test]
fn a_line_of_words_is_whole_and_aligned_or_none() {
    let device = device();
    let bytes = device.upload(&Array1::from_iter(0..64u8)).unwrap();
    let word = |first: u8| u32::from_le_bytes([0, 1, 2, 3].map(|i| first + i));
    for (strides, start, expected) in [
        ([10, 1], [0, 4], [word(4), word(24), word(44)]),
        ([10, 1], [1, 2], [word(12), word(32), 0]),
        ([10, 1], [0, 2], [9; 3]),
        ([10, 1], [1, 6], [9; 3]),
        ([10, 1], [6, 0], [9; 3]),
        ([10, 1], [0, usize::MAX - 3], [9; 3]),
        ([9, 1], [0, 0], [9; 3]),
        ([2, 2], [0, 0], [9; 3]),
    ] {
        let x = bytes.view_as(inbounds::Layout::strided([5, 9], strides, 0).unwrap()).unwrap();
        let mut out = device.upload(&array![9, 9, 9]).unwrap();
        device.launch(pick_words, (x, ByValue(start), out.view_mut())).unwrap();
        assert_eq!(out.download().unwrap().to_vec(), expected, "{strides:?} {start:?}");
    }
}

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
        let part = out.view_mut().slice(0, range).unwrap().step_by(0, step).unwrap();
        device.launch(mark_parts, (Some(part),)).unwrap();
        assert_eq!(out.download().unwrap().to_vec(), expected);
    }
}

#[test]
fn atomic_stores_may_meet_but_not_miss_the_view() {
    let device = device();
    let to = device.upload(&Array1::from_shape_fn(100, |i| (99 - i as u32) / 2)).unwrap();
    let mut out = device.unwritten([50]).unwrap();
    device.launch(scatter, (to.view(), out.view_mut())).unwrap();
    assert!(out.download().unwrap().iter().zip(0..).all(|(from, place)| (99 - from) / 2 == place));

    device.launch(scatter, (to.view(), out.view_mut().slice(0, ..49).unwrap())).unwrap();
    let cause = device.sync().unwrap_err().fault().unwrap().cause.clone();
    assert_eq!(cause, Cause::OutOfBounds { index: 49, extent: 49 });
}

#[test]
fn an_array_from_a_shared_slice_must_lie_inside() {
    let device = device();
    let mut out = device.zeros([2, 3]).unwrap();
    let absent = || None::<TensorViewMut<'_, u32, 2>>;
    device.launch(three_from, (2, absent(), out.view_mut(), 5)).unwrap();
    assert_eq!(out.download().unwrap(), array![[2, 3, 4], [12, 13, 14]]);
    for (start, extent, index) in
        [(3, 5, 5), (0, 2, 2), (1 << 32, 5, (1 << 32) + 2), (usize::MAX, 5, usize::MAX)]
    {
        device.launch(three_from, (start, absent(), out.view_mut(), extent)).unwrap();
        let cause = device.sync().unwrap_err().fault().unwrap().cause.clone();
        assert_eq!(cause, Cause::OutOfBounds { index, extent });
    }
}

#[test]
fn an_optional_tile_is_checked_and_cut_like_any_other() {
    let device = device();
    let (mut again, mut out) = (device.zeros([2, 3]).unwrap(), device.zeros([2, 3]).unwrap());
    device.launch(three_from, (0, Some(again.view_mut()), out.view_mut(), 3)).unwrap();
    assert_eq!(again.download().unwrap(), array![[0, 1, 2], [10, 11, 12]]);
    let short = again.view_mut().slice(0, ..1).unwrap();
    let launched = device.launch(three_from, (0, Some(short), out.view_mut(), 3));
    assert!(refusal(launched, ErrorKind::Shape).contains("axis Row"));
}

#[test]
fn a_launch_needs_one_tile_that_is_there() {
    let launched = device().launch(mark_parts, (None::<TensorViewMut<'_, u32, 1>>,));
    assert!(refusal(launched, ErrorKind::Value).contains("every tile argument is `None`"));
}

#[test]
fn the_start_of_a_shared_slice_must_lie_inside() {
    let device = device();
    let mut out = device.zeros([1]).unwrap();
    for len in [0, 3, 5] {
        device.launch(count_first, (len, out.view_mut(), 5)).unwrap();
        assert_eq!(out.download().unwrap(), array![len as u32]);
    }
    device.launch(count_first, (6, out.view_mut(), 5)).unwrap();
    let cause = device.sync().unwrap_err().fault().unwrap().cause.clone();
    assert_eq!(cause, Cause::OutOfBounds { index: 6, extent: 5 });
}
