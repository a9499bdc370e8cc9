//! Tensors, their views and their lifetimes.

use crate::support::{device, refusal};
use inbounds::ndarray::{Array2, Array3, arr0, array, s};
use inbounds::ops::Matmul;
use inbounds::{Device, DeviceChoice, ErrorKind, Layout};
use inbounds_tests::kernels::working::axpy;

#[test]
fn any_ndarray_view_goes_up_and_comes_back() {
    let device = device();
    let cube = Array3::from_shape_fn([3, 4, 5], |(i, j, k)| (20 * i + 5 * j + k) as i16);
    for view in
        [cube.view(), cube.t(), cube.slice(s![..;-1, 1.., ..;2]), cube.slice(s![.., ..0, ..])]
    {
        assert_eq!(device.upload(&view).unwrap().download().unwrap(), view);
    }
    assert_eq!(device.upload(&arr0(7u8)).unwrap().download().unwrap(), arr0(7));
}

#[test]
fn a_layout_must_fit_and_an_output_must_not_overlap() {
    let mut tensor = device().zeros::<f32, 1>([12]).unwrap();
    let too_long = Layout::strided([3, 4], [4, 1], 1).unwrap();
    assert!(
        refusal(tensor.view_as(too_long), ErrorKind::Layout)
            .contains("13 elements, and this one has 12")
    );
    let overlapping = Layout::strided([3, 4], [3, 1], 0).unwrap();
    tensor.view_as(overlapping).unwrap();
    assert!(
        refusal(tensor.view_as_mut(overlapping), ErrorKind::Layout)
            .contains("strides [3, 1] may overlap")
    );
}

#[test]
fn the_parts_of_a_split_view_can_be_input_and_output() {
    let device = device();
    let mut both = device.upload(&array![[1.0, 10.0], [2.0, 20.0]]).unwrap();
    let (left, right) = both.view_mut().split_at(1, 1).unwrap();
    device.launch(axpy, (3.0, left.view(), right)).unwrap();
    assert_eq!(both.download().unwrap(), array![[1.0, 13.0], [2.0, 26.0]]);
}

#[test]
fn tensors_can_be_dropped_or_leaked_while_in_use() {
    let device = device();
    let mut y = device.zeros([64, 512]).unwrap();
    for turn in 0..20 {
        let x = device.upload(&Array2::ones([64, 512])).unwrap();
        device.launch(axpy, (1.0, x.view(), y.view_mut())).unwrap();
        if turn == 7 {
            std::mem::forget(x)
        } else {
            drop(x)
        }
        // This is likely to get the memory that `x` had.
        device.zeros::<f32, 2>([64, 512]).unwrap();
    }
    drop(device);
    assert_eq!(y.download().unwrap(), Array2::from_elem([64, 512], 20.0));
    assert_eq!(y.device().allocated_bytes(), 2 * 64 * 512 * 4);
}

#[test]
fn views_reshape_and_cast_without_a_copy() {
    let mut x = device().upload(&array![[1.0f32, 2.0], [3.0, 4.0]]).unwrap();
    assert_eq!(x.view().reshape([4]).unwrap().download().unwrap(), array![1.0, 2.0, 3.0, 4.0]);
    refusal(x.view().transposed().reshape([4]), ErrorKind::Layout);
    let mut bits = x.view_mut().diagonal::<1>().unwrap().cast::<u32>().unwrap();
    bits.upload(&array![0, 0.5f32.to_bits()]).unwrap();
    assert_eq!(x.download().unwrap(), array![[0.0, 2.0], [3.0, 0.5]]);
    assert!(refusal(x.view().transposed().cast::<f64>(), ErrorKind::Layout).contains("contiguous"));
}

#[test]
fn a_region_of_the_workspace_has_the_bytes_that_were_asked_for() {
    let device = device();
    let shapes = device.with_workspace([12, 0, 12], |[first, empty, last]| {
        assert!(refusal(last.shaped::<f32, 1>([4]), ErrorKind::Layout).contains("12 bytes"));
        Ok((first.shaped::<f32, 1>([3])?.shape(), empty.shaped::<f64, 2>([5, 0])?.shape()))
    });
    assert_eq!(shapes.unwrap(), ([3], [5, 0]));
    device.release_unused_memory().unwrap();
    device.with_workspace([0], |[empty]| empty.shaped::<u8, 1>([0]).map(drop)).unwrap();
    assert_eq!(device.allocated_bytes(), 0);
}

#[test]
fn running_out_of_memory_is_an_error_and_the_device_goes_on() {
    let device = device();
    assert!(
        refusal(device.unwritten::<f32, 1>([1 << 48]), ErrorKind::OutOfMemory)
            .contains("1125899906842624 bytes")
    );
    refusal(device.unwritten::<f64, 1>([1 << 62]), ErrorKind::OutOfMemory);
    refusal(device.unwritten::<u8, 2>([1 << 40, 1 << 40]), ErrorKind::Layout);
    assert_eq!(device.zeros::<u8, 1>([2]).unwrap().download().unwrap(), array![0, 0]);
}

#[test]
fn threads_share_a_device_and_its_workspace() {
    let device = device();
    std::thread::scope(|scope| {
        for value in [1.0, 2.0, 3.0, 4.0f32] {
            let device = &device;
            scope.spawn(move || {
                let a = device.upload(&Array2::from_elem([4, 2048], value)).unwrap();
                for _ in 0..5 {
                    let gram = Matmul::new(&a, a.view().transposed()).run().unwrap();
                    assert_eq!(
                        gram.download().unwrap(),
                        Array2::from_elem([4, 4], 2048.0 * value * value)
                    );
                }
            });
        }
    });
}

#[test]
fn asking_for_a_missing_gpu_never_gives_the_simulator() {
    refusal(Device::open(DeviceChoice::Cuda(4096)), ErrorKind::Unavailable);
    assert_eq!("cuda:3".parse::<DeviceChoice>().unwrap(), DeviceChoice::Cuda(3));
    assert!(
        refusal("gpu".parse::<DeviceChoice>(), ErrorKind::Unavailable)
            .contains("auto, cuda, cuda:N or sim")
    );
}
