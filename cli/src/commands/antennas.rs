//! The array's positions and gains, from the options and the files that they name.

use super::beams::ArrayArgs;
use crate::args::Options;
use crate::output::note;
use anyhow::{Context, Result, bail, ensure};
use inbounds::Complex;
use inbounds::ops::beamform::{Geometry, MAX_ELEMENTS};
use inbounds_io::{DType, Source, Value};
use ndarray::{ArrayView2, Axis};

/// One way to read a file of positions.
struct Reading {
    geometry: Geometry,
    /// What to say if the file has a column for each element, and not a row.
    turned: Option<String>,
}

/// The array that `args` describe, for data with so many `elements`, and if that is known `transmitters`.
///
/// `misfit` starts an error about the data. It gets the test that the right count would pass, and
/// returns that start and some advice.
pub(super) fn geometry(
    args: &ArrayArgs,
    options: &Options,
    wave_speed: f64,
    elements: usize,
    transmitters: Option<usize>,
    misfit: impl Fn(&dyn Fn(usize) -> bool) -> (String, String),
) -> Result<Geometry> {
    let per_unit = args.carrier.map_or(1.0, |hertz| hertz / wave_speed);
    let read = |source| readings(source, options, per_unit);
    let (given, choices) = match (&args.positions, &args.tx, &args.rx) {
        (Some(file), ..) => ("--positions gives".to_owned(), read(file)?),
        (_, Some(tx), Some(rx)) => {
            let (mut tx, rx) = (read(tx)?, read(rx)?);
            let [t, r] = [&tx, &rx].map(|each| each[0].geometry.positions().len());
            tx.retain(|tx| transmitters.is_none_or(|count| count == tx.geometry.positions().len()));
            ensure!(!tx.is_empty(), "{}, but --tx and --rx give {t} and {r}", misfit(&|_| false).0);
            let mut choices = Vec::new();
            for (tx, rx) in tx.iter().flat_map(|tx| rx.iter().map(move |rx| (tx, rx))) {
                let turned = [&tx.turned, &rx.turned]
                    .into_iter()
                    .flatten()
                    .cloned()
                    .reduce(|a, b| a + "; " + &b);
                match Geometry::mimo(&tx.geometry, &rx.geometry) {
                    Ok(geometry) => choices.push(Reading { geometry, turned }),
                    Err(error) if choices.is_empty() => return Err(error).context("--tx and --rx"),
                    Err(_) => {}
                }
            }
            (format!("--tx and --rx give {t} x {r} ="), choices)
        }
        _ => {
            if elements > MAX_ELEMENTS {
                let (start, advice) = misfit(&|count| (2..=MAX_ELEMENTS).contains(&count));
                bail!("{start}, and the limit is {MAX_ELEMENTS}: {advice}");
            }
            if args.carrier.is_some() && args.spacing.is_none() {
                note(
                    "no spacing or position is given, so the spacing is half a wavelength, whatever --carrier is",
                );
            }
            return Ok(Geometry::uniform_line(
                elements,
                args.spacing.map_or(0.5, |step| step * per_unit),
            )?);
        }
    };
    let count = choices[0].geometry.positions().len();
    let Some(fitting) =
        choices.into_iter().find(|choice| choice.geometry.positions().len() == elements)
    else {
        let (start, advice) = misfit(&|extent| extent == count);
        bail!("{start}, but {given} {count}: {advice}");
    };
    fitting.turned.inspect(|text| note(text));
    Ok(fitting.geometry)
}

/// At least one reading: a row for each element, or failing that a column.
fn readings(source: &Source, options: &Options, per_unit: f64) -> Result<Vec<Reading>> {
    let (mut input, headers) = source.load_with_headers(options.text().starting_from_zero())?;
    input.convert(DType::Float64)?;
    let (name, table) = (&input.name, input.array.view::<f64>());
    let table: ArrayView2<'_, f64> = match table.ndim() {
        0 => table.insert_axis(Axis(0)).insert_axis(Axis(1)),
        1 => table.insert_axis(Axis(1)),
        2 => table,
        _ => bail!("{name}: positions must be a table, but its shape is {:?}", table.shape()),
    }
    .into_dimensionality()?;
    let geometry = |table: ArrayView2<'_, f64>, columns: [Option<usize>; 3]| {
        let position = |m| {
            columns.map(|column| {
                column.and_then(|at| table.get([m, at])).map_or(0.0, |x| x * per_unit)
            })
        };
        Geometry::new((0..table.nrows()).map(position)).context(name.clone())
    };
    if let Some(columns) = named_columns(name, &headers)? {
        return Ok(vec![Reading { geometry: geometry(table, columns)?, turned: None }]);
    }
    let counts = |row: usize| {
        table[[row, 0]].fract() == 0.0 && table[[row, 0]] == table[[0, 0]] + row as f64
    };
    if table.nrows() > 2 && (2..=3).contains(&table.ncols()) && (0..table.nrows()).all(counts) {
        note(format_args!(
            "{name}: taking column 1 as x, though it counts as ids do: name the columns x, y and z, or give `--label-columns 1`"
        ));
    }
    let turned = format!("{name}: taking each column of {:?} as one position", table.shape());
    let mut readings = Vec::new();
    for (table, turned) in [(table, None), (table.t(), Some(turned))] {
        // A lone column is a line, and never one position.
        if (1..=3).contains(&table.ncols()) && (turned.is_none() || table.nrows() > 1) {
            readings.push(Reading { geometry: geometry(table, [0, 1, 2].map(Some))?, turned });
        }
    }
    ensure!(
        !readings.is_empty(),
        "{name}: it is {:?}, and positions have 1, 2 or 3 columns",
        table.shape()
    );
    Ok(readings)
}

/// The columns of x, y and z, if one of the `headers` of `file` names any: as `x`, `X (m)` or `pos_x`, say.
fn named_columns(file: &str, headers: &[Vec<String>]) -> Result<Option<[Option<usize>; 3]>> {
    let is_named = |name: &str, axis: &str| {
        let name = name.to_lowercase();
        let mut words = name.split(|c: char| !c.is_alphanumeric());
        words.any(|word| word.trim_start_matches("pos").trim_end_matches("pos") == axis)
    };
    for names in headers.iter().rev() {
        let mut columns = [None; 3];
        for (column, axis) in columns.iter_mut().zip(["x", "y", "z"]) {
            let all = || (0..names.len()).filter(|&at| is_named(&names[at], axis));
            // `x` itself goes before `x_error`.
            *column = match (
                all().find(|&at| names[at].eq_ignore_ascii_case(axis)),
                &all().collect::<Vec<_>>()[..],
            ) {
                (Some(at), _) | (None, &[at]) => Some(at),
                (None, []) => None,
                (None, &[one, other, ..]) => {
                    bail!(
                        "{file}: {:?} and {:?} may each be {axis}: call the right one {axis}",
                        names[one],
                        names[other]
                    )
                }
            };
        }
        let [x, y, z] = columns;
        if columns == [None; 3] || x.is_some() && (x == y || x == z) || y.is_some() && y == z {
            continue;
        }
        if !(0..3).all(|axis| columns[axis] == (axis < names.len()).then_some(axis))
            || names.len() > 3
        {
            let taken = |(axis, column): (_, Option<usize>)| match column {
                Some(at) => format!("{axis} from {:?}", names[at]),
                None => format!("{axis} as 0"),
            };
            let taken: Vec<_> = ["x", "y", "z"].into_iter().zip(columns).map(taken).collect();
            note(format_args!("{file}: going by the names, and taking {}", taken.join(", ")));
        }
        return Ok(Some(columns));
    }
    Ok(None)
}

/// The gains in a file.
pub(super) fn gains(source: &Source, options: &Options) -> Result<Vec<Complex<f64>>> {
    let input = source.load(options.text().starting_from_zero())?;
    ensure!(
        input.shape().iter().filter(|&&extent| extent != 1).count() <= 1,
        "{}: the gains must be a vector, but their shape is {:?}: in text, write each as one number, such as 0.9+0.1j",
        input.name,
        input.shape()
    );
    Ok(input.array.values().map(Value::complex).collect())
}
