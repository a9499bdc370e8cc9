//! The number of blocks, for a kernel that takes a `Grid`.

/// The argument for a [`Grid`](inbounds_device::Grid): how many blocks to launch.
///
/// ```
/// use inbounds_runtime::kernel::prelude::*;
/// use inbounds_runtime::{Blocks, Device, ndarray::array};
///
/// #[kernel(threads = 64)]
/// fn count_odd(grid: Grid, x: View<u32, Row>, count: AtomicView<u32, Col>) {
///     let own = grid.share(x.shape().0).map(|i| x.get(Row(i)) % 2).sum();
///     count.fetch_add(Col(0), own);
/// }
///
/// let device = Device::open_default()?;
/// let (x, mut count) = (device.upload(&array![1, 2, 3])?, device.zeros([1])?);
/// device.launch(count_odd, (Blocks::resident(), x.view(), count.view_mut()))?;
/// assert_eq!(count.download()?, array![2]);
/// # Ok::<(), inbounds_runtime::Error>(())
/// ```
#[doc(alias = "gridDim")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    pub(super) most: usize,
    pub(super) kind: Kind,
}

/// The constructor of a [`Blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Exactly,
    Resident,
    Together,
}

impl Blocks {
    /// `count` blocks, up to 2^31 - 1. With 0 nothing runs.
    pub fn exactly(count: usize) -> Self {
        Self { most: count, kind: Kind::Exactly }
    }

    /// As many as the device can run at once, given the kernel's threads, registers and shared memory: a persistent grid.
    ///
    /// They can wait for one another, unless another kernel that does so holds part of the GPU meanwhile. Blocks that are
    /// [`together`](Self::together) are safe from that.
    #[doc(alias("occupancy", "persistent"))]
    pub fn resident() -> Self {
        Self { most: usize::MAX, kind: Kind::Resident }
    }

    /// `count` blocks that the device starts only when all can run, whatever else it has to do. So they can always wait for
    /// one another. The launch is refused if they are more than [`resident`](Self::resident), which is at least one for each SM.
    #[doc(alias = "cudaLaunchCooperativeKernel")]
    pub fn together(count: usize) -> Self {
        Self { most: count, kind: Kind::Together }
    }

    /// These blocks, or `count` if that is fewer.
    #[must_use]
    pub fn at_most(self, count: usize) -> Self {
        Self { most: self.most.min(count), ..self }
    }
}
