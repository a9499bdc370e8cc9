//! `inbounds mlp`.

use crate::support::{Folder, npy, outside_data};
use ndarray::{Array2, array};

fn layers() -> [Array2<f32>; 2] {
    [array![[1., -1., 0.], [0., 1., 2.]], array![[1.], [10.], [100.]]]
}

#[test]
fn the_example_checks_each_layer() {
    assert_eq!(Folder::new().run("mlp", 0).stdout.matches("within bounds").count(), 3);
}

#[test]
fn either_orientation_gives_each_layers_output() {
    let (folder, [w1, w2], b1) = (Folder::new(), layers(), npy(&array![[0f32], [0.], [-3.]]));
    let x = array![[1f32, 2.], [3., 1.], [0., 0.], [-1., 0.]];
    folder.write("x.npy", npy(&x)).write("xt.npy", npy(&x.t()));
    folder.write_npz("m.npz", &[("w1", npy(&w1)), ("b1", b1.clone()), ("w2", npy(&w2))]);
    folder.write_npz("mt.npz", &[("W1", npy(&w1.t())), ("b1", b1), ("W2", npy(&w2.t()))]);

    folder.run("mlp x.npy --model m.npz --last none --all-layers --check -o y.npz", 0);
    let hidden = array![[1., 1., 1.], [3., 0., 0.], [0., 0., 0.], [0., 1., 0.]];
    assert_eq!(folder.read::<f32>("y.npz:a1"), hidden.into_dyn());
    assert_eq!(folder.read::<f32>("y.npz:a2"), array![[111.], [3.], [0.], [10.]].into_dyn());

    folder.refuses("mlp xt.npy --model m.npz", 1, "X is [2, 4] and layer 1's weights are [2, 3]");
    folder.refuses(
        "mlp x.npy --model mt.npz",
        1,
        "the weights as [out, in]: save one or the other",
    );
    folder.refuses("mlp xt.npy --model mt.npz", 1, "would fit (--features-first)");
    folder.refuses(
        "mlp x.npy --model m.npz --features-first",
        1,
        "Without --features-first they would fit",
    );
    folder.run("mlp xt.npy --model mt.npz --features-first --last none --check -o y.npy", 0);
    assert_eq!(folder.read::<f32>("y.npy"), array![[111., 3., 0., 10.]].into_dyn());
}

#[test]
fn a_model_with_a_gap_is_refused() {
    let (folder, [w1, w2]) = (Folder::new(), layers());
    folder.write("x.npy", npy(&array![1f32, 2.]));
    folder.write_npz("gap.npz", &[("w1", npy(&w1)), ("w3", npy(&w2))]);
    folder.refuses("mlp x.npy --model gap.npz", 1, "w3 belongs to none of the layers 1 to 1");
    folder.write_npz("other.npz", &[("weights", npy(&w1))]);
    folder.refuses("mlp x.npy --model other.npz", 1, "it has no w1, but holds [weights]");
}

#[test]
#[ignore = "it needs INBOUNDS_DATA"]
fn digits_match_scikit_learn() {
    let digits = outside_data("digits");
    let folder = Folder::new();
    for name in ["x.npy", "model.npz", "probabilities.npy"] {
        folder.write(name, std::fs::read(digits.join(name)).unwrap());
    }
    for precision in ["exact", "split"] {
        folder.run(
            &format!("mlp x.npy --model model.npz --precision {precision} --check -o y.npy"),
            0,
        );
        let errors = (folder.read::<f32>("y.npy") - folder.read::<f32>("probabilities.npy")).abs();
        assert_eq!(errors.shape(), [1797, 10]);
        assert!(errors.iter().all(|&error| error < 1e-5), "{precision}");
    }
}
