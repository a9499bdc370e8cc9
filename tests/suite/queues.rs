//! Several queues of one device, events, and transfers that do not wait.

use crate::support::{Placed, device, gpu, is_slow, placements, refusal, runner};
use inbounds::ndarray::{Array1, Array2, array};
use inbounds::ops::{Matmul, scale};
use inbounds::{Cause, Device, DeviceChoice, ErrorKind, Tensor};
use inbounds_tests::kernels::faulty::shifted;
use inbounds_tests::kernels::working::axpy;

/// Queues some milliseconds of work on a GPU, so that the host gets ahead of it.
pub(crate) fn keep_busy(device: &Device) {
    let side = if is_slow(device) { 8 } else { 3000 };
    let zeros = device.zeros::<f32, 2>([side, side]).unwrap();
    (0..4).for_each(|_| drop(Matmul::new(&zeros, &zeros).run().unwrap()));
}

/// Queues a kernel that reads element 9 of 4.
pub(crate) fn cause_fault(device: &Device) -> inbounds::Result<Tensor<f32, 1>> {
    let (x, mut out) = (device.zeros([4])?, device.zeros([1])?);
    device.launch(shifted, (x.view(), 9, out.view_mut())).map(|()| out)
}

#[track_caller]
pub(crate) fn assert_is_that_fault<T: std::fmt::Debug>(result: inbounds::Result<T>) {
    let error = result.unwrap_err();
    assert_eq!(error.fault().unwrap().cause, Cause::OutOfBounds { index: 9, extent: 4 }, "{error}");
}

#[test]
fn a_tensor_takes_its_order_to_another_queue() {
    let first = device();
    let second = first.new_queue().unwrap();
    assert!(first != second && first.info() == second.info());
    let mut x = first.upload(&Array2::<f32>::ones([30, 70])).unwrap();
    for turn in 0..6 {
        let queue = if turn % 2 == 0 { &second } else { &first };
        keep_busy(x.device());
        scale(&mut x, 2.0).unwrap();
        x.move_to(queue).unwrap();
        assert_eq!(x.device(), queue);
        let ones = queue.upload(&Array2::ones([30, 70])).unwrap();
        queue.launch(axpy, (1.0, ones.view(), x.view_mut())).unwrap();
    }
    assert_eq!(x.download().unwrap(), Array2::from_elem([30, 70], 127.0));
    [&first, &second].into_iter().for_each(Device::release_workspace);
    assert_eq!([first.allocated_bytes(), second.allocated_bytes()], [30 * 70 * 4, 0]);
}

#[test]
fn a_tensor_is_used_only_in_its_queue() {
    let (first, stranger) = (device(), device());
    let second = first.new_queue().unwrap();
    let (x, mut y) = (first.zeros::<f32, 2>([2, 2]).unwrap(), second.zeros([2, 2]).unwrap());
    let text = refusal(second.launch(axpy, (1.0, x.view(), y.view_mut())), ErrorKind::WrongDevice);
    assert!(text.contains("`x` is on another queue of") && text.contains("`move_to`"), "{text}");
    assert!(refusal(y.move_to(&stranger), ErrorKind::WrongDevice).contains("another opening"));
    assert_eq!((y.device(), y.download().unwrap()), (&second, Array2::zeros([2, 2])));
    refusal(stranger.wait_for(&first.event().unwrap()), ErrorKind::WrongDevice);
    refusal(stranger.event().unwrap().since(&first.event().unwrap()), ErrorKind::WrongDevice);
}

#[test]
fn queues_and_moved_tensors_can_be_dropped_or_leaked_while_in_use() {
    let home = device();
    let mut sum = home.zeros([64, 512]).unwrap();
    for turn in 0..12 {
        let away = home.new_queue().unwrap();
        let mut x = away.upload(&Array2::ones([64, 512])).unwrap();
        keep_busy(&away);
        scale(&mut x, 3.0).unwrap();
        x.move_to(&home).unwrap();
        home.launch(axpy, (1.0, x.view(), sum.view_mut())).unwrap();
        drop(x);
        // These are likely to get the memory that `x` had, if it is free too soon.
        away.zeros::<f32, 2>([64, 512]).unwrap();
        home.zeros::<f32, 2>([64, 512]).unwrap();
        if turn == 7 {
            std::mem::forget(away);
        }
    }
    assert_eq!(sum.download().unwrap(), Array2::from_elem([64, 512], 36.0));
    assert_eq!(home.allocated_bytes(), 64 * 512 * 4);
}

#[test]
fn a_fault_follows_its_tensor_and_comes_back_once() {
    let (first, stranger) = (device(), device());
    let second = first.new_queue().unwrap();
    keep_busy(&first);
    let mut spoilt = cause_fault(&first).unwrap();
    spoilt.move_to(&second).unwrap();
    stranger.sync().unwrap();
    assert_is_that_fault(spoilt.download());
    first.sync().unwrap();
    second.sync().unwrap();

    let mut host = first.pinned([1]).unwrap();
    cause_fault(&first).unwrap().view().download_async(&mut host).unwrap();
    // A later upload does not hide it.
    second.zeros([1]).unwrap().view_mut().upload_async(&mut host).unwrap();
    assert_is_that_fault(host.wait());
    first.sync().unwrap();
    assert_eq!(host.wait().unwrap().len(), 1);
}

#[test]
fn events_order_and_time_the_queues() {
    let first = device();
    let second = first.new_queue().unwrap();
    keep_busy(&first);
    let start = first.event().unwrap();
    keep_busy(&first);
    let middle = first.event().unwrap();
    second.wait_for(&middle).unwrap();
    let end = second.event().unwrap();
    end.wait().unwrap();
    assert!(start.is_done().unwrap() && middle.is_done().unwrap());
    let (busy, whole) = (middle.since(&start).unwrap(), end.since(&start).unwrap());
    assert!(!busy.is_zero() && busy <= whole, "{busy:?} of {whole:?}");
    assert!(start.since(&end).unwrap().is_zero());
}

#[test]
#[ignore = "it needs a GPU to itself: another test that loads a kernel would hold it up"]
fn alone_large_work_in_one_queue_holds_up_neither_the_host_nor_another() {
    let busy = gpu();
    let idle = busy.new_queue().unwrap();
    let (mut early, mut late) = (busy.pinned([4]).unwrap(), busy.pinned([4]).unwrap());
    let (x, y) = (busy.upload(&array![1, 2, 3, 4]).unwrap(), idle.upload(&array![5]).unwrap());
    keep_busy(&busy);
    x.view().download_async(&mut early).unwrap();
    (0..40).for_each(|_| keep_busy(&busy));
    x.view().download_async(&mut late).unwrap();
    assert_eq!((early.wait().unwrap().sum(), y.download().unwrap()), (10, array![5]));
    assert!(!late.is_done().unwrap() && !busy.event().unwrap().is_done().unwrap());
    assert_eq!(late.wait().unwrap().sum(), 10);
}

#[test]
fn pinned_memory_goes_up_to_any_view_and_comes_back() {
    let device = device();
    let cases = (0usize..20, 0usize..40, placements());
    let outcome = runner(&device, 40).run(&cases, |(rows, cols, at)| {
        let values = Array2::from_shape_fn([rows, cols], |(i, j)| (i * 100 + j) as i16);
        let mut placed = Placed::new(&device, &Array2::zeros([rows, cols]), at, -1);
        let [mut up, mut down] = [(); 2].map(|()| device.pinned([rows, cols]).unwrap());
        assert!(down.wait().unwrap().iter().all(|&value| value == 0));
        up.wait().unwrap().assign(&values);
        placed.view_mut().upload_async(&mut up).unwrap();
        placed.view().download_async(&mut down).unwrap();
        assert_eq!(down.wait().unwrap(), values);
        assert_eq!(placed.download(), values);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_refused_transfer_keeps_its_buffer() {
    let device = device();
    let (mut host, mut x) = (device.pinned([3]).unwrap(), device.zeros([4]).unwrap());
    host.wait().unwrap().fill(7u8);
    let text = refusal(x.view_mut().upload_async(&mut host), ErrorKind::Shape);
    assert!(text.contains("[4]") && text.contains("[3]"), "{text}");
    refusal(x.view().download_async(&mut host), ErrorKind::Shape);
    assert_eq!((host.shape(), host.wait().unwrap().to_vec()), ([3], vec![7; 3]));
    refusal(device.pinned::<u8, 1>([1 << 50]), ErrorKind::OutOfMemory);

    let checking = Device::checking_simulator();
    refusal(
        checking.unwritten([3]).unwrap().view().download_async(&mut host),
        ErrorKind::Unwritten,
    );
}

#[test]
fn one_buffer_orders_its_transfers_on_any_queues() {
    let first = device();
    let values = Array1::from_iter(0..5000u32);
    let x = first.upload(&values).unwrap();
    for other in [first.new_queue().unwrap(), device(), Device::open(DeviceChoice::Sim).unwrap()] {
        let (mut host, mut y) = (other.pinned([5000]).unwrap(), other.zeros([5000]).unwrap());
        keep_busy(&first);
        x.view().download_async(&mut host).unwrap();
        y.view_mut().upload_async(&mut host).unwrap();
        assert_eq!(y.download().unwrap(), values);
    }
}

#[test]
fn pinned_memory_can_be_dropped_or_leaked_during_a_transfer() {
    let device = device();
    let mut sum = device.zeros([64, 512]).unwrap();
    for turn in 0..8 {
        let [mut up, mut down] = [(); 2].map(|()| device.pinned([64, 512]).unwrap());
        let mut x = device.unwritten([64, 512]).unwrap();
        up.wait().unwrap().fill(1.0);
        keep_busy(&device);
        x.view_mut().upload_async(&mut up).unwrap();
        device.launch(axpy, (1.0, x.view(), sum.view_mut())).unwrap();
        x.view().download_async(&mut down).unwrap();
        drop(x);
        if turn == 5 {
            std::mem::forget([up, down]);
        } else {
            drop([up, down]);
        }
        // This is likely to get the memory that one of them had.
        let mut next = device.pinned::<f32, 2>([64, 512]).unwrap();
        device.sync().unwrap();
        assert_eq!(next.wait().unwrap().sum(), 0.0);
    }
    let mut last = device.pinned([64, 512]).unwrap();
    sum.view().download_async(&mut last).unwrap();
    drop((sum, device));
    assert_eq!(last.wait().unwrap(), Array2::from_elem([64, 512], 8.0));
}

#[test]
fn threads_with_a_queue_each_get_their_own_results() {
    let device = device();
    std::thread::scope(|scope| {
        for thread in 1..=4 {
            let queue = device.new_queue().unwrap();
            scope.spawn(move || {
                let (mut host, mut x) =
                    (queue.pinned([9, 40]).unwrap(), queue.zeros([9, 40]).unwrap());
                for round in 0..25 {
                    host.wait().unwrap().fill((100 * thread + round) as f32);
                    x.view_mut().upload_async(&mut host).unwrap();
                    scale(&mut x, 2.0).unwrap();
                    x.view().download_async(&mut host).unwrap();
                    let expected = Array2::from_elem([9, 40], (200 * thread + 2 * round) as f32);
                    assert_eq!(host.wait().unwrap(), expected);
                }
            });
        }
    });
}
