//! What `#[kernel]` hands the host.

use super::{Parameter, Spec};
use core::marker::PhantomData;

/// One compiled instance of a kernel.
pub struct Code {
    /// As errors show it.
    pub name: &'static str,
    /// The PTX entry's symbol.
    pub entry: &'static str,
    pub parameters: &'static [Parameter],
    pub spec: Spec,
    /// One thread of the kernel, for the simulator. It asks what [`Frame::new`](super::Frame::new) does.
    pub simulate: unsafe fn(&[u64]),
    /// A PTX module for each compute capability (75 for sm_75), in rising order. Each is deflated.
    pub ptx: &'static [(u32, &'static [u8])],
}

/// The instances of a kernel that exist.
///
/// # Safety
/// `code` must return the code of this very instance.
#[diagnostic::on_unimplemented(
    message = "this instance of the kernel is not compiled",
    note = "list its generic arguments in `#[kernel(instances(...))]`"
)]
pub unsafe trait Compiled {
    fn code() -> &'static Code;
}

/// `#[kernel]` leaves a function from `&'static Describe` to a [`Descriptor`] in the kernel's place.
/// The reference gives the elided lifetimes of the parameter types a value.
pub struct Describe;

/// A kernel whose parameters, less its fixed shared arrays, are the tuple `P`.
pub struct Descriptor<P> {
    code: &'static Code,
    params: PhantomData<fn(P) -> P>,
}

impl<P> Descriptor<P> {
    /// # Safety
    /// `code.simulate` and the entries in `code.ptx` must take exactly the parameters `P` from their
    /// frame, and `code.spec` must describe them.
    pub unsafe fn new(code: &'static Code) -> Self {
        Self { code, params: PhantomData }
    }

    pub fn code(&self) -> &'static Code {
        self.code
    }
}
