//! Batches of products against the f64 reference, over types, broadcasts, layouts, tiles and splits.

use crate::matmul_problem::{
    Number, Problem, check_all, check_every_plan, leading, problems, sizes,
};
use crate::support::{device, gpu, refusal, runner};
use inbounds::__internal::{Plan, older_simulator};
use inbounds::ndarray::{Array, Array2, Axis, array};
use inbounds::ops::{Matmul, Precision};
use inbounds::{Complex, Device, ErrorKind, bf16, f16};
use proptest::prelude::*;

fn any_broadcast_and_layout<T: Number>(device: &Device, precision: Precision, cases: u32) {
    let extents = prop_oneof![1 => Just(0), 12 => 1usize..4];
    let batches = prop::collection::vec(leading(extents), 1..=2);
    check_all::<T>(device, problems(batches, sizes([70, 70, 70]), precision), cases);
}

fn hundreds_of_tiny_matrices<T: Number>(precision: Precision, cases: u32) {
    let batches = leading(100usize..300).prop_map(|axis| vec![axis]);
    let sides = prop_oneof![
        3 => prop::array::uniform3(1usize..=9),
        2 => (1usize..=16).prop_map(|side| [side; 3]),
        2 => prop::array::uniform3(1usize..=45),
    ];
    check_all::<T>(&device(), problems(batches, sides, precision), cases);
}

fn every_tile_and_split<T: Number>(precision: Precision, cases: u32) {
    let batches = || leading(2usize..4).prop_map(|axis| vec![axis]);
    let problems = |largest| problems(batches(), sizes(largest), precision);
    check_every_plan::<T, _>(&device(), precision, problems, cases);
}

/// The matrices beside a NaN or an infinite one are what they are without it.
fn nan_and_infinity_stay_in_their_matrix<T: Number>(precision: Precision) {
    let device = device();
    let split = Some(Plan { tile: 0, splits: 2 });
    // No size fills a tile, so the edge of one lies in the next matrix of a dense batch.
    for (size, plan) in
        [([3, 3, 3], None), ([17, 13, 21], None), ([50, 56, 72], None), ([9, 24, 136], split)]
    {
        let problem = Problem { batch: vec![[5, 5]], size, precision, ..Default::default() };
        let clean = problem.check::<T>(&device, plan);
        let mut operands = problem.operands::<T>(4);
        operands.a.index_axis_mut(Axis(1), 1).fill(f64::NAN.into());
        operands.w.index_axis_mut(Axis(1), 3).fill(f64::INFINITY.into());
        let out = problem.run::<T, 4>(&device, &operands, plan);
        for (matrix, (got, clean)) in
            out.axis_iter(Axis(1)).zip(clean.axis_iter(Axis(1))).enumerate()
        {
            let is_right =
                if matrix % 2 == 0 { got == clean } else { !got.iter().any(|z| z.is_finite()) };
            assert!(is_right, "matrix {matrix} of {problem:?} with {plan:?}");
        }
    }
}

fn results_repeat_their_bits<T: Number>(precision: Precision) {
    let device = device();
    for (matrices, size) in [(150, [5, 6, 7]), (2, [9, 12, 1500])] {
        let problem = Problem { batch: vec![[matrices; 2]], size, precision, ..Default::default() };
        let run = || problem.check::<T>(&device, None).mapv(|z| [z.re, z.im].map(f64::to_bits));
        let first = run();
        (0..2).for_each(|_| assert_eq!(run(), first));
    }
}

/// Each row has a module's name, a type, a precision, and the cases on the simulator of its first three tests.
macro_rules! properties {
    ($($name:ident: $type:ty, $precision:ident, $any:literal, $tiny:literal, $each:literal;)+) => {$(
        mod $name {
            use super::*;

            #[test]
            fn in_any_broadcast_and_layout() {
                any_broadcast_and_layout::<$type>(&device(), Precision::$precision, $any);
            }

            #[test]
            fn in_hundreds_of_tiny_matrices() {
                hundreds_of_tiny_matrices::<$type>(Precision::$precision, $tiny);
            }

            #[test]
            fn with_every_tile_and_split() {
                every_tile_and_split::<$type>(Precision::$precision, $each);
            }

            #[test]
            fn keeps_nan_and_infinity_in_their_matrix() {
                nan_and_infinity_stay_in_their_matrix::<$type>(Precision::$precision);
            }

            #[test]
            fn repeats_its_bits() {
                results_repeat_their_bits::<$type>(Precision::$precision);
            }
        }
    )+};
}

properties! {
    float32: f32, Exact, 60, 24, 8;
    float64: f64, Exact, 40, 16, 6;
    bfloat16: bf16, Exact, 40, 12, 6;
    float16: f16, Exact, 24, 12, 4;
    complex64: Complex<f32>, Exact, 30, 12, 6;
    complex128: Complex<f64>, Exact, 30, 12, 4;
    split: f32, Split, 16, 6, 4;
    tf32: f32, Tf32, 16, 6, 4;
    rounded_to_bf16: f32, Bf16, 16, 6, 4;
}

#[test]
fn every_type_and_precision_meets_its_bound_on_an_older_gpu() {
    let device = older_simulator();
    any_broadcast_and_layout::<bf16>(&device, Precision::Exact, 12);
    any_broadcast_and_layout::<f16>(&device, Precision::Exact, 12);
    any_broadcast_and_layout::<f64>(&device, Precision::Exact, 12);
    for &precision in Precision::ALL {
        any_broadcast_and_layout::<f32>(&device, precision, 8);
    }
}

#[test]
fn every_small_square() {
    let device = device();
    for side in 1..=45 {
        let (batch, size) = (vec![[(600 / side).min(300); 2]], [side; 3]);
        Problem { batch, size, integers: true, ..Default::default() }.check::<f32>(&device, None);
    }
}

#[test]
fn four_leading_axes_broadcast_each_in_its_own_way() {
    let device = device();
    let batches = prop::collection::vec(leading(1usize..4), 4);
    let problems = problems(batches, sizes([6, 6, 20]), Precision::Exact);
    let outcome = runner(&device, 30).run(&problems, |problem| {
        problem.check_at_rank::<f32, 6>(&device, None);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_w_of_lower_rank_lines_up_with_the_last_axes() {
    let device = device();
    let a = device.upload(&array![[[[1f32, 2.]]], [[[3., 4.]]]]).unwrap();
    let w = device.upload(&array![[[1.], [0.]], [[0.], [1.]], [[10.], [1.]]]).unwrap();
    assert_eq!(
        Matmul::batched(a.view(), w.view()).run().unwrap().download().unwrap(),
        array![[[[1.]], [[2.]], [[12.]]], [[[3.]], [[4.]], [[34.]]]]
    );
    let one = w.view().select::<2>(0, 2).unwrap();
    assert_eq!(
        Matmul::batched(a.view(), one).run().unwrap().download().unwrap(),
        array![[[[12.]]], [[[34.]]]]
    );
}

#[test]
fn views_that_are_broadcast_already_are_read_as_batches() {
    let device = device();
    let matrix = device.upload(&array![[1f32, 2.], [3., 4.]]).unwrap();
    let repeated = matrix.view().broadcast([2, 3, 2, 2]).unwrap();
    let out = Matmul::batched(repeated, repeated).run().unwrap().download().unwrap();
    assert_eq!(out, array![[7., 10.], [15., 22.]].broadcast([2, 3, 2, 2]).unwrap());
}

#[test]
#[ignore = "it needs a GPU"]
fn large_batches() {
    let gpu = gpu();
    for (axis, size) in [
        ([70_000, 70_000], [4, 4, 4]),
        ([1, 70_000], [2, 41, 3]),
        ([200, 200], [64, 64, 64]),
        ([40, 1], [200, 136, 40]),
        ([3, 3], [520, 392, 72]),
    ] {
        let problem = Problem { batch: vec![axis], size, integers: true, ..Default::default() };
        problem.check::<f64>(&gpu, None);
        problem.check::<bf16>(&gpu, None);
        problem.check::<f16>(&gpu, None);
        problem.check::<Complex<f32>>(&gpu, None);
        problem.check::<Complex<f64>>(&gpu, None);
        for &precision in Precision::ALL {
            Problem { precision, ..problem.clone() }.check::<f32>(&gpu, None);
        }
    }
}

#[test]
fn a_misfit_names_both_whole_shapes() {
    let device = device();
    let a = device.zeros::<f32, 4>([2, 5, 3, 4]).unwrap();
    for shape in [[6, 4, 2], [2, 4, 2], [0, 4, 2], [5, 7, 2]] {
        let w = device.zeros::<f32, 3>(shape).unwrap();
        let message = refusal(Matmul::batched(a.view(), w.view()).run(), ErrorKind::Shape);
        assert!(message.contains(&format!("A is [2, 5, 3, 4] and W is {shape:?}")), "{message}");
    }
}

#[test]
fn an_output_does_not_broadcast_and_is_left_as_it_was() {
    let device = device();
    let a = device.zeros::<f32, 4>([1, 5, 3, 4]).unwrap();
    let w = device.upload(&Array2::<f32>::zeros([4, 2])).unwrap();
    for shape in [[1, 1, 3, 2], [2, 5, 3, 2], [5, 1, 3, 2], [1, 5, 2, 3]] {
        let mut out = device.upload(&Array::ones(shape)).unwrap();
        let message =
            refusal(Matmul::batched(a.view(), w.view()).run_into(&mut out), ErrorKind::Shape);
        assert!(
            message.contains(&format!("is [1, 5, 3, 2], but the output is {shape:?}")),
            "{message}"
        );
        assert_eq!(out.download().unwrap(), Array::<f32, _>::ones(shape));
    }
}
