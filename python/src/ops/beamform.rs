//! What `inbounds.Beamformer` stands on: its settings, a plan for each queue, and its maps' peaks and pictures.

use super::{Any, C32, C64, compute_type, outputs};
use crate::call::Call;
use crate::dtype::{Dtype, instance};
use crate::error::{Result, value_error};
use crate::operand::Operand;
use crate::queue::{self, Queue, lock};
use crate::staged::Staged;
use inbounds::Device;
use inbounds::ops::BeamformElement;
use inbounds::ops::beamform::{Beamform, Geometry, Method, Plan, Scan};
use inbounds_io::{DType, Field, OutputFile};
use inbounds_maps::{
    DEFAULT_ANGLES, DEFAULT_DYNAMIC_RANGE, Levels, Sweep, peaks, plot, shown_bins, title,
};
use ndarray::{ArrayView3, s};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use std::sync::{Arc, Mutex};

/// The plans that one beamformer keeps.
const MOST_PLANS: usize = 16;

/// As `inbounds.Beamformer` has them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    positions: Vec<[f64; 3]>,
    method: String,
    angles: Option<Vec<f64>>,
    elevations: Option<Vec<f64>>,
    iterations: Option<usize>,
    loading: Option<f64>,
    taper: String,
    conjugate: bool,
    calibration: Option<Vec<C64>>,
    guards: bool,
    fast_form: bool,
    smoothing: Option<usize>,
    focus: Option<f64>,
}

/// What the peaks and the plot show of a map.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Shown {
    range_step: Option<f64>,
    min_range: f64,
    max_range: Option<f64>,
    dynamic_range: Option<f64>,
}

/// The queue is dropped last, as it keeps the plan's stream alive.
struct Planned(Mutex<Plan>, Arc<Queue>);

pub(super) struct Shared {
    settings: Settings,
    method: Method,
    geometry: Geometry,
    scan: Scan,
    plans: Mutex<Vec<Arc<Planned>>>,
}

impl Shared {
    pub(super) fn wanted(&self) -> inbounds::Result<Beamform<'_>> {
        let Settings { ref taper, conjugate, ref calibration, guards, fast_form, .. } =
            self.settings;
        let mut wanted = Beamform::new(self.method, &self.geometry, &self.scan);
        wanted =
            wanted.taper(taper.parse()?).conjugate(conjugate).guards(guards).fast_form(fast_form);
        wanted = self.settings.iterations.into_iter().fold(wanted, Beamform::iterations);
        wanted = self.settings.loading.into_iter().fold(wanted, Beamform::loading);
        wanted = self.settings.smoothing.into_iter().fold(wanted, Beamform::smoothing);
        wanted = self.settings.focus.into_iter().fold(wanted, Beamform::focus);
        Ok(calibration.as_ref().map_or(wanted, |gains| wanted.calibration(gains)))
    }

    fn plan(&self, queue: &Arc<Queue>) -> inbounds::Result<Arc<Planned>> {
        let mut plans = lock(&self.plans);
        if let Some(planned) = plans.iter().find(|planned| Arc::ptr_eq(&planned.1, queue)) {
            return Ok(Arc::clone(planned));
        }
        let planned =
            Arc::new(Planned(Mutex::new(self.wanted()?.plan(&queue.device)?), Arc::clone(queue)));
        if plans.len() == MOST_PLANS {
            plans.remove(0);
        }
        plans.push(Arc::clone(&planned));
        Ok(planned)
    }
}

/// The native part of `inbounds.Beamformer`.
#[pyclass(frozen, module = "inbounds._native")]
pub(crate) struct Plans {
    pub(super) shared: Arc<Shared>,
    /// It gives the warnings.
    on_simulator: Arc<Planned>,
}

impl Drop for Plans {
    fn drop(&mut self) {
        if queue::is_forked() {
            std::mem::forget(Arc::clone(&self.shared));
        }
    }
}

fn work<T: BeamformElement>(
    device: &Device,
    plan: &mut Plan,
    [y, power, status]: &[Staged; 3],
    amplitudes: Option<&Staged>,
) -> inbounds::Result<()> {
    let (y, power, status) =
        (y.view::<T, 3>(device)?, power.view_mut(device)?, status.view_mut(device)?);
    match amplitudes {
        Some(amplitudes) => {
            plan.run_with_amplitudes_into(y, power, status, amplitudes.view_mut(device)?)
        }
        None => plan.run_into(y, power, status),
    }
}

#[pymethods]
impl Plans {
    #[new]
    fn new(
        py: Python<'_>,
        #[pyo3(from_py_with = crate::error::arguments)] settings: Settings,
    ) -> Result<Self> {
        let angles = settings
            .angles
            .clone()
            .map_or_else(|| DEFAULT_ANGLES.parse().map(|sweep: Sweep| sweep.values), Ok);
        let scan = Scan::grid(
            angles.map_err(PyValueError::new_err)?,
            settings.elevations.clone().unwrap_or(vec![0.0]),
        )?;
        let (method, geometry) =
            (settings.method.parse()?, Geometry::new(settings.positions.clone())?);
        let shared = Arc::new(Shared { settings, method, geometry, scan, plans: Mutex::default() });
        // This checks the settings, and opens no GPU.
        let simulator = Queue::home(py, Some("sim"))?;
        Ok(Self { on_simulator: py.detach(|| shared.plan(&simulator))?, shared })
    }

    #[getter]
    fn angles(&self) -> &[f64] {
        self.shared.scan.angles()
    }

    fn warnings(&self, py: Python<'_>, snapshots: usize) -> Result<Vec<String>> {
        queue::check_process()?;
        Ok(py.detach(|| {
            lock(&self.on_simulator.0).warnings(snapshots).iter().map(ToString::to_string).collect()
        }))
    }

    /// Returns the power, the status and any amplitudes, and the number of snapshots.
    fn run<'py>(
        &self,
        y: &Any<'py>,
        out: Option<Vec<Option<Any<'py>>>>,
        with_amplitudes: bool,
    ) -> Result<(Any<'py>, Any<'py>, Option<Any<'py>>, usize)> {
        let (py, y, out) = (
            y.py(),
            Operand::read("y", y)?,
            outputs("beamform", out, ["power", "status", "amplitudes"])?,
        );
        let shape @ [_, bins, snapshots] = match y.shape()[..] {
            [elements] => [elements, 1, 1],
            [elements, bins] => [elements, bins, 1],
            [elements, bins, snapshots] => [elements, bins, snapshots],
            ref shape => {
                return value_error(format!(
                    "beamform: `y` is {shape:?}, and must be [elements, bins, snapshots]"
                ));
            }
        };
        let dtype = compute_type(None, Field::Complex, [&y])?;
        let work = instance!(work, "beamform", dtype, [C32, C64])?;
        let (map, directions) = (self.map_shape(bins), self.shared.scan.len());

        let mut call = Call::new(py, "beamform", [&y].into_iter().chain(out.iter().flatten()))?;
        let power = call.result(out[0].as_ref(), Dtype::Plain(DType::Float64), &map, false)?;
        let status = call.result(out[1].as_ref(), Dtype::Plain(DType::Uint8), &[bins], false)?;
        let (mut result, mut amplitudes) = (None, None);
        if with_amplitudes || out[2].is_some() {
            let shape = [&map[..], &[snapshots]].concat();
            let (object, staged) =
                call.result(out[2].as_ref(), Dtype::Plain(DType::Complex128), &shape, false)?;
            (result, amplitudes) =
                (Some(object), Some(staged.reshape(&[bins, directions, snapshots])?));
        }
        let arrays = [
            call.input(&y, dtype)?.reshape(&shape)?,
            power.1.reshape(&[bins, directions])?,
            status.1,
        ];
        let (shared, queue) = (Arc::clone(&self.shared), Arc::clone(&call.queue));
        call.run(move |device| {
            work(device, &mut lock(&shared.plan(&queue)?.0), &arrays, amplitudes.as_ref())
        })?;
        Ok((power.0, status.0, result, snapshots))
    }

    /// Each as its bin, range, angle, elevation and level.
    #[allow(clippy::type_complexity, reason = "Python names the fields")]
    fn peaks(
        &self,
        py: Python<'_>,
        power: PyBuffer<f64>,
        #[pyo3(from_py_with = crate::error::arguments)] shown: Shown,
    ) -> Result<Vec<(usize, f64, f64, Option<f64>, f64)>> {
        let found = self.with_levels(py, &power, &shown, |levels| {
            Ok(peaks::find(&levels).map_err(|error| PyValueError::new_err(error.to_string()))?)
        })?;
        Ok(found
            .iter()
            .map(|peak| (peak.bin, peak.range, peak.angle, peak.elevation, peak.level))
            .collect())
    }

    fn plot(
        &self,
        py: Python<'_>,
        power: PyBuffer<f64>,
        #[pyo3(from_py_with = crate::error::arguments)] shown: Shown,
        path: &str,
    ) -> Result<()> {
        let file = OutputFile::ending_in(path, "png")
            .map_err(|why| PyValueError::new_err(format!("{path}: {why}")))?;
        self.with_levels(py, &power, &shown, |levels| {
            let panel = levels.panel(title(self.shared.method), levels.used_span());
            Ok(plot::save(&file, &[vec![panel]])
                .map_err(|error| PyOSError::new_err(format!("{error:#}")))?)
        })
    }
}

impl Plans {
    fn map_shape(&self, bins: usize) -> Vec<usize> {
        let elevations = self.shared.settings.elevations.as_ref().map(Vec::len);
        [bins].into_iter().chain(elevations).chain([self.angles().len()]).collect()
    }

    fn with_levels<R: Send>(
        &self,
        py: Python<'_>,
        power: &PyBuffer<f64>,
        &Shown { range_step, min_range, max_range, dynamic_range }: &Shown,
        show: impl FnOnce(Levels<'_>) -> Result<R> + Send,
    ) -> Result<R> {
        let (scan, bins) = (&self.shared.scan, power.shape().first().copied().unwrap_or(0));
        if power.shape() != self.map_shape(bins) {
            let (given, needed) = (power.shape(), &self.map_shape(bins)[1..]);
            return value_error(format!(
                "`power` is {given:?}, and a map of this beamformer has an axis of bins, and then {needed:?}"
            ));
        }
        let dynamic_range = dynamic_range.unwrap_or(DEFAULT_DYNAMIC_RANGE);
        if !(1.0..=1000.0).contains(&dynamic_range)
            || !range_step.is_none_or(|step| (1e-30..=1e30).contains(&step))
        {
            return value_error("`dynamic_range` must be from 1 to 1000, and `range_step` above 0");
        }
        let shown = shown_bins(bins, range_step, min_range, max_range);
        if shown.is_empty() {
            return value_error(format!(
                "none of the {bins} bins lies between `min_range` and `max_range`"
            ));
        }
        let (angles, elevations) =
            (&sweep("angles", scan.angles())?, sweep("elevations", scan.elevations())?);
        let (values, shape) =
            (power.to_vec(py)?, [bins, elevations.values.len(), angles.values.len()]);
        let power = ArrayView3::from_shape(shape, &values)
            .expect("its shape is checked")
            .slice_move(s![..shown.end, .., ..]);
        let elevations = self.shared.settings.elevations.is_some().then_some(&elevations);
        py.detach(|| {
            show(Levels {
                power,
                angles,
                elevations,
                range_step,
                first_bin: shown.start,
                dynamic_range,
            })
        })
    }
}

/// `degrees`, if they are in equal steps.
fn sweep(name: &str, degrees: &[f64]) -> Result<Sweep> {
    let (first, last) = (degrees[0], degrees.len() - 1);
    let step = if last == 0 { 1.0 } else { (degrees[last] - first) / last as f64 };
    if (0..)
        .zip(degrees)
        .any(|(i, value)| (value - first - f64::from(i) * step).abs() >= 0.01 * step.abs())
    {
        return value_error(format!("peaks and plots need `{name}` in equal steps"));
    }
    Ok(Sweep { values: degrees.into(), step })
}
