//! Programmatic dependent launch, which is newer than `cust`'s bindings.

use super::{Call, library, release};
use cust::sys::{CUfunction, CUresult, CUstream};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::LazyLock;

/// `CUlaunchAttribute`.
#[repr(C, align(8))]
struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: CUstream,
    attributes: *mut Attribute,
    count: u32,
}

/// `cuLaunchKernelEx`.
type Launch =
    unsafe extern "C" fn(*const Config, CUfunction, *mut *mut c_void, *mut *mut c_void) -> u32;

const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;
/// Before this release such a launch cannot be captured.
const OLDEST_DRIVER: (u32, u32) = (12, 3);

static LAUNCH: LazyLock<Option<Launch>> = LazyLock::new(|| {
    release().ok().filter(|&release| release >= OLDEST_DRIVER)?;
    // SAFETY: this is its signature.
    unsafe { library::find("cuLaunchKernelEx") }
});

pub(super) fn is_supported() -> bool {
    LAUNCH.is_some()
}

/// # Safety
/// As for `Stream::launch`, in the stream's context. The kernel must begin with `griddepcontrol.wait`.
pub(super) unsafe fn launch(call: &Call<'_>, stream: CUstream) -> CUresult {
    let mut attribute =
        Attribute { id: PROGRAMMATIC_STREAM_SERIALIZATION, padding: 0, value: [0; 16] };
    attribute.value[0] = 1;
    let config = Config {
        grid: [call.blocks, 1, 1],
        block: [call.threads, 1, 1],
        shared_bytes: call.shared_bytes,
        stream,
        attributes: &raw mut attribute,
        count: 1,
    };
    let mut parameters = call.parameters();
    // SAFETY: the caller's promise, and both structs have the driver's layout.
    library::result(LAUNCH.map(|launch| unsafe {
        launch(&config, call.function.handle, parameters.as_mut_ptr(), null_mut())
    }))
}
