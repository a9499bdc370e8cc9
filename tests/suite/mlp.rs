//! The MLP forward pass.

use crate::matmul::ACTIVATIONS;
use crate::support::{device, refusal};
use inbounds::ErrorKind;
use inbounds::ndarray::{Array1, Array2};
use inbounds::ops::{Layer, Mlp};
use inbounds_reference::{self as reference, Arithmetic, Expected};

#[test]
fn every_layer_matches_the_reference() {
    let device = device();
    let mut rng = fastrand::Rng::with_seed(3);
    let mut random = || rng.f32() - 0.5;
    let x = Array2::from_shape_simple_fn([37, 20], &mut random);
    let mut expected = vec![Expected::exact(&x)];
    let (mut stored, arithmetic) = (Vec::new(), Arithmetic::of("float32", "exact"));
    for (inputs, outputs, activation) in [(20, 50, 1), (50, 9, 2), (9, 4, 5)] {
        let (activation, same) = ACTIVATIONS[activation];
        let w = Array2::from_shape_simple_fn([outputs, inputs], &mut random);
        let bias = Array1::from_shape_simple_fn(outputs, &mut random);
        expected.push(reference::matmul(
            expected.last().unwrap(),
            &w.t(),
            Some(&bias),
            same,
            arithmetic,
        ));
        stored.push((device.upload(&w).unwrap(), device.upload(&bias).unwrap(), activation));
    }
    let layers = stored
        .iter()
        .map(|(w, bias, f)| Layer::new(w.view().transposed()).bias(bias).activation(*f));
    let (mlp, x) = (Mlp::new(layers).unwrap(), device.upload(&x).unwrap());

    let outputs: Vec<_> =
        mlp.forward_all(&x).unwrap().iter().map(|y| y.download().unwrap()).collect();
    assert_eq!(outputs.len(), 3);
    for (output, expected) in outputs.iter().zip(&expected[1..]) {
        let comparison = expected.compare(output);
        assert!(comparison.mismatch.is_none() && comparison.max_error < 2e-6, "{comparison:?}");
    }

    let before = device.allocated_bytes();
    let last = mlp.forward(&x).unwrap();
    assert_eq!(device.allocated_bytes() - before, 37 * 4 * 4, "hidden layers are freed");
    assert_eq!(last.download().unwrap(), outputs[2]);
    let mut transposed = device.unwritten([4, 37]).unwrap();
    mlp.forward_into(&x, transposed.view_mut().transposed()).unwrap();
    assert_eq!(transposed.download().unwrap(), outputs[2].t());
}

#[test]
fn a_misfit_names_its_layer() {
    let device = device();
    let [w1, w2, x] = [[5, 4], [3, 2], [7, 6]].map(|shape| device.zeros::<f64, 2>(shape).unwrap());
    let bias = device.zeros([5]).unwrap();
    assert_eq!(
        refusal(Mlp::new([Layer::new(&w1), Layer::new(&w2)]), ErrorKind::Shape),
        "mlp: layer 2's weights are [3, 2], for 3 inputs, but layer 1 gives 4"
    );
    assert_eq!(
        refusal(Mlp::new([Layer::new(&w1).bias(&bias)]), ErrorKind::Shape),
        "mlp: layer 1's bias has 5 elements, but its weights [5, 4] give 4 outputs"
    );
    let too_wide = Mlp::new([Layer::new(&w1)]).unwrap().forward(&x);
    assert!(
        refusal(too_wide, ErrorKind::Shape)
            .contains("X's 6 features must equal the layer's 5 inputs")
    );
    assert!(refusal(Mlp::<f32>::new([]), ErrorKind::Shape).contains("at least one layer"));
}
