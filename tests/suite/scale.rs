//! Scaling against `ndarray`, bit for bit, over the whole buffer.

use crate::layouts::{Layouts, buffer_for, first_difference, layouts};
use crate::support::{device, is_slow, runner};
use inbounds::ndarray::{Array1, Dim, Dimension, array};
use inbounds::ops::{self, ScaleElement};
use inbounds::{Complex, Device, Layout};
use std::ops::Mul;

/// Makes equal the values whose bits `scale` leaves open.
type Settle<T> = fn(T) -> T;

fn check<T: ScaleElement + Mul<Output = T>, const N: usize>(
    device: &Device,
    layouts @ Layouts { from, to }: Layouts<N>,
    (factor, settle): (T, Settle<T>),
) where
    Dim<[usize; N]>: Dimension,
{
    let (source, before) = (buffer_for::<T, N>(from, 1), buffer_for::<T, N>(to, 2));
    for (in_place, values, layout) in [(true, &before, to), (false, &source, from)] {
        let mut target = device.upload::<T, 1>(&before).unwrap();
        let view = target.view_as_mut(to).unwrap();
        if in_place {
            ops::scale(view, factor).unwrap();
        } else {
            let source = device.upload::<T, 1>(&source).unwrap();
            ops::scale_into(source.view_as(from).unwrap(), factor, view).unwrap();
        }

        let (mut result, mut expected) = (target.download().unwrap(), before.clone());
        let products = layout.to_ndarray(values.as_slice().unwrap()).unwrap().mapv(|x| x * factor);
        to.to_ndarray_mut(expected.as_slice_mut().unwrap()).unwrap().assign(&products);
        for buffer in [&mut result, &mut expected] {
            to.to_ndarray_mut(buffer.as_slice_mut().unwrap()).unwrap().mapv_inplace(settle);
        }
        assert_eq!(first_difference(&result, &expected), None, "in place: {in_place}, {layouts:?}");
    }
}

fn any_layouts<T: ScaleElement + Mul<Output = T>>(how: (T, Settle<T>)) {
    let device = device();
    let budget = if is_slow(&device) { 20_000 } else { 200_000 };
    let outcome = runner(&device, 40).run(&(layouts::<2>(budget), layouts::<4>(budget)), |both| {
        check(&device, both.0, how);
        check(&device, both.1, how);
        Ok(())
    });
    outcome.unwrap();

    // Long rows, at each pair of alignments.
    for (cols, offset) in [(300, 0), (300, 1), (2500, 2), (2500, 3)] {
        let rows = |pitch, offset| Layout::strided([9, cols], [pitch, 1], offset).unwrap();
        check(&device, Layouts { from: rows(2561, 0), to: rows(2560, offset) }, how);
    }
}

#[test]
fn float32() {
    any_layouts((-1.7f32, |x| x));
}

#[test]
fn float64() {
    any_layouts((0.3f64, |x| x));
}

#[test]
fn complex64() {
    let settle = |z: Complex<f32>| {
        let [re, im] = [z.re, z.im].map(|part| if part.is_nan() { f32::NAN } else { part });
        Complex::new(re, im)
    };
    any_layouts((Complex::new(0.7, -1.1), settle));
}

#[test]
fn complex128() {
    let settle = |z: Complex<f64>| {
        let [re, im] = [z.re, z.im].map(|part| if part.is_nan() { f64::NAN } else { part });
        Complex::new(re, im)
    };
    any_layouts((Complex::new(-0.3, 1.9), settle));
}

#[test]
fn a_factor_of_zero_hides_no_nan() {
    let mut values = device().upload(&array![f32::NAN, f32::INFINITY, -2.0]).unwrap();
    ops::scale(&mut values, 0.0).unwrap();
    let result: Array1<f32> = values.download().unwrap();
    assert_eq!(format!("{:?}", result.to_vec()), "[NaN, NaN, -0.0]");
}
