//! The device under test, and arrays in awkward layouts.

use inbounds::ndarray::{Array1, ArrayRef, Dim, Dimension};
use inbounds::{
    Device, DeviceChoice, Element, Error, ErrorKind, Layout, Tensor, TensorView, TensorViewMut,
};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

/// A device of the test's own, so that its faults reach no other test.
pub(crate) fn device() -> Device {
    match DeviceChoice::from_env().unwrap() {
        choice @ DeviceChoice::Cuda(_) => Device::open(choice).unwrap(),
        _ => Device::checking_simulator(),
    }
}

/// The GPU under test, for a test that is marked `ignore`.
pub(crate) fn gpu() -> Device {
    let gpu = device();
    assert!(gpu.info().choice != DeviceChoice::Sim, "it needs a GPU: set INBOUNDS_DEVICE=cuda");
    gpu
}

/// The device under test, for a test whose name starts with `sm_90_`.
pub(crate) fn hopper() -> Device {
    let hopper = device();
    assert!(hopper.info().hopper, "it needs the sm_90a kernels: give --skip ::sm_90_");
    hopper
}

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Whether the device is the simulator, or a GPU under racecheck.
pub(crate) fn is_slow(device: &Device) -> bool {
    device.info().choice == DeviceChoice::Sim || std::env::var_os("INBOUNDS_FEWER_CASES").is_some()
}

/// More cases on the GPU, where they cost little.
pub(crate) fn runner(device: &Device, simulated: u32) -> TestRunner {
    TestRunner::new(seeded(if is_slow(device) { simulated } else { 3 * simulated }))
}

/// The text of an error that must be of `kind`.
#[track_caller]
pub(crate) fn refusal<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    error.to_string()
}

/// The line of a file in `kernels/` that ends in `// [mark]`.
pub(crate) fn marked_line(mark: &str) -> u32 {
    let files = [
        include_str!("../src/kernels/atomics.rs"),
        include_str!("../src/kernels/faulty.rs"),
        include_str!("../src/kernels/late_faults.rs"),
        include_str!("../src/kernels/fragments.rs"),
        include_str!("../src/kernels/pipelined.rs"),
    ];
    let find = |file: &str| file.lines().position(|line| line.ends_with(&format!("// [{mark}]")));
    files.into_iter().find_map(find).expect(mark) as u32 + 1
}

/// A way to lay an array out in a larger buffer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placement {
    pub(crate) column_major: bool,
    /// Elements before the array and after it.
    pub(crate) margin: usize,
    /// The fastest axis is padded to a multiple of this, if it is not 0.
    pub(crate) pitch_multiple: usize,
    /// For the first axis and for the others.
    pub(crate) stepped: [bool; 2],
    pub(crate) flipped: [bool; 2],
}

/// About half of these are row-major and aligned to 16 bytes.
pub(crate) fn placements() -> impl Strategy<Value = Placement> {
    let rare = || prop::array::uniform2(prop::bool::weighted(0.25));
    let any_way = (any::<bool>(), 0usize..6, 0usize..6, rare(), rare()).prop_map(
        |(column_major, margin, pitch_multiple, stepped, flipped)| Placement {
            column_major,
            margin,
            pitch_multiple,
            stepped,
            flipped,
        },
    );
    prop_oneof![Just(Placement { margin: 4, pitch_multiple: 4, ..Default::default() }), any_way]
}

impl Placement {
    /// The layout of `shape`, and the length of its buffer.
    fn layout<const N: usize>(self, shape: [usize; N]) -> (Layout<N>, usize) {
        let (mut strides, mut offset, mut span) = ([0; N], self.margin, 1);
        for rank in 0..N {
            let axis = if self.column_major { rank } else { N - 1 - rank };
            let stride = span * (1 + usize::from(self.stepped[axis.min(1)]));
            strides[axis] = stride as isize;
            if self.flipped[axis.min(1)] {
                strides[axis] = -strides[axis];
                offset += stride * shape[axis].saturating_sub(1);
            }
            span = (stride * shape[axis].max(1)).next_multiple_of(self.pitch_multiple.max(1));
        }
        (Layout::strided(shape, strides, offset).unwrap(), span + 2 * self.margin)
    }
}

/// An array on the device, with guard values in every gap and at both ends.
pub(crate) struct Placed<T, const N: usize> {
    buffer: Tensor<T, 1>,
    layout: Layout<N>,
    guard: T,
}

impl<T: Element, const N: usize> Placed<T, N>
where
    Dim<[usize; N]>: Dimension,
{
    pub(crate) fn new(
        device: &Device,
        array: &ArrayRef<T, Dim<[usize; N]>>,
        at: Placement,
        guard: T,
    ) -> Self {
        let (layout, len) = at.layout(std::array::from_fn(|axis| array.shape()[axis]));
        let mut buffer = Array1::from_elem(len, guard);
        layout.offsets().zip(array).for_each(|(offset, &value)| buffer[offset] = value);
        Self { buffer: device.upload::<T, 1>(&buffer).unwrap(), layout, guard }
    }

    pub(crate) fn view(&self) -> TensorView<'_, T, N> {
        self.buffer.view_as(self.layout).unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> TensorViewMut<'_, T, N> {
        self.buffer.view_as_mut(self.layout).unwrap()
    }

    /// Downloads the array, and checks that every guard is as it was. The guard cannot be NaN here.
    #[track_caller]
    pub(crate) fn download(&self) -> inbounds::ndarray::Array<T, Dim<[usize; N]>> {
        let mut buffer = self.buffer.download().unwrap().to_vec();
        let array = self.layout.to_ndarray(&buffer).unwrap().to_owned();
        self.layout.offsets().for_each(|offset| buffer[offset] = self.guard);
        assert!(buffer.iter().all(|&value| value == self.guard), "a guard was overwritten");
        array
    }
}
