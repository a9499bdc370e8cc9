//! `inbounds radar`.

mod args;
mod axes;
mod check;
mod example;
mod outputs;
mod recording;
mod stream;

pub(crate) use args::RadarArgs;

use super::antennas;
use super::beams::Beamformer;
use crate::args::Options;
use crate::output::{note, warn};
use crate::session::Session;
use anyhow::{Context, Result, anyhow, bail, ensure};
use inbounds::ops::beamform::SPEED_OF_LIGHT;
use inbounds::ops::radar::{Chirp, DEFAULT_THRESHOLD, Packing, Radar};
use inbounds_io::{DType, OutputFile, TiConfig, Usage};
use inbounds_maps::plot;
use inbounds_reference::Comparison;
use outputs::{Points, with_file};
use recording::{Capture, Contents, Frames, Recording};
use stream::{Done, Stream};

pub(crate) fn run(args: &RadarArgs, options: &Options) -> Result<()> {
    args.beams.check(args.method)?;
    if let Some(dtype) = options.dtype.filter(|&dtype| dtype != DType::Complex64) {
        bail!(Usage(format!("--dtype is {dtype}, and radar computes in complex64")));
    }
    let Some(source) = &args.capture else {
        return compute(Frames::of(example::simulate()?, args)?, example::CHIRP, args, options);
    };
    let is_raw =
        source.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin"));
    let beside = ["cfg", "CFG"].map(|extension| source.path().with_extension(extension));
    let beside = beside.into_iter().find(|path| is_raw && path.is_file());
    let path = args.config.clone().or_else(|| {
        beside.inspect(|path| note(format_args!("taking the settings from {}", path.display())))
    });
    let config = path.map(|path| TiConfig::read(&path)).transpose()?;
    if let Some(TiConfig { transmitters: order, .. }) = &config
        && (order.len() > 2 || !order.is_sorted())
    {
        let array = &args.beams.array;
        let taken = match array.positions.is_some() || array.tx.is_some() {
            true => "their positions must be in that order",
            false => {
                "they are taken to lie on one line in that order: give --tx and --rx if they do not"
            }
        };
        note(format_args!("the transmitters fire as {order:?}, and {taken}"));
    }
    if let Some(TiConfig { receivers, .. }) = &config
        && receivers.windows(2).any(|pair| pair[0] + 1 != pair[1])
        && args.beams.array.positions.is_none()
        && args.beams.array.rx.is_none()
    {
        warn(format_args!(
            "the receivers are {receivers:?}, and the default line has no gap: give --tx and --rx, or the angles are wrong"
        ));
    }
    if !is_raw {
        let chirp = chirp(args, config.as_ref())?;
        return compute(
            Frames::open(source, args, options, config.as_ref())?,
            chirp,
            args,
            options,
        );
    }
    let config = config.ok_or_else(|| {
        let beside = source.path().with_extension("cfg");
        Usage(format!("a .bin does not say what it holds, and there is no {}: give the radar's settings with --config FILE.cfg", beside.display()))
    })?;
    compute(Capture::open(source, args, &config)?, chirp(args, Some(&config))?, args, options)
}

/// From the options, or else from the config.
fn chirp(args: &RadarArgs, config: Option<&TiConfig>) -> Result<Chirp> {
    let given = [args.start, args.slope, args.sample_rate, args.chirp_period];
    let values: [_; 4] =
        std::array::from_fn(|at| given[at].or(config.map(|config| config.chirp[at])));
    let [Some(start), Some(slope), Some(sample_rate), Some(period)] = values else {
        let names =
            ["--start", "--slope", "--sample-rate", "--chirp-period"].into_iter().zip(values);
        let missing =
            Vec::from_iter(names.filter_map(|(name, value)| value.is_none().then_some(name)));
        bail!(Usage(format!("the chirp is not known: give --config, or {}", missing.join(" "))));
    };
    Ok(Chirp { start, slope, sample_rate, period })
}

fn compute<R: Recording>(
    (recording, contents): (R, Contents),
    chirp: Chirp,
    args: &RadarArgs,
    options: &Options,
) -> Result<()> {
    // 1. Settle everything before the first frame is read.
    let Contents {
        ref name,
        frames,
        shape: shape @ [loops, transmitters, receivers, samples],
        packing,
        q_first,
        ..
    } = contents;
    let elements = transmitters * receivers;
    ensure!(elements > 0, "{name}: it has no antenna");
    let geometry = antennas::geometry(
        &args.beams.array,
        options,
        SPEED_OF_LIGHT,
        elements,
        (transmitters > 1).then_some(transmitters),
        |_| {
            (
                format!(
                    "{name} has {transmitters} transmitters and {receivers} receivers, so {elements} elements"
                ),
                "see --axes and --config".to_owned(),
            )
        },
    )?;
    let (beamformer, [nearest, furthest]) =
        (Beamformer::new(&args.beams, options, args.method, geometry)?, args.ranges());
    let mut radar = Radar::new(chirp, shape)
        .packing(packing)
        .q_first(q_first)
        .remove_static(args.remove_static);
    radar =
        radar.guard(args.guard).training(args.training).threshold(args.threshold).room(args.room);
    radar = radar.min_range(nearest).max_range(furthest);
    match elements {
        1 => note("one antenna tells no direction, so the angles are NaN"),
        _ => radar = radar.beamform(beamformer.settings()),
    }
    let is_example = args.capture.is_none();
    let default_plot = OutputFile::ending_in("radar.png", "png").map_err(|error| anyhow!(error))?;
    let picture = args.plot.as_ref().or(is_example.then_some(&default_plot));
    ensure!(
        args.plot_frame < frames,
        "--plot-frame is {}, and {name} has {frames} frames, counted from 0",
        args.plot_frame
    );
    args.points.iter().chain(picture).try_for_each(OutputFile::check_writable)?;
    let power_shape = [frames, loops, packing.bins(samples)];

    let session = Session::open(options, is_example, &power_shape)?;
    let stream = Stream::new(recording, &contents, radar, &session.device)?;
    let (range_step, speed_step) = (stream.plan().range_step(), stream.plan().speed_step());
    let kind = if packing == Packing::Real { "real" } else { "complex" };
    session.report(
        "frames",
        format_args!("{frames} of {shape:?} as [loops, transmitters, receivers, samples], {kind}"),
    )?;
    let (far, fast) = (range_step * power_shape[2] as f64, speed_step * loops as f64 / 2.0);
    session.report(
        "cells",
        format_args!(
            "{range_step:.4} m up to {far:.2}, and {speed_step:.4} m/s up to {fast:.2} either way"
        ),
    )?;
    stream.plan().warnings().iter().for_each(warn);

    // 2. Write each frame's results as they come.
    let is_drawn = |frame: usize| picture.is_some() && frame == args.plot_frame;
    let (mut worst, mut panels) = (None::<Comparison>, None);
    with_file(args.points.as_ref(), |file| {
        let prints = !is_example && options.output.is_none() && picture.is_none();
        let mut points = Points::new(file, prints, args.beams.elevations.is_some())?;
        let work = |save: &mut dyn FnMut(&[f32]) -> Result<()>| {
            let wants_power =
                |frame| session.checks() || options.output.is_some() || is_drawn(frame);
            stream.run(wants_power, |Done { number, plan, numbers, power, cloud }| {
                points.add(number, &cloud)?;
                let Some(power) = power else { return Ok(()) };
                save(power.as_slice().expect("a download is row-major"))?;
                if is_drawn(number) {
                    panels = Some(inbounds_maps::radar::panels(
                        plan,
                        &power,
                        &cloud.points,
                        args.ranges(),
                        args.beams.dynamic_range,
                    ));
                }
                if session.checks() && !cloud.is_spoilt {
                    let comparison = check::frame(
                        args,
                        &beamformer,
                        plan,
                        &contents.unpack::<R>(numbers)?,
                        (&power, &cloud),
                    );
                    let comparison = comparison.with_context(|| {
                        format!("the check against the f64 reference failed in frame {number}")
                    })?;
                    let badness = |one: &Comparison| (one.mismatch.is_some(), one.relative_error);
                    worst = worst
                        .take()
                        .filter(|worst| badness(worst) > badness(&comparison))
                        .or(Some(comparison));
                }
                match is_example {
                    true => example::compare(
                        plan,
                        &cloud.points,
                        args.threshold <= DEFAULT_THRESHOLD && cloud.dropped == 0,
                    ),
                    false => Ok(()),
                }
            })?;
            worst.take().map_or(Ok(()), |worst| session.judge("", worst))
        };
        match &options.output {
            Some(destination) => destination.save_in_parts("power", &power_shape, work)?,
            None => work(&mut |_| Ok(()))?,
        }
        session.report("points", points.count)?;
        points.warn(args.room);
        Ok(())
    })?;
    if let Some((file, panels)) = picture.zip(panels) {
        plot::save(file, &[panels])?;
        session.report("plot", file)?;
    }
    Ok(())
}
