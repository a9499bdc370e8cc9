//! Slicing, stepping, flipping, permuting, broadcasting and tiling.

use inbounds_index::{Layout, LayoutError, Tiling, WHOLE};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn offsets<const N: usize>(layout: Result<Layout<N>, LayoutError>) -> Vec<usize> {
    layout.unwrap().offsets().collect()
}

#[test]
fn each_transform_reaches_the_expected_elements() {
    let square = Layout::row_major([3, 3]).unwrap();
    assert_eq!(offsets(square.flip(0)), [6, 7, 8, 3, 4, 5, 0, 1, 2]);
    assert_eq!(offsets(square.slice(1, 1..)), [1, 2, 4, 5, 7, 8]);
    assert_eq!(offsets(square.slice(1, 3..)), []);
    assert_eq!(offsets(square.step_by(0, 2)), [0, 1, 2, 6, 7, 8]);
    assert_eq!(offsets(Ok(square.transposed())), [0, 3, 6, 1, 4, 7, 2, 5, 8]);
    assert_eq!(offsets(square.select::<1>(1, 2)), [2, 5, 8]);
    assert_eq!(square.insert_axis::<3>(1).unwrap().shape(), [3, 1, 3]);
    assert_eq!(offsets(square.tile([1, 1], [2, 1])), [4, 7]);
}

#[test]
fn a_diagonal_steps_along_the_last_two_axes() {
    let stack = Layout::row_major([2, 2, 3]).unwrap();
    assert_eq!(offsets(stack.diagonal::<2>()), [0, 4, 6, 10]);
    assert_eq!(offsets(stack.flip(2).unwrap().diagonal::<2>()), [2, 4, 8, 10]);
    assert_eq!(offsets(stack.slice(1, ..0).unwrap().diagonal::<2>()), []);
}

#[test]
fn a_reshape_keeps_the_order_and_is_refused_only_if_no_strides_can() {
    let cube = Layout::row_major([4, 6, 4]).unwrap();
    let layouts = [
        cube.slice(1, ..3),
        cube.slice(0, 2..),
        cube.step_by(2, 2),
        cube.step_by(0, 2).and_then(|half| half.flip(0)),
        (0..3).try_fold(cube.slice(0, ..2).unwrap(), |layout, axis| layout.flip(axis)),
        cube.slice(2, 1..3).map(|half| half.transposed()),
        Layout::row_major([4]).unwrap().broadcast([3, 4, 4]),
    ];
    let shapes = (1..=48).flat_map(|a| (1..=48).map(move |b| [a, b, 48 / a / b]));
    for shape @ [_, b, c] in shapes.filter(|shape| shape.iter().product::<usize>() == 48) {
        for layout in layouts.clone().map(Result::unwrap) {
            let all = offsets(Ok(layout));
            let strides = [b * c, c, 1].map(|at| all[at % 48] as isize - all[0] as isize);
            let possible = Layout::strided(shape, strides, all[0])
                .is_ok_and(|only| only.offsets().eq(all.clone()));
            let found = layout.reshape(shape).ok().map(|new| offsets(Ok(new)));
            assert_eq!(found, possible.then_some(all), "{layout} to {shape:?}");
        }
    }
    assert!(cube.reshape([95]).unwrap_err().to_string().contains("has 96 elements"));
    assert!(cube.transposed().reshape([96]).unwrap_err().to_string().contains("copy it"));
    assert_eq!(cube.slice(0, ..0).unwrap().reshape([7, 0]).unwrap().shape(), [7, 0]);
}

#[test]
fn a_broadcast_can_be_read_but_not_written() {
    let rows = Layout::row_major([2]).unwrap().broadcast([3, 2]);
    assert_eq!(offsets(rows.clone()), [0, 1, 0, 1, 0, 1]);
    assert!(matches!(rows.unwrap().check_writable(), Err(LayoutError::Overlap { .. })));
}

#[test]
fn bad_arguments_are_named() {
    let layout = Layout::row_major([2, 3]).unwrap();
    let message = |result: Result<Layout<2>, LayoutError>| result.unwrap_err().to_string();
    assert_eq!(message(layout.slice(1, 1..4)), "1..4 does not lie within axis 1 of shape [2, 3]");
    assert_eq!(message(layout.flip(2)), "shape [2, 3] has no axis 2: axes count from 0");
    assert_eq!(message(layout.step_by(0, 0)), "the step along axis 0 must be at least 1");
    assert!(message(layout.permute([1, 1])).contains("[1, 1] must name each axis once"));
    assert!(message(layout.broadcast([2, 4])).contains("[2, 3] cannot be broadcast to [2, 4]"));
}

#[test]
fn a_whole_empty_axis_still_makes_a_tile() {
    let tiling = Tiling::new([5, 0], [2, WHOLE]).unwrap();
    assert_eq!((tiling.len(), tiling.get(2)), (3, Some(([4, 0], [1, 0]))));
    assert!(Tiling::new([5, 0], [2, 2]).unwrap().is_empty());
    assert!(Tiling::new([5, 5], [2, 0]).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..Default::default() })]

    #[test]
    fn tiles_cover_each_element_once(
        shape in prop::array::uniform3(0usize..9),
        tile in prop::array::uniform3(prop_oneof![1usize..10, Just(WHOLE), Just(WHOLE - 1)]),
    ) {
        let (layout, tiling) = (Layout::row_major(shape)?, Tiling::new(shape, tile)?);
        let mut visits = vec![0; layout.len()];
        for (origin, extents) in (0..).map_while(|number| tiling.get(number)) {
            layout.tile(origin, extents)?.offsets().for_each(|at| visits[at] += 1);
        }
        prop_assert!(visits.iter().all(|&count| count == 1));
    }
}
