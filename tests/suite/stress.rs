//! The host under load: many threads and launches, amid drops, faults and a lack of memory.

use crate::support::{device, gpu, is_slow, refusal};
use inbounds::ndarray::{Array1, Array2};
use inbounds::ops::{Matmul, Precision};
use inbounds::{Cause, Device, ErrorKind, Tensor};
use inbounds_tests::kernels::faulty::shifted;
use inbounds_tests::kernels::working::axpy;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const THREADS: usize = 8;
const LAUNCHES_A_ROUND: usize = 50;

/// Downloads `tensor`, counting in `faults` those that any thread has caused meanwhile.
fn download(tensor: &Tensor<f32, 2>, faults: &AtomicUsize) -> Array2<f32> {
    loop {
        match tensor.download() {
            Ok(array) => return array,
            Err(error) => {
                let fault = error.fault().unwrap_or_else(|| panic!("{error}"));
                assert_eq!(fault.cause, Cause::OutOfBounds { index: 9, extent: 4 }, "{fault}");
                faults.fetch_add(1, Relaxed);
            }
        }
    }
}

/// One thread's round: a chain of launches on tensors that are dropped at once, and then a product.
fn round(device: &Device, thread: usize, number: usize, faults: &AtomicUsize) {
    let shape = [3, 16 + (number * 7 + thread) % 90];
    let ones = device.upload(&Array2::<f32>::ones(shape)).unwrap();
    let mut sum = device.zeros(shape).unwrap();
    for launch in 0..LAUNCHES_A_ROUND / 2 {
        let mut term = device.zeros(shape).unwrap();
        device.launch(axpy, ((thread + 1) as f32, ones.view(), term.view_mut())).unwrap();
        device.launch(axpy, (1.0, term.view(), sum.view_mut())).unwrap();
        drop(term);
        if launch == 7 && thread == 0 {
            let (x, mut out) = (device.zeros([4]).unwrap(), device.zeros([1]).unwrap());
            device.launch(shifted, (x.view(), 9, out.view_mut())).unwrap();
        } else if launch == 7 && thread == 1 {
            refusal(device.unwritten::<u8, 1>([1 << 44]), ErrorKind::OutOfMemory);
        }
    }
    let precision = [Precision::Exact, Precision::Split][(number + thread) % 2];
    let product = Matmul::new(&sum, ones.view().transposed()).precision(precision).run().unwrap();
    drop((sum, ones));
    let expected = (LAUNCHES_A_ROUND / 2 * (thread + 1) * shape[1]) as f32;
    assert_eq!(download(&product, faults), Array2::from_elem([3, 3], expected));
}

fn stress(device: &Device, launches: usize) {
    let (rounds, faults) = (launches / THREADS / LAUNCHES_A_ROUND, &AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || {
                (0..rounds).for_each(|number| round(device, thread, number, faults))
            });
        }
    });
    assert_eq!(faults.load(Relaxed), rounds, "each fault is returned once");
    device.release_workspace();
    device.sync().unwrap();
    assert_eq!(device.allocated_bytes(), 0);
}

#[test]
fn threads_drops_faults_and_refusals_leave_every_result_right() {
    let device = device();
    stress(&device, if is_slow(&device) { 800 } else { 8000 });
}

/// Takes all the memory that there is, in pieces of 64 MiB, and counts them.
fn exhaust(device: &Device) -> usize {
    let mut held = Vec::new();
    let full = loop {
        match device.unwritten::<u8, 1>([64 << 20]) {
            Ok(piece) => held.push(piece),
            refused => break refused,
        }
    };
    refusal(full, ErrorKind::OutOfMemory);
    let pieces = held.len();
    drop(held);
    assert_eq!(device.zeros::<u8, 1>([2]).unwrap().download().unwrap(), Array1::zeros(2));
    pieces
}

#[test]
#[ignore = "it needs a GPU to itself: it fills the GPU"]
fn alone_large_load_leaks_nothing() {
    let device = gpu();
    stress(&device, 800);
    let pieces = exhaust(&device);
    stress(&device, 100_000);
    // A module, stream or pinned buffer that outlived its device would add up.
    for _ in 0..40 {
        stress(&gpu(), 400);
    }
    assert!(exhaust(&device) + 1 >= pieces, "fewer than {pieces} pieces of memory are left");
}
