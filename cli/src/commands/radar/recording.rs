//! A recording, read a few frames at a time.

use super::args::RadarArgs;
use super::axes::Arrangement;
use crate::args::Options;
use crate::commands::beams::BeamArgs;
use crate::output::{note, warn};
use anyhow::{Context, Result, bail, ensure};
use inbounds::ops::RadarElement;
use inbounds::ops::radar::Packing;
use inbounds::{Complex, Layout};
use inbounds_io::{DType, Input, Rows, Source, TiConfig, Usage};
use ndarray::{Array4, ArrayViewMut5, Axis, Zip, s};
use std::fs::File;
use std::io::Read;

/// What a recording holds.
pub(super) struct Contents {
    pub(super) name: String,
    pub(super) frames: usize,
    /// `[loops, transmitters, receivers, samples]`.
    pub(super) shape: [usize; 4],
    pub(super) packing: Packing,
    pub(super) q_first: bool,
    /// Where the first frames lie in what [`Recording::read`] gives. Its first stride is a frame's length.
    pub(super) layout: Layout<5>,
}

impl Contents {
    pub(super) fn frame_len(&self) -> usize {
        self.layout.strides()[0] as usize
    }

    pub(super) fn layout_of(&self, frames: usize) -> Result<Layout<5>> {
        let mut shape = self.layout.shape();
        shape[0] = frames;
        Ok(Layout::strided(shape, self.layout.strides(), 0)?)
    }

    /// The samples of one frame's `numbers`, for the reference.
    pub(super) fn unpack<R: Recording>(
        &self,
        numbers: &[R::Number],
    ) -> Result<Array4<Complex<f64>>> {
        let frame = self.layout_of(1)?.to_ndarray(numbers)?.index_axis_move(Axis(0), 0);
        Ok(Array4::from_shape_fn(self.shape, |(l, t, r, n)| {
            let sample = R::sample(|at| frame[[l, t, r, at]], n, self.packing);
            if self.q_first && self.packing != Packing::Real {
                Complex::new(sample.im, sample.re)
            } else {
                sample
            }
        }))
    }
}

pub(super) trait Recording {
    type Number: RadarElement;

    /// Fills `frames` with the next whole ones.
    fn read(&mut self, frames: &mut [Self::Number]) -> Result<()>;

    /// Sample `n` of a `chirp`.
    fn sample(chirp: impl Fn(usize) -> Self::Number, n: usize, packing: Packing) -> Complex<f64>;
}

/// The file of TI's capture card.
pub(super) struct Capture(File);

impl Capture {
    pub(super) fn open(
        source: &Source,
        args: &RadarArgs,
        config: &TiConfig,
    ) -> Result<(Self, Contents)> {
        if args.axes.is_some() || args.beams.is_signed() {
            bail!(Usage(
                "--axes and --signed are for an array file: the .cfg describes a .bin".to_owned()
            ));
        }
        let (path, lanes) = (source.path(), args.lanes.unwrap_or(config.lanes()));
        let (name, layout) =
            (path.display().to_string(), config.layout(2, lanes).context("the .cfg")?);
        let metadata = path.metadata().context(name.clone())?;
        ensure!(metadata.is_file(), "{name}: it is not a regular file");
        let (frames, doubt) = config.count_frames(metadata.len(), lanes).context(name.clone())?;
        doubt.inspect(|doubt| warn(format_args!("{name}: {doubt}")));
        let packing = config.packing(lanes).parse()?;
        let (file, q_first) =
            (File::open(path).context(name.clone())?, args.q_first.unwrap_or(config.q_first));
        Ok((Self(file), Contents { name, frames, shape: config.shape, packing, q_first, layout }))
    }
}

impl Recording for Capture {
    type Number = i16;

    fn read(&mut self, frames: &mut [i16]) -> Result<()> {
        Ok(self.0.read_exact(bytemuck::cast_slice_mut(frames))?)
    }

    fn sample(chirp: impl Fn(usize) -> i16, n: usize, packing: Packing) -> Complex<f64> {
        let [i, q] = match packing {
            Packing::Real => [chirp(n), 0],
            Packing::TwoLanes => [0, 2].map(|part| chirp(2 * n - n % 2 + part)),
            _ => [0, 1].map(|part| chirp(2 * n + part)),
        };
        Complex::new(i.into(), q.into())
    }
}

/// An array file. It is read whole unless it is an `.npy` that has frame after frame.
pub(super) struct Frames<'a> {
    arrangement: Arrangement,
    rows: Option<Rows>,
    /// In `complex64`: the whole array, or the last rows.
    held: Input,
    /// The frames of that which are read.
    taken: usize,
    beams: &'a BeamArgs,
    has_warned: bool,
}

impl<'a> Frames<'a> {
    pub(super) fn open(
        source: &Source,
        args: &'a RadarArgs,
        options: &Options,
        config: Option<&TiConfig>,
    ) -> Result<(Self, Contents)> {
        if args.lanes.is_some() {
            bail!(Usage("--lanes is for a .bin: --axes describes an array file".to_owned()));
        }
        let transmitters = config.map(|config| config.shape[1]);
        let arrange = |shape: &[usize], dtype: DType| {
            Arrangement::new(args.axes.as_ref(), shape, dtype.is_complex(), transmitters)
        };
        let name = source.path().display().to_string();
        let (frames, contents) = if let Some(mut rows) = source.rows()
            && let arrangement = arrange(rows.shape(), rows.dtype()).context(name.clone())?
            && arrangement.starts_with_frames()
        {
            Self::new(Input { name, array: rows.next(0)? }, Some(rows), arrangement, args)?
        } else {
            let input = source.load(options.text())?;
            let arrangement =
                arrange(input.shape(), input.array.dtype()).context(input.name.clone())?;
            Self::new(input, None, arrangement, args)?
        };
        if let Some(config) = config.filter(|config| config.shape != contents.shape) {
            let (name, own, set) = (&contents.name, contents.shape, config.shape);
            let text = format!(
                "{name}: a frame is {own:?} as [loops, tx, rx, samples], and the .cfg's is {set:?}"
            );
            ensure!(
                own[1] == set[1],
                "{text}: with other transmitters the speeds would be wrong. See --axes"
            );
            note(text);
        }
        Ok((frames, contents))
    }

    /// For a simulated frame, `[loops, transmitters, receivers, samples]`.
    pub(super) fn of(input: Input, args: &'a RadarArgs) -> Result<(Self, Contents)> {
        let arrangement = Arrangement::new(None, input.shape(), true, None)?;
        Self::new(input, None, arrangement, args)
    }

    fn new(
        held: Input,
        rows: Option<Rows>,
        arrangement: Arrangement,
        args: &'a RadarArgs,
    ) -> Result<(Self, Contents)> {
        let ([frames, shape @ .., parts], name) = (arrangement.shape, held.name.clone());
        ensure!(frames > 0, "{name}: it has no frame");
        let packing = if held.array.dtype().is_complex() || parts == 2 {
            Packing::Pairs
        } else {
            Packing::Real
        };
        let layout = Layout::row_major([2, shape[0], shape[1], shape[2], shape[3]])?;
        let mut reader =
            Self { arrangement, rows, held, taken: 0, beams: &args.beams, has_warned: false };
        reader.convert()?;
        Ok((
            reader,
            Contents {
                name,
                frames,
                shape,
                packing,
                q_first: args.q_first.unwrap_or(false),
                layout,
            },
        ))
    }

    fn convert(&mut self) -> Result<()> {
        self.held.convert(DType::Complex64)?;
        self.has_warned |= self.beams.settle_sign(&mut self.held, !self.has_warned)?;
        Ok(())
    }
}

impl Recording for Frames<'_> {
    type Number = Complex<f32>;

    fn read(&mut self, frames: &mut [Complex<f32>]) -> Result<()> {
        let [_, loops, transmitters, receivers, samples, parts] = self.arrangement.shape;
        let count = frames.len() / (loops * transmitters * receivers * samples);
        if let Some(rows) = &mut self.rows {
            (self.held.array, self.taken) = (rows.next(count)?, 0);
            self.convert()?;
        }
        let given = self.arrangement.view(&self.held.array)?.slice_move(s![
            self.taken..self.taken + count,
            ..,
            ..,
            ..,
            ..,
            ..
        ]);
        let mut frames =
            ArrayViewMut5::from_shape([count, loops, transmitters, receivers, samples], frames)?;
        frames.assign(&given.index_axis(Axis(5), 0));
        if parts == 2 {
            Zip::from(frames)
                .and(given.index_axis(Axis(5), 1))
                .for_each(|sample, q| sample.im = q.re);
        }
        self.taken += count;
        Ok(())
    }

    fn sample(chirp: impl Fn(usize) -> Complex<f32>, n: usize, _: Packing) -> Complex<f64> {
        Complex::new(chirp(n).re.into(), chirp(n).im.into())
    }
}
