//! What a launch refuses before it starts.

use crate::support::{device, gpu, refusal};
use inbounds::ndarray::Array2;
use inbounds::{Device, ErrorKind};
use inbounds_device::prelude::*;
use inbounds_tests::kernels::faulty::{one_mistake, two_faced};
use inbounds_tests::kernels::working::{axpy, first_pivot, histogram, identify};

#[test]
fn only_auto_has_a_reason_for_the_simulator() {
    use inbounds::{Device, DeviceChoice};
    let auto = Device::open(DeviceChoice::Auto).unwrap();
    let reason = auto.new_queue().unwrap().fallback_reason().map(ToString::to_string);
    assert_eq!(reason.is_some(), auto.info().choice == DeviceChoice::Sim);
    if let Err(cause) = Device::gpu_count() {
        assert_eq!(reason, Some(cause.to_string()));
    }
    assert!(Device::open(DeviceChoice::Sim).unwrap().fallback_reason().is_none());
}

#[test]
fn axes_of_one_name_must_agree() {
    let device = device();
    let (x, mut y) = (device.zeros([3, 5]).unwrap(), device.zeros([3, 4]).unwrap());
    assert_eq!(
        refusal(device.launch(axpy, (2.0, x.view(), y.view_mut())), ErrorKind::Shape),
        "kernel axpy: `y` is [3, 4], which makes axis Col 4 long, but in `x` it is 5: \
         axes of one name must have one extent"
    );
    let (mut oblong, mut pivots) =
        (device.zeros([1, 2, 3]).unwrap(), device.zeros([1, 2]).unwrap());
    let mut flags = device.zeros([1]).unwrap();
    let result =
        device.launch(first_pivot, (oblong.view_mut(), pivots.view_mut(), flags.view_mut()));
    assert!(
        refusal(result, ErrorKind::Shape).contains("axis Side 3 long, but in `matrices` it is 2")
    );
}

#[test]
fn a_tensor_of_another_device_is_refused() {
    let (here, there) = (device(), device());
    let (x, mut y) = (there.zeros([1, 1]).unwrap(), here.zeros([1, 1]).unwrap());
    let result = here.launch(axpy, (2.0, x.view(), y.view_mut()));
    assert!(refusal(result, ErrorKind::WrongDevice).contains("`x` is on another opening of"));
}

#[test]
fn alignment_is_proved_not_assumed() {
    let device = device();
    let [mut wide, mut odd] = [[64, 8], [64, 5]].map(|shape| device.zeros(shape).unwrap());
    let refused = |view| refusal(device.launch(identify, (view,)), ErrorKind::Alignment);
    assert!(refused(odd.view_mut().slice(1, ..4).unwrap()).contains("strides [5, 1]"));
    let (left, right) = wide.view_mut().split_at(0, 32).unwrap();
    assert!(refused(left.slice(1, 1..5).unwrap()).contains("offset 1"));
    assert!(refused(right.step_by(1, 2).unwrap()).contains("strides [8, 2]"));
}

#[test]
fn limits_are_errors() {
    let device = device();
    let mut out = device.zeros([2, 8]).unwrap();
    for len in [1 << 20, 1 << 30, 1 << 62, usize::MAX] {
        let result = device.launch(one_mistake, (3, 0, out.view_mut(), len));
        assert!(refusal(result, ErrorKind::Limit).contains("bytes of shared memory"));
    }
    let (one, mut bins) = (device.zeros([1]).unwrap(), device.zeros([1]).unwrap());
    let endless = one.view().broadcast([1 << 42]).unwrap();
    let result = device.launch(histogram, (endless, bins.view_mut(), 1));
    assert!(refusal(result, ErrorKind::Limit).contains("makes 4398046512 tiles of [1000]"));
}

#[test]
fn all_of_a_blocks_shared_memory_can_be_used() {
    let device = device();
    let len = (device.info().shared_bytes - 36 * 4) / 4;
    let mut out = device.zeros([2, 8]).unwrap();
    device.launch(one_mistake, (3, len - 1, out.view_mut(), len)).unwrap();
    device.sync().unwrap();
    refusal(device.launch(one_mistake, (3, 0, out.view_mut(), len + 1)), ErrorKind::Limit);
}

/// This file is not given to the PTX builder.
#[kernel(threads = 32)]
fn host_only(
    x: TileMut<f32, (Row, Col), inbounds::index::AnyTile, Aligned>,
    _y: TileMut<f32, Row, Tile1<1>>,
) {
    x.cells().for_each(|cell| cell.set(1.0));
}

#[test]
fn tilings_must_agree_and_keep_their_alignment() {
    let device = Device::checking_simulator();
    let (mut x, mut y) = (device.zeros([3, 8]).unwrap(), device.zeros([3]).unwrap());
    let mut launch = |tile| device.launch(host_only, (x.view_mut().tiles(tile), y.view_mut()));
    assert!(refusal(launch([1, 4]), ErrorKind::Shape).contains("3 tiles of [1], but `x` has 6"));
    assert!(refusal(launch([3, 3]), ErrorKind::Alignment).contains("tiles [3, 3] of `x`"));
    assert!(refusal(launch([0, 4]), ErrorKind::Layout).contains("at least 1"));
    launch([1, 8]).unwrap();
    assert_eq!(x.download().unwrap(), Array2::<f32>::ones([3, 8]));
}

#[test]
#[ignore = "it needs a GPU"]
fn gpu_code_must_exist_and_have_the_hosts_signature() {
    let gpu = gpu();
    let (mut x, mut y) = (gpu.zeros([1, 8]).unwrap(), gpu.zeros([1]).unwrap());
    let result = gpu.launch(host_only, (x.view_mut(), y.view_mut()));
    assert!(refusal(result, ErrorKind::Unavailable).contains("build.rs"));
    assert!(
        refusal(gpu.launch(two_faced, (y.view_mut(),)), ErrorKind::Unavailable)
            .contains("signature")
    );
}

#[test]
#[should_panic(expected = "only from a kernel")]
fn device_functions_panic_outside_a_kernel() {
    block::sync();
}

#[kernel(threads = 32)]
fn crossed(_x: TileView<f32, (Row, Col), Tile2<4, 4>>, _y: TileMut<f32, (Col, Row), Tile2<4, 4>>) {}

#[test]
fn a_block_gets_the_same_part_of_an_axis_in_each_tile() {
    let device = Device::checking_simulator();
    let launch = |[rows, cols]: [usize; 2]| {
        let (x, mut y) = (device.zeros([rows, cols]).unwrap(), device.zeros([cols, rows]).unwrap());
        device.launch(crossed, (x.view(), y.view_mut()))
    };
    launch([4, 12]).unwrap();
    assert!(
        refusal(launch([8, 8]), ErrorKind::Shape)
            .contains("different parts of axis Col in `_x` and `_y`")
    );
}
