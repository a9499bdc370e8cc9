//! Markers that say what a view permits and how its elements lie.

use crate::sealed::Builtin;

/// What a view permits: [`ReadOnly`], [`ReadWrite`], [`Atomic`] or [`Scattered`].
pub trait Access: Builtin + 'static {
    /// Whether the launch may change the memory.
    #[doc(hidden)]
    const WRITES: bool;
}

/// An [`Access`] that permits plain reads.
pub trait Readable: Access {}

/// An [`Access`] that permits atomics: all but [`ReadOnly`].
#[diagnostic::on_unimplemented(
    message = "a `{Self}` view cannot be changed",
    note = "take an `AtomicView`"
)]
pub trait Changeable: Access {}

/// An [`Access`] that permits plain writes.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` view has no plain writes",
    note = "take a `TileMut` or a `ScatterView`"
)]
pub trait Writable: Readable + Changeable {}

/// Reads of memory that nothing changes during the launch.
pub enum ReadOnly {}
/// Reads and writes of memory that belongs to one block.
pub enum ReadWrite {}
/// Atomic updates of memory that all blocks share.
pub enum Atomic {}
/// Reads and writes of memory that all blocks share.
pub enum Scattered {}

/// How a view's elements lie: [`Strided`] or [`Aligned`].
pub trait Alignment: Builtin + 'static {
    /// Whether this is [`Aligned`].
    #[doc(hidden)]
    const ALIGNED: bool;
}

/// Any strides.
pub enum Strided {}
/// The last axis is contiguous, and each row starts and ends on a 16-byte boundary. This allows
/// vector access.
pub enum Aligned {}

macro_rules! markers {
    ($trait:ident::$flag:ident: $($type:ident = $value:literal),+) => {$(
        impl Builtin for $type {}

        impl $trait for $type {
            const $flag: bool = $value;
        }
    )+};
}

markers!(Access::WRITES: ReadOnly = false, ReadWrite = true, Atomic = true, Scattered = true);
markers!(Alignment::ALIGNED: Strided = false, Aligned = true);

impl Readable for ReadOnly {}
impl Readable for ReadWrite {}
impl Readable for Scattered {}
impl Changeable for ReadWrite {}
impl Changeable for Atomic {}
impl Changeable for Scattered {}
impl Writable for ReadWrite {}
impl Writable for Scattered {}
