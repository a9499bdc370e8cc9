//! The options of `inbounds train`.

use crate::choices::{self, count, positive};
use crate::guard::Files;
use inbounds::ops::train::{Loss, Optimizer};
use inbounds::ops::{Activation, Precision};
use inbounds_io::{OutputFile, Source};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, group(clap::ArgGroup::new("network").args(["layers", "model"]).multiple(true)))]
pub(crate) struct TrainArgs {
    /// The samples, as [samples,features]
    #[arg(requires_all = ["y", "network"])]
    pub(super) x: Option<Source>,
    /// Their class numbers from 0, as a row or a column. Or a value for each output: one-hot, or real for --loss squared
    pub(super) y: Option<Source>,
    /// The units of each layer, with the outputs last: 30,30,30,1
    #[arg(long, value_delimiter = ',', value_name = "WIDTHS", value_parser = count)]
    pub(super) layers: Vec<usize>,
    /// The starting weights, in a file that `mlp` reads
    #[arg(long, value_name = "START", requires = "x")]
    pub(super) model: Option<PathBuf>,
    /// The learning rate [default: 0.1 for sgd, 0.001 for adam]
    #[arg(long, value_name = "R", value_parser = positive)]
    pub(super) rate: Option<f64>,
    /// How many to take
    #[arg(long, default_value_t = 1000)]
    pub(super) steps: usize,
    /// The samples in a step, shuffled in each epoch [default: all]
    #[arg(long, value_name = "N", value_parser = count)]
    pub(super) batch: Option<usize>,
    /// sgd is plain gradient descent
    #[arg(long, default_value = "sgd", value_parser = choices::optimizer())]
    pub(super) optimizer: Optimizer,
    /// The cross-entropy is that of a sigmoid for one output, and of a softmax for more
    #[arg(long, default_value = "cross-entropy", value_parser = choices::loss())]
    pub(super) loss: Loss,
    /// What follows each layer but the last
    #[arg(long, default_value = "relu", value_parser = choices::hidden_activation())]
    pub(super) activation: Activation,
    /// Of the starting weights and the shuffles
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub(super) seed: u64,
    /// X is [features,samples], a matrix Y is [outputs,samples], and the weights in an .npz are [out,in]
    #[arg(long, requires = "x")]
    pub(super) features_first: bool,
    /// Train on features with a mean of 0 and a deviation of 1. The saved model takes raw data all the same
    #[arg(long)]
    pub(super) standardize: bool,
    /// Other samples, to score the model on
    #[arg(long, num_args = 2, value_names = ["X", "Y"], requires = "x", action = clap::ArgAction::Set)]
    pub(super) test: Vec<Source>,
    /// Draw the loss of each step in this file
    #[arg(long, value_name = "LOSS.png", value_parser = |path: &str| OutputFile::ending_in(path, "png"))]
    pub(super) plot: Option<OutputFile>,
    /// How the wide layers multiply. All but exact compute in float32
    #[arg(long, default_value = "exact", value_parser = choices::precision())]
    pub(super) precision: Precision,
}

impl TrainArgs {
    /// No output can take an input's place.
    pub(crate) fn files(&self) -> Files<'_> {
        let data = self
            .x
            .iter()
            .chain(&self.y)
            .chain(&self.test)
            .map(|source| ("the data", source.path()));
        Files {
            settings: data
                .chain(self.model.iter().map(|model| ("the starting weights", &**model)))
                .collect(),
            reports: Files::given([("--plot", &self.plot)]),
            ..Files::default()
        }
    }
}
