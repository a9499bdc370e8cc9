//! What the device crate offers, through kernels as a user would write them.

use crate::support::{Placed, Placement, device, placements, seeded};
use inbounds::index::WHOLE;
use inbounds::ndarray::{Array1, Array2, Array3, array, s};
use inbounds::{Complex, Layout};
use inbounds_device::{Aligned, Strided};
use inbounds_tests::kernels::working::*;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

#[test]
fn each_element_goes_to_one_thread_in_any_tiling() {
    let device = device();
    let tile = prop::option::of(prop::array::uniform3(prop_oneof![1usize..12, Just(WHOLE)]));
    let cases = (prop::array::uniform3(0usize..20), tile, placements());
    let outcome = TestRunner::new(seeded(100)).run(&cases, |(shape, tile, placement)| {
        let mut visits = Placed::new(&device, &Array3::zeros(shape), placement, 77);
        match tile {
            Some(tile) => device.launch(count_visits, (visits.view_mut().tiles(tile),))?,
            None => device.launch(count_visits, (visits.view_mut(),))?,
        }
        prop_assert_eq!(visits.download(), Array3::<u32>::ones(shape));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_grid_passes_65535_blocks() {
    let device = device();
    let mut visits = device.zeros([1, 70_000, 1]).unwrap();
    device.launch(count_visits, (visits.view_mut().tiles([1, 1, 1]),)).unwrap();
    assert!(visits.download().unwrap().iter().all(|&count| count == 1));
}

#[test]
fn every_width_of_element_arrives_whole() {
    let device = device();
    macro_rules! check {
        ($($type:ty: $make:expr),+) => {$({
            let make: fn(u8) -> $type = $make;
            let values = Array2::from_shape_fn([5, 37], |(i, j)| make((37 * i + j) as u8));
            let odd = Placement { margin: 1, stepped: [false, true], ..Default::default() };
            let from = device.upload(&values).unwrap();
            let mut to = Placed::new(&device, &values.mapv(|_| make(200)), odd, make(255));
            device.launch(relay::<$type>, (Some(from.view()), false, make(201), to.view_mut())).unwrap();
            assert_eq!(to.download(), values);
            device.launch(relay::<$type>, (Some(from.view()), true, make(202), to.view_mut())).unwrap();
            assert_eq!(to.download(), values.mapv(|_| make(202)));
            device.launch(relay::<$type>, (None, false, make(203), to.view_mut())).unwrap();
            assert_eq!(to.download(), values.mapv(|_| make(203)));
        })+};
    }
    check!(
        u8: |i| i,
        i16: |i| -101 * i16::from(i),
        f32: |i| f32::from(i) / 7.0,
        f64: |i| f64::from(i) / 7.0,
        Complex<f32>: |i| Complex::new(i.into(), f32::from(i) / -7.0),
        Complex<f64>: |i| Complex::new(f64::from(i) / 3.0, f64::from(i) / -7.0)
    );
}

#[test]
fn each_thread_knows_who_it_is() {
    let device = device();
    let mut out = device.unwritten([192, 4]).unwrap();
    device.launch(identify, (out.view_mut(),)).unwrap();
    let expected =
        Array2::from_shape_fn([192, 4], |(i, j)| [i / 64, i % 64, 64, (i % 64) ^ 1][j] as u32);
    assert_eq!(out.download().unwrap(), expected);
}

#[test]
fn atomics_lose_no_update() {
    let device = device();
    let mut rng = fastrand::Rng::with_seed(5);
    let values = Array1::from_shape_simple_fn(12_345, || rng.u8(..));
    let (x, mut bins) = (device.upload(&values).unwrap(), device.zeros([201]).unwrap());
    device.launch(histogram, (x.view(), bins.view_mut(), 201)).unwrap();
    let counts =
        Array1::from_shape_fn(201, |bin| values.iter().filter(|&&v| v == bin as u8).count() as u32);
    assert_eq!(bins.download().unwrap(), counts);

    let (x, mut total) =
        (device.upload(&values.mapv(f32::from)).unwrap(), device.zeros([1]).unwrap());
    device.launch(sum, (x.view(), total.view_mut())).unwrap();
    assert_eq!(total.download().unwrap()[0], values.mapv(u32::from).sum() as f32);
}

#[test]
fn a_block_can_own_whole_matrices_of_several_outputs() {
    let device = device();
    let member = |b: usize| {
        if b == 35 { array![[0., 2.], [0., 4.]] } else { array![[1., 2.], [b as f64, 4.]] }
    };
    let batch = Array3::from_shape_fn([40, 2, 2], |(b, i, j)| member(b)[[i, j]]);
    let mut batch =
        Placed::new(&device, &batch, Placement { column_major: true, ..Default::default() }, -1.0);
    let (mut pivots, mut singular) =
        (device.zeros([40, 2]).unwrap(), device.unwritten([40]).unwrap());
    device.launch(first_pivot, (batch.view_mut(), pivots.view_mut(), singular.view_mut())).unwrap();
    assert_eq!(batch.download().slice(s![39, .., ..]), array![[39., 4.], [1., 2.]]);
    assert_eq!(pivots.download().unwrap().slice(s![..4, 0]), array![1, 1, 2, 2]);
    assert_eq!(singular.download().unwrap(), Array1::from_shape_fn(40, |b| u8::from(b == 35)));

    let (mut empty, mut pivots) =
        (device.zeros([40, 0, 0]).unwrap(), device.zeros([40, 0]).unwrap());
    device.launch(first_pivot, (empty.view_mut(), pivots.view_mut(), singular.view_mut())).unwrap();
    assert_eq!(singular.download().unwrap(), Array1::<u8>::zeros(40));
}

#[test]
fn a_stream_fills_with_zeros_and_reads_nothing_past_the_edges() {
    let device = device();
    for [rows, cols] in [[0, 0], [1, 4], [3, 28], [9, 8], [16, 32], [20, 40]] {
        macro_rules! check {
            ($($type:ty, $alignment:ty);+) => {$({
                let layout = Layout::strided([rows, cols], [44, 1], 0).unwrap();
                let values = Array1::from_iter((1..=layout.required_len()).map(|i| i as $type));
                let (from, mut to) = (device.upload(&values).unwrap(), device.unwritten([16, 32]).unwrap());
                let arguments = (from.view_as(layout).unwrap(), to.view_mut());
                device.launch(stream_corner::<$type, $alignment>, arguments).unwrap();
                let expected = |(i, j)| layout.offset_of([i, j]).map_or(0.0, |at| values[at]);
                assert_eq!(to.download().unwrap(), Array2::from_shape_fn([16, 32], expected));
            })+};
        }
        check!(f32, Strided; f32, Aligned; f64, Aligned);
    }
}

#[test]
fn a_barrier_between_two_branches_holds() {
    let device = device();
    let mut x = device.upload(&Array1::from_iter(0..104)).unwrap();
    device.launch(reverse, (true, x.view_mut())).unwrap();
    assert_eq!(x.download().unwrap(), Array1::from_iter((0..64).rev().chain((64..104).rev())));
}

#[test]
fn real_functions_agree_with_the_standard_library() {
    let device = device();
    let x = array![-1e15, -7.5, -0.001, 0.5, 3.0, 1e4f32];
    let expected = |x: f64| {
        [
            x.min(2.0),
            x.floor(),
            x.abs().sqrt(),
            x.abs().ln(),
            x.abs().powf(1.5),
            x.sin(),
            x.cos(),
            x % 3.0,
            1.0 / x,
        ]
    };
    macro_rules! check {
        ($($type:ty),+) => {$({
            let on_device = device.upload(&x.mapv(<$type>::from)).unwrap();
            let mut out = device.unwritten([x.len(), 9]).unwrap();
            device.launch(functions::<$type>, (on_device.view(), out.view_mut())).unwrap();
            for ((row, col), &got) in out.download().unwrap().indexed_iter() {
                let expected = expected(x[row].into())[col];
                let bound = 2.0 * f64::from(<$type>::EPSILON) * expected.abs();
                assert!((f64::from(got) - expected).abs() <= bound, "function {col} of {}", x[row]);
            }
        })+};
    }
    check!(f32, f64);
}
