//! Whether two layouts share an element.

use inbounds_index::Layout;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn interleaved_parts_of_a_vast_array_are_told_apart() {
    let all = Layout::row_major([1 << 20, 1 << 20, 3]).unwrap();
    let (left, right) = all.split_at(1, 1000).unwrap();
    assert!(!left.may_overlap(&right.transposed().flip(1).unwrap()));
    assert!(all.slice(1, ..=1000).unwrap().may_overlap(&right));

    let (even, odd) =
        (all.step_by(0, 2).unwrap(), all.slice(0, 1..).unwrap().step_by(0, 2).unwrap());
    assert!(!even.may_overlap(&odd) && !odd.may_overlap(&even.step_by(0, 3).unwrap()));
    assert!(!all.select::<2>(2, 0).unwrap().may_overlap(&all.slice(2, 1..).unwrap()));
}

fn layouts<const N: usize>() -> impl Strategy<Value = Layout<N>> {
    (prop::array::uniform(0usize..5), prop::array::uniform(-25isize..25), 0usize..200)
        .prop_filter_map("before the buffer", |(shape, strides, offset)| {
            Layout::strided(shape, strides, offset).ok()
        })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

    #[test]
    fn small_layouts_get_the_exact_answer(a in layouts::<3>(), b in layouts::<2>()) {
        let shared = a.offsets().any(|offset| b.offsets().any(|other| other == offset));
        prop_assert_eq!((a.may_overlap(&b), b.may_overlap(&a)), (shared, shared));
    }
}
