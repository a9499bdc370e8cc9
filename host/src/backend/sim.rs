//! The simulator as a device. A launch runs at once, but its fault waits for the next sync, as on a GPU.

use super::host_memory::free_host_memory_below;
use super::{Allocation, Backend, Launch, Rows, Scratch, lock};
use crate::{DeviceChoice, DeviceInfo, Error, ErrorKind, Fault, Result};
use inbounds_device::abi::MAP_WORDS;
use inbounds_sim::{Memory, TensorMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

struct Simulator {
    checked: bool,
    fault: Mutex<Option<Fault>>,
}

pub(crate) fn open(checked: bool, hopper: bool) -> (Arc<dyn Backend>, DeviceInfo) {
    let info = DeviceInfo {
        choice: DeviceChoice::Sim,
        name: if checked { "simulator, with checks" } else { "simulator" }.to_owned(),
        capability: None,
        architecture: None,
        hopper,
        memory_bytes: None,
        // Few, so that small inputs meet the same tiles and splits as large ones on a GPU.
        multiprocessors: 4,
        // As on an H100.
        shared_bytes: 227 << 10,
    };
    (Arc::new(Simulator { checked, fault: Mutex::new(None) }), info)
}

fn memory(allocation: &Allocation) -> &Memory {
    match allocation {
        Allocation::Simulated(memory) => memory,
        Allocation::Cuda(_) => unreachable!("a buffer is used only with its own backend"),
    }
}

impl Backend for Simulator {
    fn allocate(&self, bytes: usize, element: usize) -> Result<Allocation> {
        let refusal = |free: Option<usize>| {
            let free =
                free.map_or("the host has too few".to_owned(), |free| format!("{free} are free"));
            let message =
                format!("out of memory in the simulator: {bytes} bytes are needed and {free}");
            Error::new(ErrorKind::OutOfMemory, message)
        };
        if let free @ Some(_) = free_host_memory_below(bytes) {
            return Err(refusal(free));
        }
        let memory = Memory::new(bytes, element, self.checked).ok_or_else(|| refusal(None))?;
        Ok(Allocation::Simulated(Arc::new(memory)))
    }

    unsafe fn free(&self, _: &Allocation) {}

    unsafe fn clear(&self, allocation: &Allocation, _: usize) -> Result<()> {
        memory(allocation).clear();
        Ok(())
    }

    unsafe fn upload(
        &self,
        allocation: &Allocation,
        pieces: &[Rows],
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<()> {
        let mut scratch = Scratch::default();
        for (number, &rows) in pieces.iter().enumerate() {
            let bytes = scratch.for_piece(rows);
            fill(number, bytes);
            for (start, row) in rows.starts().zip(bytes.chunks(rows.width)) {
                memory(allocation).write(start, row);
            }
        }
        Ok(())
    }

    unsafe fn download(
        &self,
        allocation: &Allocation,
        pieces: &[Rows],
        drain: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()> {
        let mut scratch = Scratch::default();
        for (number, &rows) in pieces.iter().enumerate() {
            let bytes = scratch.for_piece(rows);
            for (start, row) in rows.starts().zip(bytes.chunks_mut(rows.width)) {
                if let Some(offset) = memory(allocation).first_unwritten(start, row.len()) {
                    let message =
                        format!("download: nothing has written the element at offset {offset}");
                    return Err(Error::new(ErrorKind::Unwritten, message));
                }
                memory(allocation).read(start, row);
            }
            drain(number, bytes);
        }
        Ok(())
    }

    fn encode_map(&self, map: TensorMap) -> Result<[u64; MAP_WORDS]> {
        Ok(map.encode())
    }

    unsafe fn launch(&self, launch: Launch<'_>) -> Result<()> {
        let Launch { code, blocks, shared_bytes, words, memories } = launch;
        let launch = inbounds_sim::Launch {
            blocks: blocks as usize,
            threads: code.spec.threads,
            paired: code.spec.hopper,
            shared_bytes,
            shared_element: code.spec.shared_element,
            memories,
            checked: self.checked,
        };
        // SAFETY: our caller has checked `words` for this kernel, and `run` calls the closure as
        // each thread of a launch with the kernel's geometry.
        let outcome = launch.run(&|| unsafe { (code.simulate)(words) });
        if let Err(inbounds_sim::Fault { block, site, cause }) = outcome {
            lock(&self.fault).get_or_insert(Fault { kernel: code.name, block, site, cause });
        }
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        lock(&self.fault).take().map_or(Ok(()), |fault| Err(fault.into()))
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        let start = Instant::now();
        work()?;
        Ok(start.elapsed())
    }
}
