//! Checks each argument against the ones before it, and encodes it.

use super::blocks::{Blocks, Kind};
use crate::backend::{Allocation, Launch, Step};
use crate::device::{Buffer, Hold};
use crate::{Device, Element, Error, ErrorKind, Result, TensorView, graph};
use inbounds_device::abi::{Code, Holds, RawView, Words, encode_tiling, shared_footprint};
use inbounds_index::{Axes, Col, Layout, Row, Tiling};
use inbounds_sim::{Address, Memory};
use std::marker::PhantomData;
use std::sync::Arc;

/// The grid has one dimension, which CUDA limits to this.
pub(super) const MAX_BLOCKS: usize = i32::MAX as usize;

/// The elements that a thread gets when the launch chooses the tile.
const ELEMENTS_PER_THREAD: usize = 4;

/// A launch being put together. No other crate can name this type.
#[allow(unreachable_pub, reason = "a sealed trait's method takes it")]
pub struct Binder<'a> {
    pub(super) device: &'a Device,
    code: &'static Code,
    pub(super) words: Words,
    /// The number of the parameter being bound.
    pub(super) param: usize,
    memories: Vec<Arc<Memory>>,
    /// The buffers so far, if the launch goes into a graph.
    holds: Option<Vec<Hold>>,
    /// Each axis name so far, with its extent and the parameter that it was first seen in.
    extents: Vec<(&'static str, usize, &'static str)>,
    /// The number of tiles, and the parameter that set it.
    blocks: Option<(usize, &'static str)>,
    /// The argument for a `Grid`, and its parameter. Its count waits for the size of shared memory.
    grid: Option<(Blocks, usize)>,
    /// Each axis so far that has several tiles, with the parameter that it is in.
    cuts: Vec<(&'static str, Cut, &'static str)>,
    shared_bytes: usize,
}

/// How an axis is shared out.
#[derive(PartialEq)]
struct Cut {
    /// A tile's extent along it.
    extent: usize,
    /// How many blocks in a row get the same part.
    blocks: usize,
}

/// An array argument. `A` gives only its rank, and `axes` has the parameter's names for them.
#[derive(Clone, Copy)]
pub(super) struct Array<'a, A, const N: usize> {
    // Invariant: as for a `TensorView`.
    pub(super) device: &'a Device,
    pub(super) buffer: &'a Buffer,
    pub(super) layout: Layout<N>,
    /// The name and the size of an element.
    pub(super) element: (&'static str, usize),
    pub(super) axes: &'static [&'static str],
    pub(super) rank: PhantomData<A>,
}

impl<'a, T: Element, const N: usize> TensorView<'a, T, N> {
    pub(super) fn along<A: Axes>(self) -> Array<'a, A, N> {
        Array {
            device: self.device(),
            buffer: self.buffer(),
            layout: self.layout(),
            element: (T::NAME, size_of::<T>()),
            axes: A::NAMES,
            rank: PhantomData,
        }
    }
}

/// `layout` with its first element at `base` plus its offset.
fn raw_view<A: Axes<Array = [usize; N]>, const N: usize>(
    base: u64,
    layout: Layout<N>,
    size: usize,
) -> RawView<A> {
    RawView {
        address: base + (layout.offset() * size) as u64,
        shape: layout.shape(),
        // Only the stride of an axis that no index steps along can wrap.
        strides: layout.strides().map(|stride| (stride as usize).wrapping_mul(size)),
    }
}

macro_rules! is_aligned {
    ($rank:literal, $axes:ty) => {
        impl<T: Element> TensorView<'_, T, $rank> {
            /// Whether a kernel can take it as [`Aligned`](inbounds_device::Aligned).
            pub fn is_aligned(&self) -> bool {
                let size = size_of::<T>();
                raw_view::<$axes, $rank>(0, self.layout(), size).aligned(size).is_some()
            }
        }
    };
}

is_aligned!(2, (Row, Col));
is_aligned!(3, (Row, Row, Col));

impl<'a> Binder<'a> {
    pub(super) fn new(device: &'a Device, code: &'static Code) -> Self {
        Self {
            device,
            code,
            words: Words::default(),
            param: 0,
            memories: Vec::new(),
            holds: graph::is_recording().then(Vec::new),
            extents: Vec::with_capacity(12),
            blocks: None,
            grid: None,
            cuts: Vec::new(),
            shared_bytes: code.spec.shared_bytes,
        }
    }

    /// Refuses a kernel for Hopper on another GPU.
    pub(super) fn check_device(&self) -> Result<()> {
        let info = self.device.info();
        if info.hopper || !self.code.spec.hopper {
            return Ok(());
        }
        let message = format!(
            "it is marked `hopper`, and {info} does not run sm_90a code: see `DeviceInfo::hopper`"
        );
        Err(Error::new(ErrorKind::Unavailable, message))
    }

    pub(super) fn name(&self) -> &'static str {
        let parameters = self.code.parameters.iter();
        let mut bound =
            parameters.filter(|parameter| !matches!(parameter.holds, Holds::Shared { .. }));
        bound.nth(self.param).expect("each argument has its parameter").name
    }

    pub(super) fn view<A: Axes<Array = [usize; N]>, const N: usize>(
        &mut self,
        array: Array<'_, A, N>,
        aligned: bool,
    ) -> Result<RawView<A>> {
        let (name, Array { device, buffer, layout, element: (element, size), axes, .. }) =
            (self.name(), array);
        self.device.check_holds(format_args!("`{name}`"), device)?;
        for (axis, extent) in axes.iter().zip(layout.shape()) {
            self.match_extent(axis, extent, &layout.shape())?;
        }
        if let Some(holds) = &mut self.holds {
            holds.push(buffer.hold());
        }
        let base = match buffer.allocation() {
            Allocation::Cuda(address) => *address,
            Allocation::Simulated(memory) => Address::global(self.slot(memory), 0).0,
        };
        let mut raw = raw_view::<A, N>(base, layout, size);
        if aligned {
            raw = raw.aligned(size).ok_or_else(|| {
                let message = format!(
                    "`{name}` must be contiguous along its last axis, with each row starting and \
                     ending on a 16-byte boundary, but it is {element} with {layout}"
                );
                Error::new(ErrorKind::Alignment, message)
            })?;
        }
        raw.encode(&mut self.words);
        Ok(raw)
    }

    fn slot(&mut self, memory: &Arc<Memory>) -> usize {
        self.memories.iter().position(|known| Arc::ptr_eq(known, memory)).unwrap_or_else(|| {
            self.memories.push(Arc::clone(memory));
            self.memories.len() - 1
        })
    }

    fn match_extent(&mut self, axis: &'static str, extent: usize, shape: &[usize]) -> Result<()> {
        let name = self.name();
        match self.extents.iter().find(|(known, ..)| *known == axis) {
            None => self.extents.push((axis, extent, name)),
            Some(&(_, known, _)) if known == extent => {}
            Some((_, known, first)) => {
                let message = format!(
                    "`{name}` is {shape:?}, which makes axis {axis} {extent} long, but in `{first}` \
                     it is {known}: axes of one name must have one extent"
                );
                return Err(Error::new(ErrorKind::Shape, message));
            }
        }
        Ok(())
    }

    /// Binds a view of which each block gets one tile: of extents `tile`, or else of our choice.
    pub(super) fn tiles<A: Axes<Array = [usize; N]>, const N: usize>(
        &mut self,
        array: Array<'_, A, N>,
        aligned: bool,
        tile: Option<&[usize]>,
    ) -> Result<()> {
        let raw = self.view(array, aligned)?;
        let (name, shape) = (self.name(), array.layout.shape());
        let tile = match tile {
            Some(tile) => std::array::from_fn(|axis| tile[axis]),
            None => default_tile(shape, self.code.spec.threads * ELEMENTS_PER_THREAD),
        };
        let tiling = Tiling::new(shape, tile)?;
        let (count, counts) = (tiling.len(), tiling.counts());
        if aligned && counts[N - 1] > 1 && !(tile[N - 1] * array.element.1).is_multiple_of(16) {
            let message =
                format!("tiles {tile:?} of `{name}` would not all start on a 16-byte boundary");
            return Err(Error::new(ErrorKind::Alignment, message));
        }
        let cut = || format!("`{name}` is {shape:?}, which makes {count} tiles of {tile:?}");
        if count > MAX_BLOCKS {
            let message =
                format!("{}, and a launch has at most {MAX_BLOCKS}: use larger tiles", cut());
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.require_blocks(count, cut)?;
        self.match_cuts(array.axes, &tile, &counts)?;
        encode_tiling(&raw, &tiling, &mut self.words);
        Ok(())
    }

    /// Sets the number of blocks, unless an earlier argument has set another. `why` explains `count`.
    pub(super) fn require_blocks(&mut self, count: usize, why: impl Fn() -> String) -> Result<()> {
        let name = self.name();
        let &mut (blocks, first) = self.blocks.get_or_insert((count, name));
        if blocks == count {
            return Ok(());
        }
        let message =
            format!("{}, but `{first}` has {blocks}: each block needs one of each", why());
        Err(Error::new(ErrorKind::Shape, message))
    }

    /// Requires a block to get the same part of an axis in each argument that cuts it.
    fn match_cuts(
        &mut self,
        axes: &[&'static str],
        tile: &[usize],
        counts: &[usize],
    ) -> Result<()> {
        let (name, earlier) = (self.name(), self.cuts.len());
        for (index, &axis) in axes.iter().enumerate().filter(|&(index, _)| counts[index] > 1) {
            let cut = Cut { extent: tile[index], blocks: counts[index + 1..].iter().product() };
            let mut known = self.cuts[..earlier].iter().filter(|(known, ..)| *known == axis);
            if let Some((.., first)) = known.clone().next()
                && !known.any(|(_, known, _)| *known == cut)
            {
                let message = format!(
                    "a block would get different parts of axis {axis} in `{first}` and `{name}`: give \
                     them one order of axes and one tile, or take the input as a `View` and window it"
                );
                return Err(Error::new(ErrorKind::Shape, message));
            }
            self.cuts.push((axis, cut, name));
        }
        Ok(())
    }

    /// Starts an optional view of so many `words`. Zeros stand for an empty one.
    pub(super) fn optional(&mut self, is_given: bool, words: usize) {
        self.words.push(is_given.into());
        if !is_given {
            (0..words).for_each(|_| self.words.push(0));
        }
    }

    pub(super) fn grid(&mut self, blocks: Blocks) -> Result<()> {
        self.words.push(0);
        match self.grid.replace((blocks, self.param)) {
            Some((first, _)) if first != blocks => {
                Err(Error::new(ErrorKind::Value, "it takes two `Grid`s, and their `Blocks` differ"))
            }
            _ => Ok(()),
        }
    }

    fn count_grid(&mut self) -> Result<()> {
        let Some((Blocks { most, kind }, param)) = self.grid else {
            return Ok(());
        };
        let room = match kind {
            Kind::Exactly => most,
            _ => self.device.backend().resident_blocks(self.code, self.shared_bytes)?,
        };
        let count = if kind == Kind::Resident { most.min(room) } else { most };
        self.param = param;
        let name = self.name();
        let given = || format!("`{name}` has {count} blocks");
        if count > room {
            let message = format!(
                "{} together, and {} runs {room} at once: let each take more work",
                given(),
                self.device.info()
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        if count > MAX_BLOCKS {
            let message = format!(
                "{}, and a launch has at most {MAX_BLOCKS}: let each take more work",
                given()
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.require_blocks(count, given)
    }

    pub(super) fn shared_slice(&mut self, len: usize, item_bytes: usize) {
        let footprint = shared_footprint(len.saturating_mul(item_bytes));
        self.shared_bytes = self.shared_bytes.saturating_add(footprint);
        self.words.push(len);
    }

    /// Settles the number of blocks, which may be 0, once every argument is bound.
    pub(super) fn count_blocks(&mut self) -> Result<usize> {
        let (shared_bytes, info) = (self.shared_bytes, self.device.info());
        if shared_bytes > info.shared_bytes {
            let limit = info.shared_bytes;
            let message = format!(
                "it needs {shared_bytes} bytes of shared memory, and {info} allows {limit}"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.count_grid()?;
        self.blocks.map(|(blocks, _)| blocks).ok_or_else(|| {
            let message =
                "every tile argument is `None`, and one must say how many blocks there are";
            Error::new(ErrorKind::Value, message)
        })
    }

    /// The launch of so many `blocks`.
    pub(super) fn launch(&self, blocks: usize) -> Launch<'_> {
        let (code, shared_bytes, words) = (self.code, self.shared_bytes, self.words.as_slice());
        assert_eq!(words.len(), code.spec.words, "the encoding and the decoding disagree");
        let (blocks, memories) = (blocks as u32, self.memories.clone());
        let is_cooperative = self.grid.is_some_and(|(blocks, _)| blocks.kind == Kind::Together);
        Launch { code, blocks, is_cooperative, shared_bytes, words: words.into(), memories }
    }

    /// Queues the launch.
    ///
    /// # Safety
    /// Each parameter of the kernel must have been bound, in order and with its type. Whatever the
    /// kernel may write must be borrowed mutably, and the rest shared, until this returns.
    pub(super) unsafe fn submit(&mut self) -> Result<()> {
        let step = match self.count_blocks()? {
            0 => return Ok(()),
            blocks => Step::Launch(self.launch(blocks)),
        };
        // SAFETY: the caller's promise, and every view fits a buffer of this queue.
        unsafe { self.device.queue().submit(step, self.holds.as_deref().unwrap_or_default()) }
    }
}

/// A tile of about `budget` elements that is as long as it can be along the last axes.
fn default_tile<const N: usize>(shape: [usize; N], mut budget: usize) -> [usize; N] {
    let mut tile = [1; N];
    for axis in (0..N).rev() {
        tile[axis] = shape[axis].clamp(1, budget);
        budget /= tile[axis];
    }
    tile
}
