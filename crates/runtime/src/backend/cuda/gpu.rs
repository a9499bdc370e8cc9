//! What the queues of one GPU device share: its memory pool, its loaded kernels and its fault record.

use super::driver::{Call, Context, Function, Pool, Stream};
use crate::backend::{Direction, Launch, RawStream, Rows, lock};
use crate::{Error, ErrorKind, Fault, Result, Site};
use inbounds_device::abi::{Code, FAULT_SINK, FaultRecord};
use std::collections::HashMap;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub(super) struct Gpu {
    /// Queueing a kernel holds this to read, and taking a fault to write. So no fault can fall between reading the
    /// record and clearing it.
    state: RwLock<State>,
    /// Held while a kernel compiles, so that it does so once and launches go on meanwhile.
    compiling: Mutex<()>,
    /// The address of the `FaultRecord`.
    pub(super) record: u64,
    pub(super) pool: Pool,
    /// For work that must neither wait for a queue nor be captured with it.
    service: Stream,
    pub(super) context: Arc<Context>,
    architecture: u32,
    shared_bytes: usize,
}

#[derive(Default)]
pub(super) struct State {
    /// By [`number`]. None is unloaded before the device is dropped.
    kernels: HashMap<u64, (&'static Code, Function)>,
    /// Those of the live queues.
    streams: Vec<Arc<Stream>>,
}

/// What the fault record calls a kernel.
fn number(code: &'static Code) -> u64 {
    std::ptr::from_ref(code).addr() as u64
}

impl Gpu {
    pub(super) fn new(context: Context, architecture: u32, shared_bytes: usize) -> Result<Self> {
        let context = Arc::new(context);
        let (pool, service) = (Pool::new(&context)?, Stream::new(&context, None)?);
        let record = pool.allocate(&service, size_of::<FaultRecord>())?;
        let (state, compiling) = Default::default();
        let gpu =
            Self { state, compiling, record, pool, service, context, architecture, shared_bytes };
        gpu.clear_record().map(|()| gpu)
    }

    /// Keeps a fault from being taken, for as long as the result lives.
    pub(super) fn queueing(&self) -> RwLockReadGuard<'_, State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn exclusive(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// `given`, or else a new stream, as that of a queue.
    pub(super) fn add_stream(&self, given: Option<RawStream>) -> Result<Arc<Stream>> {
        let stream = Arc::new(Stream::new(&self.context, given)?);
        self.exclusive().streams.push(Arc::clone(&stream));
        Ok(stream)
    }

    /// `stream` must have finished its work.
    pub(super) fn remove_stream(&self, stream: &Arc<Stream>) {
        self.exclusive().streams.retain(|other| !Arc::ptr_eq(other, stream));
    }

    /// Gives `work` the driver's form of `launch`, whose kernel is loaded first if need be.
    pub(super) fn with_call(
        &self,
        launch: &Launch<'_>,
        work: impl FnOnce(&Call<'_>) -> Result<()>,
    ) -> Result<()> {
        let Launch { code, blocks, shared_bytes, ref words, .. } = *launch;
        loop {
            if let Some((_, function)) = self.queueing().kernels.get(&number(code)) {
                let [threads, shared_bytes] = [code.spec.threads, shared_bytes].map(|n| n as u32);
                return work(&Call { function, blocks, threads, shared_bytes, words });
            }
            let _compiling = lock(&self.compiling);
            if !self.queueing().kernels.contains_key(&number(code)) {
                let function = self.load(code)?;
                self.exclusive().kernels.insert(number(code), (code, function));
            }
        }
    }

    fn load(&self, code: &'static Code) -> Result<Function> {
        let unavailable = |message| Error::new(ErrorKind::Unavailable, message);
        let found = code.ptx.iter().rfind(|&&(oldest, _)| oldest <= self.architecture);
        let (_, packed) = found.ok_or_else(|| {
            unavailable(match code.ptx {
                [] => "it has no code for this GPU: its crate's build.rs must give its file to \
                       `inbounds_ptx_build::Builder`, and INBOUNDS_BUILD_ARCH must not name another GPU",
                _ => "it has no code for this GPU, only for newer ones: before sm_80 the tensor cores take \
                      float16 alone, and INBOUNDS_BUILD_ARCH must not name another GPU",
            })
        })?;
        let ptx = miniz_oxide::inflate::decompress_to_vec(packed).ok();
        let ptx = ptx.and_then(|bytes| String::from_utf8(bytes).ok());
        let ptx = ptx.ok_or_else(|| unavailable("its GPU code is damaged"))?;
        if !ptx.contains(&format!(" signature={};", code.spec.signature)) {
            return Err(unavailable(
                "its signature on the GPU is not the host's: no `cfg` may make the two differ",
            ));
        }
        let function = Function::load(&self.context, &ptx, code.entry, self.shared_bytes)?;
        // A kernel that cannot fault has no sink.
        if let Some((address, bytes)) = function.global(FAULT_SINK)? {
            let mut sink = [self.record, number(code)];
            assert_eq!(bytes, size_of_val(&sink));
            // SAFETY: the module's global has just this size.
            unsafe { self.copy(Direction::Upload, address, bytemuck::bytes_of_mut(&mut sink)) }?;
        }
        Ok(function)
    }

    /// Copies between `host` and `address` now, whatever the queues are doing.
    ///
    /// # Safety
    /// `host.len()` bytes from `address` must be live device memory.
    unsafe fn copy(&self, direction: Direction, address: u64, host: &mut [u8]) -> Result<()> {
        let (rows, host) = (Rows::run(host.len()), NonNull::from(host).cast());
        // SAFETY: the caller's promise, and the sync ends the copy while `host` is still borrowed.
        unsafe { self.service.start(direction, address, rows, host) }.and(self.service.sync())
    }

    fn clear_record(&self) -> Result<()> {
        // SAFETY: the record lives as long as `self`.
        unsafe { self.service.clear(self.record, size_of::<FaultRecord>()) }?;
        self.service.sync()
    }

    /// Waits for every queue, and then returns the recorded fault, if there still is one, and forgets it.
    pub(super) fn take_fault(&self) -> Result<()> {
        let state = self.exclusive();
        // A kernel that is still running could be writing the record, or fault once more.
        let mut running = state.streams.iter().filter(|stream| !stream.is_captured());
        running.try_for_each(|stream| stream.sync())?;
        let mut record = FaultRecord::default();
        // SAFETY: the record lives as long as `self`.
        unsafe {
            self.copy(Direction::Download, self.record, bytemuck::bytes_of_mut(&mut record))
        }?;
        let Some((code, _)) = state.kernels.get(&record.kernel) else { return Ok(()) };
        self.clear_record()?;
        let mut file = vec![0; record.file_len];
        // SAFETY: the file's name is a constant in a module that is still loaded.
        unsafe { self.copy(Direction::Download, record.file, &mut file) }?;
        let file = String::from_utf8_lossy(&file).into_owned();
        let site = Site::new(file, record.line, record.thread as usize);
        Err(Fault { kernel: code.name, block: record.block as usize, site, cause: record.cause() }
            .into())
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: each queue has finished its work as it was dropped, which also lets the modules go.
        let _ = unsafe { self.pool.free(&self.service, self.record) };
        let _ = self.service.sync();
    }
}
