//! Finds the GPU.

use libloading::Library;

pub(crate) const FEATURE: &str = "--features=inbounds/cuda";

/// The compute capability of each GPU that the NVIDIA driver has, if there is one: 90 for sm_90.
pub(crate) fn capabilities() -> Vec<i32> {
    const MAJOR: u32 = 75;
    const MINOR: u32 = 76;
    let probe = || -> Result<_, libloading::Error> {
        let file = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
        // SAFETY: the driver is safe to load and is never unloaded, and these are its functions' types.
        unsafe {
            let driver = Box::leak(Box::new(Library::new(file)?));
            driver.get::<unsafe extern "C" fn(u32) -> i32>(b"cuInit")?(0);
            let get = driver
                .get::<unsafe extern "C" fn(*mut i32, u32, i32) -> i32>(b"cuDeviceGetAttribute")?;
            let of_gpu = |gpu| {
                let (mut major, mut minor) = (0, 0);
                (get(&mut major, MAJOR, gpu) == 0 && get(&mut minor, MINOR, gpu) == 0)
                    .then_some(10 * major + minor)
            };
            Ok((0..).map_while(of_gpu).collect())
        }
    };
    probe().unwrap_or_default()
}

pub(crate) fn gpu_present() -> bool {
    !capabilities().is_empty()
}
