//! The simulator as a device. Work runs at once, but its fault waits for the next sync, as on a GPU.

use super::host_memory::free_host_memory_below;
use super::{
    Allocation, Backend, Direction, HostMemory, Mark, RawStream, Rows, Scratch, Step, lock,
};
use crate::{DeviceChoice, DeviceInfo, Error, ErrorKind, Fault, Rates, Result};
use inbounds_device::abi::{Code, MAP_WORDS};
use inbounds_sim::{Memory, TensorMap};
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Few, so that small inputs meet the same tiles and splits as large ones on a GPU.
const MULTIPROCESSORS: usize = 4;

#[derive(Clone)]
struct Simulator {
    checked: bool,
    /// All queues of a device share it.
    fault: Arc<Mutex<Option<Fault>>>,
}

pub(crate) fn open(checked: bool, hopper: bool) -> (Arc<dyn Backend>, DeviceInfo) {
    let info = DeviceInfo {
        choice: DeviceChoice::Sim,
        name: if checked { "simulator, with checks" } else { "simulator" }.to_owned(),
        capability: None,
        architecture: None,
        hopper,
        driver: None,
        memory_bytes: None,
        multiprocessors: MULTIPROCESSORS,
        // As on an H100, with each multiprocessor's share of its memory.
        shared_bytes: 227 << 10,
        rates: Rates {
            clock_hertz: 1_980_000_000,
            memory_bytes_per_second: 100_000_000_000,
            f32_per_f64: 2,
        },
    };
    (Arc::new(Simulator { checked, fault: Arc::default() }), info)
}

fn memory(allocation: &Allocation) -> &Memory {
    match allocation {
        Allocation::Simulated(memory) => memory,
        Allocation::Cuda(_) => unreachable!("a buffer is used only with its own backend"),
    }
}

/// What `allocate` gives, if the host has the `bytes` for it.
fn host_allocation<M>(bytes: usize, allocate: impl FnOnce() -> Option<M>) -> Result<M> {
    let free = free_host_memory_below(bytes);
    free.is_none().then(allocate).flatten().ok_or_else(|| {
        let free =
            free.map_or("the host has too few".to_owned(), |free| format!("{free} are free"));
        let message =
            format!("out of memory in the simulator: {bytes} bytes are needed and {free}");
        Error::new(ErrorKind::OutOfMemory, message)
    })
}

fn copy(direction: Direction, memory: &Memory, rows: Rows, host: &mut [u8]) -> Result<()> {
    for (start, row) in rows.starts().zip(host.chunks_mut(rows.width)) {
        if direction == Direction::Upload {
            memory.write(start, row);
        } else if let Some(offset) = memory.first_unwritten(start, row.len()) {
            let message = format!("download: nothing has written the element at offset {offset}");
            return Err(Error::new(ErrorKind::Unwritten, message));
        } else {
            memory.read(start, row);
        }
    }
    Ok(())
}

impl Mark for Instant {
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn since(&self, start: &dyn Mark) -> Result<Duration> {
        Ok(self.duration_since(*start.of_kind()))
    }
}

/// The words are atomic only so that they can be written through a shared reference. One is spare, to align the rest.
impl HostMemory for Vec<AtomicU64> {
    fn start(&self) -> NonNull<u8> {
        NonNull::from(&self[self.as_ptr().addr() / 8 % 2..]).cast()
    }
}

impl Backend for Simulator {
    fn sibling(&self, stream: Option<RawStream>) -> Result<Arc<dyn Backend>> {
        match stream {
            Some(_) => {
                Err(Error::new(ErrorKind::WrongDevice, "the simulator cannot use a CUDA stream"))
            }
            None => Ok(Arc::new(self.clone())),
        }
    }

    fn allocate(&self, bytes: usize, element: usize) -> Result<Allocation> {
        let memory = host_allocation(bytes, || Memory::new(bytes, element, self.checked))?;
        Ok(Allocation::Simulated(Arc::new(memory)))
    }

    fn nothing(&self) -> Allocation {
        self.allocate(0, 1).expect("no bytes are needed")
    }

    unsafe fn free(&self, _: &Allocation) {}

    fn pin(&self, bytes: usize) -> Result<Box<dyn HostMemory>> {
        let words = || bytemuck::try_zeroed_vec::<AtomicU64>(bytes.div_ceil(8) + 1).ok();
        Ok(Box::new(host_allocation(bytes, words)?))
    }

    unsafe fn upload(
        &self,
        allocation: &Allocation,
        pieces: &[Rows],
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<()> {
        let mut scratch = Scratch::default();
        pieces.iter().enumerate().try_for_each(|(number, &rows)| {
            let bytes = scratch.for_piece(rows);
            fill(number, bytes);
            copy(Direction::Upload, memory(allocation), rows, bytes)
        })
    }

    unsafe fn download(
        &self,
        allocation: &Allocation,
        pieces: &[Rows],
        drain: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()> {
        let mut scratch = Scratch::default();
        pieces.iter().enumerate().try_for_each(|(number, &rows)| {
            let bytes = scratch.for_piece(rows);
            copy(Direction::Download, memory(allocation), rows, bytes)
                .map(|()| drain(number, bytes))
        })
    }

    unsafe fn transfer(
        &self,
        direction: Direction,
        allocation: &Allocation,
        rows: Rows,
        host: NonNull<u8>,
    ) -> Result<()> {
        // SAFETY: our caller lends these bytes until the copy is done.
        let host = unsafe { NonNull::slice_from_raw_parts(host, rows.bytes()).as_mut() };
        // As in a download that waits, a fault comes before what it has left unwritten.
        match copy(direction, memory(allocation), rows, host) {
            Err(_) if lock(&self.fault).is_some() => Ok(()),
            outcome => outcome,
        }
    }

    fn encode_map(&self, map: TensorMap) -> Result<[u64; MAP_WORDS]> {
        Ok(map.encode())
    }

    unsafe fn submit(&self, step: &Step<'_>) -> Result<()> {
        let launch = match step {
            Step::Launch(launch) => launch,
            Step::Clear(allocation, _) => {
                memory(allocation).clear();
                return Ok(());
            }
        };
        // SAFETY: our caller has checked the words for this kernel.
        let outcome = unsafe { launch.simulation().run(self.checked) }.map_err(|error| {
            Error::new(ErrorKind::OutOfMemory, error.to_string()).within(launch.code.name)
        })?;
        if let Some(fault) = outcome {
            lock(&self.fault).get_or_insert(fault);
        }
        Ok(())
    }

    fn resident_blocks(&self, code: &'static Code, _: usize) -> Result<usize> {
        Ok((2 * MULTIPROCESSORS).min(inbounds_sim::Launch::most_resident(code.spec.threads)))
    }

    fn mark(&self, _: bool) -> Result<Box<dyn Mark>> {
        Ok(Box::new(Instant::now()))
    }

    fn wait_for(&self, _: &dyn Mark) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn look_for_fault(&self) -> Result<()> {
        Ok(())
    }

    fn take_fault(&self) -> Result<()> {
        lock(&self.fault).take().map_or(Ok(()), |fault| Err(fault.into()))
    }
}
