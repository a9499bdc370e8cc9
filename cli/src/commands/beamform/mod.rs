//! `inbounds beamform`.

mod args;
mod example;
mod frame;
mod job;
mod products;

pub(crate) use args::BeamformArgs;

use super::antennas;
use super::beams::Beamformer;
use crate::args::Options;
use crate::output::{note, warn};
use crate::progress;
use crate::session::Session;
use anyhow::{Context, Result, bail, ensure};
use frame::{AxisOrder, range_fft};
use inbounds::Complex;
use inbounds::ops::beamform::{Method, Scan};
use inbounds_io::{Array, DType, Field, OutputFile, Source, Usage, unify};
use inbounds_maps::plot::{self, Panel};
use inbounds_maps::title;
use job::Job;
use products::Products;

pub(crate) fn run(args: &BeamformArgs, options: &Options) -> Result<()> {
    args.beams.check(args.method)?;
    if args.amplitudes.is_some() && args.method == Method::Capon {
        bail!(Usage("--amplitudes is for --method das or iaa: Capon gives only power".to_owned()));
    }
    match &args.y {
        Some(source) => run_on(source, args, options),
        None => example::run(args, options),
    }
}

fn run_on(source: &Source, args: &BeamformArgs, options: &Options) -> Result<()> {
    let scan = args.beams.scan()?;
    // The array is settled before the samples are read, if their header gives their shape.
    let mut loaded = None;
    let (name, shape) = match source.peek() {
        Some(header) => header,
        None => {
            let input = loaded.insert(source.load(options.text())?);
            (input.name.clone(), input.shape().to_vec())
        }
    };
    let [elements, len, snapshots] = args.axes.extents(&shape).context(name.clone())?;
    let described = format!("{name} is {shape:?}, so with --axes {} it has", args.axes);
    ensure!(elements > 0, "{described} no element");
    ensure!(snapshots > 0, "{described} no snapshot");
    let geometry =
        antennas::geometry(&args.beams.array, options, args.wave_speed, elements, None, |fits| {
            (format!("{described} {elements} elements"), args.axes.advice(&shape, fits))
        })?;
    if elements == 1 {
        let advice = args.axes.advice(&shape, |count| count > 1);
        warn(format_args!(
            "{described} one element, which tells no direction from another: {advice}"
        ));
    }
    if args.method == Method::Capon && snapshots == 1 && shape.len() == 2 {
        note(format_args!(
            "{described} one snapshot; if its other axis is snapshots, say so with --axes"
        ));
    }
    let mut input = loaded.map_or_else(|| source.load(options.text()), Ok)?;
    let is_real = !input.array.dtype().is_complex();
    if is_real && !args.range_fft {
        note(format_args!(
            "{name} is real, so each source has a mirror image; raw chirps need --range-fft"
        ));
    }
    let mut beamformer = Beamformer::new(&args.beams, options, args.method, geometry)?;
    beamformer.smoothing = args.smoothing;
    beamformer.focus = args
        .focus
        .zip(args.beams.array.carrier)
        .map(|(metres, hertz)| metres * hertz / args.wave_speed);

    let dtype = unify(options.dtype, Field::Complex, &mut [&mut input])?;
    args.beams.settle_sign(&mut input, true)?;
    ensure!(
        !args.range_fft || len >= 3,
        "--range-fft needs at least 3 samples along the bins axis, and there are {len}: see --axes"
    );
    let bins = if args.range_fft && is_real { len / 2 + 1 } else { len };
    let products =
        Products::new(args, options, args.plot.as_ref(), [bins, snapshots], args.range_step)?;
    let session = Session::open(options, false, &products.shape())?;
    let (device, chirps) = (&session.device, input.array);
    let samples = match (args.range_fft, dtype) {
        (false, _) => chirps,
        (true, DType::Complex64) => {
            range_fft(device, args.axes.arrange::<Complex<f32>>(&chirps)?, bins)?
        }
        (true, _) => range_fft(device, args.axes.arrange::<Complex<f64>>(&chirps)?, bins)?,
    };
    let axes = if args.range_fft { AxisOrder::standard() } else { args.axes.clone() };
    report_sizes(&session, [elements, bins, snapshots], &samples, &scan)?;

    let job = Job { args, beamformer };
    let beams = job.run(&session, &samples, &axes)?;
    if let Some(file) = &args.plot {
        let map = products.levels(&beams)?;
        save_plot(file, &[vec![map.panel(title(args.method), map.used_span())]])?;
    }
    products.deliver(&session, beams)
}

fn save_plot(file: &OutputFile, rows: &[Vec<Panel>]) -> Result<()> {
    progress::step(format!("drawing {file}"), None);
    plot::save(file, rows)
}

fn report_sizes(
    session: &Session<'_>,
    extents: [usize; 3],
    samples: &Array,
    scan: &Scan,
) -> Result<()> {
    let (dtype, directions) = (samples.dtype(), scan.len());
    session.report(
        "data",
        format_args!(
            "{dtype} {extents:?} as [elements, bins, snapshots], to {directions} directions"
        ),
    )
}
