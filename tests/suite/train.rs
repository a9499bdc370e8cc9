//! Training: beside finite differences, and beside the reference.

use crate::support::{device, gpu, refusal, runner};
use inbounds::ndarray::{Array1, Array2, Axis, array, s};
use inbounds::ops::train::{__batch_of, Dense, Loss, Optimizer, Training};
use inbounds::ops::{Activation, Precision, TrainElement};
use inbounds::{Device, ErrorKind};
use inbounds_reference::Activation as Plain;
use inbounds_reference::train::{Layer, Problem, distance, layer};
use proptest::prelude::*;

const HIDDEN: [(Activation, Plain); 5] = [
    (Activation::Relu, Plain::Relu),
    (Activation::Tanh, Plain::Tanh),
    (Activation::Sigmoid, Plain::Sigmoid),
    (Activation::Gelu, Plain::Gelu),
    (Activation::None, Plain::None),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Targets {
    Classes,
    Probabilities,
    Real,
}

#[derive(Clone, Debug)]
struct Case {
    samples: usize,
    features: usize,
    widths: Vec<usize>,
    hidden: usize,
    targets: Targets,
}

fn widened<T: TrainElement>(layers: &[Dense<T>]) -> Vec<Layer> {
    layers.iter().map(|one| layer(&one.weights, &one.bias)).collect()
}

impl Case {
    fn new(samples: usize, features: usize, widths: &[usize]) -> Self {
        Self { samples, features, widths: widths.to_vec(), hidden: 0, targets: Targets::Classes }
    }

    fn data<T: TrainElement>(&self) -> [Array2<T>; 2] {
        let (mut rng, outputs) = (fastrand::Rng::with_seed(1), self.widths[self.widths.len() - 1]);
        let x =
            Array2::from_shape_simple_fn([self.samples, self.features], || 2.0 * rng.f64() - 0.8);
        let y = Array2::from_shape_simple_fn([self.samples, outputs], || rng.f64());
        let y = match self.targets {
            Targets::Classes => Array2::from_shape_simple_fn([self.samples, 1], || {
                rng.usize(..outputs.max(2)) as f64
            }),
            Targets::Probabilities if outputs > 1 => &y / y.sum_axis(Axis(1)).insert_axis(Axis(1)),
            _ => y,
        };
        [x, y].map(|values| values.mapv(T::from_f64))
    }

    fn problem(&self) -> Problem {
        Problem { activation: HIDDEN[self.hidden].1, is_squared: self.targets == Targets::Real }
    }

    /// Gives `work` its settings, which start from biases that are not zero, and that start.
    fn with<T: TrainElement, R>(
        &self,
        device: &Device,
        work: impl FnOnce(Training<'_, T>, &[Dense<T>]) -> R,
    ) -> R {
        let [x, y] = self.data::<T>().map(|values| device.upload(&values).unwrap());
        let loss = if self.targets == Targets::Real { Loss::Squared } else { Loss::CrossEntropy };
        let training =
            Training::new(&x, &y, &self.widths).activation(HIDDEN[self.hidden].0).loss(loss);
        let mut start = training.trainer().unwrap().layers().unwrap();
        for layer in &mut start {
            layer.bias = Array1::from_shape_fn(layer.bias.len(), |j| {
                T::from_f64(0.1 * (j as f64 + 1.0).sin())
            });
        }
        work(training.start(&start), &start)
    }

    #[track_caller]
    fn check_gradients<T: TrainElement>(&self, device: &Device, precision: Precision, bound: f64) {
        let (start, (loss, gradients)) = self.with::<T, _>(device, |training, start| {
            (widened(start), training.precision(precision).gradients().unwrap())
        });
        let [x, y] = self.data::<T>().map(|values| values.mapv(Into::into));
        let expected = self.problem().gradients(&start, &x, &y);
        let errors = Vec::from_iter(
            widened(&gradients)
                .into_iter()
                .zip(expected.1)
                .map(|(found, expected)| distance(&[found], &[expected])),
        );
        assert!(
            (loss / expected.0 - 1.0).abs() < bound && errors.iter().all(|&error| error < bound),
            "{self:?}: {loss} for {}, {errors:?}",
            expected.0
        );
    }

    #[track_caller]
    fn check_twenty_steps<T: TrainElement>(
        &self,
        device: &Device,
        optimizer: Optimizer,
        batch: usize,
        bound: f64,
    ) {
        let (rate, seed) = (optimizer.default_rate() / 2.0, 7);
        let (start, mut trainer) = self.with::<T, _>(device, |training, start| {
            (
                widened(start),
                training.optimizer(optimizer).rate(rate).batch(batch).seed(seed).trainer().unwrap(),
            )
        });
        trainer.run(3).and_then(|()| trainer.run(17)).unwrap();
        let ([x, y], mut expected) =
            (self.data::<T>().map(|values| values.mapv(Into::into)), start.clone());
        let batches = (0..20).map(|step| __batch_of(step, batch, self.samples, seed));
        let losses = self.problem().train(
            &mut expected,
            [&x, &y],
            batches,
            rate,
            optimizer == Optimizer::Adam,
        );
        let moved = |layers: &[Layer]| {
            Vec::from_iter(layers.iter().zip(&start).map(|(after, before)| after - before))
        };
        let error = distance(&moved(&widened(&trainer.layers().unwrap())), &moved(&expected));
        assert!(error < bound, "{self:?}, {optimizer}: {error}");
        assert!(
            trainer.losses().len() == 20
                && trainer
                    .losses()
                    .iter()
                    .zip(losses)
                    .all(|(found, expected)| (found / expected - 1.0).abs() < bound)
        );
    }
}

/// All fused; a wide first layer; two wide ones; a wide last one; and one layer alone.
fn kinds() -> [Case; 5] {
    [
        Case::new(37, 5, &[9, 6, 3]),
        Case::new(21, 301, &[7, 10, 1]),
        Case::new(18, 6, &[259, 5, 4]),
        Case::new(9, 3, &[6, 261]),
        Case::new(19, 2, &[1]),
    ]
}

#[test]
fn gradients_are_the_slopes_of_the_loss() {
    let device = device();
    for (hidden, case) in kinds().into_iter().enumerate() {
        let case = Case {
            hidden: (hidden + 1) % 5,
            targets: [Targets::Classes, Targets::Real, Targets::Probabilities][hidden % 3],
            ..case
        };
        case.with::<f64, _>(&device, |training, start| {
            const STEP: f64 = 1e-6;
            let gradients = training.gradients().unwrap().1;
            for (number, gradient) in gradients.iter().enumerate() {
                let last = gradient.bias.len() - 1;
                let loss_at = |weight: f64, bias: f64| {
                    let mut layers = start.to_vec();
                    layers[number].weights[[1, last]] += weight;
                    layers[number].bias[last / 2] += bias;
                    training.start(&layers).gradients().unwrap().0
                };
                let slopes = [
                    loss_at(STEP, 0.0) - loss_at(-STEP, 0.0),
                    loss_at(0.0, STEP) - loss_at(0.0, -STEP),
                ];
                for (slope, found) in
                    slopes.into_iter().zip([gradient.weights[[1, last]], gradient.bias[last / 2]])
                {
                    assert!(
                        (slope / (2.0 * STEP) - found).abs() < 1e-8,
                        "{case:?}, layer {number}: {slope} and {found}"
                    );
                }
            }
        });
    }
}

#[test]
fn any_network_has_the_references_gradients() {
    let device = device();
    let width = || prop_oneof![6 => 1..40usize, 1 => 120..300usize];
    let targets =
        prop::sample::select(&[Targets::Classes, Targets::Probabilities, Targets::Real][..]);
    let cases =
        (1..70usize, width(), prop::collection::vec(width(), 1..5), 0..HIDDEN.len(), targets);
    let check = |(samples, features, widths, hidden, targets)| {
        let case = Case { samples, features, widths, hidden, targets };
        case.check_gradients::<f32>(&device, Precision::Exact, 1e-3);
        case.check_gradients::<f64>(&device, Precision::Exact, 1e-11);
        Ok(())
    };
    runner(&device, 12).run(&cases, check).unwrap();
}

#[test]
fn many_tiles_many_layers_and_rounded_products() {
    let device = device();
    let samples = 2 * 128 * device.info().multiprocessors + 3;
    Case { hidden: 3, ..Case::new(samples, 3, &[5, 2]) }.check_gradients::<f64>(
        &device,
        Precision::Exact,
        1e-11,
    );
    Case { hidden: 1, ..Case::new(10, 3, &[4; 19]) }.check_gradients::<f64>(
        &device,
        Precision::Exact,
        1e-11,
    );
    Case { hidden: 1, ..Case::new(40, 270, &[20, 3]) }.check_gradients::<f32>(
        &device,
        Precision::Tf32,
        5e-3,
    );
}

#[test]
fn twenty_steps_are_as_the_references() {
    let device = device();
    for (hidden, case) in kinds().into_iter().enumerate() {
        let (case, [whole, part]) = (
            Case { hidden, ..case },
            if hidden % 2 == 0 {
                [Optimizer::Sgd, Optimizer::Adam]
            } else {
                [Optimizer::Adam, Optimizer::Sgd]
            },
        );
        case.check_twenty_steps::<f64>(&device, part, 8, 1e-9);
        case.check_twenty_steps::<f32>(&device, whole, case.samples, 2e-3);
    }
}

#[test]
#[ignore = "it needs a GPU"]
fn large_networks_take_the_references_steps() {
    for case in [
        Case::new(209, 12288, &[30, 30, 30, 1]),
        Case::new(1024, 784, &[128, 128, 10]),
        Case::new(40_000, 32, &[64, 64, 16]),
    ] {
        let case = Case { hidden: 1, ..case };
        case.check_gradients::<f32>(&gpu(), Precision::Exact, 1e-4);
        case.check_twenty_steps::<f64>(&gpu(), Optimizer::Adam, 200, 1e-7);
    }
}

#[test]
fn a_seed_gives_the_same_bits_in_a_graph_and_out_of_one() {
    let (device, case) = (device(), Case::new(20, 260, &[4, 2]));
    let [x, y] = case.data::<f32>().map(|values| device.upload(&values).unwrap());
    let after = |seed, runs: &[usize]| {
        let mut trainer =
            Training::new(&x, &y, &case.widths).batch(6).seed(seed).trainer().unwrap();
        runs.iter().for_each(|&steps| trainer.run(steps).unwrap());
        (trainer.layers().unwrap(), trainer.losses().to_vec())
    };
    let whole = after(1, &[70]);
    assert!(whole == after(1, &[10; 7]) && whole != after(2, &[70]));
}

#[test]
fn each_epoch_has_each_sample_once_in_a_new_order() {
    for samples in [2, 3, 16, 17, 209, 1025] {
        let [mut first, mut second] = [0, 1].map(|epoch| __batch_of(epoch, samples, samples, 5));
        let in_order = first.windows(2).filter(|pair| pair[0] < pair[1]).count();
        assert!(samples < 200 || first != second && in_order.abs_diff(samples / 2) < samples / 10);
        first.sort_unstable();
        second.sort_unstable();
        assert!(first == second && first.into_iter().eq(0..samples));
    }
}

#[test]
fn standardized_layers_take_raw_data() {
    let (device, case) = (device(), Case::new(30, 3, &[5, 2]));
    let [mut x, y] = case.data::<f64>();
    x = x * array![1e3, 0.0, 1e-2] + array![500.0, 0.1, -3.0];
    let standard = (&x - x.mean_axis(Axis(0)).unwrap())
        / x.std_axis(Axis(0), 0.0).mapv(|deviation| if deviation > 1e-9 { deviation } else { 1.0 });
    let [x, standard, y] = [x, standard, y].map(|values| device.upload(&values).unwrap());
    let raw = Training::new(&x, &y, &case.widths).standardize(true);
    let (mut folded, mut plain) =
        (raw.trainer().unwrap(), Training::new(&standard, &y, &case.widths).trainer().unwrap());
    folded.run(5).and_then(|()| plain.run(6)).unwrap();
    let (layers, expected) = (folded.layers().unwrap(), plain.losses()[5]);
    let mut resumed = raw.start(&layers).trainer().unwrap();
    resumed.run(1).unwrap();
    for loss in [folded.score(&x, &y).unwrap().loss, resumed.losses()[0]] {
        assert!((loss - expected).abs() < 1e-10, "{loss} and {expected}");
    }
}

#[test]
fn a_feature_that_only_rounding_varies_is_constant() {
    let device = device();
    let [x, y] = [array![[0.3, 1.0], [0.1 + 0.2, 2.0]], array![[0.0], [1.0]]]
        .map(|values| device.upload(&values).unwrap());
    let layers = Training::new(&x, &y, &[1]).standardize(true).trainer().unwrap().layers().unwrap();
    assert!(layers[0].weights.iter().all(|weight: &f64| weight.abs() < 10.0), "{layers:?}");
}

#[test]
fn a_loss_that_is_not_finite_names_its_step() {
    Case { targets: Targets::Real, hidden: 4, ..Case::new(8, 3, &[4, 2]) }.with::<f32, _>(
        &device(),
        |training, _| {
            let mut trainer = training.rate(50.0).trainer().unwrap();
            let said = refusal(trainer.run(100), ErrorKind::Value);
            let (last, before) = trainer.losses().split_last().unwrap();
            assert!((last.is_nan() || *last > 1e19) && before.iter().all(|loss| loss.is_finite()));
            assert!(
                said.contains(&format!(
                    "in step {}: lower the rate from 50 to 5",
                    before.len() + 1
                )),
                "{said}"
            );
            assert_eq!(refusal(trainer.run(1), ErrorKind::Value), said);
        },
    );
}

#[test]
fn bad_data_and_settings_are_named() {
    let (device, x) = (device(), array![[0.0f32, 1.0], [2.0, 3.0]]);
    let upload = |values: Array2<f32>| device.upload(&values).unwrap();
    let (holed, short) =
        (upload(array![[0.0, 1.0], [f32::NAN, 3.0]]), upload(x.slice(s![..1, ..]).to_owned()));
    let [x, y, high, half, loose] = [
        x,
        array![[0.0], [1.0]],
        array![[0.0], [3.0]],
        array![[0.5], [1.0]],
        array![[1.0, 1.0], [0.0, 1.0]],
    ]
    .map(upload);
    let (plain, start) = (
        Training::new(&x, &y, &[1]),
        [Dense { weights: Array2::zeros([3, 1]), bias: Array1::zeros(1) }],
    );
    for (training, kind, cause) in [
        (Training::new(&short, &y, &[1]), ErrorKind::Shape, "X has 1 samples, and Y has 2"),
        (Training::new(&holed, &y, &[1]), ErrorKind::Value, "X is NaN in sample 1, feature 0"),
        (Training::new(&x, &high, &[1]), ErrorKind::Value, "is 3, and one output"),
        (Training::new(&x, &high, &[3]), ErrorKind::Value, "class numbers 0 to 2"),
        (Training::new(&x, &half, &[3]), ErrorKind::Value, "is 0.5"),
        (Training::new(&x, &loose, &[2]), ErrorKind::Value, "adds up to 2"),
        (Training::new(&x, &loose, &[3]), ErrorKind::Shape, "Y has 2 values"),
        (Training::new(&x, &y, &[2]).loss(Loss::Squared), ErrorKind::Shape, "has 2 units"),
        (Training::new(&x, &y, &[0, 1]), ErrorKind::Shape, "the layers are [0, 1]"),
        (plain.start(&start), ErrorKind::Shape, "the features of X are 2"),
        (plain.rate(f64::NAN), ErrorKind::Value, "the rate is NaN"),
        (plain.batch(0), ErrorKind::Value, "a batch"),
        (plain.activation(Activation::Softmax), ErrorKind::Value, "softmax"),
    ] {
        let said = refusal(training.trainer(), kind);
        assert!(said.contains(cause), "{said}");
    }
}
