//! Compiles kernels and launches them.

use super::{Queue, check, failure};
use crate::{Error, ErrorKind, Result};
use cust::sys::{self, CUjit_option, CUresult};
use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;

/// A kernel loaded on the GPU of the [`Queue`] that made it.
pub(in crate::backend::cuda) struct Function {
    module: sys::CUmodule,
    function: sys::CUfunction,
}

// SAFETY: the driver lets any thread use these handles.
unsafe impl Send for Function {}

impl Queue {
    /// Compiles `ptx`, and lets its `entry` have up to `shared_bytes` of shared memory.
    pub(in crate::backend::cuda) fn load(
        &self,
        ptx: &str,
        entry: &str,
        shared_bytes: usize,
    ) -> Result<Function> {
        self.enter()?;
        let c_string = |text| CString::new(text).map_err(|error| failure("read the PTX", error));
        let (ptx, entry) = (c_string(ptx)?, c_string(entry)?);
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

        let mut loaded = Function { module, function: null_mut() };
        // SAFETY: the module is loaded, and `entry` ends in a NUL.
        check("find the kernel", unsafe {
            sys::cuModuleGetFunction(&mut loaded.function, module, entry.as_ptr())
        })?;
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function was just found.
        check("allow shared memory", unsafe {
            sys::cuFuncSetAttribute(loaded.function, limit, shared_bytes as i32)
        })?;
        Ok(loaded)
    }

    /// The address and size of a global in `function`'s module, if it has one of that name.
    pub(in crate::backend::cuda) fn global(
        &self,
        function: &Function,
        name: &CStr,
    ) -> Result<Option<(u64, usize)>> {
        self.enter()?;
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: the module is loaded, `name` ends in a NUL, and the driver writes two integers.
        match unsafe {
            sys::cuModuleGetGlobal_v2(&mut address, &mut bytes, function.module, name.as_ptr())
        } {
            CUresult::CUDA_ERROR_NOT_FOUND => Ok(None),
            result => check("find a global", result).map(|()| Some((address, bytes))),
        }
    }

    /// # Safety
    /// `words` must be the function's one parameter, and the kernel must be sound to run with it in
    /// this geometry. The function must outlive the work.
    pub(in crate::backend::cuda) unsafe fn launch(
        &self,
        function: &Function,
        [blocks, threads, shared_bytes]: [u32; 3],
        words: &[u64],
    ) -> Result<()> {
        let mut params = [words.as_ptr().cast::<c_void>().cast_mut()];
        let (function, stream, params) = (function.function, self.enter()?, params.as_mut_ptr());
        // SAFETY: the caller's promise. The driver only reads `words`, and copies them at once.
        check("launch the kernel", unsafe {
            sys::cuLaunchKernel(
                function,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                shared_bytes,
                stream,
                params,
                null_mut(),
            )
        })
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: the module is ours alone, and by `launch`'s contract no work still runs from it.
        unsafe { sys::cuModuleUnload(self.module) };
    }
}
