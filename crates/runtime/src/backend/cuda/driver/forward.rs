//! Defines the driver's functions, which `cust` only declares, as calls into the library found at run time.
//!
//! So a program starts with no driver, and builds with nothing to link against. A function that is called and not
//! listed here fails the link.

use super::library;
#[allow(clippy::wildcard_imports, reason = "the signatures name dozens of its types")]
use cust::sys::{self, *};
use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

macro_rules! forward {
    ($($name:ident($($type:ty),*);)+) => {$(
        forward!(@ $name [] [a b c d e f g h i j k] $($type,)*);
    )+};
    // Gives the next parameter a name.
    (@ $name:ident [$($named:tt)*] [$next:ident $($spare:ident)*] $first:ty, $($type:ty,)*) => {
        forward!(@ $name [$($named)* $next: $first,] [$($spare)*] $($type,)*);
    };
    (@ $name:ident [$($argument:ident: $type:ty,)*] $spare:tt) => {
        const _: unsafe extern "C" fn($($type),*) -> CUresult = sys::$name;

        // A shared library must not offer it to other users of the driver, nor take theirs in its place.
        #[cfg(target_os = "linux")]
        std::arch::global_asm!(concat!(".hidden ", stringify!($name)));

        // SAFETY: any other definition of the name is the driver's own, which this one passes each call to.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> CUresult {
            static FOUND: OnceLock<Option<unsafe extern "C" fn($($type),*) -> u32>> = OnceLock::new();
            // SAFETY: the constant above shows that this is its signature, with any number as the result.
            let found = FOUND.get_or_init(|| unsafe { library::find(stringify!($name)) });
            // SAFETY: our caller owes what the driver's function asks.
            library::result(found.map(|function| unsafe { function($($argument),*) }))
        }
    };
}

forward! {
    cuCtxGetCurrent(*mut CUcontext);
    cuCtxSetCurrent(CUcontext);
    cuDeviceGet(*mut CUdevice, i32);
    cuDeviceGetAttribute(*mut i32, CUdevice_attribute, CUdevice);
    cuDeviceGetCount(*mut i32);
    cuDeviceGetName(*mut c_char, i32, CUdevice);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDriverGetVersion(*mut i32);
    cuEventCreate(*mut CUevent, u32);
    cuEventDestroy_v2(CUevent);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
    cuEventQuery(CUevent);
    cuEventRecord(CUevent, CUstream);
    cuEventSynchronize(CUevent);
    cuFuncSetAttribute(CUfunction, CUfunction_attribute, i32);
    cuGraphAddKernelNode(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_KERNEL_NODE_PARAMS);
    cuGraphAddMemsetNode(
        *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMSET_NODE_PARAMS, CUcontext
    );
    cuGraphCreate(*mut CUgraph, u32);
    cuGraphDestroy(CUgraph);
    cuGraphExecDestroy(CUgraphExec);
    cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, u64);
    cuGraphKernelNodeSetAttribute(CUgraphNode, CUkernelNodeAttrID, *const CUkernelNodeAttrValue);
    cuGraphLaunch(CUgraphExec, CUstream);
    cuGraphUpload(CUgraphExec, CUstream);
    cuInit(u32);
    cuLaunchCooperativeKernel(CUfunction, u32, u32, u32, u32, u32, u32, u32, CUstream, *mut *mut c_void);
    cuLaunchKernel(CUfunction, u32, u32, u32, u32, u32, u32, u32, CUstream, *mut *mut c_void, *mut *mut c_void);
    cuMemAllocFromPoolAsync(*mut CUdeviceptr, usize, CUmemoryPool, CUstream);
    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemFreeAsync(CUdeviceptr, CUstream);
    cuMemFreeHost(*mut c_void);
    cuMemFree_v2(CUdeviceptr);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemHostAlloc(*mut *mut c_void, usize, u32);
    cuMemPoolCreate(*mut CUmemoryPool, *const CUmemPoolProps);
    cuMemPoolDestroy(CUmemoryPool);
    cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, *mut c_void);
    cuMemPoolTrimTo(CUmemoryPool, usize);
    cuMemcpy2DAsync_v2(*const CUDA_MEMCPY2D, CUstream);
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
    cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleGetGlobal_v2(*mut CUdeviceptr, *mut usize, CUmodule, *const c_char);
    cuModuleLoadDataEx(*mut CUmodule, *const c_void, u32, *mut CUjit_option, *mut *mut c_void);
    cuModuleUnload(CUmodule);
    cuPointerGetAttributes(u32, *mut CUpointer_attribute, *mut *mut c_void, CUdeviceptr);
    cuStreamCreateWithPriority(*mut CUstream, u32, i32);
    cuStreamDestroy_v2(CUstream);
    cuStreamIsCapturing(CUstream, *mut CUstreamCaptureStatus);
    cuStreamSynchronize(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, u32);
    cuThreadExchangeStreamCaptureMode(*mut CUstreamCaptureMode);
}

// Only parts of `cust` that we do not use call these. Some linkers want them all the same.
forward! {
    cuArray3DCreate_v2(*mut CUarray, *const CUDA_ARRAY3D_DESCRIPTOR);
    cuArray3DGetDescriptor_v2(*mut CUDA_ARRAY3D_DESCRIPTOR, CUarray);
    cuArrayDestroy(CUarray);
    cuCtxCreate_v2(*mut CUcontext, u32, CUdevice);
    cuCtxDestroy_v2(CUcontext);
    cuCtxGetApiVersion(CUcontext, *mut u32);
    cuCtxGetCacheConfig(*mut CUfunc_cache);
    cuCtxGetDevice(*mut CUdevice);
    cuCtxGetFlags(*mut u32);
    cuCtxGetLimit(*mut usize, CUlimit);
    cuCtxGetSharedMemConfig(*mut CUsharedconfig);
    cuCtxGetStreamPriorityRange(*mut i32, *mut i32);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuCtxSetCacheConfig(CUfunc_cache);
    cuCtxSetLimit(CUlimit, usize);
    cuCtxSetSharedMemConfig(CUsharedconfig);
    cuCtxSynchronize();
    cuDestroyExternalMemory(CUexternalMemory);
    cuDevicePrimaryCtxReset_v2(CUdevice);
    cuDevicePrimaryCtxSetFlags_v2(CUdevice, u32);
    cuFuncGetAttribute(*mut i32, CUfunction_attribute, CUfunction);
    cuFuncSetCacheConfig(CUfunction, CUfunc_cache);
    cuFuncSetSharedMemConfig(CUfunction, CUsharedconfig);
    cuGetErrorString(CUresult, *mut *const c_char);
    cuImportExternalMemory(*mut CUexternalMemory, *const CUDA_EXTERNAL_MEMORY_HANDLE_DESC);
    cuLinkComplete(CUlinkState, *mut *mut c_void, *mut usize);
    cuLinkCreate_v2(u32, *mut CUjit_option, *mut *mut c_void, *mut CUlinkState);
    cuLinkDestroy(CUlinkState);
    cuMemcpyHtoD_v2(CUdeviceptr, *const c_void, usize);
    cuModuleLoadData(*mut CUmodule, *const c_void);
    cuOccupancyAvailableDynamicSMemPerBlock(*mut usize, CUfunction, i32, i32);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut i32, CUfunction, i32, usize);
    cuOccupancyMaxPotentialBlockSize(*mut i32, *mut i32, CUfunction, CUoccupancyB2DSize, usize, i32);
    cuStreamGetFlags(CUstream, *mut u32);
    cuStreamGetPriority(CUstream, *mut i32);
    cuSurfObjectCreate(*mut CUsurfObject, *const CUDA_RESOURCE_DESC);
    cuSurfObjectDestroy(CUsurfObject);
    cuSurfObjectGetResourceDesc(*mut CUDA_RESOURCE_DESC, CUsurfObject);
    cuTexObjectCreate(
        *mut CUtexObject, *const CUDA_RESOURCE_DESC, *const CUDA_TEXTURE_DESC, *const CUDA_RESOURCE_VIEW_DESC
    );
    cuTexObjectDestroy(CUtexObject);
    cuTexObjectGetResourceDesc(*mut CUDA_RESOURCE_DESC, CUtexObject);
}
