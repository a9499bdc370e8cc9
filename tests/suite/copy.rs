//! Copies against `ndarray`, bit for bit, over the whole destination buffer.

use crate::layouts::{Layouts, buffer_for, first_difference, layouts};
use crate::support::{device, is_slow, runner};
use inbounds::ndarray::{Dim, Dimension};
use inbounds::{Complex, Device, Element, Layout, ops};

#[track_caller]
fn check<T: Element, const N: usize>(device: &Device, layouts @ Layouts { from, to }: Layouts<N>)
where
    Dim<[usize; N]>: Dimension,
{
    let (source, mut expected) = (buffer_for::<T, N>(from, 1), buffer_for::<T, N>(to, 2));
    let on_source = device.upload::<T, 1>(&source).unwrap();
    let mut on_target = device.upload::<T, 1>(&expected).unwrap();
    let held = device.allocated_bytes();
    ops::copy(on_source.view_as(from).unwrap(), on_target.view_as_mut(to).unwrap()).unwrap();
    assert_eq!(device.allocated_bytes(), held);

    let source = from.to_ndarray(source.as_slice().unwrap()).unwrap();
    to.to_ndarray_mut(expected.as_slice_mut().unwrap()).unwrap().assign(&source);
    let difference = first_difference(&on_target.download().unwrap(), &expected);
    assert_eq!(difference, None, "{} {layouts:?}", T::NAME);
}

fn any_layouts<T: Element, const N: usize>(device: &Device)
where
    Dim<[usize; N]>: Dimension,
{
    let budget = if is_slow(device) { 40_000 } else { 200_000 };
    let outcome = runner(device, 40).run(&layouts::<N>(budget), |layouts| {
        check::<T, N>(device, layouts);
        Ok(())
    });
    outcome.unwrap();
}

/// Every order of the axes, to and from row-major, for shapes that take each kind of tile and word.
fn all_permutations<T: Element>(device: &Device) {
    let shapes = [
        [36, 68, 3],
        [72, 40, 2],
        [20, 132, 4],
        [8, 12, 6],
        [3, 70, 67],
        [2, 136, 132],
        [36, 3, 44],
        [3, 131, 197],
        [5, 3, 1031],
    ];
    for dense in shapes.map(|shape| Layout::row_major(shape).unwrap()) {
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let permuted = dense.permute(order).unwrap();
            let plain = Layout::row_major(permuted.shape()).unwrap();
            check::<T, 3>(device, Layouts { from: permuted, to: plain });
            check::<T, 3>(device, Layouts { from: plain, to: permuted });
        }
    }
}

/// Long rows whose two sides start at every pair of distances from a 16-byte boundary.
fn all_alignments<T: Element>(device: &Device) {
    let per_vector = 16 / size_of::<T>();
    for cols in [256, 1031, 8192 / size_of::<T>() + 1] {
        let rows = |pitch: usize, offset| {
            let pitch = cols.next_multiple_of(per_vector) + pitch;
            Layout::strided([per_vector.max(9), cols], [pitch as isize, 1], offset).unwrap()
        };
        for offset in (0..per_vector).step_by(if cols > 2000 { 5 } else { 1 }) {
            check::<T, 2>(device, Layouts { from: rows(1, 0), to: rows(0, offset) });
        }
    }
}

/// Transposes that take a kernel of their own, at each alignment, and with edges that cut a word or a tile.
fn unaligned_transposes<T: Element>(device: &Device) {
    let shapes = [
        [1, 513, 621],
        [2, 515, 512],
        [1, 790, 514],
        [2, 9001, 3],
        [1, 12301, 2],
        [1, 3500, 8],
        [19, 21, 21],
        [9, 32, 47],
        [700, 2, 3],
    ];
    for (number, [batch, rows, cols]) in shapes.into_iter().enumerate() {
        for shift in (0..4).filter(|shift| !is_slow(device) || (shift + number) % 2 == 0) {
            let layout = |[rows, cols]: [usize; 2], gap: usize, offset| {
                let pitch = (cols + gap) as isize;
                Layout::strided([batch, rows, cols], [rows as isize * pitch, pitch, 1], offset)
                    .unwrap()
            };
            let gaps = if cols > 100 {
                [shift, (shift + number) % 4]
            } else {
                [0, shift * usize::from(rows > 100)]
            };
            let (from, to) = (
                layout([rows, cols], gaps[0], 3 * shift),
                layout([cols, rows], gaps[1], 7 * shift),
            );
            check::<T, 3>(device, Layouts { from: from.permute([0, 2, 1]).unwrap(), to });
        }
    }
}

macro_rules! tests {
    ($($name:ident: $type:ty),+) => {$(
        mod $name {
            use super::*;

            #[test]
            fn random_layouts_of_each_rank() {
                let device = device();
                any_layouts::<$type, 1>(&device);
                any_layouts::<$type, 2>(&device);
                any_layouts::<$type, 3>(&device);
                any_layouts::<$type, 4>(&device);
                any_layouts::<$type, 5>(&device);
                any_layouts::<$type, 6>(&device);
            }

            #[test]
            fn permutations() {
                all_permutations::<$type>(&device());
            }

            #[test]
            fn transposes() {
                unaligned_transposes::<$type>(&device());
            }

            #[test]
            fn alignments() {
                all_alignments::<$type>(&device());
            }
        }
    )+};
}

tests!(bytes_1: u8, bytes_2: i16, bytes_4: f32, bytes_8: f64, bytes_16: Complex<f64>);
