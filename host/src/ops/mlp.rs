//! The forward pass of a multilayer perceptron.

use super::{Activation, Matmul, MatmulElement, Precision};
use crate::{Error, ErrorKind, Result, Tensor, TensorView, TensorViewMut};

/// One layer, `activation(x weights + bias)`, with weights `[inputs, outputs]`.
///
/// It borrows views, so weights stored `[outputs, inputs]` need only `.transposed()`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Layer<'a, T: MatmulElement> {
    weights: TensorView<'a, T, 2>,
    bias: Option<TensorView<'a, T, 1>>,
    activation: Activation,
    precision: Precision,
}

impl<'a, T: MatmulElement> Layer<'a, T> {
    /// A layer with no bias or activation.
    pub fn new(weights: impl Into<TensorView<'a, T, 2>>) -> Self {
        Self {
            weights: weights.into(),
            bias: None,
            activation: Activation::None,
            precision: Precision::Exact,
        }
    }

    /// Adds `bias` to each sample's outputs.
    pub fn bias(self, bias: impl Into<TensorView<'a, T, 1>>) -> Self {
        Self { bias: Some(bias.into()), ..self }
    }

    /// Applies `activation` last.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Multiplies at `precision`, as [`Matmul::precision`] does.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    fn on<'x>(&self, x: TensorView<'x, T, 2>) -> Matmul<'x, T>
    where
        'a: 'x,
    {
        let product =
            Matmul::new(x, self.weights).activation(self.activation).precision(self.precision);
        self.bias.map_or(product, |bias| product.bias(bias))
    }
}

/// A chain of [`Layer`]s, for inputs `[samples, features]`. Activations stay on the device.
///
/// ```
/// use inbounds::ndarray::array;
/// use inbounds::ops::{Activation, Layer, Mlp};
///
/// let device = inbounds::Device::open_default()?;
/// let w1 = device.upload(&array![[1.0f32, -1.0]])?;
/// let w2 = device.upload(&array![[1.0], [1.0]])?;
/// let absolute = Mlp::new([Layer::new(&w1).activation(Activation::Relu), Layer::new(&w2)])?;
///
/// let x = device.upload(&array![[3.0], [-2.0]])?;
/// assert_eq!(absolute.forward(&x)?.download()?, array![[3.0], [2.0]]);
/// assert_eq!(absolute.forward_all(&x)?[0].download()?, array![[3.0, 0.0], [0.0, 2.0]]);
/// # Ok::<(), inbounds::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mlp<'a, T: MatmulElement> {
    /// At least one.
    layers: Vec<Layer<'a, T>>,
}

fn shape_error<R>(message: String) -> Result<R> {
    Err(Error::new(ErrorKind::Shape, message).within("mlp"))
}

impl<'a, T: MatmulElement> Mlp<'a, T> {
    /// Checks that there is a layer, and that each fits its bias and the layer before.
    pub fn new(layers: impl IntoIterator<Item = Layer<'a, T>>) -> Result<Self> {
        let layers: Vec<_> = layers.into_iter().collect();
        if layers.is_empty() {
            return shape_error("a network needs at least one layer".to_owned());
        }
        for (number, layer) in (1..).zip(&layers) {
            let shape @ [inputs, outputs] = layer.weights.shape();
            let given = if number > 1 { layers[number - 2].weights.shape()[1] } else { inputs };
            if inputs != given {
                return shape_error(format!(
                    "layer {number}'s weights are {shape:?}, for {inputs} inputs, but layer {} gives {given}",
                    number - 1
                ));
            }
            if let Some([len]) = layer.bias.map(|bias| bias.shape()).filter(|&len| len != [outputs])
            {
                return shape_error(format!(
                    "layer {number}'s bias has {len} elements, but its weights {shape:?} give {outputs} outputs"
                ));
            }
        }
        Ok(Self { layers })
    }

    /// The shape of the result for an input of shape `x`, or an error if that does not fit.
    pub fn output_shape(&self, x: [usize; 2]) -> Result<[usize; 2]> {
        let ([samples, features], first @ [inputs, _]) = (x, self.layers[0].weights.shape());
        if features != inputs {
            return shape_error(format!(
                "X is {x:?} and layer 1's weights are {first:?}: X's {features} features must equal \
                 the layer's {inputs} inputs"
            ));
        }
        Ok([samples, self.layers[self.layers.len() - 1].weights.shape()[1]])
    }

    /// Queues the pass into a new tensor. At most two layers' outputs exist at a time.
    pub fn forward<'x>(&self, x: impl Into<TensorView<'x, T, 2>>) -> Result<Tensor<T, 2>> {
        self.finish_with(x.into(), |last| last.run())
    }

    /// Like [`forward`](Self::forward), into `out`.
    pub fn forward_into<'x, 'o>(
        &self,
        x: impl Into<TensorView<'x, T, 2>>,
        out: impl Into<TensorViewMut<'o, T, 2>>,
    ) -> Result<()> {
        self.finish_with(x.into(), |last| last.run_into(out))
    }

    /// Queues the pass and returns the output of each layer, in order.
    pub fn forward_all<'x>(&self, x: impl Into<TensorView<'x, T, 2>>) -> Result<Vec<Tensor<T, 2>>> {
        let x = x.into();
        self.output_shape(x.shape())?;
        let mut outputs = Vec::with_capacity(self.layers.len());
        for layer in &self.layers {
            outputs.push(layer.on(outputs.last().map_or(x, Tensor::view)).run()?);
        }
        Ok(outputs)
    }

    /// Runs the hidden layers, and gives `finish` the last layer's product.
    fn finish_with<R>(
        &self,
        x: TensorView<'_, T, 2>,
        finish: impl FnOnce(Matmul<'_, T>) -> Result<R>,
    ) -> Result<R> {
        self.output_shape(x.shape())?;
        let (last, hidden) = self.layers.split_last().expect("`new` requires a layer");
        let mut latest = None;
        for layer in hidden {
            latest = Some(layer.on(latest.as_ref().map_or(x, Tensor::view)).run()?);
        }
        finish(last.on(latest.as_ref().map_or(x, Tensor::view)))
    }
}
