//! The command line.

use crate::choices;
use crate::commands::beamform::BeamformArgs;
use crate::commands::radar::RadarArgs;
use crate::commands::train::TrainArgs;
use crate::selection::{Permutation, Slices};
use clap::{Parser, Subcommand, ValueEnum};
use inbounds::DeviceChoice;
use inbounds::ops::{Activation, Precision};
use inbounds_io::{
    DType, Decimal, Destination, NumberedHeader, Source, TextOptions, Value, parse_number,
};
use std::path::PathBuf;

/// GPU operations on array files, by kernels written in safe Rust.
///
/// Arrays are read from .npy, .npz, .mat, .mtx, .safetensors, .csv, .tsv, .txt and .dat files.
/// FILE:NAME picks one from a file that has several. With no input file, an operation runs a built-in
/// example and checks it.
#[derive(Parser)]
#[command(
    name = "inbounds",
    version,
    after_help = "Exit status: 0 done, 1 bad data or a failed check, 2 bad usage."
)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) options: Options,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Multiply matrices or batches: activation(A [..,m,k] x W [..,k,n] + B [n])
    Matmul(MatmulArgs),
    /// Run a multilayer perceptron on X [samples,features]
    Mlp(MlpArgs),
    /// Train a multilayer perceptron on X [samples,features] and its labels Y. -o saves the model, as .npz or .safetensors only
    Train(Box<TrainArgs>),
    /// Copy a slice of an array, with its axes in any order
    Copy(CopyArgs),
    /// Multiply a slice of an array by a number, and give the whole array
    Scale(ScaleArgs),
    /// Factor a matrix or a batch, A [..,n,n], with partial pivoting
    Lu(LuArgs),
    /// Solve A X = B, for A [..,n,n] and B [..,n] or [..,n,r]
    Solve(SolveArgs),
    /// Map power against direction, from an array's samples Y [elements,bins,snapshots]
    Beamform(Box<BeamformArgs>),
    /// The Fourier transform along one axis, by NumPy's conventions
    Fft(FftArgs),
    /// Turn an FMCW radar's recording into points. -o saves the power, as [frames,doppler,range]
    Radar(Box<RadarArgs>),
    /// List the GPUs and the simulator
    Devices,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub(crate) struct Options {
    /// Write the result to this .npy, .npz, .safetensors, .csv, .tsv, .txt or .dat file, not to the terminal
    #[arg(short, long, global = true, value_name = "OUT")]
    pub(crate) output: Option<Destination>,
    /// auto, cuda, cuda:N or sim [default: $INBOUNDS_DEVICE, or auto]
    #[arg(long, global = true)]
    pub(crate) device: Option<DeviceChoice>,
    /// Compare with an f64 reference, and fail if the error is out of bounds
    #[arg(long, global = true)]
    pub(crate) check: bool,
    /// Run on the simulator, checking for races, unwritten memory and divergent barriers
    #[arg(long, global = true)]
    pub(crate) sanitize: bool,
    /// Compute in this type: float32 or float64, for matmul and mlp also float16 (for bfloat16 see --precision),
    /// for matmul, scale, lu, solve and fft also complex64 or complex128, for copy any.
    /// beamform reads its samples as complex64 or complex128, and computes in float64
    /// [default: the widest of the inputs']
    #[arg(long, global = true, value_name = "NAME", hide_possible_values = true, value_parser = choices::dtype())]
    pub(crate) dtype: Option<DType>,
    /// The decimal mark of a text file that leaves it in doubt, as 1,5 and 1,234 can
    #[arg(long, global = true, value_name = "MARK", value_parser = choices::decimal())]
    decimal: Option<Decimal>,
    /// What a text file's first row is when it reads 0,1,2,...: pandas' column numbers, or data
    #[arg(long, global = true, value_name = "WHAT", value_parser = choices::numbered_header())]
    numbered_header: Option<NumberedHeader>,
    /// How many lines of each text file lie above its data, blank ones and comments included [default: found]
    #[arg(long, global = true, value_name = "N")]
    header_rows: Option<usize>,
    /// How many columns at the left of each text file are labels [default: found]
    #[arg(long, global = true, value_name = "N")]
    label_columns: Option<usize>,
}

impl Options {
    /// Fails if a result of `shape` could not be saved where `-o` says.
    pub(crate) fn check_output(&self, shape: &[usize]) -> anyhow::Result<()> {
        self.output.as_ref().map_or(Ok(()), |output| output.check_writable(shape))
    }

    pub(crate) fn text(&self) -> TextOptions {
        let Self { decimal, numbered_header, header_rows, label_columns, .. } = *self;
        TextOptions { decimal, numbered_header, header_rows, label_columns }
    }
}

#[derive(clap::Args)]
pub(crate) struct CopyArgs {
    /// The array
    #[arg(value_name = "IN")]
    pub(crate) input: Option<Source>,
    /// What to take, as NumPy indexes it: 1:5,::-1,:
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) slice: Option<Slices>,
    /// The new order of the slice's axes, as for numpy.transpose: 2,0,1
    #[arg(long, allow_hyphen_values = true, value_name = "AXES")]
    pub(crate) permute: Option<Permutation>,
}

#[derive(clap::Args)]
pub(crate) struct ScaleArgs {
    /// The array
    #[arg(value_name = "IN", requires = "by")]
    pub(crate) input: Option<Source>,
    /// The factor, real or complex: 2.5, -1e3 or 1+2j
    #[arg(long, allow_hyphen_values = true, value_name = "F", value_parser = factor)]
    pub(crate) by: Option<Value>,
    /// What to scale, as NumPy indexes it: 0:4,1:6 [default: everything]
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) slice: Option<Slices>,
}

#[derive(clap::Args)]
pub(crate) struct FftArgs {
    /// The array, real or complex
    #[arg(value_name = "IN")]
    pub(crate) input: Option<Source>,
    /// The axis, counted from 0, or from -1 at the end
    #[arg(long, default_value_t = -1, allow_negative_numbers = true)]
    pub(crate) axis: isize,
    /// The inverse transform, which divides by the length
    #[arg(long)]
    pub(crate) inverse: bool,
    /// Give only the first n/2 + 1 points, as numpy.fft.rfft does
    #[arg(long, conflicts_with = "inverse")]
    pub(crate) one_sided: bool,
}

#[derive(clap::Args)]
pub(crate) struct LuArgs {
    /// The matrix, or a batch of them along the first axes
    pub(crate) a: Option<Source>,
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("right").args(["b", "inverse"])))]
#[command(override_usage = "inbounds solve [OPTIONS] [A <B|--inverse>]")]
pub(crate) struct SolveArgs {
    /// The matrix, or a batch of them along the first axes
    #[arg(requires = "right")]
    pub(crate) a: Option<Source>,
    /// A vector or columns for each matrix, or one for all. Batches of columns broadcast as in numpy.linalg.solve
    pub(crate) b: Option<Source>,
    /// Give the inverse: B is the identity
    #[arg(long)]
    pub(crate) inverse: bool,
    /// Solve with the transpose of each matrix
    #[arg(long)]
    pub(crate) transpose: bool,
    /// Solve with its conjugate transpose
    #[arg(long, conflicts_with = "transpose")]
    pub(crate) adjoint: bool,
}

fn factor(text: &str) -> Result<Value, &'static str> {
    parse_number(text).ok_or("it must be a number, such as 2.5, -1e3 or 1+2j")
}

#[derive(clap::Args)]
pub(crate) struct MatmulArgs {
    /// The left matrix, a batch of them along the first axes, or a vector [k]
    #[arg(requires = "w")]
    pub(crate) a: Option<Source>,
    /// The right matrix, a batch, or a vector [k]. Batches broadcast as in numpy.matmul
    pub(crate) w: Option<Source>,
    /// A vector to add, with one value for each column or for each row
    #[arg(long, requires = "a", value_name = "B")]
    pub(crate) bias: Option<Source>,
    /// What the bias has one value for [default: columns, or rows for a column [m,1] that fits only so]
    #[arg(long, requires = "bias", value_name = "AXIS")]
    pub(crate) bias_axis: Option<BiasAxis>,
    /// What to apply last [default: none, or relu in the example]
    #[arg(long, value_parser = choices::activation())]
    pub(crate) activation: Option<Activation>,
    /// Which inputs to transpose first, by swapping their last two axes
    #[arg(long, requires = "a")]
    pub(crate) transpose: Option<Sides>,
    /// Which inputs to conjugate first. With --transpose, it gives the conjugate transpose
    #[arg(long, requires = "a")]
    pub(crate) conjugate: Option<Sides>,
    /// How to multiply. All but exact compute in float32, on the tensor cores of sm_80 and later
    #[arg(long, default_value = "exact", value_parser = choices::precision())]
    pub(crate) precision: Precision,
}

#[derive(clap::Args)]
pub(crate) struct MlpArgs {
    /// The samples, or one sample as a vector
    #[arg(requires = "model")]
    pub(crate) x: Option<Source>,
    /// An .npz or .mat file with weights w1, w2, ... as [in,out] and any biases b1, b2, ..., or
    /// PyTorch's Linear layers in a .safetensors file
    #[arg(long, requires = "x", value_name = "M.npz")]
    pub(crate) model: Option<PathBuf>,
    /// What follows each layer but the last
    #[arg(long, default_value = "relu", value_parser = choices::activation())]
    pub(crate) activation: Activation,
    /// What follows the last layer
    #[arg(long, default_value = "softmax", value_parser = choices::activation())]
    pub(crate) last: Activation,
    /// X is [features,samples], the weights are [out,in], and the result is [outputs,samples]
    #[arg(long, requires = "x")]
    pub(crate) features_first: bool,
    /// Give each layer's output, as a1, a2, ...; a file for them must be an .npz
    #[arg(long)]
    pub(crate) all_layers: bool,
    /// How to multiply. All but exact compute in float32, on the tensor cores of sm_80 and later
    #[arg(long, default_value = "exact", value_parser = choices::precision())]
    pub(crate) precision: Precision,
}

impl MlpArgs {
    /// What follows layer `index`, from 0, of `count`.
    pub(crate) fn after(&self, index: usize, count: usize) -> Activation {
        if index + 1 == count { self.last } else { self.activation }
    }
}

/// The sides of a product that an option applies to.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Sides {
    A,
    W,
    Both,
}

impl Sides {
    /// Whether A and W are among the `chosen`.
    pub(crate) fn flags(chosen: Option<Self>) -> [bool; 2] {
        [Self::A, Self::W].map(|side| chosen == Some(side) || chosen == Some(Self::Both))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum BiasAxis {
    Rows,
    Columns,
}
