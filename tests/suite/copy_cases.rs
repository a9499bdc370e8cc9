//! Faults that copies and pitches have had in other libraries, and what `copy` refuses.

use crate::support::{device, gpu, refusal};
use inbounds::ndarray::{Array1, Array2, arr0, array, s};
use inbounds::{Bytes, Device, DeviceChoice, ErrorKind, Layout, Tensor, TensorView, ops};

fn counting(device: &Device, len: usize) -> Tensor<f32, 1> {
    device.upload(&Array1::range(0.0, len as f32, 1.0)).unwrap()
}

fn copied(view: TensorView<'_, f32, 2>) -> Array2<f32> {
    view.to_tensor().unwrap().download().unwrap()
}

#[test]
fn large_transposes_pass_the_grid_limit() {
    // The checks would take minutes here, and the smaller tests make them.
    let device = device();
    let is_simulated = device.info().choice == DeviceChoice::Sim;
    let device = if is_simulated { Device::open(DeviceChoice::Sim).unwrap() } else { device };
    for rows in [1_048_561, 4_194_241] {
        let tall = Array2::from_shape_fn([rows, 4], |(row, col)| (4 * row + col) as f32);
        assert!(copied(device.upload(&tall).unwrap().view().transposed()) == tall.t());
    }
}

#[test]
#[ignore = "it needs a GPU"]
fn large_strides_pass_32_bits() {
    let device = gpu();
    let values = Array2::from_shape_fn([3, 4], |(row, col)| (4 * row + col) as f32);
    let layout = Layout::strided([3, 4], [1 << 30, 1], 0).unwrap();
    let mut vast = device.zeros([layout.required_len()]).unwrap();
    ops::copy(&device.upload(&values).unwrap(), vast.view_as_mut(layout).unwrap()).unwrap();
    assert_eq!(vast.view().slice(0, 1 << 31..).unwrap().download().unwrap(), values.row(2));

    ops::scale(vast.view_as_mut(layout).unwrap(), 2.0).unwrap();
    let view = vast.view_as(layout).unwrap();
    assert_eq!(copied(view), 2.0 * &values);
    assert_eq!(copied(view.transposed()), 2.0 * &values.t());
    assert_eq!(view.download().unwrap(), 2.0 * &values);
}

/// Through each kernel, with every element different.
#[test]
#[ignore = "it needs a GPU"]
fn large_arrays_pass_2_to_the_31_elements() {
    let device = gpu();
    let shape @ [rows, cols] = [65_537, 32_768];
    let value = |row: usize, col: usize| (row * cols + col) as u32;
    let from = device.upload(&Array2::from_shape_fn(shape, |(row, col)| value(row, col))).unwrap();
    let mut to = device.zeros::<u32, 2>(shape).unwrap();
    let mut host = Array2::zeros(shape);
    let mut check = |to: &Tensor<u32, 2>, expected: &dyn Fn(usize) -> u32| {
        to.view().download_into(&mut host).unwrap();
        let all = host.as_slice().unwrap();
        let sample = (0..all.len()).step_by(101).chain(all.len() - 3 * cols..all.len());
        assert_eq!(sample.into_iter().find(|&at| all[at] != expected(at)), None);
    };

    ops::copy(&from, &mut to).unwrap();
    check(&to, &|at| at as u32);

    let (source, target) = (from.view().slice(1, 1..), to.view_mut().slice(1, ..cols - 1));
    ops::copy(source.unwrap(), target.unwrap()).unwrap();
    check(&to, &|at| at as u32 + u32::from(at % cols < cols - 1));

    ops::copy(&from, to.view_as_mut(Layout::column_major(shape).unwrap()).unwrap()).unwrap();
    check(&to, &|at| value(at % rows, at / rows));
}

#[test]
fn negative_and_fortran_strides() {
    let device = device();
    let nine = counting(&device, 9);
    let reversed = nine.view_as(Layout::row_major([3, 3]).unwrap()).unwrap().flip(0).unwrap();
    assert_eq!(copied(reversed), array![[6., 7., 8.], [3., 4., 5.], [0., 1., 2.]]);

    let four = device.upload(&array![0.0f64, 1.0, 2.0, 3.0]).unwrap();
    let fortran = four.view_as(Layout::strided([2, 2], [1, 2], 0).unwrap()).unwrap();
    assert_eq!(fortran.to_tensor().unwrap().download().unwrap(), array![[0., 2.], [1., 3.]]);
}

#[test]
fn contiguous_is_not_taken_for_aligned() {
    let values = counting(&device(), 1025);
    let shifted = values.view().slice(0, 1..).unwrap().to_tensor().unwrap();
    assert_eq!(shifted.download().unwrap(), Array1::range(1.0, 1025.0, 1.0));

    let pitched = values.view_as(Layout::strided([4, 8], [9, 1], 0).unwrap()).unwrap();
    assert_eq!(copied(pitched), Array2::from_shape_fn([4, 8], |(row, col)| (9 * row + col) as f32));
}

#[test]
fn a_pitch_counts_bytes_and_its_padding_is_never_touched() {
    let device = device();
    let values = Array2::from_shape_fn([4, 5], |(row, col)| (5 * row + col) as f32);
    let mut image = device.zeros_pitched([4, 5], Some(Bytes(512))).unwrap();
    let (mut expected, whole) =
        (Array2::from_elem([4, 128], -1.0), Layout::row_major([4, 128]).unwrap());
    image.view_as_mut(whole).unwrap().upload(&expected).unwrap();

    image.view_mut().upload(&values).unwrap();
    ops::scale(&mut image, 2.0).unwrap();
    expected.slice_mut(s![.., ..5]).assign(&(2.0 * &values));
    assert_eq!(image.view_as(whole).unwrap().download().unwrap(), expected);
    assert_eq!((image.pitch(), image.download().unwrap()), (Bytes(512), 2.0 * &values));

    for (pitch, cause) in
        [(510, "not a whole number of elements"), (16, "counts bytes, not elements")]
    {
        let text = refusal(device.upload_pitched(&values, Some(Bytes(pitch))), ErrorKind::Layout);
        assert!(text.contains(&format!("{pitch} bytes")) && text.contains(cause), "{text}");
    }
}

#[test]
fn a_destination_that_overlaps_is_refused_with_both_layouts() {
    let mut values = counting(&device(), 12);
    let matrix = Layout::row_major([3, 4]).unwrap();
    let columns = |range| matrix.slice(1, range).unwrap();
    assert_eq!(
        refusal(values.split_as(columns(0..2), columns(1..3)), ErrorKind::Layout),
        "the source has shape [3, 2], strides [4, 1], offset 0, and the destination has shape [3, 2], \
         strides [4, 1], offset 1. The destination may overlap the source: copy the source to a \
         tensor of its own first, with `to_tensor`"
    );
    let folded = Layout::strided([3, 2], [1, 1], 8).unwrap();
    let text = refusal(values.split_as(columns(0..2), folded), ErrorKind::Layout);
    assert!(
        text.contains("strides [4, 1]")
            && text.contains("[1, 1], offset 8. The destination may overlap itself")
    );
    let past = Layout::strided([3], [1], 10).unwrap();
    assert!(
        refusal(values.split_as(folded, past), ErrorKind::Layout).starts_with("the destination: ")
    );

    let (from, to) = values.split_as(columns(0..2), columns(2..4)).unwrap();
    ops::copy(from, to).unwrap();
    assert_eq!(values.download().unwrap(), array![0., 1., 0., 1., 4., 5., 4., 5., 8., 9., 8., 9.]);
}

#[test]
fn a_wrong_shape_or_device_is_refused_and_nothing_is_written() {
    let device = device();
    let mut to = device.zeros::<f32, 2>([2, 3]).unwrap();
    let ones = |device: &Device, shape: [usize; 2]| device.upload(&Array2::ones(shape)).unwrap();
    assert_eq!(
        refusal(ops::copy(&ones(&device, [3, 2]), &mut to), ErrorKind::Shape),
        "copy: the source is [3, 2] and the destination is [2, 3]: they must have one shape. \
         `.transposed()` on either would fit"
    );
    let text = refusal(ops::scale_into(&ones(&device, [1, 3]), 2.0, &mut to), ErrorKind::Shape);
    assert!(text.starts_with("scale: ") && text.contains("`.broadcast(..)`"), "{text}");
    refusal(ops::copy(&ones(&crate::support::device(), [2, 3]), &mut to), ErrorKind::WrongDevice);
    assert_eq!(to.download().unwrap(), Array2::zeros([2, 3]));
}

#[test]
fn a_single_element_is_copied_and_broadcast() {
    let one = device().upload(&arr0(7.0)).unwrap();
    assert_eq!(one.view().to_tensor().unwrap().download().unwrap(), arr0(7.0));
    assert_eq!(copied(one.view().broadcast([2, 300]).unwrap()), Array2::from_elem([2, 300], 7.0));
}
