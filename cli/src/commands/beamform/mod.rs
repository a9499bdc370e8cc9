//! `inbounds beamform`.

mod antennas;
mod args;
mod example;
mod frame;
mod job;
mod products;

pub(crate) use args::BeamformArgs;

use crate::args::Options;
use crate::output::{note, warn};
use crate::progress;
use crate::session::Session;
use anyhow::{Context, Result, bail, ensure};
use frame::{AxisOrder, range_fft};
use inbounds::Complex;
use inbounds::ops::beamform::{Method, Scan, Taper};
use inbounds_io::{Array, DType, Field, OutputFile, Source, Usage, unify};
use inbounds_maps::plot::{self, Panel};
use inbounds_maps::title;
use job::Job;
use products::Products;

pub(crate) fn run(args: &BeamformArgs, options: &Options) -> Result<()> {
    check_method(args)?;
    match &args.y {
        Some(source) => run_on(source, args, options),
        None => example::run(args, options),
    }
}

/// Refuses an option that the method cannot honour, and notes one that it does not need.
fn check_method(args: &BeamformArgs) -> Result<()> {
    if args.taper != Taper::None && args.method != Method::DelayAndSum {
        bail!(Usage(format!(
            "--taper is for --method das: {} chooses its own weights",
            title(args.method)
        )));
    }
    if args.amplitudes.is_some() && args.method == Method::Capon {
        bail!(Usage("--amplitudes is for --method das or iaa: Capon gives only power".to_owned()));
    }
    if args.iterations.is_some() && args.method != Method::Iaa {
        note("--iterations changes only IAA");
    }
    for sweep in [&args.angles].into_iter().chain(&args.elevations) {
        if sweep.values.len() <= 2 && sweep.step.abs() > 1.0 {
            note(format_args!(
                "the scan has only {:?}: the step comes last, as in -60:60:0.5",
                sweep.values
            ));
        }
    }
    if args.loading.is_some() && args.method == Method::DelayAndSum {
        note("--loading changes only Capon and IAA");
    }
    Ok(())
}

fn run_on(source: &Source, args: &BeamformArgs, options: &Options) -> Result<()> {
    let elevations = args.elevations.as_ref().map_or(vec![0.0], |sweep| sweep.values.clone());
    let scan = Scan::grid(args.angles.values.clone(), elevations)
        .map_err(|error| Usage(error.to_string()))?;
    // The array is settled before the samples are read, if their header gives their shape.
    let mut loaded = None;
    let (name, shape) = match source.peek() {
        Some(header) => header,
        None => {
            let input = loaded.insert(source.load(options.text())?);
            (input.name.clone(), input.shape().to_vec())
        }
    };
    let [elements, _, snapshots] = args.axes.extents(&shape).context(name.clone())?;
    let described = format!("{name} is {shape:?}, so with --axes {} it has", args.axes);
    ensure!(elements > 0, "{described} no element");
    ensure!(snapshots > 0, "{described} no snapshot");
    let geometry = antennas::geometry(&args.array, options, elements, |fits| {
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
    let gains = args.calibration.as_ref().map(|file| antennas::gains(file, options)).transpose()?;

    let dtype = unify(options.dtype, Field::Complex, &mut [&mut input])?;
    let (samples, axes) = match (args.range_fft, dtype) {
        (false, _) => (input.array, args.axes.clone()),
        (true, DType::Complex64) => (
            range_fft(args.axes.arrange::<Complex<f32>>(&input.array)?, is_real)?,
            AxisOrder::standard(),
        ),
        (true, _) => (
            range_fft(args.axes.arrange::<Complex<f64>>(&input.array)?, is_real)?,
            AxisOrder::standard(),
        ),
    };
    let extents @ [_, bins, _] = axes.extents(samples.shape())?;
    let products =
        Products::new(args, options, args.plot.as_ref(), [bins, snapshots], args.range_step)?;
    let session = Session::open(options, false, &products.shape())?;
    report_sizes(&session, extents, &samples, &scan)?;

    let job = Job {
        args,
        method: args.method,
        geometry: &geometry,
        scan: &scan,
        gains: gains.as_deref(),
    };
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
