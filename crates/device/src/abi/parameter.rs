//! What the host knows of a kernel's parameters, to set up the simulator, to name what a fault is about, and to check
//! arguments whose types it learns only at run time.

use super::{FixedShared, Param};

/// One parameter, in the order of the signature.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    /// How many of the launch's words it takes.
    pub words: usize,
    pub holds: Holds,
    pub takes: Takes,
}

impl Parameter {
    pub const fn of<'a, P: Param<'a>>(name: &'static str) -> Self {
        Self { name, words: P::WORDS, holds: P::HOLDS, takes: P::TAKES }
    }

    pub const fn shared<'a, S: FixedShared<'a>>(name: &'static str) -> Self {
        Self { name, words: 0, holds: S::HOLDS, takes: Takes::Nothing }
    }
}

/// The argument that a parameter needs.
#[derive(Clone, Copy)]
pub enum Takes {
    Nothing,
    /// So many bytes, of the type of this name.
    Value {
        name: &'static str,
        bytes: usize,
    },
    /// Elements of this name. [`Holds::View`] has the axes.
    Array {
        name: &'static str,
        part: Part,
        is_aligned: bool,
        writes: bool,
    },
    /// The blocks of a `Grid`.
    Blocks,
    /// That of a `SharedSlice`.
    Length,
}

/// What a block gets of an array.
#[derive(Clone, Copy)]
pub enum Part {
    Whole,
    /// A tile, whose extents the signature may fix.
    Tile(Option<&'static [usize]>),
    /// A `BulkView`.
    Bulk,
    /// A `TileQueue` with tiles of these rows and columns.
    Queue([usize; 2]),
}

/// The memory that a parameter reaches.
#[derive(Clone, Copy)]
pub enum Holds {
    Nothing,
    /// Its words start with a `RawView`, after a flag if it is optional.
    View {
        axes: &'static [&'static str],
        element: usize,
        is_optional: bool,
        sharing: Sharing,
    },
    /// A shared array of fixed size.
    Shared {
        bytes: usize,
        depths: Depths,
    },
    /// Its word counts items of these bytes.
    SharedSlice {
        item: usize,
        depths: Depths,
    },
}

/// The size of the items at one depth of nested arrays, counted from the outside, if there is such a depth.
pub type Depths = fn(usize) -> Option<usize>;

/// How the blocks of a launch share a view.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// None sees what another writes.
    Apart,
    Atomic,
    Scattered,
}

impl Holds {
    pub(super) const fn optional(mut self) -> Self {
        if let Self::View { is_optional, .. } = &mut self {
            *is_optional = true;
        }
        self
    }
}
