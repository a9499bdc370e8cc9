//! Which layers are fused, and where each parameter lies in their one array.

use super::Dense;
use crate::DeviceInfo;
use crate::ops::{Activation, TrainElement};
use inbounds_kernels::train::activation;
use inbounds_kernels::train::fused::{MAX_STAGES, SIDE, Stage};
use ndarray::{Array1, ArrayView2, ArrayViewMut2, s};
use std::ops::Range;

/// A layer is narrow if it has at most so many inputs and outputs, and so many weights. Past that, matmul is faster.
const NARROW: [usize; 2] = [256, 20_000];
/// The fewest samples in a block's tile, and the most.
const ROWS: [usize; 2] = [16, 128];
/// The fused kernel's shared memory beside its slice.
const STATIC_BYTES: usize = 1024;

/// A width, with the units that are kept at zero.
pub(super) fn padded(width: usize) -> usize {
    width.next_multiple_of(SIDE)
}

/// An odd number of runs, so that neighbouring rows lie in different banks.
fn pitch(width: usize) -> usize {
    padded(width) | SIDE
}

/// A layer's place: a row of weights for each input, and then its bias.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) pitch: usize,
    pub(super) start: usize,
}

impl Place {
    pub(super) fn shape(&self) -> [usize; 2] {
        [padded(self.inputs) + 1, self.pitch]
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.start..self.bias() + self.pitch
    }

    fn bias(&self) -> usize {
        self.start + padded(self.inputs) * self.pitch
    }
}

pub(super) struct Network {
    pub(super) layers: Vec<Place>,
    /// How many of the first layers take products of their own. The others are fused.
    pub(super) wide: usize,
    pub(super) activation: Activation,
    /// The samples in a block's tile.
    pub(super) rows: usize,
}

impl Network {
    /// For steps of so many `samples`, in elements of `size` bytes.
    pub(super) fn new(
        features: usize,
        widths: &[usize],
        activation: Activation,
        samples: usize,
        size: usize,
        device: &DeviceInfo,
    ) -> Self {
        let with = |wide: usize, rows: usize| {
            let mut start = 0;
            let place = |(number, (&inputs, &outputs))| {
                let place = Place {
                    inputs,
                    outputs,
                    pitch: if number < wide { padded(outputs) } else { pitch(outputs) },
                    start,
                };
                start = place.range().end;
                place
            };
            Self {
                layers: [features]
                    .iter()
                    .chain(widths)
                    .zip(widths)
                    .enumerate()
                    .map(place)
                    .collect(),
                wide,
                activation,
                rows,
            }
        };
        let fits = |network: &Self| network.stages().1 * size + STATIC_BYTES <= device.shared_bytes;
        let is_narrow = |layer: &&Place| {
            layer.inputs.max(layer.outputs) <= NARROW[0]
                && layer.inputs * layer.outputs <= NARROW[1]
        };
        let narrow =
            with(0, 0).layers.iter().rev().take(MAX_STAGES - 1).take_while(is_narrow).count();
        let wide = (widths.len() - narrow..widths.len())
            .find(|&wide| fits(&with(wide, ROWS[0])))
            .unwrap_or(widths.len());

        // Of the tiles that take the fewest rounds, the smallest.
        let tiles = (ROWS[0]..=ROWS[1])
            .step_by(ROWS[0] / 2)
            .map(|rows| with(wide, rows))
            .filter(|network| wide < widths.len() && fits(network));
        tiles
            .min_by_key(|network| samples.div_ceil(network.rows * device.multiprocessors))
            .unwrap_or_else(|| with(wide, 0))
    }

    pub(super) fn len(&self) -> usize {
        self.layers[self.layers.len() - 1].range().end
    }

    /// Where the parameters start whose gradients come in parts: at the last wide layer's bias.
    pub(super) fn tail(&self) -> usize {
        self.layers[..self.wide].last().map_or(0, Place::bias)
    }

    pub(super) fn activation_code(&self) -> u32 {
        match self.activation {
            Activation::None | Activation::Softmax => activation::IDENTITY,
            Activation::Relu => activation::RELU,
            Activation::Tanh => activation::TANH,
            Activation::Sigmoid => activation::SIGMOID,
            Activation::Gelu => activation::GELU,
        }
    }

    /// The fused kernel's stages, if it has any layer, and the elements of its shared memory.
    pub(super) fn stages(&self) -> (Vec<Stage>, usize) {
        let (fused, tail) = (&self.layers[self.wide..], self.tail());
        let mut end = self.len() - tail;
        let input = fused.first().map(|first| (first.inputs, [0, 0], self.wide > 0));
        let layers = (1..).zip(fused).map(|(depth, layer)| {
            (layer.outputs, [layer.start - tail, layer.bias() - tail], depth < fused.len())
        });
        let stage = |(width, [weights, bias], is_hidden): (usize, [usize; 2], bool)| {
            let (values, len) = (end, self.rows * pitch(width));
            let activation = if is_hidden { self.activation_code() } else { activation::IDENTITY };
            let kept = if activation == activation::GELU { values + len } else { values };
            end = kept + len;
            let [width, pitch, values, kept, weights, bias, runs] =
                [width, pitch(width), values, kept, weights, bias, width.div_ceil(SIDE)]
                    .map(|count| count as u32);
            Stage { width, pitch, values, kept, weights, bias, activation, runs }
        };
        (input.into_iter().chain(layers).map(stage).collect(), end)
    }

    pub(super) fn pack<T: TrainElement>(&self, layers: &[Dense<T>]) -> Array1<T> {
        let mut all = vec![T::ZERO; self.len()];
        for (place, layer) in self.layers.iter().zip(layers) {
            let mut rows = ArrayViewMut2::from_shape(place.shape(), &mut all[place.range()])
                .expect("its own range");
            rows.slice_mut(s![..place.inputs, ..place.outputs]).assign(&layer.weights);
            rows.slice_mut(s![-1, ..place.outputs]).assign(&layer.bias);
        }
        all.into()
    }

    pub(super) fn unpack<T: TrainElement>(&self, all: &Array1<T>) -> Vec<Dense<T>> {
        let all = all.as_slice().expect("a download is contiguous");
        let layer = |place: &Place| {
            let rows =
                ArrayView2::from_shape(place.shape(), &all[place.range()]).expect("its own range");
            Dense {
                weights: rows.slice(s![..place.inputs, ..place.outputs]).to_owned(),
                bias: rows.slice(s![-1, ..place.outputs]).to_owned(),
            }
        };
        self.layers.iter().map(layer).collect()
    }
}
