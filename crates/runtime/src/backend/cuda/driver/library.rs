//! Finds the driver's library, and puts its result codes into words.

use crate::{Error, ErrorKind, Result};
use cust::sys::CUresult;
use libloading::Library;
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

const FILE: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// It is never unloaded.
static LIBRARY: LazyLock<Result<Library, libloading::Error>> = LazyLock::new(|| {
    // SAFETY: the driver's initialisers ask nothing of the program.
    #[cfg(not(windows))]
    return unsafe { Library::new(FILE) };
    #[cfg(windows)]
    {
        use libloading::os::windows::{LOAD_LIBRARY_SEARCH_SYSTEM32, Library};
        // SAFETY: as above. Only the system's own folder is searched, and not the working one.
        unsafe { Library::load_with_flags(FILE, LOAD_LIBRARY_SEARCH_SYSTEM32) }.map(Into::into)
    }
});

/// The code that stands for a function which the driver lacks: `CUDA_ERROR_NOT_SUPPORTED`.
const ABSENT: u32 = 801;

thread_local! {
    /// The driver's own code for this thread's last failed call.
    static LAST_FAILURE: Cell<u32> = const { Cell::new(0) };
}

/// Loads the library, or says why that cannot be done.
pub(super) fn load() -> Result<(), String> {
    LIBRARY.as_ref().map(drop).map_err(|error| {
        let cause = std::error::Error::source(error).unwrap_or(error).to_string();
        let cause = cause.strip_prefix(&format!("{FILE}: ")).unwrap_or(&cause);
        format!("the driver's {FILE} cannot be loaded ({cause})")
    })
}

/// # Safety
/// `F` must be the type of the driver's function `name`.
pub(super) unsafe fn find<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the caller's promise, and the library stays loaded.
    unsafe { LIBRARY.as_ref().ok()?.get(name.as_bytes()) }.ok().map(|symbol| *symbol)
}

/// What a call returned, if it could be made, as the enum of `cust`.
///
/// That has only the codes of CUDA 11.4, and any other value would be undefined behaviour. So a newer code becomes
/// `CUDA_ERROR_UNKNOWN`, and [`failure`] finds the real one.
#[inline]
pub(super) fn result(code: Option<u32>) -> CUresult {
    let code = code.unwrap_or(ABSENT);
    if code != 0 {
        LAST_FAILURE.set(code);
    }
    match code {
        0..=8
        | 34
        | 100..=102
        | 200..=202
        | 205..=224
        | 300..=304
        | 400
        | 401
        | 500
        | 600
        | 700..=705
        | 708..=720
        | 800..=809
        | 900..=911 => {
            // SAFETY: each of these is a variant's value, in the release of `cust_raw` that `cust` 0.3 takes.
            unsafe { std::mem::transmute::<u32, CUresult>(code) }
        }
        _ => CUresult::CUDA_ERROR_UNKNOWN,
    }
}

/// What the driver's function `describer` says of `code`.
fn describe(describer: &str, code: u32) -> Option<String> {
    let mut text = std::ptr::null();
    // SAFETY: both describers have this type, and store a pointer to a static C string or leave it null.
    unsafe {
        find::<unsafe extern "C" fn(u32, *mut *const c_char) -> u32>(describer)?(code, &mut text);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    }
}

/// The error of this thread's last failed call, which was to do `action`.
pub(super) fn failure(action: &str) -> Error {
    let code = LAST_FAILURE.get();
    let name = describe("cuGetErrorName", code).unwrap_or_else(|| match code {
        // The toolkit's stub answers every call so, these two included.
        34 => "CUDA_ERROR_STUB_LIBRARY".to_owned(),
        ABSENT => "CUDA_ERROR_NOT_SUPPORTED".to_owned(),
        _ => "an error that it does not name".to_owned(),
    });
    let meaning =
        describe("cuGetErrorString", code).map_or(String::new(), |text| format!(": {text}"));
    Error::new(
        ErrorKind::Driver,
        format!("the CUDA driver could not {action}: {name} ({code}){meaning}"),
    )
}

/// An error unless `result`, that of this thread's last call, is success.
#[inline]
pub(super) fn check(action: &str, result: CUresult) -> Result<()> {
    if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(action)) }
}

#[cfg(test)]
mod tests {
    use super::{CUresult, failure, result};

    #[test]
    fn a_code_that_cust_lacks_keeps_its_number() {
        assert_eq!(result(Some(600)), CUresult::CUDA_ERROR_NOT_READY);
        for code in [46, 810, 70_000] {
            assert_eq!(result(Some(code)), CUresult::CUDA_ERROR_UNKNOWN);
            assert!(failure("start").to_string().contains(&format!(" ({code})")));
        }
    }

    #[test]
    fn every_code_becomes_a_variant() {
        for code in 0..1100 {
            let variant = result(Some(code));
            assert!(format!("{variant:?}").starts_with("CUDA_"), "{code}");
            assert!([code, 999].contains(&(variant as u32)));
        }
    }
}
