//! The typed launch.

mod arguments;
mod binder;
mod blocks;
mod bulk;
pub(crate) mod untyped;

pub use arguments::{Argument, Arguments, Tiled};
pub use blocks::Blocks;

use crate::{Device, Result};
use binder::Binder;
use inbounds_device::abi::{Describe, Descriptor};

/// A function marked `#[kernel]`, with any generic arguments filled in.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a kernel", label = "mark it `#[kernel]`")]
pub trait Kernel {
    /// The tuple of the parameters that take an argument.
    type Params;

    #[doc(hidden)]
    fn describe(self) -> Descriptor<Self::Params>;
}

impl<P, F: FnOnce(&'static Describe) -> Descriptor<P>> Kernel for F {
    type Params = P;

    fn describe(self) -> Descriptor<P> {
        self(&Describe)
    }
}

impl Device {
    /// Checks `arguments` against the kernel's signature, and queues a block for each tile, or those of a [`Blocks`].
    ///
    /// ```
    /// use inbounds_runtime::ndarray::array;
    /// use inbounds_runtime::kernel::prelude::*;
    ///
    /// #[kernel(threads = 256)]
    /// fn axpy(a: f32, x: View<f32, (Row, Col)>, y: TileMut<f32, (Row, Col)>) {
    ///     for cell in y.cells() {
    ///         cell.set(a * x.get(cell.index()) + cell.get());
    ///     }
    /// }
    ///
    /// let device = inbounds_runtime::Device::checking_simulator();
    /// let x = device.upload(&array![[1.0, 2.0], [3.0, 4.0]])?;
    /// let mut y = device.upload(&array![[10.0, 10.0], [20.0, 20.0]])?;
    /// device.launch(axpy, (2.0, x.view().transposed(), y.view_mut()))?;
    /// assert_eq!(y.download()?, array![[12.0, 16.0], [24.0, 28.0]]);
    /// # Ok::<(), inbounds_runtime::Error>(())
    /// ```
    ///
    /// A wrong type, rank, count or mutability does not compile. It is an error if two axes of one
    /// name differ in extent, a view is on another device or not aligned as its parameter says, the
    /// tiled arguments differ in their number of tiles or in how they cut an axis, or shared memory does not fit.
    ///
    /// Block `b` gets tile `b` of each tiled argument. A fault while the kernel runs comes back from
    /// the next [`sync`](Self::sync) or download.
    pub fn launch<K: Kernel>(&self, kernel: K, arguments: impl Arguments<K::Params>) -> Result<()> {
        let code = kernel.describe().code();
        let mut binder = Binder::new(self, code);
        let bound = binder.check_device().and_then(|()| arguments.bind_all(&mut binder));
        // SAFETY: `Arguments<K::Params>` binds one argument for each parameter of `code`, in order and
        // of its type. The borrows that they hold last until this function returns.
        let queued = bound.and_then(|()| unsafe { binder.submit() });
        queued.map_err(|error| error.within(format_args!("kernel {}", code.name)))
    }
}
