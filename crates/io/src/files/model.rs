//! A network's file: weights `w1`, `w2`, ... and biases `b1`, `b2`, ..., or PyTorch's `Linear` layers.

use super::archive::Archive;
use super::format::Format;
use crate::input::Input;
use crate::report::note;
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::path::Path;

const NEEDED: &str = "a model is an .npz or .mat file with arrays w1, b1, w2, b2, ..., \
                      or a .safetensors file with 0.weight, 0.bias, 2.weight, ...";

/// The layers of a multilayer perceptron.
pub struct Model {
    /// The weights and bias of each layer. There is at least one.
    pub layers: Vec<(Input, Option<Input>)>,
    /// If so, the weights are `[out, in]`.
    pub from_pytorch: bool,
}

/// The numbers, in their file, of a layer's weights and bias.
type Layer = (usize, Option<usize>);

fn uses(layers: &[Layer], number: usize) -> bool {
    layers.iter().any(|&(weights, bias)| weights == number || bias == Some(number))
}

impl Model {
    /// Reads the layers, with a note on any array that belongs to none.
    pub fn load(path: &Path) -> Result<Self> {
        let file = path.display();
        let format = Format::of(path).map_err(|advice| anyhow!("{file}: {advice}"))?;
        let mut archive =
            Archive::open(path, format).with_context(|| format!("{file}: {NEEDED}"))??;
        let names: Vec<_> = archive.entries.iter().map(|entry| entry.name.clone()).collect();
        let from_pytorch = !names.iter().any(|name| name.eq_ignore_ascii_case("w1"))
            && names.iter().any(|name| name.ends_with("weight"));
        let held = archive.listing();
        let found = if from_pytorch {
            linear_layers(&names, &archive.file)
        } else {
            numbered_layers(&names)
        };
        let found = found.map_err(|error| anyhow!("{file}: {error}: it holds {held}"))?;
        ensure!(!found.is_empty(), "{file}: it has no w1, but holds [{held}]: {NEEDED}");

        let unused: Vec<_> = (0..names.len())
            .filter(|&number| !uses(&found, number))
            .map(|number| &*names[number])
            .collect();
        if !unused.is_empty() {
            note(format_args!("{file}: not using {}", unused.join(", ")));
        }
        let mut layers = Vec::new();
        for (weights, bias) in found {
            let weights = archive.read(weights)?;
            let (name, shape) = (&weights.name, weights.shape());
            ensure!(
                !from_pytorch || shape.len() == 2,
                "{name}: its shape is {shape:?}, so it is no Linear layer, and only those can be run"
            );
            layers.push((weights, bias.map(|bias| archive.read(bias)).transpose()?));
        }
        Ok(Self { layers, from_pytorch })
    }
}

fn numbered_layers(names: &[String]) -> Result<Vec<Layer>> {
    let find = |letter, layer| {
        names.iter().position(|name| name.eq_ignore_ascii_case(&format!("{letter}{layer}")))
    };
    let layers: Vec<Layer> =
        (1..).map_while(|layer| Some((find('w', layer)?, find('b', layer)))).collect();
    // Leaving out part of a network would give a wrong answer.
    for (number, name) in names.iter().enumerate().filter(|_| !layers.is_empty()) {
        if is_parameter(name) && !uses(&layers, number) {
            let count = layers.len();
            bail!(
                "{name} belongs to none of the layers 1 to {count}, whose arrays are called w1, b1, w2, b2, ..."
            );
        }
    }
    Ok(layers)
}

/// Whether `name` looks like that of weights or a bias: `w4`, `b_1`, `bias1`, `fc1.weight`, `intercepts_0`.
fn is_parameter(name: &str) -> bool {
    const PARAMETERS: &str = "w b wout bout weight weights bias biases kernel intercept intercepts";
    // As in `weight_decay`.
    const SETTINGS: &str = "decay class sample init";
    let name = name.to_ascii_lowercase();
    let has = |words: &str| {
        name.split(|c: char| !c.is_alphabetic())
            .any(|part| words.split(' ').any(|word| word == part))
    };
    has(PARAMETERS) && !has(SETTINGS)
}

/// The layers of a state dictionary, whose modules must be one stem and a number, as `2` or `fc2` is.
fn linear_layers(names: &[String], file: &str) -> Result<Vec<Layer>> {
    let find = |name: String| names.iter().position(|other| *other == name);
    let mut layers = Vec::new();
    for (number, name) in names.iter().enumerate() {
        let (module, part) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
        match part {
            "weight" => {
                let stem =
                    module.trim_end_matches('.').trim_end_matches(|c: char| c.is_ascii_digit());
                let place = module[stem.len()..].trim_end_matches('.').parse::<u64>().ok();
                layers.push((place, stem, (number, find(format!("{module}bias")))));
            }
            "bias" if find(format!("{module}weight")).is_some() => {}
            _ => bail!("{name} is not part of a Linear layer, and only those can be run"),
        }
    }
    layers.sort_unstable();
    let mut adjacent = false;
    for [(place, stem, (one, _)), (next_place, next_stem, (other, _))] in layers.array_windows() {
        let (Some(place), Some(next), true) =
            (place, next_place, stem == next_stem && place != next_place)
        else {
            let (one, other) = (&names[*one], &names[*other]);
            bail!(
                "the order of {one} and {other} is unknown: save an nn.Sequential, whose layers are numbered"
            );
        };
        adjacent |= stem.is_empty() && next - place == 1;
    }
    if adjacent {
        note(format_args!(
            "{file}: two Linear layers follow one another directly, but --activation goes after each \
             hidden one: `--activation none` leaves it out"
        ));
    }
    Ok(layers.into_iter().map(|(.., layer)| layer).collect())
}
