//! Atomics, scattered writes, and blocks that wait for one another.

use crate::support::{device, marked_line, refusal};
use inbounds::ndarray::{Array1, array};
use inbounds::{Blocks, Cause, Device, DeviceChoice, ErrorKind, Fault};
use inbounds_tests::kernels::atomics::*;

macro_rules! check_arithmetic {
    ($device:ident, $($type:ty: $value:expr),+) => {$({
        let values: Array1<$type> = (0..300).map(|i: i64| $value(i * 37 % 101 - 40)).collect();
        let (mut global, mut local) = ($device.zeros([4]).unwrap(), $device.zeros([4]).unwrap());
        let (on_values, mut swapped) = ($device.upload(&values).unwrap(), $device.zeros([300]).unwrap());
        $device.launch(combine::<$type>, (on_values.view(), global.view_mut(), local.view_mut(), swapped.view_mut())).unwrap();
        let with_zero = || values.iter().copied().chain([0 as $type]);
        let expected = [values.sum(), with_zero().reduce(<$type>::min).unwrap(), with_zero().reduce(<$type>::max).unwrap()];
        let global = global.download().unwrap().to_vec();
        assert_eq!(global[..3], expected, stringify!($type));
        assert_eq!(local.download().unwrap().to_vec()[..3], expected, stringify!($type));
        // The swaps lose no value.
        assert_eq!(swapped.download().unwrap().sum() + global[3], expected[0], stringify!($type));
    })+};
}

#[test]
fn each_type_adds_compares_and_swaps_in_both_memories() {
    let device = device();
    check_arithmetic! {
        device,
        u32: |i: i64| i.unsigned_abs() as u32 * 1000,
        i32: |i| i as i32,
        f32: |i| i as f32 / 4.0,
        u64: |i: i64| i.unsigned_abs() << 40,
        i64: |i| i << 40,
        f64: |i| i as f64 + 1.0 / f64::from(1 << 30)
    }
}

#[test]
fn a_nan_gives_way_and_an_unsigned_maximum_has_no_sign() {
    let device = device();
    let (values, mut swapped) =
        (device.upload(&array![f32::NAN, -2.0, 3.0]).unwrap(), device.zeros([3]).unwrap());
    let [mut global, mut local] =
        [(); 2].map(|()| device.upload(&array![0.0, f32::NAN, f32::NAN, 0.0]).unwrap());
    device
        .launch(
            combine::<f32>,
            (values.view(), global.view_mut(), local.view_mut(), swapped.view_mut()),
        )
        .unwrap();
    assert_eq!(global.download().unwrap().to_vec()[1..3], [-2.0, 3.0]);

    let (values, mut swapped) =
        (device.upload(&array![u32::MAX, 1]).unwrap(), device.zeros([2]).unwrap());
    let [mut global, mut local] = [(); 2].map(|()| device.upload(&array![0, 5, 5, 0]).unwrap());
    device
        .launch(
            combine::<u32>,
            (values.view(), global.view_mut(), local.view_mut(), swapped.view_mut()),
        )
        .unwrap();
    assert_eq!(global.download().unwrap().to_vec()[..3], [0, 1, u32::MAX]);
}

#[test]
fn integers_have_bitwise_operations_and_any_update() {
    let device = device();
    macro_rules! check {
        ($type:ty, $shift:literal) => {
            let values: Array1<$type> = (0..201).map(|i| (i * i % 61 | 64) << $shift).collect();
            let (on_values, mut out) =
                (device.upload(&values).unwrap(), device.upload(&array![!0, 0, 0, 0]).unwrap());
            device
                .launch(bitwise::<$type>, (Blocks::exactly(3), on_values.view(), out.view_mut()))
                .unwrap();
            let expected = array![
                64 << $shift,
                values.fold(0, |a, b| a | b),
                values.fold(0, |a, b| a ^ b),
                201
            ];
            assert_eq!(out.download().unwrap(), expected);
        };
    }
    check!(u32, 3);
    check!(i64, 50);
}

fn handed_over(device: &Device, ordered: u32) -> inbounds::Result<Array1<u32>> {
    let (mut data, mut flag) = (device.zeros([128]).unwrap(), device.zeros([1]).unwrap());
    device
        .launch(hand_over, (Blocks::exactly(2), ordered, data.view_mut(), flag.view_mut()))
        .unwrap();
    data.download()
}

#[test]
fn a_release_and_an_acquire_with_their_barriers_hand_data_over() {
    assert_eq!(
        handed_over(&device(), 15).unwrap(),
        Array1::from_shape_fn(128, |i| 7 * (i as u32 % 64))
    );
}

#[test]
fn without_any_one_of_those_it_is_a_race() {
    for ordered in [12, 14, 13, 11, 7] {
        let error = handed_over(&Device::checking_simulator(), ordered).unwrap_err();
        let Fault {
            site, cause: Cause::Race { other, other_block: Some(_), .. }, parameter, ..
        } = error.fault().unwrap()
        else {
            panic!("{error}")
        };
        let mut lines = [site.line, other.line];
        lines.sort_unstable();
        assert_eq!(
            (lines, *parameter),
            (["published", "taken in"].map(marked_line), Some("data")),
            "{error}"
        );
    }
}

/// The sums of a launch of `meet`, with room for 2^13 blocks.
fn meeting(device: &Device, blocks: Blocks, expected: u32) -> inbounds::Result<Array1<u32>> {
    let [mut numbers, mut sums, mut counter] =
        [1 << 13, 1 << 13, 1].map(|len| device.zeros([len]).unwrap());
    device.launch(
        meet,
        (blocks, expected, numbers.view_mut(), sums.view_mut(), counter.view_mut()),
    )?;
    sums.download()
}

#[test]
fn blocks_meet_at_a_counter() {
    for blocks in [8, 50] {
        let sums = meeting(&device(), Blocks::exactly(blocks), blocks as u32).unwrap();
        assert!(sums.iter().take(blocks).all(|&sum| sum as usize == blocks * (blocks - 1) / 2));
    }
}

#[test]
fn a_resident_grid_runs_all_at_once() {
    let device = device();
    let mut count = device.upload(&array![!0, 0, 0, 0]).unwrap();
    let values = device.zeros([5]).unwrap();
    device
        .launch(bitwise::<u32>, (Blocks::resident().at_most(0), values.view(), count.view_mut()))
        .unwrap();
    assert_eq!(count.download().unwrap()[3], 0);
    let sums = meeting(&device, Blocks::resident(), 0).unwrap();
    let blocks = sums.iter().take_while(|&&sum| sum == sums[0]).count();
    assert!(
        blocks >= 2 * device.info().multiprocessors
            && sums[0] as usize == blocks * (blocks - 1) / 2
    );
    assert_eq!(
        refusal(meeting(&device, Blocks::exactly(1 << 31), 0), ErrorKind::Limit),
        "kernel meet: `_` has 2147483648 blocks, and a launch has at most 2147483647: let each take more work"
    );
}

#[test]
fn blocks_together_meet_or_are_refused() {
    let device = device();
    let blocks = device.info().multiprocessors;
    let sums = meeting(&device, Blocks::together(blocks), 0).unwrap();
    assert!(sums.iter().take(blocks).all(|&sum| sum as usize == blocks * (blocks - 1) / 2));
    let message = refusal(meeting(&device, Blocks::together(1 << 20), 0), ErrorKind::Limit);
    assert!(message.starts_with("kernel meet: `_` has 1048576 blocks together, and "), "{message}");
}

#[test]
fn a_lock_orders_plain_accesses() {
    let device = device();
    let (mut total, mut lock) = (device.zeros([1]).unwrap(), device.zeros([1]).unwrap());
    device.launch(locked, (Blocks::exactly(5), total.view_mut(), lock.view_mut())).unwrap();
    assert_eq!(total.download().unwrap()[0], 160 * 159 / 2);
}

fn waited_for(device: &Device, setter: usize) -> inbounds::Result<u32> {
    let mut out = device.zeros([1]).unwrap();
    device.launch(wait_in_block, (setter, out.view_mut())).unwrap();
    Ok(out.download()?[0])
}

#[test]
fn a_thread_can_wait_for_a_later_one() {
    // Racecheck knows barriers alone, so the simulator checks this whatever the device under test.
    for device in [Device::checking_simulator(), Device::open(DeviceChoice::Sim).unwrap()] {
        assert_eq!([1, 32].map(|setter| waited_for(&device, setter).unwrap()), [42; 2]);
    }
}

#[test]
#[ignore = "it needs a GPU, and racecheck does not follow release and acquire"]
fn alone_a_thread_can_wait_for_a_later_one() {
    assert_eq!([1, 32].map(|setter| waited_for(&device(), setter).unwrap()), [42; 2]);
}

#[test]
fn a_wait_that_cannot_end_is_reported() {
    let device = Device::open(DeviceChoice::Sim).unwrap();
    let endless = |error: inbounds::Error| match error.fault().unwrap().clone() {
        Fault {
            cause: Cause::EndlessWait { unstarted, .. }, site, parameter: Some(name), ..
        } => (unstarted, site.line, name),
        other => panic!("{other}"),
    };
    assert_eq!(endless(waited_for(&device, 64).unwrap_err()), (0, marked_line("poll"), "flag"));
    assert_eq!(
        endless(meeting(&device, Blocks::exactly(8), 9).unwrap_err()),
        (0, marked_line("meeting"), "counter")
    );
    assert_eq!(
        endless(meeting(&device, Blocks::exactly(300), 300).unwrap_err()),
        (44, marked_line("meeting"), "counter")
    );
}

#[test]
fn long_work_with_idle_atomics_is_no_wait() {
    let device = device();
    let (x, mut largest) =
        (device.upload(&Array1::from_elem(200_000, 3)).unwrap(), device.zeros([1]).unwrap());
    device.launch(idle_maximum, (Blocks::exactly(1), x.view(), largest.view_mut())).unwrap();
    assert_eq!(largest.download().unwrap()[0], 3);
}

#[test]
fn a_wait_for_a_thread_that_has_faulted_ends_with_its_fault() {
    let device = device();
    let mut flags = device.zeros([1]).unwrap();
    device.launch(wait_for_faulty, (Blocks::exactly(2), 1, flags.view_mut())).unwrap();
    assert_eq!(
        device.sync().unwrap_err().fault().unwrap().cause,
        Cause::OutOfBounds { index: 1, extent: 1 }
    );
    device.launch(wait_for_faulty, (Blocks::exactly(2), 0, flags.view_mut())).unwrap();
    assert_eq!(flags.download().unwrap()[0], 1);
}

fn scattered(device: &Device, place: impl Fn(usize) -> usize) -> inbounds::Result<Array1<u8>> {
    let places = device.upload(&Array1::from_shape_fn(100, |i| place(i) as u32)).unwrap();
    let mut out = device.zeros([100]).unwrap();
    device.launch(scatter, (places.view(), out.view_mut())).unwrap();
    out.download()
}

#[test]
fn any_thread_writes_any_element_and_a_collision_is_a_race() {
    assert_eq!(
        scattered(&device(), |i| i * 7 % 100).unwrap(),
        Array1::from_shape_fn(100, |i| (i * 43 % 100) as u8)
    );
    let error =
        scattered(&Device::checking_simulator(), |i| if i == 70 { 9 } else { i }).unwrap_err();
    let at = format!("tests/src/kernels/atomics.rs:{}", marked_line("scatter"));
    assert_eq!(
        error.to_string(),
        format!(
            "kernel scatter, block 2, thread 6 at {at}: race between blocks: no release and acquire separate this write \
             from the write by block 0, thread 9 at {at} (`out`, element [9])"
        )
    );
}

#[test]
fn an_atomic_on_an_unwritten_tensor_suggests_zeros() {
    let device = Device::checking_simulator();
    let (values, mut out) = (device.zeros([1]).unwrap(), device.unwritten([4]).unwrap());
    device.launch(bitwise::<u32>, (Blocks::exactly(1), values.view(), out.view_mut())).unwrap();
    let message = device.sync().unwrap_err().to_string();
    assert!(
        message.ends_with("make the tensor with `zeros`, not `unwritten` (`out`, element [0])"),
        "{message}"
    );
}
