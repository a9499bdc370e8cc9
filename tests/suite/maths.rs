//! The errors that `docs/maths.md` states, against the platform's C library in `f64`. `--nocapture` shows those measured.

use crate::support::{device, is_slow};
use fastrand::Rng;
use inbounds::ndarray::Array1;
use inbounds::{Complex, Device, DeviceChoice, Element};
use inbounds_device::abi::Describe;
use inbounds_tests::kernels::maths::*;
use std::f64::consts::{FRAC_PI_2, LN_2, LN_10, PI};

type C = Complex<f64>;

/// What `std` lacks, or has only as a formula that loses digits.
mod libc {
    use super::C;

    macro_rules! declare {
        ($type:ty: $($name:ident)+) => {
            // SAFETY: these are C99's signatures, and on 64-bit targets a `double complex` is passed as a pair is.
            unsafe extern "C" {
                $(pub(super) safe fn $name(x: $type) -> $type;)+
            }
        };
    }

    declare!(f64: erf erfc asinh acosh atanh);
    declare!(C: csqrt cexp clog csin ccos ctan casin cacos catan csinh ccosh ctanh casinh cacosh catanh);
}

/// `f32` or `f64`.
trait Format: inbounds_device::Real {
    const IS_SINGLE: bool = size_of::<Self>() == 4;
    const MIN_NORMAL: f64 =
        if Self::IS_SINGLE { f32::MIN_POSITIVE as f64 } else { f64::MIN_POSITIVE };
    const MAX: f64 = if Self::IS_SINGLE { f32::MAX as f64 } else { f64::MAX };

    /// The number with the top bits of `bits`.
    fn from_top_bits(bits: u64) -> Self {
        let single = || f32::from_bits((bits >> 32) as u32).into();
        Self::from_f64(if Self::IS_SINGLE { single() } else { f64::from_bits(bits) })
    }

    /// The spacing of the format's numbers at `value`.
    fn ulp(value: f64) -> f64 {
        let size = value.abs().clamp(Self::MIN_NORMAL, Self::MAX);
        f64::from_bits(size.to_bits() >> 52 << 52) * Self::EPSILON.into()
    }

    /// Whether `size` is a factor of 4 inside the normal numbers.
    fn is_ordinary(size: f64) -> bool {
        (4.0 * Self::MIN_NORMAL..=Self::MAX / 4.0).contains(&size.abs())
    }
}

impl Format for f32 {}
impl Format for f64 {}

/// Pairs of arguments: each two special values, a sweep of all bit patterns, and the ranges where functions vary most.
fn arguments<T: Format>(device: &Device) -> Vec<[T; 2]> {
    let (count, mut rng) = (if is_slow(device) { 1 << 12 } else { 1 << 17 }, Rng::with_seed(7));
    let epsilon: f64 = T::EPSILON.into();
    let edges =
        [T::MIN_NORMAL * epsilon, T::MIN_NORMAL, 1.0 - epsilon / 2.0, 1.0 + epsilon, T::MAX];
    let ties = [0.5 - epsilon / 4.0, 0.5, 1.5, 2.5, 1.0 / epsilon + 1.0];
    let plain = [0.0, 1.0, 2.0, 3.0, 1000.0, 65536.0, FRAC_PI_2, PI, f64::INFINITY, f64::NAN];
    // Where the exponentials leave the range, and the nearest `f32` to a multiple of π/2.
    let hard = [88.72, 89.4, 103.9, 709.7, 710.4, 16367173.0 * 2f64.powi(72)];
    let special = [&edges[..], &ties, &plain, &hard].concat();
    let special = Vec::from_iter(special.iter().flat_map(|&x| [x, -x]).map(T::from_f64));
    let mut pairs =
        Vec::from_iter(special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y])));

    let stride = u64::MAX / count;
    for step in 0..count {
        let swept = T::from_top_bits(step * stride + rng.u64(..stride));
        let any = T::from_top_bits(rng.u64(..));
        let mut within = |limit: f64| limit * (2.0 * rng.f64() - 1.0);
        let near_one = 1.0 + within(1.0) * within(12.0).exp2() / 4096.0;
        // These exponents take the power over its whole range.
        let mut exponent = |base: f64| within(T::MAX.ln()) / base.abs().ln();
        let powers = [[swept.into(), exponent(swept.into())], [near_one, exponent(near_one)]];
        let moderate =
            [1.0, 4.0, 30.0, T::MAX.ln() * 1.2, 1e5].map(|limit| [within(limit), within(limit)]);
        let others = [
            [near_one, within(1.0).powi(9)],
            [within(1.0).powi(9), -near_one],
            [within(9.0), within(40.0).round()],
        ];
        pairs.push([swept, any]);
        pairs.extend(
            powers.into_iter().chain(moderate).chain(others).map(|pair| pair.map(T::from_f64)),
        );
    }
    pairs
}

/// How many `unit`s `got` is from `exact`. A NaN, an infinity or the sign of a zero that is wrong counts as infinitely many.
fn distance<T: Format>(got: T, exact: f64, unit: f64) -> f64 {
    let got: f64 = got.into();
    if got.is_nan() && exact.is_nan() || got.to_bits() == exact.to_bits() {
        return 0.0;
    }
    if got == exact || got.is_nan() || !exact.is_finite() {
        return f64::INFINITY;
    }
    (got.clamp(-T::MAX, T::MAX) - exact.clamp(-T::MAX, T::MAX)).abs() / unit
}

/// Prints the largest of `errors`, and returns that line if it is above `bound`.
fn excess<A: std::fmt::Debug>(
    name: &str,
    bound: f64,
    errors: impl Iterator<Item = (f64, A)>,
) -> Option<String> {
    let (error, at) = errors.max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).expect(name);
    let line = format!("{name}: {error:.2} of {bound}, at {at:?}");
    println!("{line}");
    (error > bound || error.is_nan()).then_some(line)
}

/// Runs each of `$names` on `$pairs`, and fails if `$judge`, given its name and results, objects to any.
macro_rules! check {
    ($device:ident, $kernel:expr, $names:ident, $pairs:ident, $judge:expr) => {{
        let column = |i: usize| {
            $device.upload(&Array1::from_iter($pairs.iter().map(|pair| pair[i]))).unwrap()
        };
        let y = column(1);
        let failures = $names.iter().enumerate().filter_map(|(number, name)| {
            let mut x = column(0);
            $device.launch($kernel, (number, x.view_mut(), y.view())).unwrap();
            $judge(name, &$pairs, x.download().unwrap())
        });
        let failures: Vec<String> = failures.collect();
        assert!(failures.is_empty(), "{failures:#?}");
    }};
}

fn judge_real<T: Format>(name: &str, pairs: &[[T; 2]], results: Array1<T>) -> Option<String> {
    let ([single, double], exact): (_, fn(f64, f64) -> f64) = match name {
        "floor" => ([0.0; 2], |x, _| x.floor()),
        "ceil" => ([0.0; 2], |x, _| x.ceil()),
        "trunc" => ([0.0; 2], |x, _| x.trunc()),
        "round" => ([0.0; 2], |x, _| x.round()),
        "round_ties_even" => ([0.0; 2], |x, _| x.round_ties_even()),
        "fract" => ([0.0; 2], |x, _| x.fract()),
        "fmod" => ([0.0; 2], |x, y| x % y),
        "integer_remainder" => ([0.0; 2], |x, y| (x.trunc() % y.trunc()).abs()),
        "rem_euclid" => ([0.5, 0.0], f64::rem_euclid),
        // It is defined by the rounded quotient.
        "div_euclid" if T::IS_SINGLE => ([0.0; 2], |x, y| (x as f32).div_euclid(y as f32).into()),
        "div_euclid" => ([0.0; 2], f64::div_euclid),
        "sqrt" => ([0.5, 0.0], |x, _| x.sqrt()),
        "rsqrt" => ([1.5, 2.0], |x, _| x.sqrt().recip()),
        "cbrt" => ([1.0, 2.0], |x, _| x.cbrt()),
        "hypot" => ([1.5, 2.0], f64::hypot),
        "powf" => ([1.5, 2.0], f64::powf),
        "fifth_power" => ([5.0; 2], |x, _| x.powf(5.0)),
        "inverse_cube" => ([3.0; 2], |x, _| x.powf(-3.0)),
        "exp" => ([1.5, 2.0], |x, _| x.exp()),
        "exp2" => ([1.5, 2.0], |x, _| x.exp2()),
        "exp_m1" => ([2.0, 2.0], |x, _| x.exp_m1()),
        "ln" => ([1.5, 2.0], |x, _| x.ln()),
        "ln_1p" => ([1.5, 2.0], |x, _| x.ln_1p()),
        "log2" => ([1.5, 2.0], |x, _| x.log2()),
        "log10" => ([1.5, 2.0], |x, _| x.log10()),
        "log" => ([4.0, 5.0], f64::log),
        "sin" | "sin_of_both" => ([2.0, 2.0], |x, _| x.sin()),
        "cos" | "cos_of_both" => ([2.0, 2.0], |x, _| x.cos()),
        "tan" => ([4.0, 2.0], |x, _| x.tan()),
        "asin" => ([2.0, 2.0], |x, _| x.asin()),
        "acos" => ([2.0, 2.0], |x, _| x.acos()),
        "atan" => ([2.0, 2.0], |x, _| x.atan()),
        "atan2" => ([2.5, 2.0], f64::atan2),
        "sinh" => ([2.0, 3.0], |x, _| x.sinh()),
        "cosh" => ([2.0, 3.0], |x, _| x.cosh()),
        "tanh" => ([2.0, 3.0], |x, _| x.tanh()),
        "asinh" => ([2.5, 3.0], |x, _| libc::asinh(x)),
        "acosh" => ([2.5, 3.0], |x, _| libc::acosh(x)),
        "atanh" => ([2.5, 3.0], |x, _| libc::atanh(x)),
        "erf" => ([1.5, 2.0], |x, _| libc::erf(x)),
        "erfc" => ([3.0, 5.0], |x, _| libc::erfc(x)),
        _ => panic!("{name} has no reference"),
    };
    let errors = pairs.iter().zip(results).filter_map(|(&[x, y], got)| {
        let exact = exact(x.into(), y.into());
        let is_promised = match name {
            "integer_remainder" => x.abs() * T::EPSILON < T::from_f64(2.0),
            "inverse_cube" => T::is_ordinary(exact),
            _ => true,
        };
        is_promised.then(|| (distance(got, exact, T::ulp(exact)), (x, y, got, exact)))
    });
    excess(name, if T::IS_SINGLE { single } else { double }, errors)
}

#[test]
fn f32_functions_are_within_their_bounds() {
    let device = device();
    let pairs = arguments::<f32>(&device);
    check!(device, apply_real::<f32>, REAL, pairs, judge_real);
}

#[test]
fn f64_functions_are_within_their_bounds() {
    let device = device();
    let pairs = arguments::<f64>(&device);
    check!(device, apply_real::<f64>, REAL, pairs, judge_real);
}

/// Each pair of [`arguments`] as a complex number, with a second one of moderate size.
fn complex_arguments<T: Format>(device: &Device) -> Vec<[Complex<T>; 2]> {
    let mut rng = Rng::with_seed(8);
    let mut part = || T::from_f64(8.0 * rng.f64() - 4.0);
    let pair = |[re, im]: [T; 2]| [Complex::new(re, im), Complex::new(part(), part())];
    arguments(device).into_iter().map(pair).collect()
}

fn judge_complex<T: Format>(
    name: &str,
    pairs: &[[Complex<T>; 2]],
    results: Array1<Complex<T>>,
) -> Option<String>
where
    Complex<T>: Element,
{
    let exact: fn(C, C) -> C = match name {
        "norm" => |z, _| z.norm().into(),
        "arg" => |z, _| z.arg().into(),
        "to_polar" => |z, _| C::new(z.norm(), z.arg()),
        "cis" => |z, _| libc::cexp(C::new(0.0, z.re)),
        "from_polar" => |z, _| libc::cexp(C::new(0.0, z.im)) * z.re,
        "fused_mul" => |z, w| z * w,
        "mul_add" => |z, w| z * w + z,
        "mul_real_add" => |z, w| z * w.re + w,
        "norm_sqr_add" => |z, w| (z.norm_sqr() + w.re.abs()).into(),
        "finv" => |z, _| z.finv(),
        "fdiv" => |z, w| z / 8.0 / w * 8.0,
        "sqrt" => |z, _| libc::csqrt(z),
        "cbrt" => |z, _| z.cbrt(),
        "powf" => |z, w| libc::cexp(libc::clog(z) * w.re),
        "powc" => |z, w| libc::cexp(libc::clog(z) * w),
        "exp" => |z, _| libc::cexp(z),
        "exp2" => |z, _| libc::cexp(z * LN_2),
        "expf" => |z, w| libc::cexp(z * w.re.abs().ln()),
        "ln" => |z, _| libc::clog(z),
        "log" => |z, w| libc::clog(z) / w.re.abs().ln(),
        "log2" => |z, _| libc::clog(z) / LN_2,
        "log10" => |z, _| libc::clog(z) / LN_10,
        "sin" => |z, _| libc::csin(z),
        "cos" => |z, _| libc::ccos(z),
        "tan" => |z, _| libc::ctan(z),
        "asin" => |z, _| libc::casin(z),
        "acos" => |z, _| libc::cacos(z),
        "atan" => |z, _| libc::catan(z),
        "sinh" => |z, _| libc::csinh(z),
        "cosh" => |z, _| libc::ccosh(z),
        "tanh" => |z, _| libc::ctanh(z),
        "asinh" => |z, _| libc::casinh(z),
        "acosh" => |z, _| libc::cacosh(z),
        "atanh" => |z, _| libc::catanh(z),
        _ => panic!("{name} has no reference"),
    };
    let widen = |z: Complex<T>| C::new(z.re.into(), z.im.into());
    let errors = pairs.iter().zip(results).filter_map(|(&[z, w], got)| {
        let (z, w) = (widen(z), widen(w));
        let exact = exact(z, w);
        let size = match name {
            // A sum is judged by its terms, which may cancel.
            "mul_add" => z.norm() * (w.norm() + 1.0),
            "mul_real_add" => z.norm() * w.re.abs() + w.norm(),
            _ => exact.norm(),
        };
        // A power is e^t, and the error of t is relative to |t|.
        let growth = match name {
            "powf" => w.re.abs() * (1.0 + z.ln().norm()),
            "powc" => w.norm() * z.ln().norm(),
            "exp2" => z.norm() * LN_2,
            "expf" => z.norm() * w.re.abs().ln().abs(),
            _ => 0.0,
        };
        let error = (widen(got) - exact).norm() / T::ulp(size) / (1.0 + growth);
        let is_promised = T::is_ordinary(z.norm()) && T::is_ordinary(size) && growth < 1e6;
        is_promised.then_some((error, (z, w, got, exact)))
    });
    excess(name, 10.0, errors)
}

#[test]
fn complex_f32_functions_are_within_their_bound() {
    let device = device();
    let pairs = complex_arguments::<f32>(&device);
    check!(device, apply_complex::<f32>, COMPLEX, pairs, judge_complex);
}

#[test]
fn complex_f64_functions_are_within_their_bound() {
    let device = device();
    let pairs = complex_arguments::<f64>(&device);
    check!(device, apply_complex::<f64>, COMPLEX, pairs, judge_complex);
}

#[test]
fn complex_functions_of_zero_and_infinity_give_their_limits() {
    let (device, c, infinity) = (device(), Complex::<f32>::new, f32::INFINITY);
    for (name, z, expected) in [
        ("sqrt", c(0.0, 0.0), c(0.0, 0.0)),
        ("sqrt", c(-infinity, 1.0), c(0.0, infinity)),
        ("sqrt", c(1.0, -infinity), c(infinity, -infinity)),
        ("cbrt", c(0.0, 0.0), c(0.0, 0.0)),
        ("powf", c(0.0, 0.0), c(0.0, 0.0)),
        ("powc", c(0.0, 0.0), c(0.0, 0.0)),
        ("exp", c(0.0, 0.0), c(1.0, 0.0)),
        ("exp", c(100.0, 0.0), c(infinity, 0.0)),
        ("exp", c(-infinity, infinity), c(0.0, 0.0)),
        ("ln", c(0.0, 0.0), c(-infinity, 0.0)),
        ("cosh", c(100.0, 0.0), c(infinity, 0.0)),
        ("tanh", c(infinity, 1.0), c(1.0, 0.0)),
        ("atanh", c(1.0, 0.0), c(infinity, 0.0)),
    ] {
        let [mut z, w] = [z, c(2.0, 1.0)].map(|z| device.upload(&Array1::from_elem(1, z)).unwrap());
        let number = COMPLEX.iter().position(|&other| other == name).unwrap();
        device.launch(apply_complex::<f32>, (number, z.view_mut(), w.view())).unwrap();
        assert_eq!(z.download().unwrap()[0], expected, "{name}");
    }
}

fn judge_fast(name: &str, pairs: &[[f32; 2]], results: Array1<f32>) -> Option<String> {
    let flush =
        |x: f64| if x.abs() < f32::MIN_NORMAL && name != "tanh" { 0f64.copysign(x) } else { x };
    let errors = pairs.iter().zip(results).filter_map(|(&pair, got)| {
        let [x, y] = pair.map(|x| flush(x.into()));
        let ulps = |exact: f64, count: f64| (exact, count * f32::ulp(exact));
        let is_near_one = (0.5..=2.0).contains(&x);
        let (exact, bound) = match name {
            "exp2" => ulps(x.exp2(), 2.5),
            "exp" => ulps(x.exp(), 3.0 + 1.2 * x.abs().min(100.0)),
            "log2" if is_near_one => (x.log2(), 2f64.powi(-22)),
            "log2" => ulps(x.log2(), 4.0),
            "ln" if is_near_one => (x.ln(), 2f64.powi(-21)),
            "ln" => ulps(x.ln(), 4.0),
            "sin" | "cos" if x.abs() > PI => return None,
            "sin" => (x.sin(), 2f64.powi(-20)),
            "cos" => (x.cos(), 2f64.powi(-20)),
            "tanh" => (x.tanh(), x.tanh().abs() * 2f64.powi(-10)),
            "rsqrt" => ulps(x.sqrt().recip(), 2.5),
            "sqrt" => ulps(x.sqrt(), 2.0),
            "recip" => ulps(x.recip(), 1.5),
            "div" => ulps(x * flush(y.recip()), 2.5),
            _ => panic!("{name} has no reference"),
        };
        // A result at the edge of the subnormal numbers may be flushed or not.
        let is_at_edge = (exact.abs() / f32::MIN_NORMAL - 1.0).abs() < 1e-4;
        (!is_at_edge).then(|| (distance(got, flush(exact), bound), (pair, got, exact)))
    });
    excess(name, 1.0, errors)
}

#[test]
fn fast_functions_are_within_their_bounds() {
    let device = device();
    let pairs = arguments::<f32>(&device);
    check!(device, apply_fast, FAST, pairs, judge_fast);
}

/// A build without `cuda` has no PTX to read.
#[test]
fn f32_functions_use_no_f64_and_no_local_memory() {
    for code in [apply_real::<f32>(&Describe).code(), apply_complex::<f32>(&Describe).code()] {
        assert!(!code.ptx.is_empty() || device().info().choice == DeviceChoice::Sim);
        for (capability, packed) in code.ptx {
            let ptx = miniz_oxide::inflate::decompress_to_vec(packed).unwrap();
            let ptx = String::from_utf8(ptx).unwrap();
            let found = ptx.lines().find(|line| line.contains(".f64") || line.contains(".local"));
            assert_eq!(found, None, "{} for sm_{capability}", code.name);
        }
    }
}
