//! Which layouts are accepted, against a brute-force walk of their indices.

use inbounds_index::{Bytes, Layout, LayoutError};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn checks_agree_with_every_index(
        shape in prop::array::uniform3(0usize..5),
        strides in prop::array::uniform3(-12isize..13),
        offset in 0usize..40,
        len in 0usize..80,
    ) {
        let mut walked = Vec::new();
        for i in 0..shape[0] as isize {
            for j in 0..shape[1] as isize {
                for k in 0..shape[2] as isize {
                    walked.push(offset as isize + i * strides[0] + j * strides[1] + k * strides[2]);
                }
            }
        }
        let layout = Layout::strided(shape, strides, offset);
        prop_assert_eq!(layout.is_ok(), walked.iter().all(|&at| at >= 0));
        if let Ok(layout) = layout {
            prop_assert!(layout.offsets().map(|at| at as isize).eq(walked.iter().copied()));
            let fits = walked.iter().all(|&at| at < len as isize);
            prop_assert_eq!(layout.check_fits(len).is_ok(), fits);
            if layout.check_writable().is_ok() {
                prop_assert_eq!(walked.iter().collect::<BTreeSet<_>>().len(), walked.len());
            }
        }
    }

    #[test]
    fn extreme_values_are_refused_or_exact(
        shape in prop::array::uniform2(prop::sample::select(
            vec![0, 1, 2, 1 << 31, 1 << 62, isize::MAX as usize, usize::MAX])),
        strides in prop::array::uniform2(prop::sample::select(
            vec![isize::MIN, -(1 << 62), -1, 0, 1, 1 << 32, isize::MAX])),
        offset in prop::sample::select(vec![0, 1, 1 << 62, usize::MAX]),
    ) {
        let Ok(layout) = Layout::strided(shape, strides, offset) else { return Ok(()) };
        let _ = layout.check_writable();
        for derived in [layout.flip(0), layout.step_by(1, 2), layout.step_by(0, usize::MAX)] {
            prop_assert!(derived?.required_len() <= layout.required_len());
        }
        if !layout.is_empty() {
            let last = shape.map(|extent| extent - 1);
            let steps = (0..2).map(|axis| last[axis] as i128 * strides[axis] as i128);
            let exact = offset as i128 + steps.sum::<i128>();
            prop_assert_eq!(layout.offset_of(last).map(|at| at as i128), Some(exact));
        }
    }
}

#[test]
fn offsets_pass_32_bits() {
    let layout = Layout::strided([5, 4], [1 << 30, 1], 0).unwrap();
    assert_eq!(layout.offset_of([4, 3]), Some((1 << 32) + 3));
}

#[test]
fn a_size_that_wraps_is_refused() {
    assert!(matches!(Layout::row_major([1 << 32, 1 << 32]), Err(LayoutError::Overflow { .. })));
    assert!(Layout::row_major([0, 1 << 32, 1 << 32]).is_err());
}

#[test]
fn column_major_reads_down_the_columns() {
    assert!(Layout::column_major([2, 2]).unwrap().offsets().eq([0, 2, 1, 3]));
}

#[test]
fn a_pitch_counts_bytes() {
    let pitched = |pitch| Layout::pitched::<f32>([4, 5], Bytes(pitch));
    assert_eq!(pitched(512).unwrap().strides(), [128, 1]);
    assert_eq!(
        pitched(510).unwrap_err().to_string(),
        "a pitch of 510 bytes is not a whole number of elements of 4 bytes"
    );
    assert_eq!(
        pitched(16).unwrap_err().to_string(),
        "a pitch of 16 bytes is shorter than a row of 5 elements of 4 bytes: \
         a pitch counts bytes, not elements"
    );
}
