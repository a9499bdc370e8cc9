//! Matmul against the f64 reference, over shapes, layouts, precisions, tiles and splits.

use crate::support::{Placed, Placement, device, gpu, placements, runner};
use inbounds::__internal::{Plan, older_simulator, run_with_plan, tile_shapes};
use inbounds::ndarray::{Array1, Array2};
use inbounds::ops::{Activation, Matmul, MatmulElement, Precision};
use inbounds::{Device, bf16, f16};
use inbounds_device::Real;
use inbounds_reference::{self as reference, Arithmetic, Expected};
use proptest::prelude::*;

pub(crate) const ACTIVATIONS: [(Activation, reference::Activation); 6] = [
    (Activation::None, reference::Activation::None),
    (Activation::Relu, reference::Activation::Relu),
    (Activation::Tanh, reference::Activation::Tanh),
    (Activation::Sigmoid, reference::Activation::Sigmoid),
    (Activation::Gelu, reference::Activation::Gelu),
    (Activation::Softmax, reference::Activation::Softmax),
];

#[derive(Clone, Debug, Default)]
struct Problem {
    /// Rows, columns and inner size.
    size: [usize; 3],
    /// Of A, W, the bias and the output.
    placements: [Placement; 4],
    precision: Precision,
    has_bias: bool,
    /// An index into `ACTIVATIONS`.
    activation: usize,
    /// Small integers, whose sums are exact, so that one lost term shows at any inner size.
    integers: bool,
    seed: u64,
}

/// The nearest `T`.
pub(crate) fn rounded<T: MatmulElement>(value: f64) -> T {
    T::round_from(T::Wide::from_f64(value))
}

/// Half of these lie as a bulk copy needs, one way round or the other.
fn matrix_placements() -> impl Strategy<Value = Placement> {
    let aligned = |column_major| Placement {
        column_major,
        margin: 8,
        pitch_multiple: 8,
        ..Default::default()
    };
    prop_oneof![any::<bool>().prop_map(aligned), placements()]
}

fn problems(largest: [usize; 3], precision: Precision) -> impl Strategy<Value = Problem> {
    let extent = |most: usize| prop_oneof![1 => 0usize..4, 6 => 0..=most, 2 => (1..=most / 16).prop_map(|n| 16 * n)];
    let parts = (
        largest.map(extent),
        [(); 4].map(|()| matrix_placements()),
        any::<(bool, bool, u64)>(),
        0usize..6,
    );
    parts.prop_map(move |(size, placements, (has_bias, integers, seed), activation)| Problem {
        size,
        placements,
        precision,
        has_bias,
        activation: if integers { activation % 2 } else { activation },
        integers,
        seed,
    })
}

impl Problem {
    /// Runs the product between NaN guards into a poisoned output, checks it, and returns it.
    fn check<T: MatmulElement + Into<f64>>(
        &self,
        device: &Device,
        plan: Option<Plan>,
    ) -> Array2<T> {
        let ([m, n, k], [a_at, w_at, bias_at, out_at]) = (self.size, self.placements);
        let mut rng = fastrand::Rng::with_seed(self.seed);
        let mut random = || {
            rounded::<T>(if self.integers { rng.i8(-4..=4).into() } else { rng.f64() * 2.0 - 1.0 })
        };
        let a = Array2::from_shape_simple_fn([m, k], &mut random);
        let w = Array2::from_shape_simple_fn([k, n], &mut random);
        let bias = self.has_bias.then(|| Array1::from_shape_simple_fn(n, random));
        let (activation, same_activation) = ACTIVATIONS[self.activation];
        let arithmetic = Arithmetic::of(T::NAME, self.precision);
        let mut expected = reference::matmul(
            &Expected::exact(&a),
            &w,
            bias.as_deref(),
            same_activation,
            arithmetic,
        );
        if self.integers {
            expected.values.mapv_inplace(|sum| rounded::<T>(sum).into());
            expected.tolerance.fill(0.0);
        }

        let nan = rounded::<T>(f64::NAN);
        let (a, w) = (Placed::new(device, &a, a_at, nan), Placed::new(device, &w, w_at, nan));
        let bias = bias.map(|bias| Placed::new(device, &bias, bias_at, nan));
        let mut out = Placed::new(device, &Array2::from_elem([m, n], nan), out_at, rounded(-776.0));
        let product =
            Matmul::new(a.view(), w.view()).activation(activation).precision(self.precision);
        let product = bias.as_ref().map_or(product, |bias| product.bias(bias.view()));
        run_with_plan(product, out.view_mut(), plan).unwrap();
        let out = out.download();
        let comparison = expected.compare(&out);
        assert_eq!(comparison.mismatch, None, "{self:?} with {plan:?}");
        if self.precision == Precision::Split && self.activation == 0 && m * n > 100 {
            // The worst-case bound would let a lost product of parts through: that adds 2e-6 or more.
            assert!(comparison.relative_error < 4e-7, "{comparison:?} for {self:?} with {plan:?}");
        }
        out
    }
}

fn any_shape_and_layout<T: MatmulElement + Into<f64>>(
    device: &Device,
    precision: Precision,
    cases: u32,
) {
    let outcome = runner(device, cases).run(&problems([150, 150, 200], precision), |problem| {
        problem.check::<T>(device, None);
        Ok(())
    });
    outcome.unwrap();
}

fn every_tile_and_split<T: MatmulElement + Into<f64>>(precision: Precision, cases: u32) {
    let device = device();
    for (tile, [rows, cols]) in tile_shapes::<T>(precision, device.info()).into_iter().enumerate() {
        // On the tensor cores: enough to go round the ring, and for a pair of blocks to take several tiles.
        let is_plain = precision == Precision::Exact && size_of::<T>() > 2;
        let inner = if is_plain { 170 } else { 330 };
        let problems = problems([2 * rows + 9, 2 * cols + 9, inner], precision);
        let outcome = runner(&device, cases).run(
            &(problems, prop_oneof![Just(1), 2usize..6]),
            |(problem, splits)| {
                problem.check::<T>(&device, Some(Plan { tile, splits }));
                Ok(())
            },
        );
        outcome.unwrap();
    }
}

/// Each row has a module's name, a type, a precision, and the cases on the simulator of its two tests.
macro_rules! properties {
    ($($name:ident: $type:ty, $precision:ident, $any:literal, $each:literal;)+) => {$(
        mod $name {
            use super::*;

            #[test]
            fn in_any_shape_and_layout() {
                any_shape_and_layout::<$type>(&device(), Precision::$precision, $any);
            }

            #[test]
            fn with_every_tile_and_split() {
                every_tile_and_split::<$type>(Precision::$precision, $each);
            }
        }
    )+};
}

properties! {
    float32: f32, Exact, 150, 32;
    float64: f64, Exact, 150, 32;
    bfloat16: bf16, Exact, 60, 16;
    float16: f16, Exact, 30, 10;
    split: f32, Split, 30, 12;
    tf32: f32, Tf32, 30, 10;
    rounded_to_bf16: f32, Bf16, 20, 6;
}

#[test]
fn every_precision_meets_its_bound_without_tensor_cores() {
    let device = older_simulator();
    any_shape_and_layout::<bf16>(&device, Precision::Exact, 30);
    any_shape_and_layout::<f16>(&device, Precision::Exact, 30);
    for precision in [Precision::Split, Precision::Tf32, Precision::Bf16] {
        any_shape_and_layout::<f32>(&device, precision, 8);
    }
}

#[test]
fn softmax_of_long_rows() {
    let problem =
        Problem { size: [3, 2500, 5], activation: 5, has_bias: true, ..Default::default() };
    problem.check::<f32>(&device(), None);
    problem.check::<f64>(&device(), None);
    problem.check::<bf16>(&device(), None);
    problem.check::<f16>(&device(), None);
}

#[test]
fn a_split_product_repeats_its_bits() {
    let (device, size) = (device(), [21, 30, 3000]);
    assert!(Plan::choose::<f32>(size, Precision::Exact, device.info()).splits > 1);
    let run =
        || Problem { size, ..Default::default() }.check::<f32>(&device, None).mapv(f32::to_bits);
    let first = run();
    (0..4).for_each(|_| assert_eq!(run(), first));
}

#[test]
fn many_splits_lose_no_term() {
    let problem = Problem { size: [9, 7, 3000], integers: true, ..Default::default() };
    for splits in [16, 19, 32, 47, 94] {
        let tile = tile_shapes::<f32>(Precision::Exact, device().info()).len() - 1;
        problem.check::<f32>(&device(), Some(Plan { tile, splits }));
    }
}

#[test]
#[ignore = "it needs a GPU"]
fn large_products() {
    let gpu = gpu();
    for size in
        [[1500, 1300, 700], [209, 30, 12288], [70_000, 10, 33], [1, 5000, 900], [2304, 4096, 192]]
    {
        let problem = Problem { size, has_bias: true, integers: true, ..Default::default() };
        problem.check::<f32>(&gpu, None);
        problem.check::<f64>(&gpu, None);
        problem.check::<bf16>(&gpu, None);
        problem.check::<f16>(&gpu, None);
        for precision in [Precision::Split, Precision::Tf32, Precision::Bf16] {
            Problem { precision, ..problem.clone() }.check::<f32>(&gpu, None);
        }
    }
}
