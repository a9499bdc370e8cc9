//! The FFT, beside the reference.

use crate::scenes::{C, noise};
use crate::support::{Placed, Placement, device, gpu, is_slow, placements, refusal, runner};
use inbounds::ndarray::{Array, Array3, ArrayRef, Dim, Dimension, s};
use inbounds::ops::{Fft, FftElement};
use inbounds::{Complex, Device, ErrorKind};
use inbounds_reference::fft as reference;
use proptest::prelude::*;

/// A type of input, and its way to and from `f64`.
trait Input: FftElement {
    /// The largest relative error in norm: about three roundings of the result.
    const ERROR: f64;
    fn round(value: C) -> Self;
    fn exact(self) -> C;
}

macro_rules! inputs {
    ($($part:ty: $error:literal),+) => {$(
        impl Input for $part {
            const ERROR: f64 = $error;
            fn round(value: C) -> Self { value.re as $part }
            fn exact(self) -> C { f64::from(self).into() }
        }

        impl Input for Complex<$part> {
            const ERROR: f64 = $error;
            fn round(value: C) -> Self { Self::new(value.re as $part, value.im as $part) }
            fn exact(self) -> C { C::new(self.re.into(), self.im.into()) }
        }
    )+};
}

// In `f64` the reference's own error counts too.
inputs!(f32: 2.5e-7, f64: 2e-15);

#[derive(Clone, Copy, Debug, Default)]
struct Case {
    axis: usize,
    is_inverse: bool,
    is_one_sided: bool,
    places: [Placement; 2],
}

#[track_caller]
fn check<T: Input<Spectrum: Input>, const N: usize>(device: &Device, shape: [usize; N], case: Case)
where
    Dim<[usize; N]>: Dimension,
    [usize; N]: inbounds::ndarray::IntoDimension<Dim = Dim<[usize; N]>>,
{
    let rng = &mut fastrand::Rng::with_seed(1);
    let (x, guard) =
        (Array::from_shape_simple_fn(shape, || T::round(noise(rng))), C::new(7.0, 7.0));
    let placed = Placed::<T, N>::new(device, &x, case.places[0], T::round(guard));
    let fft = Fft::new(placed.view())
        .axis(case.axis)
        .inverse(case.is_inverse)
        .one_sided(case.is_one_sided);
    let (guard, result) = (Input::round(guard), fft.shape().unwrap());
    let mut out = Placed::<T::Spectrum, N>::new(
        device,
        &Array::from_elem(result, guard),
        case.places[1],
        guard,
    );
    fft.run_into(out.view_mut()).unwrap();

    let parts =
        |spectrum: &ArrayRef<C, _>| reference::parts(spectrum, case.axis, result[case.axis]);
    let (ours, exact) = (
        parts(&out.download().mapv(Input::exact)),
        parts(&reference::fft(&x.mapv(T::exact), case.axis, case.is_inverse)),
    );
    let (error, norm) = ((ours - &exact).pow2().sum().sqrt(), exact.pow2().sum().sqrt());
    assert!(error <= T::ERROR * norm, "{} {shape:?}, {case:?}: {:e}", T::NAME, error / norm);
}

#[test]
fn every_short_length_and_each_kind_of_long_one() {
    let (device, case) = (device(), Case { axis: 1, ..Case::default() });
    let longer = [
        127,
        128,
        131,
        143,
        256,
        343,
        509,
        729,
        1000,
        1024,
        2310,
        4096,
        4099,
        6561,
        8192,
        10_000,
        127 * 127,
    ];
    for len in (1..=66).chain(longer) {
        let shape = [(1000 / len).clamp(2, 70), len];
        check::<Complex<f32>, 2>(&device, shape, case);
        check::<Complex<f64>, 2>(&device, shape, Case { is_inverse: true, ..case });
    }
}

#[test]
fn any_axis_of_any_layout_in_any_type() {
    let device = device();
    let lens = prop_oneof![8 => 1usize..50, 2 => 120usize..150, 1 => prop::sample::select(vec![512, 1001, 4608, 8400])];
    let cases = (
        lens,
        [0usize..6, 1usize..12, 1usize..4],
        0usize..4,
        any::<[bool; 2]>(),
        [placements(), placements()],
        0..4,
    );
    let test = |(len, others, axis, [is_inverse, is_one_sided], places, dtype): (
        usize,
        [usize; 3],
        usize,
        [bool; 2],
        _,
        i32,
    )| {
        let mut shape =
            others.map(|extent| if len > 100 { extent.min(2) } else { extent }).to_vec();
        shape.insert(axis, len);
        let checks =
            [check::<f32, 4>, check::<f64, 4>, check::<Complex<f32>, 4>, check::<Complex<f64>, 4>];
        checks[dtype as usize](
            &device,
            shape.try_into().unwrap(),
            Case { axis, is_inverse, is_one_sided, places },
        );
        Ok(())
    };
    runner(&device, 80).run(&cases, test).unwrap();
}

#[test]
fn nan_stays_in_its_line() {
    let device = device();
    for len in [60, 22, 131, 9000] {
        let mut x = Array3::from_elem([2, len, 3], 1.0f32);
        x[[1, 5, 1]] = f32::NAN;
        let mut spectrum =
            Fft::new(&device.upload(&x).unwrap()).axis(1).run().unwrap().download().unwrap();
        assert!(spectrum.slice(s![1, .., 1]).iter().all(|value| value.is_nan()));
        spectrum.slice_mut(s![1, .., 1]).fill(Complex::ZERO);
        assert!(spectrum.iter().all(|value| value.is_finite()));
    }
}

#[test]
fn a_graph_replays_each_kind_of_length() {
    let device = device();
    for len in [48, 131, 9000] {
        let (mut x, mut out) =
            (device.zeros::<f64, 1>([len]).unwrap(), device.zeros::<C, 1>([len]).unwrap());
        let mut graph = device.record(|| Fft::new(&x).run_into(&mut out)).unwrap();
        x.view_mut().upload(&Array::from_elem(len, 2.0)).unwrap();
        graph.run().unwrap();
        assert!((out.download().unwrap()[0] - 2.0 * len as f64).norm() < 1e-9);
    }
}

#[test]
fn a_wrong_axis_or_output_is_refused() {
    let device = device();
    let (x, empty) =
        (device.zeros::<f32, 2>([3, 8]).unwrap(), device.zeros::<f32, 2>([3, 0]).unwrap());
    assert_eq!(
        refusal(Fft::new(&x).axis(2).run(), ErrorKind::Shape),
        "fft: the input is [3, 8], so it has no axis 2"
    );
    assert!(refusal(Fft::new(&empty).run(), ErrorKind::Shape).contains("no point along axis 1"));
    assert_eq!(
        refusal(
            Fft::new(&x).one_sided(true).run_into(&mut device.zeros([3, 8]).unwrap()),
            ErrorKind::Shape
        ),
        "fft: the output is [3, 8], and the result is [3, 5]"
    );
}

#[test]
#[ignore = "it needs a GPU"]
fn large_lengths_and_batches() {
    let (device, case) = (gpu(), Case { axis: 1, ..Case::default() });
    assert!(!is_slow(&device));
    for shape in [
        [2, 1 << 20, 1],
        [1, 1_048_573, 2],
        [1, 1_000_000, 3],
        [3000, 256, 1],
        [9, 128, 700],
        [3000, 1031, 1],
    ] {
        check::<Complex<f32>, 3>(&device, shape, case);
        check::<f64, 3>(&device, shape, Case { is_one_sided: true, ..case });
    }
    check::<Complex<f64>, 3>(&device, [1, 1 << 23, 1], case);
}
