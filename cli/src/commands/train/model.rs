//! The layers, from and to the files that `mlp` reads.

use super::TrainArgs;
use crate::output::note;
use anyhow::Result;
use inbounds::ops::train::Dense;
use inbounds::ops::{Activation, TrainElement};
use inbounds_io::{Array, Destination, Model, Scalar};
use ndarray::Array1;

/// A missing bias starts at zero.
pub(super) fn layers<T: TrainElement + Scalar>(
    model: &Model,
    args: &TrainArgs,
) -> Result<Vec<Dense<T>>> {
    let mut layers = Vec::new();
    for (weights, bias) in &model.layers {
        let weights = weights.matrix("a layer's weights", None)?;
        let weights =
            if model.from_pytorch || args.features_first { weights.t() } else { weights.view() }
                .to_owned();
        let bias = bias.as_ref().map(|bias| bias.vector("a bias")).transpose()?;
        layers.push(Dense {
            bias: bias.map_or_else(
                || Array1::from_elem(weights.ncols(), T::ZERO),
                |bias| bias.to_owned(),
            ),
            weights,
        });
    }
    Ok(layers)
}

/// A `.safetensors` file gets the names of PyTorch's `nn.Sequential`, with an activation between its layers.
pub(super) fn save<T: TrainElement + Scalar>(
    layers: &[Dense<T>],
    destination: &Destination,
    args: &TrainArgs,
) -> Result<()> {
    let (for_pytorch, mut arrays) = (destination.is_safetensors(), Vec::new());
    for (index, Dense { weights, bias }) in layers.iter().enumerate() {
        let names = match for_pytorch {
            true => ["weight", "bias"].map(|part| format!("{}.{part}", 2 * index)),
            false => ["w", "b"].map(|letter| format!("{letter}{}", index + 1)),
        };
        let weights = if for_pytorch || args.features_first { weights.t() } else { weights.view() };
        arrays.extend(names.into_iter().zip([
            Array::from_view(weights.into_dyn())?,
            Array::from_view(bias.view().into_dyn())?,
        ]));
    }
    destination.save(&arrays)?;

    // A model's file does not hold its activations.
    let last = args.loss.last_activation(layers[layers.len() - 1].bias.len());
    let options = [
        (args.activation != Activation::Relu).then(|| format!(" --activation {}", args.activation)),
        (last != Activation::Softmax).then(|| format!(" --last {last}")),
        args.features_first.then(|| " --features-first".to_owned()),
    ];
    note(format_args!(
        "run it as: inbounds mlp X --model {}{}",
        destination.file(),
        String::from_iter(options.into_iter().flatten())
    ));
    Ok(())
}
