//! Kernels in a shared library that a program loads at run time. It is not a stable interface.
//!
//! The library holds the kernels' PTX and a simulator of its own, and no runtime. Its compiler need not be the
//! program's, so only C's types pass between the two. Both must be built from the same sources of inbounds.
//!
//! The library's crate calls [`export!`], and its build script sets `INBOUNDS_LISTS_KERNELS` for the compiler. The
//! program calls [`import`].

mod description;
mod simulate;

pub use simulate::Stop;

use description::{Description, List};
use inbounds_device::abi::{Code, Simulation};
#[doc(hidden)]
pub use inventory;

/// In the library this crate stands in for `inbounds` and `inbounds_runtime`, as `inbounds-device` does on the GPU.
pub mod kernel {
    pub use inbounds_device::*;
}

/// One instance of a kernel, as `#[kernel]` lists it.
#[doc(hidden)]
pub struct Listed(pub fn() -> &'static Code);

inventory::collect!(Listed);

#[doc(hidden)]
#[macro_export]
macro_rules! list {
    ($code:expr) => {
        $crate::inventory::submit!($crate::Listed($code));
    };
}

/// The name of a library's one function.
pub const SYMBOL: &str = "inbounds_kernels";

/// Defines the function called [`SYMBOL`].
#[macro_export]
macro_rules! export {
    () => {
        #[unsafe(no_mangle)]
        extern "C" fn inbounds_kernels() -> $crate::Exports {
            $crate::Exports::gather()
        }
    };
}

/// What that function returns.
#[repr(C)]
pub struct Exports {
    kernels: List<'static, Description>,
    simulate: simulate::Entry,
}

impl Exports {
    #[doc(hidden)]
    pub fn gather() -> Self {
        let kernels = inventory::iter::<Listed>().map(|Listed(code)| Description::of(code()));
        Self { kernels: List::leak(kernels), simulate: simulate::entry }
    }
}

/// One instance of a kernel in a library.
#[derive(Clone, Copy)]
pub struct Kernel {
    /// All that a launch on a GPU needs. The program's own simulator cannot run it.
    pub code: &'static Code,
    /// The address of the library's own `Code`.
    original: usize,
    simulate: simulate::Entry,
}

impl Kernel {
    /// Runs `launch` on the library's simulator, and with `checked` looks for races too.
    ///
    /// # Safety
    /// `launch` must have been checked for this kernel.
    pub unsafe fn simulate(&self, launch: &Simulation<'_>, checked: bool) -> Result<(), Stop> {
        // SAFETY: the caller's promise, and both are of the library that `import` was given.
        unsafe { simulate::call(self.simulate, self.original, launch, checked) }
    }
}

/// The kernels of a library.
///
/// # Safety
/// `exports` must come from a library that was built from these sources, and is never unloaded.
pub unsafe fn import(exports: Exports) -> Vec<Kernel> {
    let kernel = |description: &Description| Kernel {
        code: Box::leak(Box::new(description.to_code())),
        original: description.original,
        simulate: exports.simulate,
    };
    exports.kernels.get().iter().map(kernel).collect()
}
