//! Structs as elements, of sizes that are no power of two or over 16 bytes.

use crate::support::{Placed, device, placements, refusal, runner};
use inbounds::ndarray::{Array1, Array2, Array6, array, s};
use inbounds::{Blocks, Element, ErrorKind, bf16, ops};
use inbounds_tests::kernels::structs::{Hit, Pixel, State, copy_split, flip_signs, swap_columns};

/// An element whose bytes all differ, and make no NaN.
fn numbered<T: Element>(number: usize) -> T {
    let bytes: Vec<_> =
        (0..size_of::<T>()).map(|i| ((number * 7 + i * (1 + number / 100)) % 101) as u8).collect();
    bytemuck::pod_read_unaligned(&bytes)
}

macro_rules! for_each_type {
    ($body:block) => {
        for_each_type!($body Pixel, Hit, State, bf16)
    };
    ($body:block $($type:ty),+) => {$({
        type T = $type;
        $body
    })+};
}

#[test]
fn they_are_copied_loaded_shuffled_and_stored_in_any_layout() {
    let device = device();
    for_each_type!({
        let cases = (placements(), placements(), 1usize..20, 1usize..20);
        let check = |(from, to, rows, pairs)| {
            let array =
                Array2::from_shape_fn([rows, 2 * pairs], |(i, j)| numbered::<T>(1 + 40 * i + j));
            let x = Placed::new(&device, &array, from, numbered(5000));
            let mut out = Placed::new(&device, &array.map(|_| numbered(0)), to, numbered(5000));
            ops::copy(x.view(), out.view_mut()).unwrap();
            assert_eq!((&out.download(), &x.view().download().unwrap()), (&array, &array));

            device.launch(swap_columns::<T>, (numbered::<T>(0), x.view(), out.view_mut())).unwrap();
            let swapped = Array2::from_shape_fn(array.dim(), |(i, j)| {
                if i + j == 0 { numbered(0) } else { array[[i, j ^ 1]] }
            });
            assert_eq!(out.download(), swapped);
            Ok(())
        };
        runner(&device, 12).run(&cases, check).unwrap();
    });
}

#[test]
fn they_take_pitches_pinned_memory_workspace_and_six_axes() {
    let device = device();
    for_each_type!({
        let array = Array2::from_shape_fn([3, 5], |(i, j)| numbered::<T>(5 * i + j));
        let (pitched, mut host) =
            (device.upload_pitched(&array, None).unwrap(), device.pinned([3, 5]).unwrap());
        assert_eq!(pitched.pitch().0 % 128, 0);
        let through = device.with_workspace([1, 16 * size_of::<T>()], |[_, region]| {
            let mut kept = region.shaped([3, 5])?;
            ops::copy(&pitched, kept.view_mut())?;
            kept.view().download_async(&mut host)
        });
        through.unwrap();
        assert_eq!(host.wait().unwrap(), array);

        let cube = Array6::from_shape_vec([2; 6], (0..64).map(numbered::<T>).collect()).unwrap();
        assert_eq!(device.upload(&cube).unwrap().view().transposed().download().unwrap(), cube.t());
    });
}

#[test]
fn an_aligned_middle_starts_on_a_whole_struct() {
    let device = device();
    let array = Array1::from_shape_fn(30, numbered::<Hit>);
    let x = device.upload(&array).unwrap();
    for (start, expected) in [(0, [0, 28, 2]), (1, [3, 24, 2]), (2, [2, 24, 2]), (3, [1, 24, 2])] {
        let (mut out, mut parts) =
            (device.unwritten([30 - start]).unwrap(), device.zeros([3]).unwrap());
        let arguments = (
            Blocks::exactly(1),
            x.view().slice(0, start..).unwrap(),
            out.view_mut(),
            parts.view_mut(),
        );
        device.launch(copy_split, arguments).unwrap();
        assert_eq!(parts.download().unwrap().to_vec(), expected);
        assert_eq!(out.download().unwrap(), array.slice(s![start..]));
    }
}

#[test]
fn a_cast_keeps_the_bytes() {
    let device = device();
    let mut states =
        device.upload(&array![[State([1.0, 2.0, 3.0, 4.0, 5.0, 6.0])], [State([7.0; 6])]]).unwrap();
    let numbers = states.view().cast::<f64>().unwrap();
    assert_eq!(
        numbers.flip(0).unwrap().download().unwrap(),
        array![[7.0; 6], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]]
    );
    assert_eq!(numbers.cast::<State>().unwrap().layout().shape(), [2, 1]);
    for view in [numbers.transposed(), numbers.slice(1, 1..).unwrap()] {
        assert!(
            refusal(view.cast::<State>(), ErrorKind::Layout)
                .starts_with("cast: float64 has 8 bytes and State has 48")
        );
    }
    // Threads that write different parts of one struct do not race.
    let halves = states.view_mut().cast::<f32>().unwrap().select::<1>(0, 0).unwrap();
    device.launch(flip_signs, (halves.slice(0, 1..).unwrap().step_by(0, 2).unwrap(),)).unwrap();
    assert_eq!(
        states.download().unwrap().column(0),
        array![State([-1.0, -2.0, -3.0, -4.0, -5.0, -6.0]), State([7.0; 6])]
    );
}
