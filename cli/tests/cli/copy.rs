//! `inbounds copy`.

use crate::support::{Folder, handmade, npy};
use inbounds::Complex;
use ndarray::{Array, Array3, ArrayD, array, s};

#[test]
fn the_example_reports_device_shapes_time_and_error() {
    for line in
        ["copy", "copy --sanitize --dtype complex128", "copy --permute 1,0,2 --dtype float16"]
    {
        let report = Folder::new().run(line, 0).stdout;
        let labels: Vec<_> = report.lines().map(|line| line.split(' ').next().unwrap()).collect();
        assert_eq!(labels, ["device", "copy", "time", "error"]);
    }
}

#[test]
fn slices_mean_what_they_do_in_numpy() {
    let folder = Folder::new();
    folder.write("v.npy", npy(&Array::from_iter(0..6u8)));
    for (slice, expected) in [
        ("1:4", "1 2 3"),
        ("::-2", "5 3 1"),
        ("-2:", "4 5"),
        ("4:1:-1", "4 3 2"),
        ("-1:-100:-3", "5 2"),
        ("100::-4", "5 1"),
        (":100:9223372036854775807", "0"),
        ("[-1]", "5"),
        ("...", "0 1 2 3 4 5"),
        ("4:1", "uint8 [0]: empty"),
        ("-100::-1", "uint8 [0]: empty"),
    ] {
        assert_eq!(
            folder.run(&format!("copy v.npy --check --slice {slice}"), 0).stdout,
            format!("{expected}\n")
        );
    }
}

#[test]
fn it_slices_and_then_permutes_in_either_order_of_memory() {
    let folder = Folder::new();
    let cube =
        Array3::from_shape_fn([5, 4, 3], |(i, j, k)| (1 << 60) + (100 * i + 10 * j + k) as i64);
    for file in [npy(&cube), npy(&cube.t().as_standard_layout().t())] {
        folder
            .write("a.npy", file)
            .run("copy a.npy --slice 1:5,::-1,: --permute 2,0,1 --check -o y.npy", 0);
        assert_eq!(
            folder.read::<i64>("y.npy"),
            cube.slice(s![1..5, ..;-1, ..]).permuted_axes([2, 0, 1]).into_dyn()
        );
        folder.run("copy a.npy --slice ::2,...,1 --permute -1,0 --check -o y.npy", 0);
        assert_eq!(folder.read::<i64>("y.npy"), cube.slice(s![..;2, .., 1]).t().into_dyn());
    }
    let printed =
        folder.write("b.npy", npy(&array![[[1i8, -2]], [[3, 4]]])).run("copy b.npy", 0).stdout;
    assert_eq!(printed, " 1 -2\n\n 3  4\n");
}

#[test]
fn an_array_may_have_more_axes_than_a_view() {
    let (folder, shape) = (Folder::new(), [2, 3, 2, 1, 2, 3, 2, 2, 3]);
    let array = ArrayD::from_shape_vec(&shape[..], (0..864u16).collect()).unwrap();
    folder
        .write("a.npy", npy(&array))
        .run("copy a.npy --permute 8,7,6,5,4,3,2,1,0 --check -o y.npy", 0);
    assert_eq!(folder.read::<u16>("y.npy"), array.t());
    folder.run("scale a.npy --by 2 --check -o y.npy", 0);
    assert_eq!(folder.read::<f64>("y.npy"), array.mapv(|x| 2.0 * f64::from(x)));
}

#[test]
fn every_type_keeps_its_bits() {
    let folder = Folder::new();
    let bytes: Vec<u8> = (0..32).map(|at| 255 - at / 3).collect();
    for code in ["|b1", "|i1", "<u2", "<f2", "<i4", "<f4", "<u8", "<f8", "<c8", "<c16"] {
        let size: usize = code[2..].parse().unwrap();
        let file = handmade(&format!("'{code}'"), "False", &format!("({},)", 32 / size), &bytes);
        folder.write("a.npy", file).run("copy a.npy --slice ::-1 -o y.npy", 0);
        let written = std::fs::read(folder.path("y.npy")).unwrap();
        assert!(String::from_utf8_lossy(&written).contains(&format!("'{code}'")));
        assert_eq!(written[128..], bytes.chunks(size).rev().collect::<Vec<_>>().concat());
    }
}

#[test]
fn a_type_changes_only_on_request_and_never_loses_more_than_rounding() {
    let folder = Folder::new();
    folder
        .write("a.npy", npy(&array![1.0, 300.0]))
        .write("z.npy", npy(&array![Complex::new(1f32, 2.0)]));
    folder.run("copy a.npy --dtype int16 -o y.npy", 0);
    assert_eq!(folder.read::<i16>("y.npy"), array![1, 300].into_dyn());
    folder.refuses("copy a.npy --dtype uint8", 1, "a.npy: uint8 cannot hold 300.0");
    folder.refuses("copy z.npy --dtype float64", 1, "float64 cannot hold 1.0+2.0j");
}

#[test]
fn a_bad_slice_or_order_is_named() {
    let folder = Folder::new();
    folder.write("a.npy", npy(&array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]));
    for (options, status, cause) in [
        ("--slice 1:x", 2, "\"1:x\" is not an index"),
        ("--slice ::0", 2, "cannot be 0"),
        ("--slice ...,...", 2, "only once"),
        ("--permute 0,0", 2, "each axis once"),
        ("--slice :,:,:", 1, "3 indices, but shape [2, 3] has 2 axes"),
        ("--slice :,-4", 1, "index -4 is outside axis 1 of shape [2, 3]"),
        ("--slice 0 --permute 1,0", 1, "names 2 axes, but shape [3], after --slice, has 1"),
    ] {
        folder.refuses(&format!("copy a.npy {options}"), status, cause);
    }
}
