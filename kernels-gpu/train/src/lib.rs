//! Training a multilayer perceptron: all of a step but the products of its wide layers.
//!
//! A layer's delta is the gradient of the loss by its sums, before the activation. No sum uses atomics, so a step repeats bit for bit.
#![no_std]
#![forbid(unsafe_code)]

pub mod activation;
pub mod batch;
pub mod fused;
pub mod instances;
pub mod loss;
mod product;
pub mod update;

inbounds_device::index::axes! {
    /// A sample of a step.
    pub Sample,
    /// A unit of a layer, or a feature of the input.
    pub Unit,
    /// An output that the network should give, or the one column of class numbers.
    pub Target,
    /// A weight or a bias, in the order of their one array.
    pub Parameter,
    /// A block's share of a sum over the samples.
    pub Part,
    /// The one place of the count of steps.
    pub Clock,
}
