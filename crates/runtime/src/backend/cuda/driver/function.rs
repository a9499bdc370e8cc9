//! Compiles kernels and launches them.

use super::{Context, Stream, check, dependent};
use crate::{Error, ErrorKind, Result};
use cust::sys::{self, CUjit_option, CUresult};
use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

/// A kernel loaded on a GPU.
pub(crate) struct Function {
    module: sys::CUmodule,
    pub(super) handle: sys::CUfunction,
    /// Whether it begins by waiting for the kernel before it, and so may be launched before that has ended.
    starts_early: bool,
    context: Arc<Context>,
}

// SAFETY: the driver lets any thread use these handles.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

/// A kernel with its geometry, and its one parameter.
pub(crate) struct Call<'a> {
    pub(crate) function: &'a Function,
    pub(crate) blocks: u32,
    pub(crate) is_cooperative: bool,
    pub(crate) threads: u32,
    pub(crate) shared_bytes: u32,
    pub(crate) words: &'a [u64],
}

impl Call<'_> {
    /// The driver only reads these, and copies them at once.
    pub(super) fn parameters(&self) -> [*mut c_void; 1] {
        [self.words.as_ptr().cast::<c_void>().cast_mut()]
    }
}

impl Function {
    /// Compiles `ptx`, and lets its `entry` have up to `shared_bytes` of shared memory.
    pub(crate) fn load(
        context: &Arc<Context>,
        ptx: &str,
        entry: &str,
        shared_bytes: usize,
    ) -> Result<Self> {
        let _entered = context.enter()?;
        let starts_early = ptx.contains("\ngriddepcontrol.wait;") && dependent::is_supported();
        let [ptx, entry] = [ptx, entry].map(|text| CString::new(text).expect("PTX has no NUL"));
        let mut log = [0u8; 4096];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(log.len() - 1)];
        let mut module = null_mut();
        // SAFETY: `ptx` ends in a NUL, there are two options, and the log has the size given.
        let result = unsafe {
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            sys::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 2, options, values)
        };
        check("compile the kernel", result).map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error::new(ErrorKind::Driver, format!("{error}\n{log}"))
        })?;

        let mut loaded =
            Self { module, handle: null_mut(), starts_early, context: Arc::clone(context) };
        // SAFETY: the module is loaded, and `entry` ends in a NUL.
        check("find the kernel", unsafe {
            sys::cuModuleGetFunction(&mut loaded.handle, module, entry.as_ptr())
        })?;
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function was just found.
        check("allow shared memory", unsafe {
            sys::cuFuncSetAttribute(loaded.handle, limit, shared_bytes as i32)
        })?;
        Ok(loaded)
    }

    /// How many blocks of this size fit an SM.
    pub(crate) fn blocks_per_sm(&self, threads: usize, shared_bytes: usize) -> Result<usize> {
        let (_entered, mut blocks) = (self.context.enter()?, 0);
        // SAFETY: the function is loaded, and the driver writes one integer.
        check("find the kernel's occupancy", unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                self.handle,
                threads as i32,
                shared_bytes,
            )
        })?;
        Ok(blocks as usize)
    }

    /// The address and size of a global in its module, if that has one of this name.
    pub(crate) fn global(&self, name: &CStr) -> Result<Option<(u64, usize)>> {
        let (_entered, mut address, mut bytes) = (self.context.enter()?, 0, 0);
        // SAFETY: the module is loaded, `name` ends in a NUL, and the driver writes two integers.
        match unsafe {
            sys::cuModuleGetGlobal_v2(&mut address, &mut bytes, self.module, name.as_ptr())
        } {
            CUresult::CUDA_ERROR_NOT_FOUND => Ok(None),
            result => check("find a global", result).map(|()| Some((address, bytes))),
        }
    }
}

impl Stream {
    /// # Safety
    /// The kernel must be sound to run as `call` says, and its function must outlive the work.
    pub(crate) unsafe fn launch(&self, call: &Call<'_>) -> Result<()> {
        let (_entered, mut parameters) = (self.context.enter()?, call.parameters());
        if call.is_cooperative {
            let &Call { function, blocks, threads, shared_bytes, .. } = call;
            let (stream, parameters) = (self.handle(), parameters.as_mut_ptr());
            // SAFETY: the caller's promise.
            return check("launch the kernel", unsafe {
                sys::cuLaunchCooperativeKernel(
                    function.handle,
                    blocks,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    shared_bytes,
                    stream,
                    parameters,
                )
            });
        }
        if call.function.starts_early {
            // SAFETY: the caller's promise, and the kernel waits before it touches memory.
            return check("launch the kernel", unsafe { dependent::launch(call, self.handle()) });
        }
        // SAFETY: the caller's promise.
        check("launch the kernel", unsafe {
            sys::cuLaunchKernel(
                call.function.handle,
                call.blocks,
                1,
                1,
                call.threads,
                1,
                1,
                call.shared_bytes,
                self.handle(),
                parameters.as_mut_ptr(),
                null_mut(),
            )
        })
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        let _entered = self.context.enter();
        // SAFETY: the module is ours alone, and by `launch`'s contract no work still runs from it.
        unsafe { sys::cuModuleUnload(self.module) };
    }
}
