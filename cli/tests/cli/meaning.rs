//! A file is read as what it is, or refused by name.

use crate::support::{Folder, handmade, npy};
use inbounds::Complex;
use ndarray::{Array1, Array2, array};
use std::f64::consts::TAU;

#[test]
fn two_options_settle_a_table_by_hand() {
    let folder = Folder::new();
    folder.write("t.csv", "7,2020,2021\n1,1.5,2.5\n2,3.5,4.5\n");
    assert!(folder.run("copy t.csv", 0).stderr.contains("give `--header-rows 1`"));
    assert_eq!(
        folder.run("copy t.csv --header-rows 1 --label-columns 1", 0).stdout,
        "1.5 2.5\n3.5 4.5\n"
    );
    folder.refuses("copy t.csv --header-rows 3", 1, "leave no numbers");
}

#[test]
fn positions_are_taken_by_name() {
    let (folder, xs) = (Folder::new(), [0.0, 0.4, 1.1, 1.5]);
    let wave = |x: f64| Complex::cis(TAU * x * 10f64.to_radians().sin());
    folder.write("y.npy", npy(&Array1::from_iter(xs.map(wave))));
    let peak = |text: String| {
        let said = folder
            .write("p.csv", text)
            .run("beamform y.npy --method das --positions p.csv", 0)
            .stderr;
        said.lines().find(|line| line.starts_with("peak")).expect(&said).to_owned()
    };
    let table = |header: &str, row: &str| {
        let row = |(id, x): (usize, f64)| {
            row.replace("I", &(id + 1).to_string()).replace("X", &x.to_string())
        };
        header.to_owned() + &xs.into_iter().enumerate().map(row).collect::<String>()
    };
    let plain = peak(table("", "X\n"));
    for (header, row) in [
        ("id,x,y\n", "I,X,0\n"),
        ("Y (m),X (m)\n", "0,X\n"),
        ("# id pos_x pos_y pos_z\n", "I X 0 0\n"),
        ("gain,x,x_error,name\ndB,m,m,-\n", "I,X,0.1,rxI\n"),
    ] {
        assert_eq!(peak(table(header, row)), plain, "{header}");
    }
    folder.write("p.csv", table("ch,east\n", "I,X\n"));
    assert!(
        folder.run("beamform y.npy --positions p.csv", 0).stderr.contains("it counts as ids do")
    );
    folder.write("p.csv", table("x_tx,x_rx\n", "X,X\n"));
    folder.refuses("beamform y.npy --positions p.csv", 1, "\"x_tx\" and \"x_rx\" may each be x");
}

#[test]
fn matrix_market_is_known_under_any_name_and_may_be_unsigned() {
    let folder = Folder::new();
    folder.write("m.txt", "%%MatrixMarket matrix coordinate real general\n2 2 1\n2 1 7\n");
    assert_eq!(folder.run("copy m.txt", 0).stdout, "0.0 0.0\n7.0 0.0\n");
    folder.write(
        "u.mtx",
        "%%MatrixMarket matrix array unsigned-integer general\n1 1\n18446744073709551615\n",
    );
    assert_eq!(folder.run("copy u.mtx", 0).stdout, "18446744073709551615\n");
}

#[test]
fn numpy_types_are_known_by_letter_and_by_name() {
    let folder = Folder::new();
    for (descriptor, data) in [
        ("'<f'", &1.5f32.to_le_bytes()[..]),
        ("'>d'", &1.5f64.to_be_bytes()),
        ("'float64'", &1.5f64.to_ne_bytes()),
        ("'<e'", &[0, 0x3e]),
    ] {
        folder.write("a.npy", handmade(descriptor, "False", "(1,)", data));
        assert_eq!(folder.run("copy a.npy", 0).stdout, "1.5\n", "{descriptor}");
    }
}

#[test]
fn matlab_v73_is_read() {
    let (folder, file) = (Folder::new(), include_bytes!("data/v73.mat"));
    let copied = |name: &str| {
        folder.write("m.mat", file).run(&format!("copy m.mat:{name} -o y.npy"), 0);
        &folder
    };
    assert_eq!(copied("a").read::<f64>("y.npy"), array![[1.5, 2., 3.], [4., 5., 6.]].into_dyn());
    assert_eq!(
        copied("cube").read::<i16>("y.npy"),
        array![[[-4, -3], [-2, -1]], [[0, 1], [2, 3]]].into_dyn()
    );
    assert_eq!(copied("flags").read::<bool>("y.npy"), array![[true, false]].into_dyn());
    assert_eq!(
        copied("z").read::<Complex<f32>>("y.npy"),
        array![[Complex::new(1f32, 2.), Complex::new(3., -4.)]].into_dyn()
    );
    assert_eq!(
        copied("iq").read::<Complex<f64>>("y.npy"),
        array![[Complex::new(1f64, 2.), Complex::new(3., -4.)]].into_dyn()
    );
    assert_eq!(copied("none").read::<f64>("y.npy").shape(), [0, 3]);
    for (name, cause) in [
        (":word", "it is text"),
        (":record", "it is a struct"),
        (":sparse", "it is sparse"),
        ("", "it holds a, cube,"),
    ] {
        folder.refuses(&format!("copy m.mat{name}"), 1, cause);
    }
    folder.write("cut.mat", &file[..1000]).refuses("copy cut.mat:a", 1, "cut short or damaged");
}

#[test]
fn no_part_of_a_model_is_ignored() {
    let (folder, eye) = (Folder::new(), npy(&Array2::<f64>::eye(2)));
    let with = |name| {
        folder
            .write("x.npy", &eye)
            .write_npz("m.npz", &[("w1", eye.clone()), (name, npy(&array![1., 2.]))])
    };
    for name in ["bias1", "b_1", "bias", "fc1.bias", "weights2", "w_out", "Wout"] {
        with(name).refuses(
            "mlp x.npy --model m.npz",
            1,
            &format!("{name} belongs to none of the layers"),
        );
    }
    assert!(
        with("weight_decay")
            .run("mlp x.npy --model m.npz", 0)
            .stderr
            .contains("not using weight_decay")
    );
}

#[test]
fn names_reach_the_terminal_escaped() {
    let (folder, one) = (Folder::new(), npy(&array![1u8]));
    folder.write_npz("n.npz", &[("a\u{1b}[2J\nb", one.clone()), ("c", one)]);
    folder.refuses("copy n.npz", 1, r"it holds a\u{1b}[2J\nb, c: pick one");
    assert_eq!(folder.run(r"copy n.npz:a\u{1b}[2J\nb", 0).stdout, "1\n");
}
