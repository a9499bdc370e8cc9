//! The types that the GPU can print.

use super::{Tag, Writer};
use crate::index::Axes;
use crate::{Complex, Float, bf16, f16};

/// Writes itself as `Debug` would show it.
pub trait Print {
    fn write_record(&self, out: &mut Writer);
}

macro_rules! prints {
    ($([$($generic:tt)*] $type:ty => |$value:pat_param, $out:ident| $body:expr;)+) => {$(
        impl<$($generic)*> Print for $type {
            #[inline(always)]
            fn write_record(&self, $out: &mut Writer) {
                let $value = self;
                $body;
            }
        }
    )+};
}

/// Writes `items`, which are text or values in braces.
macro_rules! spell {
    ($out:ident: $($item:tt)+) => {{ $(spell!(@ $out $item);)+ }};
    (@ $out:ident { $value:expr }) => { $value.write_record($out) };
    (@ $out:ident $text:literal) => { $out.text(Tag::Text, $text) };
}

prints! {
    [] u8 => |&x, out| out.token(Tag::Unsigned, x.into());
    [] u16 => |&x, out| out.token(Tag::Unsigned, x.into());
    [] u32 => |&x, out| out.token(Tag::Unsigned, x.into());
    [] u64 => |&x, out| out.token(Tag::Unsigned, x);
    [] usize => |&x, out| out.token(Tag::Unsigned, x as u64);
    [] i8 => |&x, out| out.token(Tag::I8, x as u64);
    [] i16 => |&x, out| out.token(Tag::I16, x as u64);
    [] i32 => |&x, out| out.token(Tag::I32, x as u64);
    [] i64 => |&x, out| out.token(Tag::I64, x as u64);
    [] isize => |&x, out| out.token(Tag::I64, x as u64);
    [] bf16 => |x, out| x.widen().write_record(out);
    [] f16 => |x, out| x.widen().write_record(out);
    [] f32 => |x, out| out.token(Tag::F32, x.to_bits().into());
    [] f64 => |x, out| out.token(Tag::F64, x.to_bits());
    [] bool => |&x, out| out.token(Tag::Bool, x.into());
    [] char => |&x, out| out.token(Tag::Char, x.into());
    [] str => |x, out| out.text(Tag::Str, x);
    [T: Print + ?Sized] &T => |x, out| (**x).write_record(out);
    [T: Print] Complex<T> => |x, out| {
        out.token(Tag::Complex, 0);
        spell!(out: {x.re} {x.im})
    };
    [T: Print] Option<T> => |x, out| match x {
        Some(x) => spell!(out: "Some(" {x} ")"),
        None => spell!(out: "None"),
    };
    [T: Print, E: Print] Result<T, E> => |x, out| match x {
        Ok(x) => spell!(out: "Ok(" {x} ")"),
        Err(x) => spell!(out: "Err(" {x} ")"),
    };
    [A: Print, B: Print] (A, B) => |(a, b), out| spell!(out: "(" {a} ", " {b} ")");
    [A: Print, B: Print, C: Print] (A, B, C) => |(a, b, c), out| spell!(out: "(" {a} ", " {b} ", " {c} ")");
    [A: Print, B: Print, C: Print, D: Print] (A, B, C, D) => |(a, b, c, d), out| {
        spell!(out: "(" {a} ", " {b} ", " {c} ", " {d} ")")
    };
    [T: Print, const N: usize] [T; N] => |x, out| x.as_slice().write_record(out);
    [T: Print] [T] => |items, out| {
        spell!(out: "[");
        for (i, item) in items.iter().enumerate() {
            out.text(Tag::Text, if i == 0 { "" } else { ", " });
            item.write_record(out);
        }
        spell!(out: "]")
    };
}

/// An argument. `(&&&Shown(x)).show(out)` takes the first of these traits that its type allows.
pub struct Shown<'a, T: ?Sized>(pub &'a T);

pub trait ViaPrint {
    fn show(&self, out: &mut Writer);
}

impl<T: Print + ?Sized> ViaPrint for &&Shown<'_, T> {
    #[inline(always)]
    fn show(&self, out: &mut Writer) {
        self.0.write_record(out);
    }
}

pub trait ViaAxes {
    fn show(&self, out: &mut Writer);
}

impl<A: Axes> ViaAxes for &Shown<'_, A> {
    #[inline(always)]
    fn show(&self, out: &mut Writer) {
        let positions = self.0.to_array();
        for (axis, name) in A::NAMES.iter().enumerate() {
            out.text(
                Tag::Text,
                if axis > 0 {
                    ", "
                } else if A::RANK > 1 {
                    "("
                } else {
                    ""
                },
            );
            out.text(Tag::Text, name);
            spell!(out: "(" {positions.as_ref()[axis]} ")");
        }
        out.text(Tag::Text, if A::RANK > 1 { ")" } else { "" });
    }
}

pub trait ViaNothing {
    fn show(&self, out: &mut Writer);
}

impl<T: ?Sized> ViaNothing for Shown<'_, T> {
    #[inline(always)]
    fn show(&self, out: &mut Writer) {
        spell!(out: "?");
    }
}
