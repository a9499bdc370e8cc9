//! The result of a scan.

/// What a thread gets from [`warp::scan`](crate::warp::scan) or [`block::scan`](crate::block::scan). A part that goes
/// unused costs little or nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scan<T> {
    /// Of the threads before this one. The first has none.
    pub exclusive: Option<T>,
    /// Of those and this one.
    pub inclusive: T,
    /// Of all threads.
    pub total: T,
}
