//! A failed check or a panic in a kernel is an error, and the device goes on.

use crate::support::{device, marked_line};
use inbounds::ndarray::{Array1, Array2};
use inbounds::{Cause, Device, Fault};
use inbounds_tests::kernels::faulty::{one_mistake, shifted};

/// Launches `shifted` from 100 elements into `len`.
fn shift(device: &Device, by: usize, len: usize) -> inbounds::Result<Array1<f32>> {
    let x = device.upload(&Array1::range(0.0, 100.0, 1.0)).unwrap();
    let mut out = device.zeros([len]).unwrap();
    device.launch(shifted, (x.view(), by, out.view_mut())).expect("a launch does not wait");
    out.download()
}

#[test]
fn an_index_out_of_bounds_is_reported_and_the_next_launch_is_right() {
    let device = device();
    let error = shift(&device, 1, 100).unwrap_err();
    let line = marked_line("shifted");
    assert_eq!(
        error.to_string(),
        format!(
            "kernel shifted, block 3, thread 3 at tests/src/kernels/faulty.rs:{line}: \
             index 100 is out of bounds for an extent of 100 (`x`, axis Row)"
        )
    );
    assert_eq!(shift(&device, 1, 99).unwrap(), Array1::range(1.0, 100.0, 1.0));
}

#[test]
fn checks_survive_wrapping_and_huge_indices() {
    let device = device();
    for by in [usize::MAX, 1 << 32, 1 << 62, 1 << 63] {
        let cause = shift(&device, by, 1).unwrap_err().fault().unwrap().cause.clone();
        assert_eq!(cause, Cause::OutOfBounds { index: by, extent: 100 });
    }
    assert!(shift(&device, usize::MAX, 1).unwrap_err().to_string().contains("index -1 is out"));
}

#[test]
fn when_every_thread_faults_one_whole_record_is_kept() {
    let error = shift(&device(), 1000, 50_000).unwrap_err();
    let Fault { block, site, cause, .. } = error.fault().unwrap();
    assert_eq!(*cause, Cause::OutOfBounds { index: 1000 + 32 * block + site.thread, extent: 100 });
}

#[test]
fn the_first_fault_wins_and_is_returned_once() {
    let device = device();
    let (x, mut out) = (device.zeros([4]).unwrap(), device.zeros([1]).unwrap());
    for by in [0, 7, 0, 9] {
        device.launch(shifted, (x.view(), by, out.view_mut())).unwrap();
    }
    assert_eq!(
        device.sync().unwrap_err().fault().unwrap().cause,
        Cause::OutOfBounds { index: 7, extent: 4 }
    );
    device.sync().unwrap();
}

#[test]
fn every_kind_of_check_names_its_line_and_writes_nothing() {
    let device = device();
    let outside = |index, extent| Some(Cause::OutOfBounds { index, extent });
    let misaligned = |index| Some(Cause::Misaligned { index, multiple: 4 });
    for (mistake, index, mark, cause) in [
        (0, 2, "past the tile", outside(2, 2)),
        (1, 2, "vector", misaligned(2)),
        (1, 4, "vector", outside(7, 4)),
        (1, usize::MAX - 3, "vector", outside(usize::MAX, 4)),
        (2, 36, "shared array", outside(36, 36)),
        (2, 1 << 32, "shared array", outside(1 << 32, 36)),
        (3, 5, "shared slice", outside(5, 5)),
        (4, 8, "window", outside(8, 4)),
        (4, 1, "window", misaligned(1)),
        (9, 2, "runs", outside(5, 5)),
        (9, 1, "runs", Some(Cause::Misaligned { index: 1, multiple: 2 })),
        (9, 1 << 63, "runs", outside((1 << 33) - 1, 5)),
        (10, 4, "many runs", outside(6, 5)),
        (10, (1 << 63) + 1, "many runs", outside((1 << 33) - 2, 5)),
        (11, 0, "step", None),
        (5, 2, "row", outside(2, 2)),
        (6, 3, "assertion", None),
        (7, 3, "local array", None),
        (8, 0, "division", None),
    ] {
        let mut out = device.zeros([4, 8]).unwrap();
        device
            .launch(one_mistake, (mistake, index, out.view_mut().slice(1, ..4).unwrap(), 5))
            .unwrap();
        let fault = device.sync().unwrap_err().fault().unwrap().clone();
        assert_eq!((fault.kernel, fault.site.thread), ("one_mistake", 5), "{mark}");
        assert_eq!(
            (&*fault.site.file, fault.site.line),
            ("tests/src/kernels/faulty.rs", marked_line(mark))
        );
        match cause {
            Some(cause) => assert_eq!(fault.cause, cause),
            None => assert!(matches!(fault.cause, Cause::Panic { .. }), "{fault}"),
        }
        if mark == "assertion" {
            assert!(fault.to_string().ends_with("panicked: index 3 is too large"));
        }
        assert_eq!(out.download().unwrap(), Array2::<f32>::zeros([4, 8]));
    }
}
