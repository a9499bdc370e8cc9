//! `print!` and a panic's message on the GPU, where `core::fmt` cannot run: its calls are indirect.
//!
//! A thread writes the format string and its arguments as a record, and the host formats that.

#[cfg(target_arch = "nvptx64")]
mod gpu;
#[cfg(not(target_arch = "nvptx64"))]
mod read;
#[cfg(not(target_arch = "nvptx64"))]
mod render;
mod values;

#[cfg(target_arch = "nvptx64")]
pub use gpu::{in_const, panic_with, print_with};
#[cfg(not(target_arch = "nvptx64"))]
pub use read::{logged, render, rendered};
pub use values::{Print, Shown, ViaAxes, ViaNothing, ViaPrint};

/// What `#[kernel]` puts in place of `core`'s macros on the GPU. `rendered!` is `format!` by way of a record, for tests.
pub mod macros {
    pub use inbounds_macros::{assert, assert_eq, assert_ne, panic, rendered};
}

/// A record is a list of tokens. Each is this byte and a 64-bit number, which for text counts the bytes that follow.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Tag {
    /// Text: a format string, and the name of each of its arguments before that one's tokens.
    Format,
    Argument,
    /// Text: punctuation within an argument, and a string that is its value.
    Text,
    Str,
    Unsigned,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Bool,
    Char,
    /// Its two parts follow.
    Complex,
}

/// Where a record goes.
pub struct Writer {
    #[cfg(target_arch = "nvptx64")]
    place: gpu::Place,
    #[cfg(not(target_arch = "nvptx64"))]
    place: std::vec::Vec<u8>,
}

impl Writer {
    #[inline(always)]
    fn token(&mut self, tag: Tag, number: u64) {
        self.place.push(tag as u8);
        crate::unroll!(i in 0..8 => self.place.push((number >> (8 * i)) as u8));
    }

    #[inline(always)]
    pub fn text(&mut self, tag: Tag, text: &str) {
        self.token(tag, text.len() as u64);
        text.bytes().for_each(|byte| self.place.push(byte));
    }
}
