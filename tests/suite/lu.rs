//! LU, solve, inverse and determinant, for every type, size class and layout.

use crate::support::{Placed, Placement, device, is_slow, placements, runner};
use inbounds::ndarray::{Array1, Array2, Array3, Axis, s};
use inbounds::ops::{self, LogDeterminant, Lu, LuElement, Transpose};
use inbounds::{Complex, Device};
use inbounds_reference::Precision;
use inbounds_reference::lu::{THRESHOLD, eliminate, factor_ratio, norm, solve_ratio};
use proptest::prelude::*;

type C = Complex<f64>;

trait Entry: LuElement<Real: Into<f64>> {
    fn narrow(value: C) -> Self;
    fn widen(self) -> C;
}

macro_rules! entries {
    ($($real:ty),+) => {$(
        impl Entry for $real {
            fn narrow(value: C) -> Self {
                value.re as $real
            }

            fn widen(self) -> C {
                f64::from(self).into()
            }
        }

        impl Entry for Complex<$real> {
            fn narrow(value: C) -> Self {
                Complex::new(value.re as $real, value.im as $real)
            }

            fn widen(self) -> C {
                C::new(self.re.into(), self.im.into())
            }
        }
    )+};
}

entries!(f32, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Plain,
    /// Rows and columns differ in size by many orders.
    Graded,
    /// Near overflow or underflow, where a complex number's square is out of range.
    Extreme,
    /// A permutation of a triangle of ones, which has ties and rounds nothing.
    Ties,
    ZeroColumn,
    NotANumber,
}

const KINDS: [Kind; 6] =
    [Kind::Plain, Kind::ZeroColumn, Kind::Graded, Kind::NotANumber, Kind::Ties, Kind::Extreme];

fn random(rng: &mut fastrand::Rng) -> C {
    C::new(2.0 * rng.f64() - 1.0, 2.0 * rng.f64() - 1.0)
}

fn member(kind: Kind, n: usize, precision: Precision, rng: &mut fastrand::Rng) -> Array2<C> {
    let mut a = Array2::from_shape_simple_fn([n, n], || random(rng));
    let (extreme, mut order) = (precision.tiny.powf(0.75), Vec::from_iter(0..n));
    rng.shuffle(&mut order);
    match kind {
        Kind::Graded => {
            let sizes = Array1::from_shape_simple_fn(2 * n, || 10f64.powf(8.0 * rng.f64() - 4.0));
            a.indexed_iter_mut().for_each(|((i, j), entry)| *entry *= sizes[i] * sizes[n + j]);
        }
        Kind::Extreme => a *= C::from(if rng.bool() { extreme } else { 1.0 / extreme }),
        Kind::Ties => a = Array2::from_shape_fn([n, n], |(i, j)| f64::from(j <= order[i]).into()),
        Kind::ZeroColumn if n > 0 => a.column_mut(order[0]).fill(C::ZERO),
        Kind::NotANumber if n > 0 => a[[order[0], rng.usize(..n)]] = f64::NAN.into(),
        _ => {}
    }
    a
}

/// Factors and solves a batch of members of each kind in turn, laid out as `at` says.
fn check<T: Entry>(
    device: &Device,
    [batch, n, sides]: [usize; 3],
    at: [Placement; 3],
    transposed: bool,
    seed: u64,
) {
    let (rng, precision) = (&mut fastrand::Rng::with_seed(seed), Precision::of::<T::Real>());
    let kinds: Vec<_> = KINDS.into_iter().cycle().skip(seed as usize % 6).take(batch).collect();
    let mut a = Array3::from_elem([batch, n, n], T::narrow(C::ZERO));
    a.outer_iter_mut()
        .zip(&kinds)
        .for_each(|(mut a, &kind)| a.assign(&member(kind, n, precision, rng).mapv(T::narrow)));
    let b = Array3::from_shape_simple_fn([batch, n, sides], || T::narrow(random(rng)));

    let (guard, order) =
        (T::narrow(C::new(7.0, 7.0)), if transposed { [0, 2, 1] } else { [0, 1, 2] });
    let mut factors = Placed::new(device, &a.view().permuted_axes(order), at[0], guard);
    let mut pivots = Placed::new(device, &Array2::from_elem([batch, n], -1), at[1], -7);
    let mut info = Placed::new(device, &Array1::from_elem(batch, -1), at[1], -7);
    let mut x = Placed::new(device, &b, at[2], guard);
    // The ways that keep no factors.
    let direct = (n <= 70 || !is_slow(device)).then(|| {
        let (a, mut out) =
            (factors.view().permute(order).unwrap(), Placed::new(device, &b, at[1], guard));
        ops::solve_into(a, x.view(), out.view_mut()).unwrap();
        (out.download(), (n <= 20).then(|| ops::inverse(a).unwrap().download().unwrap()))
    });
    let lu = Lu::in_place_into(
        factors.view_mut().permute(order).unwrap(),
        pivots.view_mut(),
        info.view_mut(),
    )
    .unwrap();
    lu.solve_in_place(x.view_mut()).unwrap();
    let conjugates = seed % 12 < 6;
    let transpose = if conjugates { Transpose::Conjugate } else { Transpose::Plain };
    let turned = lu.solve_with(transpose, &device.upload(&b).unwrap()).unwrap().download().unwrap();
    let conditions = (n <= 20 || !is_slow(device))
        .then(|| lu.condition(&device.upload(&a).unwrap()).unwrap().download().unwrap());
    let inverse = (n <= 50 || !is_slow(device)).then(|| lu.inverse().unwrap().download().unwrap());
    let LogDeterminant { sign, logarithm, .. } = lu.log_determinant().unwrap();
    let (sign, logarithm) = (sign.download().unwrap(), logarithm.download().unwrap());
    drop(lu);
    let (factors, pivots, info, x) =
        (factors.download().permuted_axes(order), pivots.download(), info.download(), x.download());

    for (number, &kind) in kinds.iter().enumerate() {
        let what = format!("{} n {n}, matrix {number} of {batch}, {kind:?}", T::NAME);
        let of = |all: &Array3<T>| all.index_axis(Axis(0), number).mapv(T::widen);
        let (a, factors, x, pivots) = (of(&a), of(&factors), of(&x), pivots.row(number).to_vec());
        let (sign, logarithm): (_, f64) = (sign[number].widen(), logarithm[number].into());
        assert!(
            (1..).zip(&pivots).all(|(step, pivot)| (step..=n as i32).contains(pivot)),
            "{what}: {pivots:?}"
        );
        if kind == Kind::NotANumber && n > 0 {
            assert!(factors.iter().any(|entry| entry.is_nan()) && logarithm.is_nan(), "{what}");
            continue;
        }
        let ratio = factor_ratio(&a, &factors, &pivots, precision);
        assert!(ratio < THRESHOLD, "{what}: {ratio}");
        let is_bounded =
            |col| factors.slice(s![col + 1.., col]).iter().all(|entry| entry.norm() < 1.4143);
        assert!((0..n).all(is_bounded), "{what}: a multiplier is large");

        let zero_column =
            a.columns().into_iter().position(|col| col.iter().all(|&entry| entry == C::ZERO));
        assert_eq!(info[number], zero_column.map_or(0, |col| col as i32 + 1), "{what}");
        if let Some((x, inverse)) = &direct {
            let inverse = inverse.as_ref().map(|all| (of(all), Array2::eye(n)));
            for (x, b) in [(of(x), of(&b))].into_iter().chain(inverse) {
                match zero_column {
                    Some(_) => assert!(x.iter().all(|x| x.is_nan()), "{what}"),
                    None => assert!(solve_ratio(&a, &x, &b, precision) < THRESHOLD, "{what}: {x}"),
                }
            }
        }
        if zero_column.is_some() {
            assert!(
                x.iter().all(|x| x.is_nan()) && (sign, logarithm) == (C::ZERO, f64::NEG_INFINITY),
                "{what}"
            );
            continue;
        }
        let ratio = solve_ratio(&a, &x, &of(&b), precision);
        assert!(ratio < THRESHOLD, "{what}: the solution's ratio is {ratio}");
        let other = a.t().mapv(|entry| if conjugates { entry.conj() } else { entry });
        let ratio = solve_ratio(&other, &of(&turned), &of(&b), precision);
        assert!(ratio < THRESHOLD, "{what}: the transposed solution's ratio is {ratio}");
        if let (Some(conditions), Some(inverse), 1..) = (&conditions, &inverse, n) {
            let exact = norm(&a) * norm(&of(inverse));
            let share = conditions[number] / exact;
            assert!(
                exact * precision.epsilon > 1e-2 || (0.1..1.1).contains(&share),
                "{what}: {share} of the condition"
            );
        }
        let ratio = inverse
            .as_ref()
            .map_or(0.0, |all| solve_ratio(&a, &of(all), &Array2::eye(n), precision));
        assert!(ratio < THRESHOLD, "{what}: the inverse's ratio is {ratio}");
        if n > 300 {
            continue;
        }
        let (plain, slack) = (eliminate(&a), 1e3 * (n + 1) as f64 * precision.epsilon);
        if kind == Kind::Ties || plain.lead > slack {
            assert_eq!(pivots, plain.pivots, "{what}");
        }
        assert!((sign - plain.sign).norm() < 10.0 * slack, "{what}: {sign}");
        assert!((logarithm - plain.logarithm).abs() < 10.0 * slack, "{what}: {logarithm}");
    }
}

fn check_type(
    number: usize,
    device: &Device,
    sizes: [usize; 3],
    at: [Placement; 3],
    transposed: bool,
    seed: u64,
) {
    let checks = [check::<f32>, check::<f64>, check::<Complex<f32>>, check::<C>];
    checks[number](device, sizes, at, transposed, seed);
}

#[test]
fn any_type_size_and_layout_meets_lapacks_criterion() {
    let device = device();
    let sizes = prop_oneof![3 => (0usize..70, 0usize..10), 3 => (0usize..12, 5usize..36), 1 => (1usize..4, 33usize..140)];
    let cases = (
        0usize..4,
        sizes,
        prop_oneof![2 => Just(1), 2 => 0usize..7, 1 => 7usize..12],
        prop::array::uniform3(placements()),
        any::<(bool, u32)>(),
    );
    let test = |(dtype, (batch, n), sides, at, (transposed, seed)): (_, _, _, _, (_, u32))| {
        check_type(dtype, &device, [batch, n, sides], at, transposed, seed.into());
        Ok(())
    };
    runner(&device, 100).run(&cases, test).unwrap();
}

#[test]
fn each_kernel_is_right_at_both_its_ends() {
    let device = device();
    for (dtype, n) in
        (0..4).flat_map(|dtype| [4, 8, 12, 16, 20, 32, 35, 40, 56, 64].map(|n| (dtype, n)))
    {
        for (n, transposed) in [(n, false), (n + 1, true)] {
            check_type(dtype, &device, [6, n, 2], Default::default(), transposed, n as u64);
        }
    }
}

#[test]
fn large_matrices_meet_it_too() {
    let device = device();
    let sizes: &[_] = match is_slow(&device) {
        true => &[(1, 145), (1, 259)],
        false => &[(6, 64), (6, 128), (6, 129), (6, 256), (6, 257), (2, 515), (1, 1024)],
    };
    for (dtype, &(batch, n)) in (0..4).flat_map(|dtype| sizes.iter().map(move |size| (dtype, size)))
    {
        check_type(
            dtype,
            &device,
            [batch, n, 3 + 6 * (dtype % 2)],
            Default::default(),
            (dtype + n) % 2 == 0,
            0,
        );
    }
    if !is_slow(&device) {
        check_type(3, &device, [1, 2051, 1], Default::default(), false, 0);
    }
}

#[test]
fn a_large_matrix_keeps_ties_zeros_and_nan_to_itself() {
    check_type(0, &device(), [4, 258, 1], Default::default(), false, 1);
}

/// Its first teams have more members than a warp has lanes.
#[test]
#[ignore = "it needs a GPU"]
fn large_systems_of_thousands_of_rows() {
    let (device, mut rng, n) = (crate::support::gpu(), fastrand::Rng::with_seed(1), 8200);
    let [a, b] = [n, 2].map(|cols| Array3::from_shape_simple_fn([1, n, cols], || rng.f64() - 0.5));
    let x =
        Lu::of(&device.upload(&a).unwrap()).unwrap().solve(&device.upload(&b).unwrap()).unwrap();
    let [a, x, b] =
        [a, x.download().unwrap(), b].map(|all| all.index_axis(Axis(0), 0).mapv(C::from));
    assert!(solve_ratio(&a, &x, &b, Precision::of::<f64>()) < THRESHOLD);
}

#[test]
fn teams_with_little_shared_memory_take_a_batch_in_turns() {
    check_type(
        3,
        &inbounds::__internal::older_simulator(),
        [2, 257, 1],
        Default::default(),
        false,
        4,
    );
}

#[test]
#[ignore = "it needs a GPU"]
fn teams_in_many_queues_and_in_graphs_do_not_hold_one_another_up() {
    let (device, mut rng) = (crate::support::gpu(), fastrand::Rng::with_seed(1));
    let a = Array3::from_shape_simple_fn([70, 900, 900], || rng.f64() - 0.5);
    let expected = Lu::of(&device.upload(&a).unwrap()).unwrap().pivots().download().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                let device = crate::support::gpu();
                let (a, mut pivots) =
                    (device.upload(&a).unwrap(), device.zeros([70, 900]).unwrap());
                let mut graph =
                    device.record(|| ops::copy(Lu::of(&a)?.pivots(), &mut pivots)).unwrap();
                for _ in 0..5 {
                    graph.run().unwrap();
                    assert_eq!(Lu::of(&a).unwrap().pivots().download().unwrap(), expected);
                }
                assert_eq!(pivots.download().unwrap(), expected);
            });
        }
    });
}
