//! A user's kernel on the tensor cores: what it computes, what a launch refuses, and what is reported.

use crate::support::{hopper, marked_line, refusal};
use inbounds::__internal::older_simulator;
use inbounds::ndarray::{Array3, Axis};
use inbounds::{Cause, Device, ErrorKind, Fault, bf16};
use inbounds_tests::kernels::faulty::shifted;
use inbounds_tests::kernels::pipelined::{batched_product, out_of_step};

#[test]
fn sm_90_a_batch_is_multiplied_with_its_operands_either_way_round() {
    let device = hopper();
    let mut rng = fastrand::Rng::with_seed(5);
    let mut random = |shape| Array3::from_shape_simple_fn(shape, || f32::from(rng.i8(-9..10)));
    let (a, w) = (random([3, 136, 72]), random([3, 264, 72]));
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2]] {
        let upload = |x: &Array3<f32>| device.upload(&x.mapv(bf16::from_f32).permuted_axes(order));
        let (on_a, on_w) = (upload(&a).unwrap(), upload(&w).unwrap());
        let [on_a, on_w] = [&on_a, &on_w].map(|x| x.view().permute(order).unwrap());
        let mut out = device.unwritten([3, 136, 264]).unwrap();
        // Bulk copies store the first output, and threads the second.
        let mut turned = device.unwritten([264, 136, 3]).unwrap();
        let outputs = (out.view_mut(), turned.view_mut().transposed());
        device.launch(batched_product, (on_a, on_w, outputs.0, outputs.1)).unwrap();
        assert_eq!(turned.download().unwrap().t(), out.download().unwrap().mapv(|x| x.max(0.0)));
        for (b, got) in out.download().unwrap().outer_iter().enumerate() {
            assert_eq!(got, a.index_axis(Axis(0), b).dot(&w.index_axis(Axis(0), b).t()));
        }
    }
}

#[test]
fn sm_90_a_launch_refuses_what_a_bulk_copy_cannot_take() {
    let device = hopper();
    let x = device.zeros::<bf16, 3>([1, 16, 32]).unwrap();
    let (odd, mut out) = (device.zeros([1, 16, 31]).unwrap(), device.zeros([1, 16, 16]).unwrap());
    let (x, mut other) = (x.view(), device.zeros([1, 16, 16]).unwrap());
    for a in [Ok(odd.view()), x.slice(2, 1..), x.step_by(2, 2), x.flip(1), x.slice(2, ..0)] {
        let a = a.unwrap();
        let launched = device.launch(batched_product, (a, a, out.view_mut(), other.view_mut()));
        let message = refusal(launched, ErrorKind::Alignment);
        assert!(
            message.contains("`a` must be contiguous along its last or middle axis"),
            "{message}"
        );
    }
    let launched = device
        .launch(batched_product, (x, x.slice(2, ..16).unwrap(), out.view_mut(), other.view_mut()));
    assert!(refusal(launched, ErrorKind::Shape).contains("axis K 16 long"));
}

fn make(device: &Device, mistake: u32) -> inbounds::Result<()> {
    let (a, mut out) = (device.zeros([1, 64, 64])?, device.unwritten([1, 64, 128])?);
    device.launch(out_of_step, (mistake, a.view(), out.view_mut()))?;
    device.sync()
}

/// The fault of mistake number `mistake`, which must be blamed on the line at `mark`.
#[track_caller]
fn found(device: &Device, mistake: u32, mark: &str) -> Fault {
    let fault = make(device, mistake).unwrap_err().fault().unwrap().clone();
    assert_eq!(fault.site.line, marked_line(mark), "{fault}");
    fault
}

#[test]
fn an_older_gpu_refuses_the_kernel() {
    assert!(
        refusal(make(&older_simulator(), 0), ErrorKind::Unavailable).contains("marked `hopper`")
    );
}

#[test]
fn a_stage_read_before_its_barrier_is_reported() {
    assert!(matches!(found(&Device::checking_simulator(), 1, "product").cause,
        Cause::CopyInFlight { copy, .. } if (copy.thread, copy.line) == (0, marked_line("load"))));
}

#[test]
fn a_stage_released_amid_its_product_is_reported() {
    assert!(matches!(found(&Device::checking_simulator(), 2, "load").cause,
        Cause::Race { writes: true, other, .. } if other.line == marked_line("product")));
}

#[test]
fn a_deadlock_names_both_sides() {
    assert!(matches!(found(&Device::checking_simulator(), 3, "load").cause,
        Cause::Deadlock { other: Some(other), .. } if (other.thread, other.line) == (128, marked_line("take"))));
}

#[test]
fn sums_read_amid_their_product_are_reported() {
    assert_eq!(found(&Device::checking_simulator(), 4, "early sums").cause, Cause::SumsInFlight);
}

#[test]
fn sm_90_consumers_give_up_on_a_producer_that_has_faulted() {
    let device = hopper();
    assert_eq!(found(&device, 5, "load").cause, Cause::Misaligned { index: 3, multiple: 8 });
    make(&device, 0).unwrap();

    // Also when the record holds an earlier kernel's fault.
    let (x, mut out) = (device.zeros([4]).unwrap(), device.zeros([1]).unwrap());
    device.launch(shifted, (x.view(), 9, out.view_mut())).unwrap();
    found(&device, 5, "shifted");
    make(&device, 0).unwrap();
}
