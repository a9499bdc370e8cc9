//! Which host values fit which kernel parameters.

use super::Blocks;
use super::binder::Binder;
use crate::{Element, Result, TensorView, TensorViewMut};
use inbounds_device::abi::{Param, Scalar};
use inbounds_device::{
    Alignment, AtomicElement, AtomicView, Grid, ScatterView, SharedData, SharedSlice, TileMut,
    TileView, View,
};
use inbounds_index::{AnyTile, Axes, TileShape};

/// A host value that fits a kernel parameter of type `P`.
///
/// It cannot be implemented elsewhere. The crate [`inbounds_device`] lists what fits what.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not fit a kernel parameter of type `{P}`",
    label = "element type, rank and mutability must match the kernel's signature",
    note = "a tensor is passed as `tensor.view()` or `tensor.view_mut()`"
)]
pub trait Argument<P> {
    #[doc(hidden)]
    fn bind(self, binder: &mut Binder<'_>) -> Result<()>;
}

/// A tuple with one [`Argument`] for each parameter in the tuple `P`, up to 16.
#[diagnostic::on_unimplemented(
    message = "the arguments `{Self}` do not fit the kernel's parameters `{P}`",
    label = "pass a tuple with one argument for each parameter, except `Shared` arrays"
)]
pub trait Arguments<P> {
    #[doc(hidden)]
    fn bind_all(self, binder: &mut Binder<'_>) -> Result<()>;
}

macro_rules! tuples {
    () => {};
    ($first:ident $param:ident $(, $rest:ident $params:ident)*) => {
        impl<$first: Argument<$param>, $param, $($rest: Argument<$params>, $params),*>
            Arguments<($param, $($params),*)> for ($first, $($rest),*)
        {
            #[allow(non_snake_case)]
            fn bind_all(self, binder: &mut Binder<'_>) -> Result<()> {
                let ($first, $($rest),*) = self;
                $first.bind(binder)?;
                $(
                    binder.param += 1;
                    $rest.bind(binder)?;
                )*
                Ok(())
            }
        }

        tuples!($($rest $params),*);
    };
}

tuples!(
    A0 P0, A1 P1, A2 P2, A3 P3, A4 P4, A5 P5, A6 P6, A7 P7,
    A8 P8, A9 P9, A10 P10, A11 P11, A12 P12, A13 P13, A14 P14, A15 P15
);

impl<T: Scalar> Argument<T> for T {
    fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
        self.encode(&mut binder.words);
        Ok(())
    }
}

impl<X: SharedData> Argument<SharedSlice<'_, X>> for usize {
    fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
        binder.shared_slice(self, X::BYTES);
        Ok(())
    }
}

impl Argument<Grid> for Blocks {
    fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
        binder.grid(self)
    }
}

macro_rules! whole_arguments {
    ($view:ident => $param:ident<$element:ident $(, $alignment:ident)?>, $read:expr) => {
        impl<T: $element, A: Axes<Array = [usize; N]>, $($alignment: Alignment,)? const N: usize>
            Argument<$param<'_, T, A $(, $alignment)?>> for $view<'_, T, N>
        {
            fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
                binder.view($read(&self).along::<A>(), false $(|| $alignment::ALIGNED)?).map(drop)
            }
        }

        impl<T: $element, A: Axes<Array = [usize; N]>, $($alignment: Alignment,)? const N: usize>
            Argument<Option<$param<'_, T, A $(, $alignment)?>>> for Option<$view<'_, T, N>>
        {
            fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
                bind_optional::<$param<'_, T, A $(, $alignment)?>>(self, binder)
            }
        }
    };
}

whole_arguments!(TensorView => View<Element, L>, TensorView::clone);
whole_arguments!(TensorViewMut => AtomicView<AtomicElement>, TensorViewMut::view);
whole_arguments!(TensorViewMut => ScatterView<Element, L>, TensorViewMut::view);

/// Binds an `Option` of a view or tile `P`.
fn bind_optional<'a, P: Param<'a>>(
    view: Option<impl Argument<P>>,
    binder: &mut Binder<'_>,
) -> Result<()> {
    binder.optional(view.is_some(), P::WORDS);
    view.map_or(Ok(()), |view| view.bind(binder))
}

/// A view with the extents of its tiles, for a tile parameter that leaves them open.
#[derive(Clone, Copy, Debug)]
pub struct Tiled<V, const N: usize> {
    view: V,
    tile: [usize; N],
}

macro_rules! tile_arguments {
    ($view:ident => $param:ident, $read:expr) => {
        impl<T: Element, const N: usize> $view<'_, T, N> {
            #[doc = concat!("Gives each block a tile of extents `tile`, for a `", stringify!($param), "` that names none.")]
            ///
            /// An extent may be [`WHOLE`](crate::index::WHOLE). Without this call the launch chooses
            /// a tile that suits elementwise work.
            pub fn tiles(self, tile: [usize; N]) -> Tiled<Self, N> {
                Tiled { view: self, tile }
            }
        }

        impl<T: Element, A: Axes<Array = [usize; N]>, S: TileShape<A>, L: Alignment, const N: usize>
            Argument<$param<'_, T, A, S, L>> for $view<'_, T, N>
        {
            fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
                binder.tiles($read(&self).along::<A>(), L::ALIGNED, S::EXTENTS)
            }
        }

        impl<T: Element, A: Axes<Array = [usize; N]>, L: Alignment, const N: usize>
            Argument<$param<'_, T, A, AnyTile, L>> for Tiled<$view<'_, T, N>, N>
        {
            fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
                binder.tiles($read(&self.view).along::<A>(), L::ALIGNED, Some(&self.tile))
            }
        }

        impl<T: Element, A: Axes<Array = [usize; N]>, S: TileShape<A>, L: Alignment, const N: usize>
            Argument<Option<$param<'_, T, A, S, L>>> for Option<$view<'_, T, N>>
        {
            fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
                bind_optional::<$param<'_, T, A, S, L>>(self, binder)
            }
        }

        impl<T: Element, A: Axes<Array = [usize; N]>, L: Alignment, const N: usize>
            Argument<Option<$param<'_, T, A, AnyTile, L>>> for Option<Tiled<$view<'_, T, N>, N>>
        {
            fn bind(self, binder: &mut Binder<'_>) -> Result<()> {
                bind_optional::<$param<'_, T, A, AnyTile, L>>(self, binder)
            }
        }
    };
}

tile_arguments!(TensorView => TileView, TensorView::clone);
tile_arguments!(TensorViewMut => TileMut, TensorViewMut::view);
