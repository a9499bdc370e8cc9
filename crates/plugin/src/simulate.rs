//! A launch on the library's simulator. The memory is copied there and back.

use crate::description::List;
use inbounds_device::abi::{Code, Simulation};
use inbounds_sim::Memory;
use std::cell::Cell;
use std::sync::Arc;

/// Why a launch has not ended well, in words.
pub enum Stop {
    /// The kernel has faulted.
    Fault(String),
    /// The host has too little memory.
    OutOfMemory(String),
}

const NO_MEMORY: &str = "there is too little memory for the simulator's copy of the arrays";

#[repr(C)]
pub(crate) struct Request<'a> {
    /// The address of the library's `Code`.
    original: usize,
    blocks: usize,
    shared_bytes: usize,
    words: List<'a, u64>,
    memories: List<'a, Bytes>,
    checked: bool,
    /// Only `report` looks at it.
    stop: &'a Cell<Option<Stop>>,
    /// Takes whether it is a fault, and the words.
    report: extern "C" fn(&Request<'_>, bool, List<'_, u8>),
}

/// A memory's contents, which the library may change.
#[repr(C)]
struct Bytes {
    start: *mut u8,
    len: usize,
    element: usize,
}

pub(crate) type Entry = unsafe extern "C" fn(&Request<'_>);

/// The program's side.
///
/// # Safety
/// `entry` and `original` must be of one library, and `launch` checked for that kernel.
pub(crate) unsafe fn call(
    entry: Entry,
    original: usize,
    launch: &Simulation<'_>,
    checked: bool,
) -> Result<(), Stop> {
    extern "C" fn report(request: &Request<'_>, is_fault: bool, text: List<'_, u8>) {
        let stop = if is_fault { Stop::Fault } else { Stop::OutOfMemory };
        request.stop.set(Some(stop(String::from_utf8_lossy(text.get()).into_owned())));
    }

    let (mut copies, mut memories, stop) = (Vec::new(), Vec::new(), Cell::new(None));
    for memory in launch.memories {
        let (mut copy, len) = (Vec::new(), memory.bytes());
        copy.try_reserve_exact(len).map_err(|_| Stop::OutOfMemory(NO_MEMORY.to_owned()))?;
        copy.resize(len, 0);
        memory.read(0, &mut copy);
        memories.push(Bytes { start: copy.as_mut_ptr(), len, element: memory.element_bytes() });
        copies.push(copy);
    }
    let Simulation { blocks, shared_bytes, words, .. } = *launch;
    let (words, memories) = (List::of(words), List::of(&memories));
    // SAFETY: the caller's promise, and nothing else uses the copies during the call.
    unsafe {
        entry(&Request {
            original,
            blocks,
            shared_bytes,
            words,
            memories,
            checked,
            stop: &stop,
            report,
        })
    };
    launch.memories.iter().zip(&copies).for_each(|(memory, copy)| memory.write(0, copy));
    stop.into_inner().map_or(Ok(()), Err)
}

/// The library's side.
///
/// # Safety
/// `request` must be as [`call`] makes it.
pub(crate) unsafe extern "C" fn entry(request: &Request<'_>) {
    let report =
        |is_fault, text: &str| (request.report)(request, is_fault, List::of(text.as_bytes()));
    let (mut memories, mut contents) = (Vec::new(), Vec::new());
    for &Bytes { start, len, element } in request.memories.get() {
        let Some(memory) = Memory::new(len, element, request.checked) else {
            return report(false, NO_MEMORY);
        };
        // SAFETY: each is a vector of its own, which the caller lends.
        let bytes = unsafe { std::slice::from_raw_parts_mut(start, len) };
        memory.write(0, bytes);
        memories.push(Arc::new(memory));
        contents.push(bytes);
    }
    // SAFETY: `Description::of` took the address from a static.
    let code = unsafe { &*std::ptr::with_exposed_provenance::<Code>(request.original) };
    let Request { blocks, shared_bytes, ref words, checked, .. } = *request;
    let launch = Simulation { code, blocks, shared_bytes, words: words.get(), memories: &memories };
    // SAFETY: the program has checked the words for this kernel.
    match unsafe { launch.run(checked) } {
        Ok(None) => {}
        Ok(Some(fault)) => report(true, &fault.to_string()),
        Err(error) => report(false, &error.to_string()),
    }
    memories.iter().zip(contents).for_each(|(memory, bytes)| memory.read(0, bytes));
}
