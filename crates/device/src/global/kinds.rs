//! Markers that say what a view permits and how its elements lie.

use crate::sealed::Sealed;

/// What a view permits: [`ReadOnly`], [`ReadWrite`] or [`Atomic`].
pub trait Access: Sealed + 'static {
    /// Whether the launch may change the memory.
    #[doc(hidden)]
    const WRITES: bool;
}

/// An [`Access`] that permits plain reads.
pub trait Readable: Access {}

/// Reads of memory that nothing changes during the launch.
pub enum ReadOnly {}
/// Reads and writes of memory that belongs to one block.
pub enum ReadWrite {}
/// Atomic updates of memory that all blocks share.
pub enum Atomic {}

/// How a view's elements lie: [`Strided`] or [`Aligned`].
pub trait Alignment: Sealed + 'static {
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
        impl Sealed for $type {}

        impl $trait for $type {
            const $flag: bool = $value;
        }
    )+};
}

markers!(Access::WRITES: ReadOnly = false, ReadWrite = true, Atomic = true);
markers!(Alignment::ALIGNED: Strided = false, Aligned = true);

impl Readable for ReadOnly {}
impl Readable for ReadWrite {}
