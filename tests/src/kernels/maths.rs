//! Kernels that apply any one of the maths functions to arrays.

use inbounds_device::prelude::*;

/// Defines `$names`, and a function `$apply` that evaluates the row with a given number.
macro_rules! table {
    ($names:ident, fn $apply:ident $(<$generic:ident>)? ($x:ident, $y:ident): $type:ty $(, and $plain:ty)* { $($rows:tt)+ }) => {
        table!(@names $names $($rows)+);

        #[inline(always)]
        fn $apply $(<$generic: Real>)? (number: usize, $x: $type, $y: $type) -> $type {
            table!(@choose number $($rows)+)
        }

        table!(@plain $x $y { $($rows)+ } $($plain),*);
    };
    (@names $names:ident $($name:ident => $value:expr,)+) => {
        /// The name of each function, by its number.
        pub const $names: &[&str] = &[$(stringify!($name)),+];
    };
    (@choose $number:ident $($name:ident => $value:expr,)+) => {{
        #[expect(non_camel_case_types)]
        enum Function { $($name),+ }
        $(if $number == Function::$name as usize { $value } else)+ { panic!("no such function") }
    }};
    // On a plain type a method is `std`'s on the host and ours on the GPU. Both must compile.
    (@plain $x:ident $y:ident $rows:tt $($plain:ty),*) => {$(
        const _: fn(usize, $plain, $plain) -> $plain = |number, $x, $y| table!(@rows number $rows);
    )*};
    (@rows $number:ident { $($rows:tt)+ }) => { table!(@choose $number $($rows)+) };
}

table! {
    REAL, fn real<T>(x, y): T, and f32, and f64 {
        floor => x.floor(),
        ceil => x.ceil(),
        trunc => x.trunc(),
        round => x.round(),
        round_ties_even => x.round_ties_even(),
        fract => x.fract(),
        sqrt => x.sqrt(),
        rsqrt => x.rsqrt(),
        cbrt => x.cbrt(),
        exp => x.exp(),
        exp2 => x.exp2(),
        exp_m1 => x.exp_m1(),
        ln => x.ln(),
        ln_1p => x.ln_1p(),
        log2 => x.log2(),
        log10 => x.log10(),
        sin => x.sin(),
        cos => x.cos(),
        tan => x.tan(),
        asin => x.asin(),
        acos => x.acos(),
        atan => x.atan(),
        sinh => x.sinh(),
        cosh => x.cosh(),
        tanh => x.tanh(),
        asinh => x.asinh(),
        acosh => x.acosh(),
        atanh => x.atanh(),
        fmod => x.fmod(y),
        rem_euclid => x.rem_euclid(y),
        div_euclid => x.div_euclid(y),
        hypot => x.hypot(y),
        powf => x.powf(y),
        log => x.log(y),
        atan2 => x.atan2(y),
        erf => Real::erf(x),
        erfc => Real::erfc(x),
        sin_of_both => x.sin_cos().0,
        cos_of_both => x.sin_cos().1,
        fifth_power => x.powi(5),
        inverse_cube => x.powi(-3),
        integer_remainder => (x.trunc() % y.trunc()).abs(),
    }
}

table! {
    COMPLEX, fn complex<T>(z, w): Complex<T>, and Complex<f32>, and Complex<f64> {
        finv => z.finv(),
        sqrt => z.sqrt(),
        cbrt => z.cbrt(),
        exp => z.exp(),
        exp2 => z.exp2(),
        ln => z.ln(),
        log2 => z.log2(),
        log10 => z.log10(),
        sin => z.sin(),
        cos => z.cos(),
        tan => z.tan(),
        asin => z.asin(),
        acos => z.acos(),
        atan => z.atan(),
        sinh => z.sinh(),
        cosh => z.cosh(),
        tanh => z.tanh(),
        asinh => z.asinh(),
        acosh => z.acosh(),
        atanh => z.atanh(),
        norm => Complex::new(z.norm(), Real::ZERO),
        arg => Complex::new(z.arg(), Real::ZERO),
        to_polar => Complex::new(z.to_polar().0, z.to_polar().1),
        fdiv => z.fdiv(w),
        powf => z.powf(w.re),
        powc => z.powc(w),
        expf => z.expf(w.re.abs()),
        log => z.log(w.re.abs()),
        fused_mul => z.fused_mul(w),
        mul_add => z.mul_add(w, z),
        mul_real_add => z.mul_real_add(w.re, w),
        norm_sqr_add => Complex::new(z.norm_sqr_add(w.re.abs()), Real::ZERO),
        cis => ComplexMath::cis(z.re),
        from_polar => ComplexMath::from_polar(z.re, z.im),
    }
}

table! {
    FAST, fn approximate(x, y): f32 {
        exp2 => fast::exp2(x),
        exp => fast::exp(x),
        log2 => fast::log2(x),
        ln => fast::ln(x),
        sin => fast::sin(x),
        cos => fast::cos(x),
        tanh => fast::tanh(x),
        rsqrt => fast::rsqrt(x),
        sqrt => fast::sqrt(x),
        recip => fast::recip(x),
        div => fast::div(x, y),
    }
}

/// Replaces `x` by function `number` of [`REAL`], at `x` and `y`.
#[kernel(threads = 128, instances(<f32>, <f64>))]
pub fn apply_real<T: Real>(number: usize, x: TileMut<T, Row>, y: View<T, Row>) {
    x.cells().for_each(|cell| cell.set(real(number, cell.get(), y.get(cell.index()))));
}

/// Replaces `z` by function `number` of [`COMPLEX`], at `z` and `w`.
#[kernel(threads = 128, instances(<f32>, <f64>))]
pub fn apply_complex<T: Real>(number: usize, z: TileMut<Complex<T>, Row>, w: View<Complex<T>, Row>)
where
    Complex<T>: Element,
{
    z.cells().for_each(|cell| cell.set(complex(number, cell.get(), w.get(cell.index()))));
}

/// Replaces `x` by function `number` of [`FAST`], at `x` and `y`.
#[kernel(threads = 128)]
pub fn apply_fast(number: usize, x: TileMut<f32, Row>, y: View<f32, Row>) {
    x.cells().for_each(|cell| cell.set(approximate(number, cell.get(), y.get(cell.index()))));
}
