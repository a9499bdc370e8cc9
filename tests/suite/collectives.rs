//! Votes, shuffles, reductions and scans, beside plain loops.

use crate::support::device;
use inbounds::ndarray::Array1;
use inbounds_tests::kernels::collectives::{compose, in_block, in_groups};

fn values(len: usize) -> Array1<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    Array1::from_shape_simple_fn(len, || rng.u32(..9))
}

fn answers(group: &[u32], lane: usize) -> Vec<u32> {
    let (own, size) = (group[lane], group.len());
    let mask = |test: &dyn Fn(u32) -> bool| (0..size).map(|i| u32::from(test(group[i])) << i).sum();
    vec![
        mask(&|value| value % 2 == 1),
        group.contains(&3).into(),
        (!group.contains(&0)).into(),
        mask(&|value| value == own),
        mask(&|value| value == own),
        mask(&|value| (value % 2, value / 4) == (own % 2, own / 4)),
        group[34 % size],
        group[(lane ^ 3) % size],
        *group.get(lane.wrapping_sub(3)).unwrap_or(&99),
        *group.get(lane + 3).unwrap_or(&99),
        *group.iter().max().unwrap(),
        if lane == 0 { 99 } else { group[..lane].iter().sum() },
        group[..=lane].iter().sum(),
        group.iter().sum(),
        group[size - 1 - lane],
    ]
}

#[test]
fn each_group_gets_its_own_answers_whatever_the_others_do() {
    let (device, values) = (device(), values(64));
    let x = device.upload(&values).unwrap();
    for (size, all_groups) in [1, 4, 32].into_iter().flat_map(|size| [(size, true), (size, false)])
    {
        let mut out = device.zeros([64, 15]).unwrap();
        let arguments = (all_groups, x.view(), out.view_mut());
        match size {
            1 => device.launch(in_groups::<1>, arguments),
            4 => device.launch(in_groups::<4>, arguments),
            _ => device.launch(in_groups::<32>, arguments),
        }
        .unwrap();
        for (thread, found) in out.download().unwrap().rows().into_iter().enumerate() {
            let group = values.as_slice().unwrap().chunks(size).nth(thread / size).unwrap();
            let expected = if all_groups || thread / size % 2 == 0 {
                answers(group, thread % size)
            } else {
                vec![0; 15]
            };
            assert_eq!(found.to_vec(), expected, "thread {thread} in groups of {size}");
        }
    }
}

#[test]
fn a_block_scans_in_order_and_reduces_tuples_and_arrays() {
    let (device, values) = (device(), values(96));
    let mut out = device.zeros([96, 8]).unwrap();
    device.launch(in_block, (device.upload(&values).unwrap().view(), out.view_mut())).unwrap();
    let up_to = |end: usize| {
        (0..end)
            .map(|i| (2 * values[i] + 1, i as u64))
            .reduce(compose)
            .map_or(u64::MAX, |map| map.1)
    };
    let place = (0..96).max_by_key(|&i| values[i]).unwrap() as u64;
    let [sum, squares, first] = [values.sum(), values.dot(&values), values[0]].map(u64::from);
    for (thread, found) in out.download().unwrap().rows().into_iter().enumerate() {
        assert_eq!(
            found.to_vec(),
            [up_to(thread), up_to(thread + 1), up_to(96), place, sum, squares, first % 2, first]
        );
    }
}
