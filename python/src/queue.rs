//! The devices of this process, with a queue for each stream that a call has come from.

use crate::error::{Result, value_error};
use inbounds::{Device, DeviceChoice};
use pyo3::exceptions::{PyRuntimeError, PyRuntimeWarning};
use pyo3::prelude::*;
use std::ffi::CString;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a wait goes on between two looks for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(20);
/// Past this many queues the oldest one goes, with its workspace.
const MOST_QUEUES: usize = 64;

/// Neither is locked while the interpreter is needed.
static QUEUES: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());
static DEFAULT: Mutex<Option<Arc<Queue>>> = Mutex::new(None);

static IS_USED: AtomicBool = AtomicBool::new(false);
static IS_FORKED: AtomicBool = AtomicBool::new(false);

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The simulator, or one stream of a GPU.
pub(crate) struct Queue {
    pub(crate) device: Device,
    stream: usize,
    /// What would destroy the stream. It is dropped after the device.
    _owner: Option<Py<PyAny>>,
}

/// Called in the child of a fork.
#[pyfunction]
pub(crate) fn forked() {
    IS_FORKED.store(IS_USED.load(Relaxed), Relaxed);
}

/// Whether this process has inherited devices, whose threads and driver state did not come along.
pub(crate) fn is_forked() -> bool {
    IS_FORKED.load(Relaxed)
}

pub(crate) fn check_process() -> Result<()> {
    IS_USED.store(true, Relaxed);
    if is_forked() {
        let message = "this process was forked after inbounds had opened a device, which a child cannot use: start it \
                       with multiprocessing's \"spawn\" or \"forkserver\" method";
        return Err(PyRuntimeError::new_err(message).into());
    }
    Ok(())
}

impl Queue {
    /// That in `stream` of the device, or for 0 the one that our own arrays are in: a GPU's default stream.
    pub(crate) fn get(
        choice: DeviceChoice,
        stream: usize,
        owner: Option<Bound<'_, PyAny>>,
    ) -> Result<Arc<Self>> {
        check_process()?;
        // The legacy stream has two names, and keeps its order with the per-thread one.
        let stream = if stream <= 2 { 0 } else { stream };
        let mut queues = lock(&QUEUES);
        let mut of_device = queues.iter().filter(|queue| queue.choice() == choice);
        if let Some(queue) = of_device.clone().find(|queue| queue.stream == stream) {
            return Ok(Arc::clone(queue));
        }
        let handle = std::ptr::with_exposed_provenance_mut(stream);
        // SAFETY: the stream is the default one, one of PyTorch's, which are never destroyed, or that of `owner`. No
        // tensor that a call makes outlives it in a capture, as a result is then the capturing library's.
        let device = unsafe {
            match (choice, of_device.next()) {
                (DeviceChoice::Cuda(_), Some(other)) => other.device.queue_in_raw_stream(handle),
                (DeviceChoice::Cuda(ordinal), None) => Device::from_raw_stream(ordinal, handle),
                _ => Device::open(choice),
            }
        }?;
        let queue = Arc::new(Self { device, stream, _owner: owner.map(Bound::unbind) });
        let is_spare = |queue: &Arc<Self>| queue.stream != 0 && Arc::strong_count(queue) == 1;
        let oldest = queues.iter().position(is_spare).filter(|_| queues.len() >= MOST_QUEUES);
        let _dropped_unlocked = oldest.map(|index| queues.remove(index));
        queues.push(Arc::clone(&queue));
        drop(queues);
        Ok(queue)
    }

    /// That of our own arrays on the device called `name`, or else on the default one.
    pub(crate) fn home(py: Python<'_>, name: Option<&str>) -> Result<Arc<Self>> {
        check_process()?;
        if let Some(queue) = name.is_none().then(|| lock(&DEFAULT).clone()).flatten() {
            return Ok(queue);
        }
        let choice = match name.map_or_else(DeviceChoice::from_env, str::parse) {
            Err(error) => return value_error(error.to_string()),
            Ok(DeviceChoice::Auto) if Device::gpu_count().is_ok_and(|count| count > 0) => {
                DeviceChoice::Cuda(0)
            }
            Ok(DeviceChoice::Auto) => {
                if let Some(reason) = Device::open(DeviceChoice::Auto)?.fallback_reason() {
                    let text = format!(
                        "inbounds is using the simulator: {reason}. INBOUNDS_DEVICE=sim asks for it"
                    );
                    PyErr::warn(
                        py,
                        &py.get_type::<PyRuntimeWarning>(),
                        &CString::new(text).unwrap_or_default(),
                        1,
                    )?;
                }
                DeviceChoice::Sim
            }
            Ok(choice) => choice,
        };
        let queue = Self::get(choice, 0, None)?;
        Ok(if name.is_some() { queue } else { Arc::clone(lock(&DEFAULT).get_or_insert(queue)) })
    }

    pub(crate) fn choice(&self) -> DeviceChoice {
        self.device.info().choice
    }

    /// Lets `work` queue what it will, while other threads run Python.
    ///
    /// The simulator does the work at once, so that gets a thread, which Ctrl-C leaves to finish.
    pub(crate) fn run(
        self: &Arc<Self>,
        py: Python<'_>,
        work: impl FnOnce(&Device) -> inbounds::Result<()> + Send + 'static,
    ) -> Result<()> {
        static TURN: Mutex<()> = Mutex::new(());
        if self.choice() != DeviceChoice::Sim {
            return Ok(py.detach(|| work(&self.device))?);
        }
        let (device, (sender, receiver)) = (self.device.clone(), mpsc::channel());
        let worker = std::thread::Builder::new().spawn(move || {
            let _turn = lock(&TURN);
            let _ = sender.send(work(&device));
        });
        let (_worker, receiver) = (worker.map_err(PyErr::from)?, Mutex::new(receiver));
        loop {
            match py.detach(|| lock(&receiver).recv_timeout(PATIENCE)) {
                Ok(outcome) => return Ok(outcome?),
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => panic!("the work has panicked"),
            }
        }
    }

    /// Waits for the work queued so far, or for Ctrl-C.
    pub(crate) fn wait(self: &Arc<Self>, py: Python<'_>) -> Result<()> {
        if self.choice() == DeviceChoice::Sim {
            return self.run(py, |_| Ok(()));
        }
        let (event, start) = (self.device.event()?, Instant::now());
        let poll = || -> inbounds::Result<bool> {
            let end = Instant::now() + PATIENCE;
            while !event.is_done()? {
                match start.elapsed() {
                    _ if Instant::now() > end => return Ok(false),
                    waited if waited < Duration::from_millis(2) => std::thread::yield_now(),
                    waited => std::thread::sleep((waited / 50).min(PATIENCE)),
                }
            }
            Ok(true)
        };
        while !py.detach(poll)? {
            py.check_signals()?;
        }
        Ok(())
    }

    /// Keeps this queue's later work behind what `other` has now.
    pub(crate) fn follow(&self, other: &Self) -> inbounds::Result<()> {
        self.device.wait_for(&other.device.event()?)
    }
}

/// Waits for each queue, and then gives it `last`.
fn finish_all(py: Python<'_>, last: fn(&Device) -> inbounds::Result<()>) -> Result<()> {
    check_process()?;
    let queues = lock(&QUEUES).clone();
    queues.iter().try_for_each(|queue| queue.wait(py))?;
    queues.iter().try_for_each(|queue| queue.run(py, last))
}

/// Waits for all the work that inbounds has queued, on every device and stream.
///
/// It raises `KernelFault` if a kernel has faulted since the last wait, and prints what kernels have printed.
#[pyfunction]
pub(crate) fn sync(py: Python<'_>) -> Result<()> {
    finish_all(py, Device::sync)
}

/// Waits, and gives the system the GPU memory that inbounds keeps for later calls.
#[pyfunction]
pub(crate) fn release_memory(py: Python<'_>) -> Result<()> {
    finish_all(py, Device::release_unused_memory)
}

/// The device that host arrays are sent to: "cuda:N" or "sim". It opens that device.
#[pyfunction]
pub(crate) fn device(py: Python<'_>) -> Result<String> {
    Ok(Queue::home(py, None)?.choice().to_string())
}

/// Sends host arrays to "auto", "cuda", "cuda:N" or "sim" from now on, in place of `INBOUNDS_DEVICE`.
#[pyfunction]
pub(crate) fn set_device(py: Python<'_>, name: &str) -> Result<()> {
    let queue = Queue::home(py, Some(name))?;
    *lock(&DEFAULT) = Some(queue);
    Ok(())
}
