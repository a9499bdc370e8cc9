//! A user's kernel on the warp-level tensor cores: what it computes, and what is reported.

use crate::matmul::rounded;
use crate::support::{Placed, device, marked_line, placements, refusal, runner};
use inbounds::ndarray::Array2;
use inbounds::{Cause, Device, ErrorKind, Fault, bf16, f16};
use inbounds_device::mma::SliceStream;
use inbounds_tests::kernels::fragments::{SIDE, chained, misused};
use proptest::prelude::*;

/// Checks `chained` on small integers, for which every type is exact.
macro_rules! check_chained {
    ($device:expr, $type:ty) => {{
        let (device, sides) = ($device, [(); 4].map(|()| prop_oneof![Just(SIDE), 1..=SIDE]));
        let cases = (sides, [(); 3].map(|()| placements()), any::<u64>());
        let outcome = runner(device, 16).run(&cases, |(sides, placements, seed)| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let matrices = [0, 1, 2].map(|i| {
                Array2::from_shape_simple_fn([sides[i], sides[i + 1]], || f64::from(rng.i8(-2..=2)))
            });
            let [a, b, c] = [0, 1, 2].map(|i| {
                Placed::new(
                    device,
                    &matrices[i].mapv(rounded::<$type>),
                    placements[i],
                    rounded(f64::NAN),
                )
            });
            let mut out = device.unwritten([sides[0], sides[3]]).unwrap();
            let room = 3 * SliceStream::<$type, SIDE, SIDE, 32>::LEN;
            device
                .launch(chained::<$type>, (a.view(), b.view(), c.view(), out.view_mut(), room))
                .unwrap();

            let places = Array2::from_shape_fn(out.shape(), |(i, j)| i as f64 - j as f64);
            let expected = matrices[0].dot(&matrices[1]).dot(&matrices[2]) + places;
            prop_assert_eq!(out.download().unwrap().mapv(f64::from), expected);
            Ok(())
        });
        outcome.unwrap();
    }};
}

#[test]
fn sums_become_the_operand_of_another_product() {
    check_chained!(&device(), f16);
}

#[test]
fn sm_80_sums_of_every_type_become_the_operand_of_another_product() {
    let device = device();
    check_chained!(&device, bf16);
    check_chained!(&device, f32);
    check_chained!(&device, f64);
}

#[test]
#[ignore = "it needs a GPU that runs the sm_75 kernels"]
fn sm_75_refuses_a_kernel_that_multiplies_bf16() {
    let device = device();
    let (x, mut out) = (device.zeros([8, 8]).unwrap(), device.zeros([8, 8]).unwrap());
    let launched =
        device.launch(chained::<bf16>, (x.view(), x.view(), x.view(), out.view_mut(), 4096));
    assert!(
        refusal(launched, ErrorKind::Unavailable).contains("the tensor cores take float16 alone")
    );
}

#[test]
fn a_stream_stays_in_its_room() {
    let device = device();
    let (x, mut out) = (device.zeros([8, 8]).unwrap(), device.zeros([8, 8]).unwrap());
    let room = 3 * SliceStream::<f16, SIDE, SIDE, 32>::LEN - 1;
    device.launch(chained::<f16>, (x.view(), x.view(), x.view(), out.view_mut(), room)).unwrap();
    let cause = device.sync().unwrap_err().fault().unwrap().cause.clone();
    assert_eq!(cause, Cause::OutOfBounds { index: room, extent: room });
}

fn make(device: &Device, mistake: u32, corner: usize) -> inbounds::Result<Array2<f32>> {
    let mut out = device.zeros([16, 8])?;
    device.launch(misused, (mistake, corner, out.view_mut()))?;
    out.download()
}

/// The fault of a launch, which must be blamed on the line at `mark`.
#[track_caller]
fn found(launched: inbounds::Result<Array2<f32>>, mark: &str) -> Fault {
    let fault = launched.unwrap_err().fault().unwrap().clone();
    assert_eq!(fault.site.line, marked_line(mark), "{fault}");
    fault
}

#[test]
fn a_fragment_lies_inside_its_matrix() {
    let device = device();
    for (corner, cause) in [
        (16, Cause::OutOfBounds { index: 23, extent: 16 }),
        (usize::MAX - 7, Cause::OutOfBounds { index: usize::MAX, extent: 16 }),
        (4, Cause::Misaligned { index: 4, multiple: 8 }),
    ] {
        assert_eq!(found(make(&device, 0, corner), "right fragment").cause, cause);
    }
    assert_eq!(make(&device, 0, 8).unwrap(), Array2::from_elem([16, 8], 16.0));
}

#[test]
fn a_fragment_loaded_before_the_barrier_is_reported() {
    let fault = found(make(&Device::checking_simulator(), 1, 0), "left fragment");
    assert!(matches!(fault.cause, Cause::Race { .. } | Cause::UnwrittenRead { .. }), "{fault}");
}

#[test]
fn a_lane_that_misses_a_product_is_reported() {
    let fault = found(make(&Device::checking_simulator(), 2, 0), "warp product");
    assert!(matches!(fault.cause, Cause::DivergentBarrier { .. }), "{fault}");
}
