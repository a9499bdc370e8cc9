//! A launch of a kernel that the program has loaded at run time.

use super::Blocks;
use super::binder::{Array, Binder};
use crate::tensor::storage::Storage;
use crate::{Device, DeviceChoice, Layout, Result};
use inbounds_device::abi::{Code, Holds, Parameter, Part, Simulation, Takes};
use inbounds_index::Row;
use std::marker::PhantomData;

/// The argument for one parameter.
pub enum Given<'a> {
    /// For an optional array.
    None,
    /// The bytes of a value.
    Value(&'a [u8]),
    /// Elements in a layout that has axes of extent 1 before the parameter's own, with the extents of their tiles if
    /// the parameter leaves those open.
    Array(&'a Storage, Layout<6>, Option<&'a [usize]>),
    /// For a `Grid`.
    Blocks(Blocks),
    /// For a `SharedSlice`.
    Length(usize),
}

/// Stands in for the simulator, which cannot run the code of another library.
pub type Simulate<'a> = &'a dyn Fn(Simulation<'_>) -> Result<()>;

/// As [`Device::launch`]. It panics unless each argument is of the kind and the size that its parameter takes.
///
/// # Safety
/// `code` must describe its PTX, and each array be fit for [`Storage::view`], or `view_mut` if it is written.
pub unsafe fn launch_untyped(
    device: &Device,
    code: &'static Code,
    arguments: &[Given<'_>],
    simulate: Simulate<'_>,
) -> Result<()> {
    let (mut binder, mut arguments) = (Binder::new(device, code), arguments.iter());
    binder.check_device()?;
    for parameter in code.parameters.iter().filter(|each| !matches!(each.takes, Takes::Nothing)) {
        bind(&mut binder, parameter, arguments.next().expect("each parameter has an argument"))?;
        binder.param += 1;
    }
    if device.info().choice != DeviceChoice::Sim {
        // SAFETY: `bind` has encoded each parameter as `code` describes it, and the caller answers for the borrows.
        return unsafe { binder.submit() };
    }
    match binder.count_blocks()? {
        0 => Ok(()),
        blocks => simulate(binder.launch(blocks).simulation()),
    }
}

fn bind(binder: &mut Binder<'_>, parameter: &Parameter, given: &Given<'_>) -> Result<()> {
    if let Holds::View { is_optional: true, .. } = parameter.holds {
        binder.optional(!matches!(given, Given::None), parameter.words - 1);
    }
    match (given, parameter.takes, parameter.holds) {
        (Given::None, _, Holds::View { is_optional: true, .. }) => {}
        (Given::Value(value), Takes::Value { bytes, .. }, _) if value.len() == bytes => {
            binder.words.push_bytes(value);
        }
        (&Given::Blocks(blocks), Takes::Blocks, _) => binder.grid(blocks)?,
        (&Given::Length(len), _, Holds::SharedSlice { item, .. }) => binder.shared_slice(len, item),
        (
            &Given::Array(Storage(buffer), layout, tile),
            Takes::Array { name, part, is_aligned, writes },
            Holds::View { axes, element, .. },
        ) => {
            layout.check_fits(buffer.bytes() / element)?;
            if writes {
                layout.check_writable()?;
            }
            let (device, element) = (binder.device, (name, element));
            macro_rules! array {
                ($rank:literal, $axes:ty) => {{
                    let layout = last_axes::<$rank>(layout)?;
                    Array::<$axes, $rank> {
                        device,
                        buffer,
                        layout,
                        element,
                        axes,
                        rank: PhantomData,
                    }
                }};
            }
            macro_rules! of_rank {
                ($($rank:literal: $axes:ty),+) => {
                    match (part, axes.len()) {
                        $((Part::Whole, $rank) => binder.view(array!($rank, $axes), is_aligned).map(drop),)+
                        $((Part::Tile(fixed), $rank) => binder.tiles(array!($rank, $axes), is_aligned, fixed.or(tile)),)+
                        (Part::Bulk, _) => binder.bulk(array!(3, (Row, Row, Row))),
                        (Part::Queue(tile), _) => binder.tile_queue(array!(3, (Row, Row, Row)), tile),
                        _ => unreachable!("a view has from 1 to 6 axes"),
                    }
                };
            }
            of_rank!(
                1: Row, 2: (Row, Row), 3: (Row, Row, Row), 4: (Row, Row, Row, Row),
                5: (Row, Row, Row, Row, Row), 6: (Row, Row, Row, Row, Row, Row)
            )?;
        }
        _ => panic!("the argument does not fit the parameter `{}`", parameter.name),
    }
    Ok(())
}

fn last_axes<const N: usize>(layout: Layout<6>) -> Result<Layout<N>> {
    let (shape, strides) = (layout.shape(), layout.strides());
    assert!(shape[..6 - N].iter().all(|&extent| extent == 1), "the array has too many axes");
    let axes: [_; N] = std::array::from_fn(|axis| 6 - N + axis);
    Ok(Layout::strided(axes.map(|i| shape[i]), axes.map(|i| strides[i]), layout.offset())?)
}
