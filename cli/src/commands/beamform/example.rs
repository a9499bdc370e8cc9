//! The built-in example: a radar's frame with two targets that delay-and-sum merges.

use super::args::BeamformArgs;
use super::frame::AxisOrder;
use super::job::Job;
use super::{Products, save_plot};
use crate::args::Options;
use crate::commands::beams::Beamformer;
use crate::output::to_stdout;
use crate::session::Session;
use anyhow::{Result, anyhow};
use inbounds::Complex;
use inbounds::ops::beamform::{Geometry, Method};
use inbounds_io::{Array, DType, Field, Input, OutputFile, unify};
use inbounds_maps::{ANGLE, Levels, Sweep, cut, peaks, title};
use ndarray::{Array2, Array3, s};
use std::f64::consts::TAU;

const BINS: usize = 100;
/// In metres.
const RANGE_STEP: f64 = 0.5;
/// The noise in each sample, below a target of 0 dB.
const NOISE_DB: f64 = -30.0;
/// Each target's bin, angle in degrees and level in dB. The first two are the close pair.
const TARGETS: [(usize, f64, f64); 5] =
    [(70, -1.0, 0.0), (70, 1.0, 0.0), (35, -40.0, -3.0), (55, 32.0, -6.0), (88, -21.5, -10.0)];
/// A target's range response, by distance in bins.
const RESPONSE: [f64; 2] = [1.0, 0.5];

pub(super) fn run(args: &BeamformArgs, options: &Options) -> Result<()> {
    // Seven transmitters and five receivers make a line of 35 at half a wavelength.
    let geometry =
        Geometry::mimo(&Geometry::uniform_line(7, 2.5)?, &Geometry::uniform_line(5, 0.5)?)?;
    let (scan, snapshots) = (args.beams.scan()?, if args.method == Method::Capon { 70 } else { 1 });
    let mut input = Input {
        name: "Y".to_owned(),
        array: Array::from_view(simulate(&geometry, snapshots).into_dyn().view())?,
    };
    unify(options.dtype.or(Some(DType::Complex64)), Field::Complex, &mut [&mut input])?;
    let default_plot =
        OutputFile::ending_in("beamform.png", "png").map_err(|error| anyhow!(error))?;
    let picture = args.plot.as_ref().unwrap_or(&default_plot);
    let products =
        Products::new(args, options, Some(picture), [BINS, snapshots], Some(RANGE_STEP))?;
    let session = Session::open(options, true, &products.shape())?;
    super::report_sizes(
        &session,
        [geometry.positions().len(), BINS, snapshots],
        &input.array,
        &scan,
    )?;

    // The chosen method stands beside delay-and-sum, which stands beside IAA.
    let methods = [
        Method::DelayAndSum,
        if args.method == Method::DelayAndSum { Method::Iaa } else { args.method },
    ];
    let compute = |method| {
        Job { args, beamformer: Beamformer::new(&args.beams, options, method, geometry.clone())? }
            .run(&session, &input.array, &AxisOrder::standard())
    };
    let beams = [compute(methods[0])?, compute(methods[1])?];
    let maps = [
        (title(methods[0]), products.levels(&beams[0])?),
        (title(methods[1]), products.levels(&beams[1])?),
    ];
    print_targets(&maps)?;
    draw(&maps, picture)?;
    session.report("plot", picture)?;

    let [first, second] = beams;
    products.deliver(&session, if args.method == Method::DelayAndSum { first } else { second })
}

/// `[elements, bins, snapshots]`. In the first snapshot the pair is a quarter turn apart at the centre.
fn simulate(geometry: &Geometry, snapshots: usize) -> Array3<Complex<f64>> {
    let (mut rng, positions) = (fastrand::Rng::with_seed(1), geometry.positions());
    let centre = positions[positions.len() / 2][0];
    let turns =
        Array2::from_shape_fn([TARGETS.len(), snapshots], |(target, snapshot)| match snapshot {
            0 => 0.25 * target as f64,
            _ => rng.f64(),
        });
    Array3::from_shape_fn([positions.len(), BINS, snapshots], |(element, bin, snapshot)| {
        let size = (-(1.0 - rng.f64()).ln()).sqrt() * 10f64.powf(NOISE_DB / 20.0);
        let echo = |(target, &(home, angle, level)): (usize, &(usize, f64, f64))| {
            let size = RESPONSE.get(bin.abs_diff(home)).unwrap_or(&0.0) * 10f64.powf(level / 20.0);
            let path = (positions[element][0] - centre) * angle.to_radians().sin();
            Complex::from_polar(size, TAU * (path + turns[[target, snapshot]]))
        };
        Complex::from_polar(size, TAU * rng.f64())
            + TARGETS.iter().enumerate().map(echo).sum::<Complex<f64>>()
    })
}

/// Prints each target beside the nearest of the strong peaks in its bin.
fn print_targets(maps: &[(&str, Levels<'_>); 2]) -> Result<()> {
    const STRONG_DB: f64 = 6.0;
    let [first, second] =
        maps.each_ref().map(|(_, map)| peaks::find(&Levels { dynamic_range: 40.0, ..*map }));
    let peaks = [first?, second?];
    to_stdout(format_args!("\n{:>8}{:>21}{:>21}{:>21}", "range", "true", maps[0].0, maps[1].0))?;
    for (bin, angle, level) in TARGETS {
        let cell = |angle: f64, level: f64| format!("{angle:+.2} deg {level:5.1} dB");
        let [first, second] = peaks.each_ref().map(|peaks| {
            let mut in_bin = peaks.iter().filter(|peak| peak.bin == bin).peekable();
            let floor = in_bin.peek().map_or(0.0, |strongest| strongest.level - STRONG_DB);
            let nearest = in_bin
                .filter(|peak| peak.level >= floor)
                .min_by(|a, b| (a.angle - angle).abs().total_cmp(&(b.angle - angle).abs()));
            nearest.map_or("none".to_owned(), |peak| cell(peak.angle, peak.level))
        });
        let (range, truth) = (bin as f64 * RANGE_STEP, cell(angle, level));
        to_stdout(format_args!("{range:6.1} m{truth:>21}{first:>21}{second:>21}"))?;
    }
    Ok(to_stdout("")?)
}

/// Both sectors side by side, and below them the bin of the close pair.
fn draw(maps: &[(&str, Levels<'_>); 2], file: &OutputFile) -> Result<()> {
    const NEAR_DEGREES: f64 = 12.0;
    let (pair_bin, span) = (TARGETS[0].0, maps[0].1.span());
    let sectors = maps.iter().map(|(name, map)| map.panel(name, span.clone())).collect();
    let all = maps[0].1.angles;
    let [from, to] =
        [-NEAR_DEGREES, NEAR_DEGREES].map(|edge| all.values.partition_point(|&angle| angle < edge));
    let angles = &Sweep { values: all.values[from..=to].to_vec(), step: all.step };
    let near = maps.map(|(name, map)| {
        (name, Levels { power: map.power.slice_move(s![.., .., from..=to]), angles, ..map })
    });
    let title = format!("the two targets at {} m, 2 degrees apart", pair_bin as f64 * RANGE_STEP);
    save_plot(file, &[sectors, vec![cut(&title, ANGLE, pair_bin, &near, span)]])
}
