//! `inbounds fft`.

use crate::support::{Folder, npy};
use inbounds::Complex;
use ndarray::{Array3, ShapeBuilder, array};

#[test]
fn it_follows_numpy() {
    let folder = Folder::new();
    assert!(folder.run("fft", 0).stdout.contains("within bounds"));
    folder.write("x.csv", "0,1,0,-1\n2,2,2,2\n");
    folder.run("fft x.csv -o y.npy --check", 0);
    let [zero, j] = [Complex::<f64>::ZERO, Complex::I];
    assert_eq!(
        folder.read::<Complex<f64>>("y.npy"),
        array![[zero, -2.0 * j, zero, 2.0 * j], [8.0.into(), zero, zero, zero]].into_dyn()
    );
    folder.run("fft y.npy --inverse -o back.npy", 0);
    assert_eq!(
        folder.read::<Complex<f64>>("back.npy"),
        array![[0.0, 1.0, 0.0, -1.0], [2.0, 2.0, 2.0, 2.0]].mapv(Complex::<f64>::from).into_dyn()
    );
}

#[test]
fn it_takes_any_axis_in_either_order() {
    let folder = Folder::new();
    let value = |(i, j, k)| {
        if (i, j, k) == (1, 2, 3) { f32::NAN } else { ((i * 31 + j * 7 + k * k) % 11) as f32 }
    };
    folder
        .write("c.npy", npy(&Array3::from_shape_fn([3, 5, 6], value)))
        .write("f.npy", npy(&Array3::from_shape_fn([3, 5, 6].f(), value)));
    for (axis, shape) in [(0, [2, 5, 6]), (-2, [3, 3, 6]), (2, [3, 5, 4])] {
        let [c, f] = ["c", "f"].map(|name| {
            folder.run(&format!("fft {name}.npy --axis {axis} --one-sided --check -o y.npy"), 0);
            folder.read::<Complex<f32>>("y.npy").mapv(|z| if z.is_nan() { Complex::I } else { z })
        });
        assert!(c.shape() == shape && c == f);
    }
    folder.refuses("fft c.npy --axis -4", 1, "c.npy: it is [3, 5, 6], so it has no axis -4");
    assert!(
        folder.write("column.csv", "1\n2\n").run("fft column.csv", 0).stderr.contains("--axis 0")
    );
}
