//! Each kernel beside a plain reference: on the checking simulator, or with `INBOUNDS_DEVICE=cuda` on the GPU.

use fastrand::Rng;
use gallery::{Body, Sparse, Table};
use inbounds_runtime::ndarray::{Array, Array1, Array2, Array3, Axis, s};
use inbounds_runtime::{Device, DeviceChoice, Element, Tensor, bf16};
use std::collections::HashMap;

fn device() -> Device {
    match DeviceChoice::from_env().unwrap() {
        choice @ DeviceChoice::Cuda(_) => Device::open(choice).unwrap(),
        _ => Device::checking_simulator(),
    }
}

fn upload<T: Element>(device: &Device, values: &[T]) -> Tensor<T, 1> {
    device.upload(&Array1::from(values.to_vec())).unwrap()
}

/// Lengths about the edges of tiles, and `most`.
fn lengths(most: usize) -> [usize; 8] {
    [0, 1, 5, 4096, 6145, 8191, 16_388, most]
}

/// Small whole numbers, whose sums are exact in any order.
fn whole_numbers(len: usize) -> Vec<f32> {
    let mut rng = Rng::with_seed(len as u64);
    (0..len).map(|_| rng.i8(-3..=4).into()).collect()
}

fn check_sum_and_scan(device: &Device, len: usize) {
    let values = whole_numbers(len + 1);
    let x = upload(device, &values);
    let reversed: Vec<_> = values.iter().rev().copied().collect();
    for (view, values) in [
        (x.view().slice(0, ..len), &values[..len]),
        (x.view().slice(0, 1..), &values[1..]),
        (x.view().flip(0), &reversed),
    ] {
        let view = view.unwrap();
        let sums: Array1<f32> =
            values.iter().scan(0.0, |sum, value| Some((*sum += value, *sum).1)).collect();
        assert_eq!(
            gallery::sum(view).unwrap().download().unwrap()[0],
            *sums.last().unwrap_or(&0.0),
            "{view:?}"
        );
        assert!(gallery::scan(view).unwrap().download().unwrap() == sums, "{view:?}");
    }
}

#[test]
fn sum_and_scan_take_any_length_and_layout() {
    let device = device();
    lengths(300_000).into_iter().for_each(|len| check_sum_and_scan(&device, len));
}

fn check_sort(device: &Device, len: usize) {
    let mut rng = Rng::with_seed(len as u64);
    // Random keys, and few different ones with the padding's value among them.
    for set_bits in [0, !0x0100_0003] {
        let mut keys: Vec<_> = (0..len).map(|_| rng.u32(..) | set_bits).collect();
        let sorted = gallery::sort(upload(device, &keys).view()).unwrap().download().unwrap();
        keys.sort_unstable();
        assert!(sorted.to_vec() == keys, "{len} keys");
    }
}

#[test]
fn sort_orders_any_keys() {
    let device = device();
    [0, 1, 6145, 40_000].into_iter().for_each(|len| check_sort(&device, len));
}

#[test]
#[ignore = "it takes a GPU to have more tiles than run at once"]
fn large_sums_scans_and_sorts() {
    let device = device();
    check_sum_and_scan(&device, 20_000_003);
    check_sort(&device, 20_000_003);
}

#[track_caller]
fn assert_close(found: f64, expected: f64, bound: f64) {
    assert!((found - expected).abs() <= bound, "{found} is not within {bound} of {expected}");
}

#[test]
fn layer_norm_keeps_its_digits_far_from_zero() {
    let (device, mut rng) = (device(), Rng::with_seed(1));
    for (cols, centre) in
        [(1, 0.0), (7, 0.0), (1000, 3.0), (4096, 0.0), (4096, 3000.0), (9001, -50.0)]
    {
        let mut random =
            |centre: f32| bf16::from_f32(centre + (rng.f32() - 0.5) * (2.0 + centre.abs() / 30.0));
        let x = Array2::from_shape_simple_fn([3, cols], || random(centre));
        let [weight, bias] = [(); 2].map(|()| (0..cols).map(|_| random(0.0)).collect::<Vec<_>>());
        let [on_weight, on_bias] = [&weight, &bias].map(|values| upload(&device, values));
        let out = gallery::layer_norm(
            device.upload(&x).unwrap().view(),
            on_weight.view(),
            on_bias.view(),
            1e-5,
        )
        .unwrap();
        for (x, out) in x.mapv(f64::from).rows().into_iter().zip(out.download().unwrap().rows()) {
            let (mean, deviation) = (x.mean().unwrap(), (x.var(0.0) + 1e-5).sqrt());
            for i in 0..cols {
                let expected = (x[i] - mean) / deviation * weight[i].to_f64() + bias[i].to_f64();
                assert_close(out[i].into(), expected, expected.abs() / 256.0 + 1e-4);
            }
        }
    }
}

#[test]
fn each_body_feels_all_the_others() {
    let (device, mut rng) = (device(), Rng::with_seed(2));
    for len in [0, 1, 2, 256, 300] {
        let bodies: Vec<_> = (0..len)
            .map(|_| Body { position: [(); 3].map(|()| rng.f32()), mass: rng.f32() })
            .collect();
        let found = gallery::accelerations(upload(&device, &bodies).view(), 0.05)
            .unwrap()
            .download()
            .unwrap();
        assert_eq!(found.len(), len);
        for (own, found) in bodies.iter().zip(found) {
            let pulls = |axis: usize| {
                bodies.iter().map(move |other| {
                    let gap = [0, 1, 2]
                        .map(|i| f64::from(other.position[i]) - f64::from(own.position[i]));
                    f64::from(other.mass) * gap[axis]
                        / (gap.iter().map(|d| d * d).sum::<f64>() + 0.0025).powf(1.5)
                })
            };
            (0..3).for_each(|axis| {
                assert_close(
                    found.0[axis].into(),
                    pulls(axis).sum(),
                    1e-5 * pulls(axis).map(f64::abs).sum::<f64>(),
                )
            });
        }
    }
}

#[test]
fn sm_80_attention_is_a_softmax_between_two_products() {
    let (device, mut rng) = (device(), Rng::with_seed(3));
    for [heads, queries, keys, depth, width] in [
        [2, 1, 1, 8, 8],
        [1, 130, 200, 64, 64],
        [1, 200, 70, 128, 128],
        [2, 33, 65, 21, 5],
        [1, 20, 30, 136, 136],
    ] {
        let mut random = |tokens, len| {
            Array3::from_shape_simple_fn([heads, tokens, len], || {
                bf16::from_f32(6.0 * rng.f32() - 3.0)
            })
        };
        let arrays = [random(queries, depth), random(keys, depth), random(keys, width)];
        let [on_q, on_k, on_v] = arrays.each_ref().map(|array| device.upload(array).unwrap());
        let [q, k, v] = arrays.map(|array| array.mapv(f64::from));
        for is_causal in [false, true] {
            let out = gallery::attention(on_q.view(), on_k.view(), on_v.view(), is_causal)
                .unwrap()
                .download()
                .unwrap();
            assert_eq!(out.dim(), (heads, queries, width));
            for (head, query) in
                (0..heads).flat_map(|head| (0..queries).map(move |query| (head, query)))
            {
                let seen = if is_causal { keys.min(query + 1) } else { keys };
                let weights = (k.slice(s![head, ..seen, ..]).dot(&q.slice(s![head, query, ..]))
                    / (depth as f64).sqrt())
                .exp();
                let expected = weights.dot(&v.slice(s![head, ..seen, ..])) / weights.sum();
                // The weights and the result are each rounded to 8 bits, and no value is over 3.
                out.slice(s![head, query, ..]).iter().zip(expected).for_each(
                    |(&found, expected)| assert_close(found.into(), expected, 6.0 / 256.0),
                );
            }
        }
    }
    let [q, none, deep] =
        [[1, 2, 8], [1, 0, 8], [1, 2, 264]].map(|shape| device.zeros::<bf16, 3>(shape).unwrap());
    assert_eq!(
        gallery::attention(q.view(), none.view(), none.view(), false).unwrap().download().unwrap(),
        q.download().unwrap()
    );
    assert!(
        gallery::attention(deep.view(), deep.view(), deep.view(), false)
            .unwrap_err()
            .to_string()
            .ends_with("up to 256")
    );
}

#[test]
fn the_table_sums_by_key_and_says_when_it_is_full() {
    let (device, mut rng) = (device(), Rng::with_seed(4));
    let keys: Vec<_> =
        (0..5000).map(|_| rng.u32(..700).wrapping_mul(1 << 20)).chain([0, u32::MAX]).collect();
    let values: Vec<f64> = whole_numbers(keys.len())
        .into_iter()
        .map(|value| 1.0 + f64::from(value) / f64::from(1 << 30))
        .collect();
    let mut expected = HashMap::new();
    keys.iter().zip(&values).for_each(|(&key, value)| *expected.entry(key).or_insert(0.0) += value);
    let (on_keys, on_values) = (upload(&device, &keys), upload(&device, &values));

    let mut table = Table::new(&device, 701).unwrap();
    table.add(on_keys.view(), on_values.view()).unwrap();
    assert_eq!(
        table.sums(on_keys.view()).unwrap().download().unwrap(),
        keys.iter().map(|key| expected[key]).collect::<Array1<_>>()
    );
    assert!(
        table
            .sums(upload(&device, &[1, 77]).view())
            .unwrap()
            .download()
            .unwrap()
            .iter()
            .all(|sum| sum.is_nan())
    );

    Table::new(&device, 100).unwrap().add(on_keys.view(), on_values.view()).unwrap();
    assert!(
        device
            .sync()
            .unwrap_err()
            .to_string()
            .contains("panicked: the table has no slot left for key ")
    );
}

#[test]
fn a_sparse_product_is_the_dense_one_and_a_wrong_column_is_named() {
    let (device, mut rng) = (device(), Rng::with_seed(5));
    let dense = Array::from_shape_fn([77, 50], |(row, _)| {
        if rng.usize(..40) < row % 40 { f32::from(rng.i8(1..9)) } else { 0.0 }
    });
    let (columns, values): (Vec<_>, Vec<_>) = dense
        .indexed_iter()
        .filter(|(_, value)| **value != 0.0)
        .map(|((_, col), &value)| (col as u32, value))
        .unzip();
    let offsets: Vec<_> = (0..=77)
        .map(|end| dense.slice(s![..end, ..]).iter().filter(|value| **value != 0.0).count() as u32)
        .collect();
    let sparse = Sparse {
        offsets: upload(&device, &offsets),
        columns: upload(&device, &columns),
        values: upload(&device, &values),
    };
    let x = whole_numbers(50);
    assert_eq!(
        sparse.times(upload(&device, &x).view()).unwrap().download().unwrap(),
        (dense * Array1::from(x.clone())).sum_axis(Axis(1))
    );
    let error = sparse.times(upload(&device, &x[..49]).view()).unwrap().download().unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("index 49 is out of bounds for an extent of 49 (`x`, axis Col)"),
        "{error}"
    );
}

#[test]
fn each_run_of_the_graph_takes_the_heat_further() {
    let (device, mut rng) = (device(), Rng::with_seed(6));
    let start = Array3::from_shape_simple_fn([3, 9, 35], || rng.f32());
    let mut heat = device.upload(&start).unwrap();
    let mut graph = gallery::diffusion(&mut heat, 3).unwrap();
    let mut padded = Array3::zeros([5, 11, 37]);
    padded.slice_mut(s![1..4, 1..10, 1..36]).assign(&start.mapv(f64::from));
    for _ in 0..2 {
        graph.run().unwrap();
        for _ in 0..3 {
            let corners =
                [[1, 1, 1], [0, 1, 1], [2, 1, 1], [1, 0, 1], [1, 2, 1], [1, 1, 0], [1, 1, 2]];
            let sum = corners.iter().fold(Array3::zeros([3, 9, 35]), |sum, &[z, y, x]| {
                sum + padded.slice(s![z..z + 3, y..y + 9, x..x + 35])
            });
            padded.slice_mut(s![1..4, 1..10, 1..36]).assign(&(sum / 7.0));
        }
        heat.download()
            .unwrap()
            .iter()
            .zip(padded.slice(s![1..4, 1..10, 1..36]))
            .for_each(|(&found, &expected)| assert_close(found.into(), expected, 1e-6));
    }
}
