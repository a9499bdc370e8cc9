//! `inbounds lu` and `inbounds solve`.

use crate::support::{Folder, npy, outside_data};
use inbounds::Complex;
use ndarray::{Array2, Array4, ArrayD, Axis, arr0, array};

#[track_caller]
fn assert_near<D: ndarray::Dimension>(found: ArrayD<f64>, expected: ndarray::Array<f64, D>) {
    assert_eq!(found.shape(), expected.shape());
    assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12), "{found}");
}

#[test]
fn the_examples_have_one_matrix_and_a_batch() {
    for line in ["lu", "lu --sanitize", "solve", "solve --inverse"] {
        let report = Folder::new().run(line, 0).stdout;
        assert!(
            report.contains("A [10, 10]")
                && report.contains("float64")
                && report.contains("[1000, 16, 16]")
        );
        assert_eq!(report.matches("within bounds").count(), 2, "{report}");
    }
}

#[test]
fn one_matrix_is_factored_solved_and_inverted() {
    let folder = Folder::new();
    folder.write("a.csv", "1.0,2\n3,4\n").write("b.csv", "5\n11\n").write("row.txt", "5 11\n");
    folder.run("lu a.csv --check -o f.npz", 0);
    assert_near(folder.read("f.npz:lu"), array![[3.0, 4.0], [1.0 / 3.0, 2.0 / 3.0]]);
    assert_eq!(
        (folder.read("f.npz:pivots"), folder.read("f.npz:info")),
        (array![2, 2].into_dyn(), arr0(0).into_dyn())
    );
    assert_near(folder.read("f.npz:sign"), arr0(-1.0));
    assert_near(folder.read("f.npz:logabsdet"), arr0(2f64.ln()));
    assert!(folder.run("lu a.csv", 0).stdout.contains("pivots:\n2 2\n"));

    for b in ["b.csv", "row.txt"] {
        folder.run(&format!("solve a.csv {b} --check -o x.npy"), 0);
        assert_near(folder.read::<f64>("x.npy").into_flat().into_dyn(), array![1.0, 2.0]);
    }
    folder.run("solve a.csv --inverse --check -o x.npy", 0);
    assert_near(folder.read("x.npy"), array![[-2.0, 1.0], [1.5, -0.5]]);
    folder.write("z.npy", npy(&array![Complex::new(0f32, 5.0), Complex::new(0.0, 11.0)]));
    folder.run("solve a.csv z.npy -o x.npy", 0);
    assert_near(folder.read::<Complex<f64>>("x.npy").mapv(|z| z.im), array![1.0, 2.0]);
}

#[test]
fn a_batch_has_any_axes_and_order_and_its_own_sides_or_shared_ones() {
    let folder = Folder::new();
    let size = |i: usize, j: usize| (1 + 3 * i + j) as f64;
    let a = Array4::from_shape_fn([2, 3, 2, 2], |(i, j, row, col)| {
        size(i, j) * [[0.0, 1.0], [2.0, 0.0]][row][col]
    });
    folder
        .write("a.npy", npy(&a.t().as_standard_layout().t()))
        .write("one.npy", npy(&array![6.0, 12.0]));
    folder.write("each.npy", npy(&a.sum_axis(Axis(3))));
    let solve = |b: &str| {
        folder.run(&format!("solve a.npy {b} --check -o x.npy"), 0);
        folder.read::<f64>("x.npy")
    };
    assert_near(solve("each.npy"), ndarray::Array3::ones([2, 3, 2]));
    assert_near(
        solve("one.npy"),
        ndarray::Array3::from_shape_fn([2, 3, 2], |(i, j, _)| 6.0 / size(i, j)),
    );
    assert_near(solve("a.npy"), Array2::eye(2).broadcast([2, 3, 2, 2]).unwrap().to_owned());
    folder.run("lu a.npy -o f.npz", 0);
    assert_eq!(folder.read::<i32>("f.npz:pivots").shape(), [2, 3, 2]);
}

#[test]
fn singular_members_are_named_and_harm_no_other() {
    let folder = Folder::new();
    let a = array![
        [[2.0, 0.0], [0.0, 4.0]],
        [[1.0, 1.0], [1.0, 1.0]],
        [[1.0, 1.0], [1.0, 1.0 + f64::EPSILON]],
        [[f64::NAN, 0.0], [0.0, 1.0]]
    ];
    folder.write("a.npy", npy(&a)).write("b.npy", npy(&array![2.0, 2.0]));
    let stderr = folder.run("lu a.npy --check -o f.npz", 0).stderr;
    assert!(
        stderr.contains("note: singular: matrix 1;") && stderr.contains("infinity for matrix 3"),
        "{stderr}"
    );
    assert_eq!(folder.read::<i32>("f.npz:info"), array![0, 2, 0, 0].into_dyn());

    let stderr = folder.run("solve a.npy b.npy --check -o x.npy", 1).stderr;
    for part in [
        "solve: singular: matrix 1;",
        "warning: nearly singular in float64: matrix 2,",
        "infinity for matrix 3",
    ] {
        assert!(stderr.contains(part), "{stderr}");
    }
    let x = folder.read::<f64>("x.npy");
    assert!(
        [x[[0, 0]], x[[0, 1]]] == [1.0, 0.5] && x.index_axis(Axis(0), 1).iter().all(|x| x.is_nan())
    );
}

#[test]
fn doubtful_cases_are_not_silent() {
    let folder = Folder::new();
    folder.write("cube.npy", npy(&Array2::<f64>::eye(2).broadcast([2, 2, 2]).unwrap()));
    folder
        .write("huge.npy", npy(&array![[1e308, 0.0], [1e308, 1e278]]))
        .write("b.npy", npy(&array![1f32, 1.0]));
    assert!(
        folder.run("solve cube.npy huge.npy", 0).stderr.contains("as a vector for each matrix")
    );
    assert!(folder.run("solve huge.npy b.npy", 0).stderr.contains("nearly singular"));
    folder.write("grows.npy", npy(&array![[3e38f32, 3e38], [-3e38, 3e38]]));
    folder.refuses("solve grows.npy b.npy --check", 1, "the check failed");
}

#[test]
fn shapes_that_do_not_fit_are_refused() {
    let folder = Folder::new();
    for (name, shape) in [
        ("a", &[4, 3, 3][..]),
        ("wide", &[2, 3]),
        ("last", &[3, 3, 7]),
        ("empty", &[0, 3, 3]),
        ("none", &[0, 0]),
    ] {
        folder.write(&format!("{name}.npy"), npy(&ArrayD::<f32>::zeros(shape)));
    }
    folder.refuses("lu wide.npy", 1, "A is [2, 3], and must be a square matrix");
    folder.refuses("lu last.npy", 1, "--permute 2,0,1");
    folder.refuses("lu a.npy -o f.npy", 2, "must name an .npz");
    folder.refuses("solve a.npy wide.npy", 1, "A is [4, 3, 3] and B is [2, 3]: B must be [4, 3]");
    folder.refuses("solve a.npy", 2, "--inverse");
    folder.refuses("solve a.npy a.npy --inverse", 2, "cannot be used with");
    for line in
        ["lu empty.npy", "lu none.npy", "solve empty.npy empty.npy", "solve none.npy --inverse"]
    {
        assert!(folder.run(&format!("{line} --check"), 0).stdout.contains("empty"));
    }
}

#[test]
#[ignore = "it needs INBOUNDS_DATA"]
fn matrices_from_collections_have_their_determinants() {
    let data = outside_data("");
    let folder = Folder::new();
    let factor = |file: &str| {
        let stderr =
            folder.run(&format!("lu {} --check -o f.npz", data.join(file).display()), 0).stderr;
        (folder.read::<f64>("f.npz:logabsdet")[[]], folder.read::<i32>("f.npz:info")[[]], stderr)
    };
    for (name, known) in [
        ("west0067", -10.10816958),
        ("LFAT5", 73.53277614),
        ("full", -2.431447062),
        ("full_symmetric", 11.96062496),
        ("complex", -1.071772312),
    ] {
        let (found, info, _) = factor(&format!("mtx/{name}.mtx"));
        assert!((found - known).abs() < 1e-8 && info == 0, "{name}: {found}");
    }
    for file in ["mtx/karate.mtx", "mtx/matrix_coordinate_complex_hermitian.mtx"] {
        let (found, info, stderr) = factor(file);
        assert!(
            found == f64::NEG_INFINITY && info > 0 && stderr.contains("singular: the matrix"),
            "{file}"
        );
    }
    assert_eq!(factor("lofar/cov48_singular.npy").1, 47);
    assert!(factor("mtx/skew_fp64.mtx").2.contains("NaN or infinity"));
}

#[test]
fn batches_broadcast_and_a_transpose_is_solved_with() {
    let folder = Folder::new();
    let a = array![[[[1.0, 2.0], [0.0, 1.0]]], [[[2.0, 0.0], [0.0, 2.0]]]];
    let b = array![[[1.0], [2.0]], [[0.0], [4.0]], [[2.0], [4.0]]];
    folder.write("a.npy", npy(&a)).write("b.npy", npy(&b)).write("one.csv", "1,2\n0,1\n");
    folder.run("solve a.npy b.npy --transpose --check -o x.npy", 0);
    let first = array![[[1.0], [0.0]], [[0.0], [4.0]], [[2.0], [0.0]]];
    assert_near(folder.read("x.npy"), ndarray::stack![Axis(0), first, &b / 2.0]);
    folder.run("solve one.csv b.npy --adjoint --check -o x.npy", 0);
    assert_near(folder.read("x.npy"), first);
    let turned = Array2::from_shape_fn([40, 40], |(i, j)| {
        inbounds::Complex::new(f64::from(j == (i + 1) % 40), 0.01 * (i * j % 5) as f64)
    });
    folder.write("z.npy", npy(&turned)).run("solve z.npy --inverse --adjoint --check -o x.npy", 0);
}

#[test]
fn the_warning_rests_on_the_condition() {
    let folder = Folder::new();
    let steep =
        Array2::from_shape_fn([60, 60], |(i, j)| if i == j { 1.0 } else { -f64::from(j > i) });
    let said = folder.write("a.npy", npy(&steep)).run("solve a.npy --inverse", 0).stderr;
    assert!(said.contains("a condition number of about 3.5e19"), "{said}");

    // Its condition is 1001^2, and its transpose's 49001^2.
    let heavy_row =
        Array2::from_shape_fn(
            [50, 50],
            |(i, j)| if i == j { 1f32 } else { 1e3 * f32::from(i == 0) },
        );
    folder.write("a.npy", npy(&heavy_row));
    for (flag, is_doubtful) in [("", false), (" --transpose", true), (" --adjoint", true)] {
        let said = folder.run(&format!("solve a.npy --inverse{flag}"), 0).stderr;
        assert_eq!(said.contains("of about 2.4e9"), is_doubtful, "{said}");
    }
}
