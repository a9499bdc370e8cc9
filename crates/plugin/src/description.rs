//! A kernel's `Code` in C's types, and back.

use inbounds_device::abi::{Code, Holds, Parameter, Part, Sharing, Spec, Takes};
use std::marker::PhantomData;

/// A slice.
#[repr(C)]
pub(crate) struct List<'a, T> {
    start: *const T,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T> List<'a, T> {
    pub(crate) fn of(items: &'a [T]) -> Self {
        Self { start: items.as_ptr(), len: items.len(), borrow: PhantomData }
    }

    pub(crate) fn leak(items: impl Iterator<Item = T>) -> Self {
        Self::of(Vec::from_iter(items).leak())
    }

    pub(crate) fn get(&self) -> &'a [T] {
        // SAFETY: `of` took both from a slice that lives for `'a`.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

#[repr(C)]
struct Text(List<'static, u8>);

impl Text {
    fn of(text: &'static str) -> Self {
        Self(List::of(text.as_bytes()))
    }

    fn get(&self) -> &'static str {
        str::from_utf8(self.0.get()).expect("it was a `str`")
    }
}

#[repr(C)]
pub(crate) struct Description {
    /// The address of the `Code`.
    pub(crate) original: usize,
    name: Text,
    entry: Text,
    spec: Spec,
    parameters: List<'static, Described>,
    ptx: List<'static, Module>,
}

#[repr(C)]
struct Module(u32, List<'static, u8>);

/// A [`Parameter`], less what only the simulator needs.
#[repr(C)]
struct Described {
    name: Text,
    words: usize,
    kind: Kind,
}

#[repr(C, u8)]
enum Kind {
    Shared,
    Value(Text, usize),
    Array(Array),
    Blocks,
    /// With the size of an item.
    Length(usize),
}

#[repr(C)]
struct Array {
    name: Text,
    element: usize,
    axes: List<'static, Text>,
    cut: Cut,
    is_optional: bool,
    is_aligned: bool,
    writes: bool,
}

/// A [`Part`].
#[repr(C, u8)]
enum Cut {
    Whole,
    AnyTile,
    Tile(List<'static, usize>),
    Bulk,
    Queue([usize; 2]),
}

impl Description {
    pub(crate) fn of(code: &'static Code) -> Self {
        Self {
            original: std::ptr::from_ref(code).expose_provenance(),
            name: Text::of(code.name),
            entry: Text::of(code.entry),
            spec: code.spec,
            parameters: List::leak(code.parameters.iter().map(Described::of)),
            ptx: List::leak(code.ptx.iter().map(|&(gpu, packed)| Module(gpu, List::of(packed)))),
        }
    }

    pub(crate) fn to_code(&self) -> Code {
        let modules = self.ptx.get().iter().map(|Module(gpu, packed)| (*gpu, packed.get()));
        Code {
            name: self.name.get(),
            entry: self.entry.get(),
            parameters: Vec::from_iter(self.parameters.get().iter().map(Described::to_parameter))
                .leak(),
            spec: self.spec,
            simulate: |_| unreachable!("a library's kernel runs on that library's simulator"),
            ptx: Vec::from_iter(modules).leak(),
        }
    }
}

impl Described {
    fn of(&Parameter { name, words, holds, takes }: &Parameter) -> Self {
        let kind = match (takes, holds) {
            (Takes::Value { name, bytes }, _) => Kind::Value(Text::of(name), bytes),
            (
                Takes::Array { name, part, is_aligned, writes },
                Holds::View { axes, element, is_optional, .. },
            ) => {
                let cut = match part {
                    Part::Whole => Cut::Whole,
                    Part::Tile(None) => Cut::AnyTile,
                    Part::Tile(Some(extents)) => Cut::Tile(List::of(extents)),
                    Part::Bulk => Cut::Bulk,
                    Part::Queue(tile) => Cut::Queue(tile),
                };
                let (name, axes) = (Text::of(name), List::leak(axes.iter().copied().map(Text::of)));
                Kind::Array(Array { name, element, axes, cut, is_optional, is_aligned, writes })
            }
            (Takes::Blocks, _) => Kind::Blocks,
            (_, Holds::SharedSlice { item, .. }) => Kind::Length(item),
            _ => Kind::Shared,
        };
        Self { name: Text::of(name), words, kind }
    }

    fn to_parameter(&self) -> Parameter {
        let (takes, holds) = match self.kind {
            Kind::Shared => (Takes::Nothing, Holds::Shared { bytes: 0, depths: |_| None }),
            Kind::Value(ref name, bytes) => {
                (Takes::Value { name: name.get(), bytes }, Holds::Nothing)
            }
            Kind::Array(Array {
                ref name,
                element,
                ref axes,
                ref cut,
                is_optional,
                is_aligned,
                writes,
            }) => {
                let part = match cut {
                    Cut::Whole => Part::Whole,
                    Cut::AnyTile => Part::Tile(None),
                    Cut::Tile(extents) => Part::Tile(Some(extents.get())),
                    Cut::Bulk => Part::Bulk,
                    &Cut::Queue(tile) => Part::Queue(tile),
                };
                let axes = Vec::from_iter(axes.get().iter().map(Text::get)).leak();
                (
                    Takes::Array { name: name.get(), part, is_aligned, writes },
                    Holds::View { axes, element, is_optional, sharing: Sharing::Apart },
                )
            }
            Kind::Blocks => (Takes::Blocks, Holds::Nothing),
            Kind::Length(item) => (Takes::Length, Holds::SharedSlice { item, depths: |_| None }),
        };
        Parameter { name: self.name.get(), words: self.words, holds, takes }
    }
}
