//! An NVIDIA GPU as a device: kernels loaded on first use, and the fault record.

mod driver;

use super::{Allocation, Backend, Launch, RawStream, Rows, lock};
use crate::{DeviceChoice, DeviceInfo, Error, ErrorKind, Fault, Result, Site};
use driver::{Function, Queue};
use inbounds_device::abi::{Code, FAULT_SINK, FaultRecord, MAP_WORDS};
use inbounds_sim::TensorMap;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The compute capabilities that kernels are compiled for, with the shared memory that a block may
/// have on a GPU of just that capability.
const ARCHITECTURES: [(u32, usize); 3] = [(75, 64 << 10), (80, 163 << 10), (HOPPER, 227 << 10)];
/// Code for this one is sm_90a, which later GPUs do not run.
const HOPPER: u32 = 90;

struct Gpu {
    /// By the address of their `Code`, which is also their number in the fault record.
    ///
    /// A launch and a sync both hold this lock, so no fault can fall between reading the record and
    /// clearing it.
    kernels: Mutex<HashMap<u64, (&'static Code, Function)>>,
    queue: Queue,
    /// The address of this device's `FaultRecord`.
    record: u64,
    architecture: u32,
    shared_bytes: usize,
}

pub(crate) fn count() -> Result<usize> {
    driver::count()
}

/// Opens a GPU, with `stream` or else a new one as its queue.
pub(crate) fn open(
    ordinal: usize,
    stream: Option<RawStream>,
) -> Result<(Arc<dyn Backend>, DeviceInfo)> {
    let count = count()?;
    if ordinal >= count {
        let message = format!("there is no cuda:{ordinal}: the driver has {count}, counted from 0");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    let (queue, gpu) = Queue::open(ordinal as u32, stream)?;
    let forced = std::env::var("INBOUNDS_ARCH").ok().filter(|name| !name.is_empty());
    let (architecture, shared_limit) = choose_architecture(gpu.capability, forced.as_deref())?;
    let shared_bytes = gpu.shared_bytes.min(shared_limit);

    let record = queue.allocate(size_of::<FaultRecord>())?;
    // SAFETY: just allocated with this size.
    unsafe { queue.clear(record, size_of::<FaultRecord>()) }?;
    let info = DeviceInfo {
        choice: DeviceChoice::Cuda(ordinal),
        name: gpu.name,
        capability: Some(gpu.capability),
        architecture: Some(architecture),
        hopper: architecture == HOPPER,
        memory_bytes: Some(gpu.memory_bytes),
        multiprocessors: gpu.multiprocessors,
        shared_bytes,
    };
    Ok((
        Arc::new(Gpu { kernels: Mutex::default(), queue, record, architecture, shared_bytes }),
        info,
    ))
}

/// The architecture to load, and the limit on shared memory that forcing one brings.
fn choose_architecture(capability: u32, forced: Option<&str>) -> Result<(u32, usize)> {
    let runs = |code: u32| code == capability || code < capability && code != HOPPER;
    let mut usable = ARCHITECTURES.into_iter().filter(|&(oldest, _)| runs(oldest));
    let names: Vec<_> = usable.clone().map(|(oldest, _)| format!("sm_{oldest}")).collect();
    let chosen = match forced {
        Some(name) => {
            usable.find(|(oldest, _)| name.replace("90a", "90") == format!("sm_{oldest}"))
        }
        None => usable.next_back().map(|(oldest, _)| (oldest, usize::MAX)),
    };
    chosen.ok_or_else(|| {
        let message = match forced {
            Some(name) if !names.is_empty() => {
                format!("INBOUNDS_ARCH is {name:?}: on this GPU it can be {}", names.join(" or "))
            }
            _ => format!("this GPU is sm_{capability}, and inbounds needs sm_75 or later"),
        };
        Error::new(ErrorKind::Unavailable, message)
    })
}

fn address(allocation: &Allocation) -> u64 {
    match allocation {
        Allocation::Cuda(address) => *address,
        Allocation::Simulated(_) => unreachable!("a buffer is used only with its own backend"),
    }
}

impl Gpu {
    fn load(&self, code: &'static Code, number: u64) -> Result<Function> {
        let unavailable = |message| Error::new(ErrorKind::Unavailable, message);
        let (_, packed) = code.ptx.iter().rfind(|&&(oldest, _)| oldest <= self.architecture).ok_or_else(|| {
            unavailable("it has no GPU code: its crate's build.rs must give its file to `inbounds_ptx_build::Builder`")
        })?;
        let ptx = miniz_oxide::inflate::decompress_to_vec(packed)
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok());
        let ptx = ptx.ok_or_else(|| unavailable("its GPU code is damaged"))?;
        if !ptx.contains(&format!(" signature={};", code.spec.signature)) {
            return Err(unavailable(
                "its signature on the GPU is not the host's: no `cfg` may make the two differ",
            ));
        }
        let function = self.queue.load(&ptx, code.entry, self.shared_bytes)?;
        // A kernel that cannot fault has no sink.
        if let Some((address, bytes)) = self.queue.global(&function, FAULT_SINK)? {
            let sink = [self.record, number];
            assert_eq!(bytes, size_of_val(&sink));
            // SAFETY: the module's global has just this size.
            unsafe { self.queue.write(address, bytemuck::bytes_of(&sink)) }?;
        }
        Ok(function)
    }
}

impl Backend for Gpu {
    fn allocate(&self, bytes: usize, _: usize) -> Result<Allocation> {
        self.queue.allocate(bytes.max(1)).map(Allocation::Cuda)
    }

    unsafe fn free(&self, allocation: &Allocation) {
        // SAFETY: the caller's promise. A failure leaks the memory, and the next call reports its cause.
        let _ = unsafe { self.queue.free(address(allocation)) };
    }

    unsafe fn clear(&self, allocation: &Allocation, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue.clear(address(allocation), bytes) }
    }

    unsafe fn upload(
        &self,
        allocation: &Allocation,
        pieces: &[Rows],
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue.upload(address(allocation), pieces, fill) }
    }

    unsafe fn download(
        &self,
        allocation: &Allocation,
        pieces: &[Rows],
        drain: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue.download(address(allocation), pieces, drain) }
    }

    fn encode_map(&self, map: TensorMap) -> Result<[u64; MAP_WORDS]> {
        self.queue.encode_map(map)
    }

    unsafe fn launch(&self, launch: Launch<'_>) -> Result<()> {
        let Launch { code, blocks, shared_bytes, words, .. } = launch;
        let number = std::ptr::from_ref(code).addr() as u64;
        let mut kernels = lock(&self.kernels);
        let (_, function) = match kernels.entry(number) {
            Entry::Occupied(loaded) => loaded.into_mut(),
            Entry::Vacant(place) => place.insert((code, self.load(code, number)?)),
        };
        let geometry = [blocks, code.spec.threads as u32, shared_bytes as u32];
        // SAFETY: the caller has checked `words` against the host's signature, and `load` that against
        // the GPU's. Functions are dropped only with `self`, after a sync.
        unsafe { self.queue.launch(function, geometry, words) }
    }

    fn stream(&self) -> Option<RawStream> {
        Some(self.queue.stream())
    }

    fn holds(&self, address: u64) -> bool {
        self.queue.holds(address)
    }

    fn sync(&self) -> Result<()> {
        let kernels = lock(&self.kernels);
        let mut record = FaultRecord::default();
        // SAFETY: the record lives as long as `self`.
        unsafe { self.queue.read(self.record, bytemuck::bytes_of_mut(&mut record)) }?;
        let Some((code, _)) = kernels.get(&record.kernel) else { return Ok(()) };
        let mut file = vec![0; record.file_len];
        // SAFETY: as above, and the file's name is a constant in a module that is still loaded.
        unsafe {
            self.queue.clear(self.record, size_of::<FaultRecord>())?;
            self.queue.read(record.file, &mut file)?;
        }
        let file = String::from_utf8_lossy(&file).into_owned();
        let site = Site::new(file, record.line, record.thread as usize);
        Err(Fault { kernel: code.name, block: record.block as usize, site, cause: record.cause() }
            .into())
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        self.queue.time(work)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: nothing is queued after this.
        let _ = unsafe { self.queue.free(self.record) };
        // The modules are unloaded next, so their kernels must have ended.
        let _ = self.queue.sync();
    }
}

#[cfg(test)]
mod tests {
    use super::choose_architecture;

    #[test]
    fn a_gpu_takes_the_newest_architecture_unless_one_is_forced() {
        assert_eq!(choose_architecture(75, None).unwrap().0, 75);
        assert_eq!(choose_architecture(90, None).unwrap().0, 90);
        assert_eq!(choose_architecture(90, Some("sm_90a")).unwrap().0, 90);
        assert_eq!(choose_architecture(120, None).unwrap(), (80, usize::MAX));
        assert_eq!(choose_architecture(90, Some("sm_75")).unwrap(), (75, 64 << 10));
        let refusal =
            |capability, forced| choose_architecture(capability, forced).unwrap_err().to_string();
        assert_eq!(
            refusal(75, Some("sm_80")),
            "INBOUNDS_ARCH is \"sm_80\": on this GPU it can be sm_75"
        );
        assert_eq!(refusal(70, None), "this GPU is sm_70, and inbounds needs sm_75 or later");
    }
}
