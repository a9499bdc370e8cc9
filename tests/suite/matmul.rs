//! Matmul against the f64 reference, over shapes, layouts, tiles and splits.

use crate::support::{Placed, Placement, device, gpu, placements, runner};
use inbounds::__internal::{Plan, run_with_plan, tile_shapes};
use inbounds::Device;
use inbounds::ndarray::{Array1, Array2};
use inbounds::ops::{Activation, Matmul, MatmulElement};
use inbounds_device::Real;
use inbounds_reference::{self as reference, Expected};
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
    has_bias: bool,
    /// An index into `ACTIVATIONS`.
    activation: usize,
    /// Small integers, whose sums are exact, so that one lost term shows at any inner size.
    integers: bool,
    seed: u64,
}

fn problems(largest: [usize; 3]) -> impl Strategy<Value = Problem> {
    let extent = |most: usize| prop_oneof![1 => 0usize..4, 6 => 0..=most, 2 => (1..=most / 16).prop_map(|n| 16 * n)];
    let parts = (
        largest.map(extent),
        [(); 4].map(|()| placements()),
        any::<(bool, bool, u64)>(),
        0usize..6,
    );
    parts.prop_map(|(size, placements, (has_bias, integers, seed), activation)| Problem {
        size,
        placements,
        has_bias,
        activation: if integers { activation % 2 } else { activation },
        integers,
        seed,
    })
}

impl Problem {
    /// Runs the product between NaN guards into a poisoned output, checks it, and returns it.
    fn check<T: MatmulElement + Real>(&self, device: &Device, plan: Option<Plan>) -> Array2<T> {
        let ([m, n, k], [a_at, w_at, bias_at, out_at]) = (self.size, self.placements);
        let mut rng = fastrand::Rng::with_seed(self.seed);
        let mut random = || {
            T::from_f64(if self.integers { rng.i8(-4..=4).into() } else { rng.f64() * 2.0 - 1.0 })
        };
        let a = Array2::from_shape_simple_fn([m, k], &mut random);
        let w = Array2::from_shape_simple_fn([k, n], &mut random);
        let bias = self.has_bias.then(|| Array1::from_shape_simple_fn(n, random));
        let (activation, same_activation) = ACTIVATIONS[self.activation];
        let mut expected =
            reference::matmul(&Expected::exact(&a), &w, bias.as_deref(), same_activation);
        if self.integers {
            expected.tolerance.fill(0.0);
        }

        let nan = T::from_f64(f64::NAN);
        let (a, w) = (Placed::new(device, &a, a_at, nan), Placed::new(device, &w, w_at, nan));
        let bias = bias.map(|bias| Placed::new(device, &bias, bias_at, nan));
        let mut out =
            Placed::new(device, &Array2::from_elem([m, n], nan), out_at, T::from_f64(-777.25));
        let product = Matmul::new(a.view(), w.view()).activation(activation);
        let product = bias.as_ref().map_or(product, |bias| product.bias(bias.view()));
        run_with_plan(product, out.view_mut(), plan).unwrap();
        let out = out.download();
        assert_eq!(expected.compare(&out).mismatch, None, "{self:?} with {plan:?}");
        out
    }
}

fn any_shape_and_layout<T: MatmulElement + Real>() {
    let device = device();
    let outcome = runner(&device, 150).run(&problems([150, 150, 200]), |problem| {
        problem.check::<T>(&device, None);
        Ok(())
    });
    outcome.unwrap();
}

fn every_tile_and_split<T: MatmulElement + Real>() {
    let device = device();
    for (tile, [rows, cols]) in tile_shapes::<T>().into_iter().enumerate() {
        let cases = (problems([2 * rows + 9, 2 * cols + 9, 170]), prop_oneof![Just(1), 2usize..6]);
        let outcome = runner(&device, 32).run(&cases, |(problem, splits)| {
            problem.check::<T>(&device, Some(Plan { tile, splits }));
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn f32_in_any_shape_and_layout() {
    any_shape_and_layout::<f32>();
}

#[test]
fn f64_in_any_shape_and_layout() {
    any_shape_and_layout::<f64>();
}

#[test]
fn f32_with_every_tile_and_split() {
    every_tile_and_split::<f32>();
}

#[test]
fn f64_with_every_tile_and_split() {
    every_tile_and_split::<f64>();
}

#[test]
fn softmax_of_long_rows() {
    let problem =
        Problem { size: [3, 2500, 5], activation: 5, has_bias: true, ..Default::default() };
    problem.check::<f32>(&device(), None);
    problem.check::<f64>(&device(), None);
}

#[test]
fn a_split_product_repeats_its_bits() {
    let (device, size) = (device(), [21, 30, 3000]);
    assert!(Plan::choose::<f32>(size, device.info()).splits > 1);
    let run =
        || Problem { size, ..Default::default() }.check::<f32>(&device, None).mapv(f32::to_bits);
    let first = run();
    (0..4).for_each(|_| assert_eq!(run(), first));
}

#[test]
fn many_splits_lose_no_term() {
    let problem = Problem { size: [9, 7, 3000], integers: true, ..Default::default() };
    for splits in [16, 19, 32, 47, 94] {
        problem
            .check::<f32>(&device(), Some(Plan { tile: tile_shapes::<f32>().len() - 1, splits }));
    }
}

#[test]
fn large_products() {
    let Some(gpu) = gpu() else { return };
    for size in [[1500, 1300, 700], [209, 30, 12288], [70_000, 10, 33], [1, 5000, 900]] {
        let problem = Problem { size, has_bias: true, integers: true, ..Default::default() };
        problem.check::<f32>(&gpu, None);
        problem.check::<f64>(&gpu, None);
    }
}
