//! `inbounds train`.

use crate::support::{Folder, npy, outside_data};
use ndarray::{Array1, Array2, Axis, s};
use std::fs;

/// 24 points, with their classes 0 to 2: that of the largest of the first three features.
fn points() -> (Array2<f32>, Array1<u8>) {
    let mut rng = fastrand::Rng::with_seed(3);
    let x = Array2::from_shape_fn([24, 4], |(i, j)| {
        f32::from(rng.u8(..8)) / 8.0 + f32::from(i % 3 == j) + 10.0
    });
    (x, Array1::from_shape_fn(24, |i| (i % 3) as u8))
}

fn csv<T: ToString>(table: &Array2<T>) -> String {
    table
        .rows()
        .into_iter()
        .map(|row| Vec::from_iter(row.iter().map(T::to_string)).join(",") + "\n")
        .collect()
}

impl Folder {
    fn with_points() -> Self {
        let (folder, (x, y)) = (Self::new(), points());
        folder
            .write("x.npy", npy(&x))
            .write("y.npy", npy(&y))
            .write("xt.csv", csv(&x.t().to_owned()));
        folder.write("row.csv", csv(&y.insert_axis(Axis(0))));
        folder
    }
}

#[test]
fn the_example_learns_its_disc() {
    let folder = Folder::new();
    let report = folder.run("train --plot loss.png", 0).stdout;
    let right: usize = report.split_once("% (").unwrap().1[..2].parse().unwrap();
    assert!(
        right >= 93 && report.contains("within bounds") && report.contains("in step 1000"),
        "{report}"
    );
    assert!(fs::metadata(folder.path("loss.png")).unwrap().len() > 5000);
    folder.run("train --steps 0 --plot empty.png", 0);
    assert!(folder.path("empty.png").exists());
}

#[test]
fn every_form_of_the_data_gives_the_same_model_and_mlp_runs_it() {
    let (folder, (x, y)) = (Folder::with_points(), points());
    let one_hot = Array2::from_shape_fn([24, 3], |(i, j)| u8::from(usize::from(y[i]) == j));
    folder.write(
        "column.csv",
        format!("\u{feff}label\r\n{}", csv(&y.clone().insert_axis(Axis(1))).replace('\n', "\r\n")),
    );
    folder
        .write("hot.npy", npy(&one_hot))
        .write("hot_t.npy", npy(&one_hot.t()))
        .write("x.csv", csv(&x));
    let mut first = None;
    for (data, samples, model, options) in [
        ("x.npy y.npy --check --test x.csv row.csv", "x.npy", "m.npz", ""),
        ("x.csv column.csv", "x.npy", "m.safetensors", ""),
        ("x.npy hot.npy", "x.npy", "m.npz", ""),
        ("xt.csv row.csv", "xt.csv", "m.npz", " --features-first"),
        ("xt.csv hot_t.npy", "xt.csv", "m.safetensors", " --features-first"),
    ] {
        let said = folder.run(&format!("train {data} --layers 6,3 --steps 30 --rate 0.5 --standardize --dtype float32 -o {model}{options}"), 0).stderr;
        assert!(
            said.contains("accuracy 100.00% (24 of 24)")
                && said.contains(&format!("mlp X --model {model}{options}\n")),
            "{said}"
        );
        folder.run(&format!("mlp {samples} --model {model}{options} --dtype float32 -o p.npy"), 0);
        let found = folder.read::<f32>("p.npy");
        let found = if options.is_empty() { found } else { found.reversed_axes() };
        assert!((0..24).all(|i| found[[i, i % 3]] > 0.5));
        assert!(
            (&found - &*first.get_or_insert(found.clone())).iter().all(|error| error.abs() < 1e-5),
            "{data}"
        );
    }
}

#[test]
fn a_saved_model_goes_on_where_it_stopped_and_fits_real_values() {
    let folder = Folder::with_points();
    folder.write("sum.npy", npy(&points().0.sum_axis(Axis(1))));
    let train = |options: &str| {
        folder
            .run(
                &format!(
                    "train x.npy sum.npy --loss squared --activation tanh --rate 0.01 {options}"
                ),
                0,
            )
            .stderr
    };
    train("--layers 5,1 --steps 4 -o half.safetensors");
    train("--model half.safetensors --steps 3 -o resumed.npz");
    let said = train("--layers 5,1 --steps 7 -o whole.npz");
    assert!(said.contains("--activation tanh --last none") && !said.contains("accuracy"), "{said}");
    for name in ["w1", "b1", "w2", "b2"] {
        assert_eq!(
            folder.read::<f32>(&format!("resumed.npz:{name}")),
            folder.read::<f32>(&format!("whole.npz:{name}"))
        );
    }
}

#[test]
fn what_does_not_fit_is_named_with_its_remedy_and_overwrites_nothing() {
    let (folder, (x, y)) = (Folder::with_points(), points());
    folder
        .write("old.npz", "kept")
        .write("real.npy", npy(&y.mapv(|y| f32::from(y) - 0.5)))
        .write("few.npy", npy(&x.slice(s![.., ..2])));
    folder.write("from_one.npy", npy(&(&y + 1)));
    for (line, status, cause) in [
        (
            "xt.csv row.csv --layers 3",
            1,
            "so it has 4 samples, and row.csv is [1, 24], so it has 24. X as [features, samples] would fit (--features-first)",
        ),
        ("x.npy y.npy --layers 3 --features-first", 1, "Without --features-first"),
        ("x.npy y.npy --layers 8,1", 1, "The labels run from 0 to 2, so --layers 8,3 would fit"),
        ("x.npy real.npy --layers 8,1", 1, "--loss squared"),
        ("x.npy x.npy --layers 8,1 --loss squared", 1, "--layers 8,4 would fit"),
        ("x.npy y.npy --layers 3 --test few.npy y.npy", 1, "that of --test has 2"),
        ("x.npy y.npy --layers 3 --test x.npy real.npy", 1, "real.npy"),
        ("x.npy real.npy --layers 1 --loss squared --rate 3", 1, "lower the rate from 3 to 0.3"),
        (
            "xt.csv row.csv --features-first --layers 5,3 --steps 30 --loss squared",
            1,
            "--layers 5,1 would fit",
        ),
        (
            "xt.csv row.csv --features-first --layers 1 --steps 30 --loss squared",
            1,
            "lower the rate",
        ),
        (
            "x.npy from_one.npy --layers 3",
            1,
            "run from 1 to 3: subtract 1 from them, or --layers 4",
        ),
        ("x.npy x.npy --layers 3", 1, "It is not one-hot"),
        ("x.npy y.npy --layers 0,3", 2, "at least 1"),
        ("x.npy y.npy", 2, "--layers"),
        ("x.npy y.npy --model old.npz", 2, "lose the starting weights"),
    ] {
        folder.refuses(&format!("train {line} -o old.npz"), status, cause);
        assert_eq!(fs::read(folder.path("old.npz")).unwrap(), b"kept");
    }
    folder.refuses("train x.npy y.npy --layers 3 -o m.npy", 2, ".npz or .safetensors");
}

#[cfg(unix)]
#[test]
fn an_interrupt_saves_the_model_so_far() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let folder = Folder::with_points();
    let mut child = folder
        .command("train x.npy y.npy --layers 3 --steps 1000000000 -o m.npz")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with("steps")));
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert!(lines.last().unwrap().starts_with("interrupted after"));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(folder.read::<f32>("m.npz:w1").shape(), [4, 3]);
}

#[test]
#[ignore = "it needs INBOUNDS_DATA"]
fn handwritten_digits_reach_90_percent() {
    let folder = Folder::new();
    let x: Array2<f32> = ndarray_npy::read_npy(outside_data("digits/x.npy")).unwrap();
    let y: Array1<i32> = ndarray_npy::read_npy(outside_data("digits/labels.npy")).unwrap();
    folder.write("x.npy", npy(&x.slice(s![..1200, ..]))).write("y.npy", npy(&y.slice(s![..1200])));
    folder
        .write("tx.npy", npy(&x.slice(s![1200.., ..])))
        .write("ty.npy", npy(&y.slice(s![1200..])));
    let said = folder.run("train x.npy y.npy --layers 40,10 --optimizer adam --rate 0.01 --batch 64 --steps 400 --test tx.npy ty.npy", 0).stderr;
    let right: f64 = said.rsplit_once("% (").unwrap().1[..3].parse().unwrap();
    assert!(said.contains("of 597)") && right / 597.0 >= 0.9, "{said}");
}
