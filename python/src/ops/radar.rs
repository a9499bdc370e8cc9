//! What `inbounds.Radar` stands on: its plans, and TI's files.

use super::beamform::{Plans, Shared};
use super::{Any, C32};
use crate::call::Call;
use crate::dtype::Dtype;
use crate::error::{Result, value_error};
use crate::operand::Operand;
use crate::queue::{self, Queue, lock};
use crate::staged::Staged;
use inbounds::ops::copy;
use inbounds::ops::radar::{Chirp, Packing, Plan, Radar};
use inbounds_io::{DType, TiConfig};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// The idle plans that one chain keeps.
const MOST_PLANS: usize = 4;

/// As `inbounds.Radar` has them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    chirp: [f64; 4],
    packing: String,
    q_first: bool,
    remove_static: bool,
    guard: usize,
    training: usize,
    threshold: f64,
    min_range: f64,
    max_range: f64,
    room: usize,
}

/// The queue is dropped last, as it keeps the plan's stream alive.
struct Planned {
    plan: Plan,
    frames: usize,
    queue: Arc<Queue>,
}

struct Description {
    settings: Settings,
    shape: [usize; 4],
    packing: Packing,
    beamformer: Option<Arc<Shared>>,
}

impl Description {
    fn radar(&self) -> inbounds::Result<Radar<'_>> {
        let Settings {
            chirp: [start, slope, sample_rate, period],
            q_first,
            remove_static,
            guard,
            training,
            threshold,
            ..
        } = self.settings;
        let mut radar = Radar::new(Chirp { start, slope, sample_rate, period }, self.shape)
            .packing(self.packing);
        radar = radar
            .q_first(q_first)
            .remove_static(remove_static)
            .guard(guard)
            .training(training)
            .threshold(threshold);
        radar = radar
            .min_range(self.settings.min_range)
            .max_range(self.settings.max_range)
            .room(self.settings.room);
        self.beamformer
            .as_ref()
            .map_or(Ok(radar), |beamformer| Ok(radar.beamform(beamformer.wanted()?)))
    }
}

/// The native part of `inbounds.Radar`, for one shape of frame.
#[pyclass(frozen, module = "inbounds._native")]
pub(crate) struct Chain {
    description: Arc<Description>,
    /// A run takes its plan out, so that threads share none.
    idle: Mutex<Vec<Planned>>,
    /// The frames to run at once.
    #[pyo3(get)]
    batch: usize,
    #[pyo3(get)]
    warnings: Vec<String>,
    /// Of range and of speed.
    #[pyo3(get)]
    steps: [f64; 2],
}

impl Drop for Chain {
    fn drop(&mut self) {
        if queue::is_forked() {
            std::mem::forget((std::mem::take(&mut self.idle), Arc::clone(&self.description)));
        }
    }
}

#[pymethods]
impl Chain {
    #[new]
    fn new(
        py: Python<'_>,
        #[pyo3(from_py_with = crate::error::arguments)] settings: Settings,
        shape: [usize; 4],
        beamformer: Option<&Plans>,
    ) -> Result<Self> {
        let (packing, beamformer) =
            (settings.packing.parse()?, beamformer.map(|plans| Arc::clone(&plans.shared)));
        let description = Arc::new(Description { settings, shape, packing, beamformer });
        // This checks the settings, and opens no GPU.
        let (simulator, radar) = (Queue::home(py, Some("sim"))?, description.radar()?);
        let (plan, batch) = (py.detach(|| radar.plan(&simulator.device))?, radar.suitable_frames());
        let (warnings, steps) = (plan.warnings().to_vec(), [plan.range_step(), plan.speed_step()]);
        Ok(Self { description, idle: Mutex::default(), batch, warnings, steps })
    }

    /// Returns the bytes of each point's `frame, range, speed, angle, x, y, db, snr, elevation, z`, each frame's dropped
    /// detections and whether it is spoilt, and any power.
    #[allow(clippy::type_complexity, reason = "Python names the fields")]
    fn run<'py>(
        &self,
        frames: &Any<'py>,
        with_power: bool,
    ) -> Result<(Bound<'py, PyBytes>, Vec<(usize, bool)>, Option<Any<'py>>)> {
        let (py, frames, description) =
            (frames.py(), Operand::read("frames", frames)?, Arc::clone(&self.description));
        let (count, [loops, .., samples]) = match frames.shape()[..] {
            [count, _, _, _, _] => (count, description.shape),
            [_, _, _, _] => (1, description.shape),
            ref shape => {
                return value_error(format!(
                    "radar: `frames` is {shape:?}, and must have 4 or 5 axes"
                ));
            }
        };
        let is_packed = frames.dtype == Dtype::Plain(DType::Int16);
        let mut call = Call::new(py, "radar", [&frames])?;
        let input = call.input(
            &frames,
            if is_packed { frames.dtype } else { Dtype::Plain(DType::Complex64) },
        )?;
        let shape = [count, loops, description.packing.bins(samples)];
        let power = with_power
            .then(|| call.result(None, Dtype::Plain(DType::Float32), &shape, false))
            .transpose()?;
        let (power, staged): (_, Option<Staged>) = power.unzip();

        let (queue, mut idle) = (Arc::clone(&call.queue), lock(&self.idle));
        // A plan for far more frames would download its empty lists too.
        let suits = |planned: &Planned| {
            Arc::ptr_eq(&planned.queue, &queue)
                && (count..=count.saturating_mul(4)).contains(&planned.frames)
        };
        let slot = Arc::new(Mutex::new(idle.iter().position(suits).map(|at| idle.remove(at))));
        drop(idle);
        let (lent, own_queue) = (Arc::clone(&slot), Arc::clone(&queue));
        call.run(move |device| {
            let (mut slot, frames) = (lock(&lent), count.max(1));
            let Planned { plan, .. } = match &mut *slot {
                Some(planned) => planned,
                empty => empty.insert(Planned {
                    plan: description.radar()?.frames(frames).plan(device)?,
                    frames,
                    queue: own_queue,
                }),
            };
            if is_packed {
                plan.queue(input.view::<i16, 5>(device)?)
            } else {
                plan.queue(input.view::<C32, 5>(device)?)
            }?;
            staged.map_or(Ok(()), |power| copy(plan.power(), power.view_mut(device)?))
        })?;
        let Some(mut planned) = lock(&slot).take() else {
            return value_error("radar: its points go to the host, so it cannot be traced");
        };
        queue.wait(py)?;
        let clouds = py.detach(|| planned.plan.clouds())?;
        let mut idle = lock(&self.idle);
        if idle.len() == MOST_PLANS {
            idle.remove(0);
        }
        idle.push(planned);
        drop(idle);

        let rows = clouds.iter().enumerate().flat_map(|(frame, cloud)| {
            cloud.points.iter().map(move |point| {
                let [x, y, z] = point.position();
                [
                    f64::from_bits(frame as u64),
                    point.range,
                    point.speed,
                    point.angle,
                    x,
                    y,
                    point.level,
                    point.snr,
                    point.elevation,
                    z,
                ]
            })
        });
        let rows = PyBytes::new(py, bytemuck::cast_slice(&Vec::from_iter(rows)));
        Ok((rows, clouds.iter().map(|cloud| (cloud.dropped, cloud.is_spoilt)).collect(), power))
    }
}

/// What a `.cfg` says of a capture of this `size` in bytes.
#[pyfunction]
pub(crate) fn read_config(
    py: Python<'_>,
    path: PathBuf,
    size: u64,
    lanes: Option<usize>,
) -> PyResult<Bound<'_, PyDict>> {
    let raised = |error: anyhow::Error| match error.downcast_ref::<std::io::Error>() {
        Some(_) => PyOSError::new_err(format!("{error:#}")),
        None => PyValueError::new_err(format!("{error:#}")),
    };
    let (config, facts) = (TiConfig::read(&path).map_err(raised)?, PyDict::new(py));
    let lanes = lanes.unwrap_or(config.lanes());
    let (frames, doubt) = config.count_frames(size, lanes).map_err(raised)?;
    let layout = config.layout(frames, lanes).map_err(raised)?;
    facts.set_item("chirp", config.chirp)?;
    facts.set_item("packing", config.packing(lanes))?;
    facts.set_item("q_first", config.q_first)?;
    facts.set_item("shape", layout.shape())?;
    facts.set_item("strides", layout.strides())?;
    facts.set_item("doubt", doubt)?;
    Ok(facts)
}
