//! Factorisations with a known answer, and what is refused.

use crate::support::{device, gpu, refusal};
use inbounds::ndarray::{Array2, Array3, Axis, array, s};
use inbounds::ops::{LogDeterminant, Lu};
use inbounds::{Complex, Device, ErrorKind};

fn factor(a: &Array3<f64>) -> (Array3<f64>, Array2<i32>, Vec<i32>) {
    let device = device();
    let lu = Lu::of(&device.upload(a).unwrap()).unwrap();
    (
        lu.factors().download().unwrap(),
        lu.pivots().download().unwrap(),
        lu.info().download().unwrap().to_vec(),
    )
}

#[test]
fn pivots_count_from_one() {
    let a = array![[[1.0, 2.0], [3.0, 4.0]]];
    let (factors, pivots, info) = factor(&a);
    assert!(
        (factors - array![[3.0, 4.0], [1.0 / 3.0, 2.0 / 3.0]])
            .iter()
            .all(|error| error.abs() < 2e-16)
    );
    assert_eq!((pivots, info), (array![[2, 2]], vec![0]));

    let device = device();
    let (mut a, b) = (device.upload(&a).unwrap(), device.upload(&array![[[5.0], [11.0]]]).unwrap());
    let lu = Lu::in_place(&mut a).unwrap();
    assert!(
        (lu.solve(&b).unwrap().download().unwrap() - array![[1.0], [2.0]])
            .iter()
            .all(|error| error.abs() < 1e-15)
    );
    let LogDeterminant { sign, logarithm, .. } = lu.log_determinant().unwrap();
    assert!(
        sign.download().unwrap()[0] == -1.0
            && (logarithm.download().unwrap()[0] - 2f64.ln()).abs() < 1e-15
    );
}

#[test]
fn a_singular_matrix_is_finished_and_reported() {
    let (factors, pivots, info) = factor(&Array3::ones([1, 3, 3]));
    assert_eq!(factors, array![[[1.0, 1.0, 1.0], [1.0, 0.0, 0.0], [1.0, 0.0, 0.0]]]);
    assert_eq!((pivots, info), (array![[1, 2, 3]], vec![2]));
    let nilpotent = array![[[0.0, 1.0], [0.0, 0.0]]];
    assert_eq!(factor(&nilpotent), (nilpotent, array![[1, 2]], vec![1]));
}

#[test]
fn equal_rows_give_an_exact_zero() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for n in [2, 7, 20, 40] {
        let mut a = Array3::from_shape_simple_fn([9, n, n], || rng.f64());
        let first = a.index_axis(Axis(1), 0).to_owned();
        a.index_axis_mut(Axis(1), n - 1).assign(&first);
        assert_eq!(factor(&a).2, [n as i32; 9]);
        let complex =
            device().upload(&a.mapv(|x| Complex::new(x as f32, (7.0 * x).sin() as f32))).unwrap();
        assert_eq!(Lu::of(&complex).unwrap().info().download().unwrap().to_vec(), [n as i32; 9]);
    }
}

#[test]
fn a_zero_pivot_decides_the_determinant_even_beside_nan() {
    let lu = Lu::of(&device().upload(&array![[[0.0, f64::NAN], [0.0, 1.0]]]).unwrap()).unwrap();
    let LogDeterminant { sign, logarithm, .. } = lu.log_determinant().unwrap();
    assert_eq!([sign, logarithm].map(|each| each.download().unwrap()[0]), [0.0, f64::NEG_INFINITY]);
}

#[test]
fn nan_stays_in_its_own_matrix() {
    let clean = array![[-1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 10.0]]
        .broadcast([3, 3, 3])
        .unwrap()
        .to_owned();
    let mut a = clean.clone();
    a[[1, 1, 0]] = f64::NAN;
    let ((factors, pivots, info), unharmed) = (factor(&a), factor(&clean));
    assert!(factors.index_axis(Axis(0), 1).iter().any(|entry| entry.is_nan()));
    assert!(pivots.iter().all(|pivot| (1..=3).contains(pivot)) && info == [0; 3]);
    assert_eq!(factors.slice(s![..;2, .., ..]), unharmed.0.slice(s![..;2, .., ..]));
}

#[test]
fn a_subnormal_or_huge_pivot_divides_like_any_other() {
    for size in [f64::from_bits(4), f64::MAX / 4.0] {
        let (factors, ..) = factor(&array![[[2.0 * size, 0.0], [size, 1.0]]]);
        assert_eq!(factors[[0, 1, 0]], 0.5);
    }
}

#[test]
fn complex_pivots_compare_the_sum_of_their_parts() {
    let (device, z) = (device(), Complex::<f32>::new);
    let a = array![[[z(5.0, 0.0), z(1.0, 0.0)], [z(3.0, -3.0), z(2.0, 0.0)]]];
    assert_eq!(
        Lu::of(&device.upload(&a).unwrap()).unwrap().pivots().download().unwrap(),
        array![[2, 2]]
    );
}

#[test]
fn pivots_from_outside_are_checked() {
    let device = device();
    let factors =
        device.upload(&array![[[2.0, 4.0], [0.5, 1.0]], [[1.0, 1.0], [1.0, 0.0]]]).unwrap();
    let with = |second: [i32; 2]| device.upload(&array![[2, 2], second]).unwrap();
    let pivots = with([1, 2]);
    let lu = Lu::from_parts(&factors, &pivots).unwrap();
    assert_eq!(lu.info().download().unwrap(), array![0, 2]);
    assert_eq!(
        lu.inverse().unwrap().download().unwrap().index_axis(Axis(0), 0),
        array![[-2.0, 1.5], [1.0, -0.5]]
    );
    for bad in [[0, 2], [3, 2], [1, 1], [-1, 2], [i32::MAX, 2]] {
        assert!(
            refusal(Lu::from_parts(&factors, &with(bad)), ErrorKind::Value).contains("`pivots[1, ")
        );
    }
    let from_zero = device.upload(&array![[1, 1], [0, 1]]).unwrap();
    assert!(refusal(Lu::from_parts(&factors, &from_zero), ErrorKind::Value).contains("so add 1"));
    for shape @ [batch, n, _] in [[0, 2, 2], [2, 0, 0], [2, 1, 1]] {
        let (factors, pivots) = (
            device.zeros::<f32, 3>(shape).unwrap(),
            device.upload(&Array2::from_elem([batch, n], n as i32)).unwrap(),
        );
        assert_eq!(
            Lu::from_parts(&factors, &pivots).unwrap().info().download().unwrap().to_vec(),
            vec![n as i32; batch]
        );
    }
}

#[test]
fn a_condition_is_found_where_no_pivot_is_small() {
    let device = device();
    let steep = |(_, i, j): (usize, usize, usize)| if i == j { 1.0 } else { -f64::from(j > i) };
    let mut a = Array3::from_shape_fn([5, 60, 60], steep);
    for (mut matrix, factor) in a.outer_iter_mut().zip([1.0, 1e-305, 1e307, 0.0, f64::NAN]) {
        matrix *= factor;
    }
    let a = device.upload(&a).unwrap();
    let found = Lu::of(&a).unwrap().condition(&a).unwrap().download().unwrap();
    let is_exact = |at: usize| (found[at] / (60.0 * 2f64.powi(59)) - 1.0).abs() < 1e-9;
    assert!((0..3).all(is_exact) && found[3] == f64::INFINITY && found[4].is_nan(), "{found}");
}

#[test]
fn one_matrix_solves_a_batch() {
    let device = device();
    let lu = Lu::of(&device.upload(&array![[[0.0, 2.0], [4.0, 0.0]]]).unwrap()).unwrap();
    let x = lu.solve(&device.upload(&array![[[2.0], [8.0]], [[6.0], [4.0]]]).unwrap()).unwrap();
    assert_eq!(x.download().unwrap(), array![[[2.0], [1.0]], [[1.0], [3.0]]]);
}

#[test]
fn shapes_that_do_not_fit_are_named() {
    let device = device();
    let zeros = |shape| device.zeros::<f32, 3>(shape).unwrap();
    let (lu, mut info) = (Lu::of(&zeros([2, 3, 3])).unwrap(), device.zeros([2]).unwrap());
    let (mut short, elsewhere) =
        (device.zeros([2, 2]).unwrap(), Device::checking_simulator().zeros([2, 3, 1]).unwrap());
    for (text, cause) in [
        (
            refusal(Lu::of(&zeros([2, 3, 4])), ErrorKind::Shape),
            "its 3 rows must equal its 4 columns",
        ),
        (refusal(lu.condition(&zeros([2, 4, 4])), ErrorKind::Shape), "A is [2, 4, 4]"),
        (
            refusal(
                Lu::in_place_into(&mut zeros([2, 3, 3]), &mut short, &mut info),
                ErrorKind::Shape,
            ),
            "`pivots` is [2, 2]",
        ),
        (refusal(lu.solve(&zeros([2, 1, 3])), ErrorKind::Shape), "B is [2, 1, 3], and must be"),
        (refusal(lu.solve(&elsewhere), ErrorKind::WrongDevice), "B is on"),
        (
            refusal(lu.inverse_into(&mut zeros([3, 3, 3])), ErrorKind::Shape),
            "the inverse is [3, 3, 3]",
        ),
    ] {
        assert!(text.starts_with("lu: ") && text.contains(cause), "{text}");
    }
}

#[test]
fn factoring_and_solving_in_place_allocate_nothing() {
    let device = device();
    for n in [3, 50] {
        let (mut a, mut b) =
            (device.zeros::<f64, 3>([2, n, n]).unwrap(), device.zeros([2, n, 2]).unwrap());
        let (mut pivots, mut info) = (device.zeros([2, n]).unwrap(), device.zeros([2]).unwrap());
        let before = device.allocated_bytes();
        let lu = Lu::in_place_into(&mut a, &mut pivots, &mut info).unwrap();
        lu.solve_in_place(&mut b).unwrap();
        assert_eq!(
            (device.allocated_bytes(), lu.info().download().unwrap()),
            (before, array![1, 1])
        );
    }
}

#[test]
#[ignore = "it needs a GPU"]
fn large_batches_reach_past_32_bits() {
    let device = gpu();
    let (one, batch) = (device.upload(&array![[[1f32, 2.0], [2.0, 2.0]]]).unwrap(), (1 << 29) + 3);
    let lu = Lu::of(one.view().broadcast([batch, 2, 2]).unwrap()).unwrap();
    let last = lu.factors().slice(0, batch - 1..).unwrap().download().unwrap();
    assert_eq!(last, array![[[2.0, 2.0], [0.5, 1.0]]]);
    assert_eq!(lu.pivots().slice(0, batch - 1..).unwrap().download().unwrap(), array![[2, 2]]);
}
