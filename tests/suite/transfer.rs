//! Uploads and downloads between any layouts, and pitched tensors.

use crate::layouts::{Layouts, buffer_for, first_difference, layouts};
use crate::support::{device, refusal, runner};
use inbounds::ndarray::{Array2, Array3, Dim, Dimension};
use inbounds::{Bytes, Complex, Device, Element, ErrorKind, Layout};

/// Uploads `from` on the host to `to` on the device, and the other way round.
fn check<T: Element, const N: usize>(device: &Device, Layouts { from, to }: Layouts<N>)
where
    Dim<[usize; N]>: Dimension,
{
    let (source, before) = (buffer_for::<T, N>(from, 1), buffer_for::<T, N>(to, 2));
    let (array, mut expected) =
        (from.to_ndarray(source.as_slice().unwrap()).unwrap(), before.clone());
    to.to_ndarray_mut(expected.as_slice_mut().unwrap()).unwrap().assign(&array);

    let mut target = device.upload::<T, 1>(&before).unwrap();
    target.view_as_mut(to).unwrap().upload(&array).unwrap();
    assert_eq!(first_difference(&target.download().unwrap(), &expected), None, "up: {from}; {to}");

    let (source, mut target) = (device.upload::<T, 1>(&source).unwrap(), before);
    let mut array = to.to_ndarray_mut(target.as_slice_mut().unwrap()).unwrap();
    source.view_as(from).unwrap().download_into(&mut array).unwrap();
    assert_eq!(first_difference(&target, &expected), None, "down: {from}; {to}");
}

#[test]
fn any_view_goes_to_any_view_and_nothing_around_it_changes() {
    let device = device();
    let outcome = runner(&device, 60).run(&(layouts(3000), layouts(3000)), |(two, four)| {
        check::<Complex<f64>, 2>(&device, two);
        check::<u8, 4>(&device, four);
        Ok(())
    });
    outcome.unwrap();
}

/// These take several pieces of pinned memory each.
#[test]
fn large_transfers_keep_their_order_and_pitch() {
    let device = device();
    let pitched = |shape, pitch| Layout::strided(shape, [pitch, 1], 3).unwrap();
    let short_rows = [40_001, 203];
    check::<u64, 2>(
        &device,
        Layouts { from: pitched(short_rows, 204), to: pitched(short_rows, 256) },
    );
    let long_rows = [2, 2_500_001];
    check::<u64, 2>(
        &device,
        Layouts { from: pitched(long_rows, 2_500_001), to: pitched(long_rows, 2_600_000) },
    );

    let array = Array2::from_shape_fn([2003, 1501], |(row, col)| (row << 32 | col) as u64);
    let tensor = device.upload(&array.t()).unwrap();
    let mut back = Array2::zeros(array.dim());
    tensor.view().download_into(&mut back.view_mut().reversed_axes()).unwrap();
    assert!(tensor.download().unwrap() == array.t() && back == array);
}

#[test]
fn a_pitched_tensor_pads_every_row_and_downloads_without_the_padding() {
    let device = device();
    let volume = Array3::from_shape_fn([2, 3, 33], |(i, j, k)| (100 * i + 33 * j + k) as f32);
    let tensor = device.upload_pitched(&volume, None).unwrap();
    assert_eq!((tensor.pitch(), tensor.layout().strides()), (Bytes(256), [192, 64, 1]));
    assert_eq!((device.allocated_bytes(), tensor.download().unwrap()), (6 * 256, volume));

    assert_eq!(device.zeros::<f64, 2>([2, 5]).unwrap().pitch(), Bytes(40));
    for shape in [[0, 5], [5, 0]] {
        let empty = device.zeros_pitched::<u8, 2>(shape, Some(Bytes(8))).unwrap();
        assert_eq!((empty.pitch(), empty.download().unwrap().shape()), (Bytes(8), &shape[..]));
    }
    refusal(device.zeros_pitched::<u8, 2>([4, 4], Some(Bytes(1 << 62))), ErrorKind::Layout);
}

#[test]
fn a_transfer_needs_one_shape() {
    let mut tensor = device().zeros::<u8, 2>([2, 3]).unwrap();
    let mut array = Array2::ones([3, 2]);
    assert_eq!(
        refusal(tensor.view_mut().upload(&array), ErrorKind::Shape),
        "upload: the view is [2, 3] and the array is [3, 2]: they must have one shape"
    );
    refusal(tensor.view().download_into(&mut array), ErrorKind::Shape);
    assert_eq!((tensor.download().unwrap().sum(), array.sum()), (0, 6));
}
