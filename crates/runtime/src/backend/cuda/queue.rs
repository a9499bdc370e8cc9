//! One queue of a GPU: a stream, and what it keeps while another library captures that.

use super::driver::{Chain, Event, PinnedMemory, Stream};
use super::gpu::Gpu;
use crate::Result;
use crate::backend::{
    Allocation, Backend, Direction, HostMemory, Mark, RawStream, Replay, Rows, Step, lock,
};
use inbounds_device::abi::{Code, FaultRecord, MAP_WORDS};
use inbounds_sim::TensorMap;
use std::collections::HashSet;
use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

type Seen = [AtomicU64; 2];

pub(super) struct Queue {
    stream: Arc<Stream>,
    /// The fault record's `kernel` and `printed`, as the last look has found them.
    seen_fault: PinnedMemory,
    capture: Mutex<Capture>,
    gpu: Arc<Gpu>,
}

/// In a capture an allocation becomes a node of the graph, and only such memory can be freed.
#[derive(Default)]
struct Capture {
    nodes: HashSet<u64>,
    /// Other memory that was dropped meanwhile.
    unfreed: Vec<u64>,
}

/// A graph, with the device whose kernels it runs.
struct Compiled {
    graph: Box<dyn Replay>,
    gpu: Arc<Gpu>,
}

impl Replay for Compiled {
    unsafe fn queue(&mut self) -> Result<()> {
        let _queueing = self.gpu.queueing();
        // SAFETY: the caller's promise.
        unsafe { self.graph.queue() }
    }
}

fn address(allocation: &Allocation) -> u64 {
    match allocation {
        Allocation::Cuda(address) => *address,
        Allocation::Simulated(_) => unreachable!("a buffer is used only with its own backend"),
    }
}

impl Queue {
    pub(super) fn open(gpu: Arc<Gpu>, given: Option<RawStream>) -> Result<Arc<dyn Backend>> {
        let seen_fault = PinnedMemory::new(&gpu.context, size_of::<Seen>())?;
        Ok(Arc::new(Self {
            stream: gpu.add_stream(given)?,
            seen_fault,
            capture: Mutex::default(),
            gpu,
        }))
    }
}

impl Backend for Queue {
    fn sibling(&self, stream: Option<RawStream>) -> Result<Arc<dyn Backend>> {
        Self::open(Arc::clone(&self.gpu), stream)
    }

    fn allocate(&self, bytes: usize, _: usize) -> Result<Allocation> {
        // compute-sanitizer takes a `cp.async` of a tensor's last few bytes for a read of all 16.
        let padded = bytes.max(1).checked_next_multiple_of(16).unwrap_or(bytes);
        let address = self.gpu.pool.allocate(&self.stream, padded)?;
        if self.is_captured() {
            lock(&self.capture).nodes.insert(address);
        }
        Ok(Allocation::Cuda(address))
    }

    fn nothing(&self) -> Allocation {
        // Any address would do that the GPU has.
        Allocation::Cuda(self.gpu.record)
    }

    unsafe fn free(&self, allocation: &Allocation) {
        let address = address(allocation);
        let is_node = lock(&self.capture).nodes.remove(&address);
        if !is_node && self.is_captured() {
            return lock(&self.capture).unfreed.push(address);
        }
        // SAFETY: the caller's promise. A failure leaks the memory, and the next call reports its cause.
        let _ = unsafe { self.gpu.pool.free(&self.stream, address) };
    }

    fn trim(&self) -> Result<()> {
        self.gpu.pool.trim()
    }

    fn pin(&self, bytes: usize) -> Result<Box<dyn HostMemory>> {
        Ok(Box::new(PinnedMemory::new(&self.gpu.context, bytes)?))
    }

    unsafe fn upload(
        &self,
        allocation: &Allocation,
        pieces: &[Rows],
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.stream.upload(address(allocation), pieces, fill) }
    }

    unsafe fn download(
        &self,
        allocation: &Allocation,
        pieces: &[Rows],
        drain: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.stream.download(address(allocation), pieces, drain) }
    }

    unsafe fn transfer(
        &self,
        direction: Direction,
        allocation: &Allocation,
        rows: Rows,
        host: NonNull<u8>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.stream.start(direction, address(allocation), rows, host) }
    }

    fn encode_map(&self, map: TensorMap) -> Result<[u64; MAP_WORDS]> {
        self.gpu.context.encode_map(map)
    }

    unsafe fn submit(&self, step: &Step<'_>) -> Result<()> {
        match step {
            Step::Launch(launch) => self.gpu.with_call(launch, |call| {
                // SAFETY: the caller has checked the words against the host's signature, and loading that against
                // the GPU's. Functions are dropped only after every queue has finished.
                unsafe { self.stream.launch(call) }
            }),
            // SAFETY: the caller's promise.
            Step::Clear(allocation, bytes) => unsafe {
                self.stream.clear(address(allocation), *bytes)
            },
        }
    }

    fn resident_blocks(&self, code: &'static Code, shared_bytes: usize) -> Result<usize> {
        self.gpu.resident_blocks(code, shared_bytes)
    }

    fn compile(&self, steps: &[Step<'_>]) -> Result<Option<Box<dyn Replay>>> {
        let mut chain = Chain::new(&self.stream)?;
        for step in steps {
            match step {
                Step::Launch(launch) => self
                    .gpu
                    .with_call(launch, |call| chain.launch(call))
                    .map_err(|error| error.within(format_args!("kernel {}", launch.code.name))),
                Step::Clear(allocation, bytes) => chain.clear(address(allocation), *bytes),
            }?;
        }
        Ok(Some(Box::new(Compiled { graph: chain.finish()?, gpu: Arc::clone(&self.gpu) })))
    }

    fn stream(&self) -> Option<RawStream> {
        Some(self.stream.raw())
    }

    fn is_captured(&self) -> bool {
        self.stream.is_captured()
    }

    fn holds(&self, address: u64) -> bool {
        self.gpu.context.holds(address)
    }

    fn mark(&self, is_timed: bool) -> Result<Box<dyn Mark>> {
        let event = Event::new(&self.gpu.context, is_timed)?;
        self.stream.record(&event)?;
        Ok(Box::new(event))
    }

    fn wait_for(&self, mark: &dyn Mark) -> Result<()> {
        self.stream.wait_for(mark.of_kind())
    }

    fn finish(&self) -> Result<()> {
        for address in std::mem::take(&mut lock(&self.capture).unfreed) {
            // SAFETY: its buffer is gone, and no graph may be run after a tensor that it names is dropped.
            let _ = unsafe { self.gpu.pool.free(&self.stream, address) };
        }
        self.stream.sync()
    }

    fn look_for_fault(&self) -> Result<()> {
        const { assert!(offset_of!(FaultRecord, kernel) == 0 && offset_of!(FaultRecord, printed) == 8) };
        let (words, host) = (Rows::run(size_of::<Seen>()), self.seen_fault.start());
        // SAFETY: both ends outlive the queue's work, and the host's words are only read, as atomics.
        unsafe { self.stream.start(Direction::Download, self.gpu.record, words, host) }
    }

    fn take_fault(&self) -> Result<()> {
        // SAFETY: the memory is two aligned words that live as long as `self`.
        let seen = unsafe { self.seen_fault.start().cast::<Seen>().as_ref() };
        if seen.iter().all(|word| word.load(Relaxed) == 0) { Ok(()) } else { self.gpu.take_fault() }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let _ = self.finish();
        self.gpu.remove_stream(&self.stream);
    }
}
