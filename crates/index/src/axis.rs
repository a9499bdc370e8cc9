//! Axes as types: a position along one axis is not accepted for another.

use crate::sealed;
use core::fmt::Debug;

/// A named axis. A value of the type is a position or an extent along it.
///
/// Declare axes with [`axes!`](crate::axes).
pub trait Axis: Copy + From<usize> + Into<usize> + 'static {
    /// The name shown in errors. A launch checks that equal names have equal extents.
    const NAME: &'static str;
}

/// Declares [`Axis`] types, each a wrapper around a `usize`.
///
/// ```
/// inbounds_index::axes! {
///     /// One matrix of a batch.
///     pub Batch,
///     Channel,
/// }
/// assert_eq!(Batch(2) + 1, Batch(3));
/// ```
#[macro_export]
macro_rules! axes {
    ($($(#[$meta:meta])* $vis:vis $name:ident),+ $(,)?) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(pub usize);

        impl $crate::Axis for $name {
            const NAME: &'static str = stringify!($name);
        }

        impl ::core::convert::From<usize> for $name {
            #[inline(always)]
            fn from(position: usize) -> Self {
                Self(position)
            }
        }

        impl ::core::convert::From<$name> for usize {
            #[inline(always)]
            fn from(position: $name) -> Self {
                position.0
            }
        }

        // Both wrap, on every target and in every profile: it is the access that is checked.
        impl ::core::ops::Add<usize> for $name {
            type Output = Self;
            #[inline(always)]
            fn add(self, step: usize) -> Self {
                Self(self.0.wrapping_add(step))
            }
        }

        impl ::core::ops::Sub<usize> for $name {
            type Output = Self;
            #[inline(always)]
            fn sub(self, step: usize) -> Self {
                Self(self.0.wrapping_sub(step))
            }
        }
    )+};
}

axes! {
    /// The first axis of a matrix.
    pub Row,
    /// The second axis of a matrix.
    pub Col,
}

/// The axes of an array, outermost first: one [`Axis`], or a tuple of two to six.
///
/// A value is an index into such an array, or its shape.
pub trait Axes: Copy + sealed::Axes + 'static {
    /// The number of axes.
    const RANK: usize;
    /// The name of each axis.
    const NAMES: &'static [&'static str];
    /// `[usize; RANK]`.
    type Array: Copy + Default + Debug + AsRef<[usize]> + AsMut<[usize]>;

    /// Drops the names.
    fn to_array(self) -> Self::Array;
    /// Adds the names.
    fn from_array(array: Self::Array) -> Self;
}

impl<A: Axis> sealed::Axes for A {}

impl<A: Axis> Axes for A {
    const RANK: usize = 1;
    const NAMES: &'static [&'static str] = &[A::NAME];
    type Array = [usize; 1];

    #[inline(always)]
    fn to_array(self) -> [usize; 1] {
        [self.into()]
    }

    #[inline(always)]
    fn from_array([position]: [usize; 1]) -> Self {
        position.into()
    }
}

macro_rules! tuple_axes {
    ($rank:literal: $($axis:ident $i:tt),+) => {
        impl<$($axis: Axis),+> sealed::Axes for ($($axis,)+) {}

        impl<$($axis: Axis),+> Axes for ($($axis,)+) {
            const RANK: usize = $rank;
            const NAMES: &'static [&'static str] = &[$($axis::NAME),+];
            type Array = [usize; $rank];

            #[inline(always)]
            fn to_array(self) -> Self::Array {
                [$(self.$i.into()),+]
            }

            #[inline(always)]
            fn from_array(array: Self::Array) -> Self {
                ($(array[$i].into(),)+)
            }
        }
    };
}

tuple_axes!(2: A 0, B 1);
tuple_axes!(3: A 0, B 1, C 2);
tuple_axes!(4: A 0, B 1, C 2, D 3);
tuple_axes!(5: A 0, B 1, C 2, D 3, E 4);
tuple_axes!(6: A 0, B 1, C 2, D 3, E 4, F 5);
