//! Layout transforms and conversions against `ndarray`'s own.

use inbounds_index::Layout;
use ndarray::{ArrayView3, Axis, Slice};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 1000, ..Default::default() })]

    #[test]
    fn transforms_agree_with_ndarray(
        shape in prop::array::uniform3(0usize..7),
        steps in prop::collection::vec((0..4, 0usize..3, 0usize..4), 0..6),
    ) {
        let mut layout = Layout::row_major(shape)?;
        let buffer: Vec<usize> = (0..layout.len()).collect();
        let mut view = ArrayView3::from_shape(shape, &buffer).unwrap();
        for (kind, axis, amount) in steps {
            layout = match kind {
                0 => {
                    let start = amount.min(layout.shape()[axis]);
                    view.slice_axis_inplace(Axis(axis), Slice::from(start..));
                    layout.slice(axis, start..)?
                }
                1 => {
                    view.slice_axis_inplace(Axis(axis), Slice::new(0, None, amount as isize + 1));
                    layout.step_by(axis, amount + 1)?
                }
                2 => {
                    view.invert_axis(Axis(axis));
                    layout.flip(axis)?
                }
                _ => {
                    let order = [axis, (axis + 2) % 3, (axis + 1) % 3];
                    view = view.permuted_axes(order);
                    layout.permute(order)?
                }
            };
        }
        prop_assert_eq!(layout.to_ndarray(&buffer)?, view);
        let mut copy = buffer.clone();
        prop_assert_eq!(layout.to_ndarray_mut(&mut copy)?, view);

        let lowest = view.iter().min().copied().unwrap_or(0);
        prop_assert_eq!(Layout::from_ndarray(&view)?.to_ndarray(&buffer[lowest..])?, view);
    }
}
