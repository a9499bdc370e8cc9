//! What the queues of one GPU device share: its memory pool, its loaded kernels and its fault record.

use super::driver::{Call, Context, Function, Pool, Stream};
use crate::backend::{Direction, Launch, RawStream, Rows, lock};
use crate::{DeviceInfo, Error, ErrorKind, Fault, Result, Site};
use inbounds_device::abi::{
    Code, FAULT_SINK, FaultRecord, LOG_BYTES, MESSAGE_BYTES, logged, render,
};
use std::collections::HashMap;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub(super) struct Gpu {
    /// Queueing a kernel holds this to read, and taking a fault to write. So no fault can fall between reading the
    /// record and clearing it.
    state: RwLock<State>,
    /// Held while a kernel compiles, so that it does so once and launches go on meanwhile.
    compiling: Mutex<()>,
    /// The address of the `FaultRecord`, which the room for a message and the log follow.
    pub(super) record: u64,
    pub(super) pool: Pool,
    /// For work that must neither wait for a queue nor be captured with it.
    service: Stream,
    pub(super) context: Arc<Context>,
    architecture: u32,
    shared_bytes: usize,
    multiprocessors: usize,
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
    pub(super) fn new(context: Context, architecture: u32, info: &DeviceInfo) -> Result<Self> {
        let DeviceInfo { shared_bytes, multiprocessors, .. } = *info;
        let context = Arc::new(context);
        let (pool, service) = (Pool::new(&context)?, Stream::new(&context, None)?);
        let record = pool.allocate(&service, FaultRecord::LOG_AT + LOG_BYTES)?;
        let (state, compiling) = Default::default();
        let gpu = Self {
            state,
            compiling,
            record,
            pool,
            service,
            context,
            architecture,
            shared_bytes,
            multiprocessors,
        };
        gpu.clear_record(LOG_BYTES).map(|()| gpu)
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
        let Launch { code, blocks, is_cooperative, shared_bytes, ref words, .. } = *launch;
        let [threads, shared_bytes] = [code.spec.threads, shared_bytes].map(|n| n as u32);
        self.with_function(code, |function| {
            work(&Call { function, blocks, is_cooperative, threads, shared_bytes, words })
        })
    }

    pub(super) fn resident_blocks(
        &self,
        code: &'static Code,
        shared_bytes: usize,
    ) -> Result<usize> {
        let each = self.with_function(code, |function| {
            function.blocks_per_sm(code.spec.threads, shared_bytes)
        })?;
        // If none fits, the launch says why.
        Ok((each * self.multiprocessors).max(1))
    }

    fn with_function<R>(
        &self,
        code: &'static Code,
        work: impl FnOnce(&Function) -> Result<R>,
    ) -> Result<R> {
        loop {
            if let Some((_, function)) = self.queueing().kernels.get(&number(code)) {
                return work(function);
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

    /// `len` bytes from `offset` of the record and what follows it.
    fn read_record(&self, offset: usize, len: usize) -> Result<Vec<u8>> {
        assert!(offset + len <= FaultRecord::LOG_AT + LOG_BYTES);
        let mut bytes = vec![0; len];
        // SAFETY: they lie in the record's allocation, which lives as long as `self`.
        unsafe { self.copy(Direction::Download, self.record + offset as u64, &mut bytes) }
            .map(|()| bytes)
    }

    /// Clears the record, and the first `logged` bytes of the log.
    fn clear_record(&self, logged: usize) -> Result<()> {
        // SAFETY: as in `read_record`.
        unsafe { self.service.clear(self.record, FaultRecord::LOG_AT + logged.min(LOG_BYTES)) }?;
        self.service.sync()
    }

    /// Waits for every queue, prints the log, and returns the recorded fault, if there still is one. It forgets both.
    pub(super) fn take_fault(&self) -> Result<()> {
        let state = self.exclusive();
        // A kernel that is still running could be writing the record, or fault once more.
        let mut running = state.streams.iter().filter(|stream| !stream.is_captured());
        running.try_for_each(|stream| stream.sync())?;
        let record: FaultRecord =
            bytemuck::pod_read_unaligned(&self.read_record(0, size_of::<FaultRecord>())?);
        if record.printed > 0 {
            self.print_log(record.printed)?;
        }
        let cause = record.cause(|len| {
            let message = (len > 0)
                .then(|| self.read_record(FaultRecord::MESSAGE_AT, len.min(MESSAGE_BYTES)));
            Some(render(&message?.ok()?))
        });
        self.clear_record(record.printed)?;
        let Some((code, _)) = state.kernels.get(&record.kernel) else { return Ok(()) };
        let mut file = vec![0; record.file_len];
        // SAFETY: the file's name is a constant in a module that is still loaded.
        unsafe { self.copy(Direction::Download, record.file, &mut file) }?;
        let file = String::from_utf8_lossy(&file).into_owned();
        let site = Site::new(file, record.line, record.thread as usize);
        Err(Fault::new(code, record.block as usize, site, cause, record.code).into())
    }

    fn print_log(&self, asked: usize) -> Result<()> {
        for (text, is_error) in
            logged(&self.read_record(FaultRecord::LOG_AT, asked.min(LOG_BYTES))?)
        {
            if is_error { eprint!("{text}") } else { print!("{text}") }
        }
        if asked > LOG_BYTES {
            eprintln!(
                "inbounds: kernels printed {asked} bytes of records, and all past {LOG_BYTES} are lost: \
                 print from fewer threads, or sync more often"
            );
        }
        Ok(())
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // For what is left in the log.
        let _ = self.take_fault();
        // SAFETY: each queue has finished its work as it was dropped, which also lets the modules go.
        let _ = unsafe { self.pool.free(&self.service, self.record) };
        let _ = self.service.sync();
    }
}
