//! Delay-and-sum, Capon and IAA, straight from their definitions.

use crate::Expected;
use ndarray::{Array1, Array2, Array3, ArrayRef2, ArrayRef3, Axis, s};
use num_complex::Complex64;
use std::f64::consts::TAU;

type Matrix = Array2<Complex64>;

/// A map is right if the top [`DEPTH_DB`] of each bin is within this of the reference.
pub const TOLERANCE_DB: f64 = 1e-3;
/// Below this, the tolerance is that of this level.
pub const DEPTH_DB: f64 = 100.0;

/// A method and its settings.
#[derive(Clone, Debug)]
pub enum Method {
    /// With a weight for each element.
    DelayAndSum(Vec<f64>),
    /// With its loading.
    Capon(f64),
    /// With its iterations and loading, and guards if the array is a line or a plane.
    Iaa(usize, f64),
}

/// What a beamformer should give.
pub struct Beams {
    /// `[bins, directions]`, with its tolerance.
    pub power: Expected,
    /// `[bins, directions, snapshots]`. Capon's has no snapshot.
    pub amplitudes: Array3<Complex64>,
}

/// The unit vector of each of `angles` at each of `elevations`, in degrees, as a column.
pub fn directions(angles: &[f64], elevations: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn([3, elevations.len() * angles.len()], |(axis, k)| {
        let (az, el) =
            (angles[k % angles.len()].to_radians(), elevations[k / angles.len()].to_radians());
        [az.sin() * el.cos(), az.cos() * el.cos(), el.sin()][axis]
    })
}

/// The phase of each of `directions` at each of `positions`, as `[positions, directions]`.
pub fn steering(positions: &[[f64; 3]], directions: &ArrayRef2<f64>) -> Matrix {
    ndarray::aview2(positions).dot(directions).mapv(|turns| Complex64::cis(TAU * turns))
}

/// The maps of `y`, which is `[elements, bins, snapshots]`.
pub fn beamform(
    y: &ArrayRef3<Complex64>,
    positions: &[[f64; 3]],
    directions: &ArrayRef2<f64>,
    method: &Method,
) -> Beams {
    focused(y, positions, directions, method, None)
}

/// The snapshots of each subarray of so many `members` of a uniform line, both ways, and the first subarray's positions.
pub fn smoothed(
    y: &ArrayRef3<Complex64>,
    positions: &[[f64; 3]],
    members: usize,
) -> (Array3<Complex64>, Vec<[f64; 3]>) {
    let from = |end: usize, to: usize| {
        (0..3).map(|axis| (positions[to][axis] - positions[end][axis]).powi(2)).sum::<f64>()
    };
    let mut order = Vec::from_iter(0..positions.len());
    let end = order
        .iter()
        .copied()
        .max_by(|&a, &b| from(0, a).total_cmp(&from(0, b)))
        .expect("an element");
    order.sort_by(|&a, &b| from(end, a).total_cmp(&from(end, b)));
    let mut looks = Array3::zeros([members, y.dim().1, 0]);
    for subarray in order.windows(members).map(|members| y.select(Axis(0), members)) {
        for look in [subarray.slice(s![..;-1, .., ..]).mapv(|sample| sample.conj()), subarray] {
            looks.append(Axis(2), look.view()).expect("one shape");
        }
    }
    (looks, order[..members].iter().map(|&element| positions[element]).collect())
}

/// As [`beamform`], for sources at any `focus` from position 0.
pub fn focused(
    y: &ArrayRef3<Complex64>,
    positions: &[[f64; 3]],
    directions: &ArrayRef2<f64>,
    method: &Method,
    focus: Option<f64>,
) -> Beams {
    let ((_, bins, snapshots), scanned) = (y.dim(), directions.ncols());
    let mut columns = directions.to_owned();
    if let Method::Iaa(..) = method {
        guards(positions, directions)
            .iter()
            .for_each(|u| columns.push_column(u.view()).expect("3 parts"));
    }
    let mut a = steering(positions, &columns);
    if let Some(r) = focus {
        for ((m, k), entry) in a.indexed_iter_mut() {
            let p = ndarray::aview1(&positions[m]);
            *entry = Complex64::cis(
                TAU * (r
                    - (r * r - 2.0 * r * p.dot(&columns.column(k)) + p.dot(&p)).max(0.0).sqrt()),
            );
        }
    }
    let mut power = Array2::zeros([bins, scanned]);
    let kept = if let Method::Capon(_) = method { 0 } else { snapshots };
    let mut amplitudes = Array3::zeros([bins, scanned, kept]);
    for (bin, y) in y.axis_iter(Axis(1)).enumerate() {
        if !y.iter().all(|sample| sample.is_finite()) {
            power.row_mut(bin).fill(f64::NAN);
            amplitudes.index_axis_mut(Axis(0), bin).fill(Complex64::new(f64::NAN, f64::NAN));
        } else if y.iter().any(|sample| sample.norm() > 0.0) {
            let (levels, waves) = one_bin(&y, &a, method);
            power.row_mut(bin).assign(&levels.slice(s![..scanned]));
            amplitudes.index_axis_mut(Axis(0), bin).assign(&waves.slice(s![..scanned, ..]));
        }
    }
    let mut tolerance = power.clone();
    for mut row in tolerance.rows_mut() {
        let floor = row.fold(0.0, |top: f64, &level| top.max(level)) * 10f64.powf(-DEPTH_DB / 10.0);
        row.mapv_inplace(|level| level.max(floor) * (1.0 - 10f64.powf(-TOLERANCE_DB / 10.0)));
    }
    Beams { power: Expected { values: power, tolerance }, amplitudes }
}

fn one_bin(y: &ArrayRef2<Complex64>, a: &Matrix, method: &Method) -> (Array1<f64>, Matrix) {
    let mean_square =
        |rows: &Matrix| rows.mapv(|x| x.norm_sqr()).mean_axis(Axis(1)).expect("a snapshot");
    let filter = |w: &Matrix, a: &Matrix, y: &ArrayRef2<Complex64>| {
        adjoint(w).dot(y) / (adjoint(w) * a.t()).sum_axis(Axis(1)).insert_axis(Axis(1))
    };
    let waves = match *method {
        Method::DelayAndSum(ref taper) => filter(
            &(a * Array1::from_iter(taper.iter().map(Complex64::from)).insert_axis(Axis(1))),
            a,
            y,
        ),
        Method::Capon(loading) => {
            let factor = cholesky(y.dot(&adjoint(y)).mapv(|x| x / y.ncols() as f64), loading);
            let squares = substitute(&factor, a).mapv(|x| x.norm_sqr()).sum_axis(Axis(0));
            return (1.0 / squares, Matrix::zeros([a.ncols(), 0]));
        }
        Method::Iaa(iterations, loading) => (0..iterations).fold(filter(a, a, y), |waves, _| {
            let weighted = a * mean_square(&waves).mapv(Complex64::from);
            let factor = cholesky(weighted.dot(&adjoint(a)), loading);
            let white = substitute(&factor, a);
            filter(&white, &white, &substitute(&factor, y))
        }),
    };
    (mean_square(&waves), waves)
}

fn adjoint(matrix: &ArrayRef2<Complex64>) -> Matrix {
    matrix.t().mapv(|x| x.conj())
}

/// `L`, where `L L^H` is `r` with `loading` times the mean of its diagonal added to the diagonal.
fn cholesky(r: Matrix, loading: f64) -> Matrix {
    let (size, mut factor) = (r.nrows(), Matrix::zeros(r.raw_dim()));
    let load = loading * r.diag().sum().re / size as f64;
    for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let rest =
            r[[i, j]] - (0..j).map(|k| factor[[i, k]] * factor[[j, k]].conj()).sum::<Complex64>();
        factor[[i, j]] =
            if i == j { (rest.re + load).sqrt().into() } else { rest / factor[[j, j]].re };
    }
    factor
}

/// `L^-1 B`.
fn substitute(factor: &Matrix, b: &ArrayRef2<Complex64>) -> Matrix {
    let mut x = b.as_standard_layout().into_owned();
    for i in 0..x.nrows() {
        let (done, mut rest) = x.view_mut().split_at(Axis(0), i);
        let mut row = rest.row_mut(0);
        done.outer_iter()
            .enumerate()
            .for_each(|(j, earlier)| row.scaled_add(-factor[[i, j]], &earlier));
        row.mapv_inplace(|entry| entry / factor[[i, i]].re);
    }
    x
}

/// For a line, four columns to the beamwidth from each end of the scan to the end of all phases.
fn guards(positions: &[[f64; 3]], directions: &ArrayRef2<f64>) -> Vec<Array1<f64>> {
    const NEAR: f64 = 1e-3;
    let points = ndarray::aview2(positions);
    let between = |i: usize, j: usize| &points.row(j) - &points.row(i);
    let length = |v: &Array1<f64>| v.dot(v).sqrt();
    let furthest = |from| {
        let apart = |to: &usize| length(&between(from, *to));
        (0..positions.len()).max_by(|a, b| apart(a).total_cmp(&apart(b))).expect("an element")
    };
    let (end, all) = (furthest(0), 0..positions.len());
    let aperture = length(&between(end, furthest(end)));
    let axis = between(end, furthest(end)) / aperture;
    let is_on_line = |m| length(&(between(0, m) - &axis * between(0, m).dot(&axis))) <= NEAR;
    if aperture <= NEAR {
        return Vec::new();
    }
    if !all.clone().all(is_on_line) {
        return plane_guards(&(&points - &points.row(end)), axis, directions);
    }
    let distinct = all.filter(|&m| (0..m).all(|n| length(&between(n, m)) > NEAR)).count();
    let (limit, cosines) =
        (f64::max(1.0, (distinct - 1) as f64 / (2.0 * aperture)), axis.dot(directions));
    let (low, high) = (cosines.fold(1.0, |a, &b| b.min(a)), cosines.fold(-1.0, |a, &b| b.max(a)));
    let side = |(edge, end): (f64, f64)| {
        let count = (4.0 * aperture * (end - edge).abs()).ceil() as usize;
        Array1::linspace(edge, end, count + 1).into_iter().skip(1)
    };
    [(low, -limit), (high, limit)].into_iter().flat_map(side).map(|cosine| &axis * cosine).collect()
}

/// For a plane, three columns to the beamwidth along two axes in it, wherever a wave can come from and no direction is near.
/// For a scanned area that grid is refined, to at most four directions for each point.
///
/// One of the `points` is 0, and another lies along `first`.
fn plane_guards(
    points: &Array2<f64>,
    first: Array1<f64>,
    directions: &ArrayRef2<f64>,
) -> Vec<Array1<f64>> {
    let unit = |v: Array1<f64>| &v / v.dot(&v).sqrt();
    let outer = |v: &Array1<f64>| Array2::from_shape_fn([3, 3], |(i, j)| v[i] * v[j]);
    let rest = points - points.dot(&outer(&first));
    let second = unit(
        rest.rows()
            .into_iter()
            .max_by(|a, b| a.dot(a).total_cmp(&b.dot(b)))
            .expect("an element")
            .to_owned(),
    );
    let mut shadow = outer(&first) + outer(&second);
    if (points - points.dot(&shadow)).rows().into_iter().any(|off| off.dot(&off).sqrt() > 0.02) {
        return Vec::new();
    }
    let [(e, rows), (f, cols)] = [(); 2].map(|()| {
        let axis = unit(
            shadow
                .rows()
                .into_iter()
                .find(|row| row.dot(row).sqrt() > 0.45)
                .expect("an axis")
                .to_owned(),
        );
        shadow -= &outer(&axis);
        let along = points.dot(&axis);
        let width = along.fold(f64::MIN, |a, &b| a.max(b)) - along.fold(f64::MAX, |a, &b| a.min(b));
        (axis, (3.0 * width.max(1.0) - 1e-6).ceil())
    });
    if TAU / 2.0 * rows * cols > 65536.0 {
        return Vec::new();
    }
    // The points of a grid that no direction is near, and the count of the others.
    let uncovered = |rows: f64, cols: f64| {
        let scanned =
            Vec::from_iter((e.dot(directions) * rows).into_iter().zip(f.dot(directions) * cols));
        let steps = |count: f64| (-count as i32..=count as i32).map(f64::from);
        let is_far = |&(i, j): &(f64, f64)| {
            scanned.iter().all(|(u, v)| (u - i).powi(2) + (v - j).powi(2) >= 0.73 * 0.73)
        };
        let (far, near): (Vec<_>, Vec<_>) =
            steps(rows).flat_map(|i| steps(cols).map(move |j| (i, j))).partition(is_far);
        (Vec::from_iter(far.into_iter().map(|(i, j)| (i / rows, j / cols))), near.len() as f64)
    };
    let (count, level) = (
        directions.ncols(),
        directions.row(2).iter().filter(|&&z| z == directions[[2, 0]]).count(),
    );
    let wanted = if 1 < level && level < count {
        (count as f64 / uncovered(rows, cols).1 / 4.0).sqrt().ceil()
    } else {
        1.0
    };
    let finer = wanted.min((65536.0 / (TAU / 2.0 * rows * cols)).sqrt().floor());
    let points = uncovered(rows * finer, cols * finer).0.into_iter();
    points.filter(|(u, v)| u.hypot(*v) <= 1.0 + 1e-9).map(|(u, v)| &e * u + &f * v).collect()
}
