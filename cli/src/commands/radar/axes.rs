//! What each axis of a recording's array is.

use anyhow::{Context, Result, bail, ensure};
use inbounds::Complex;
use inbounds_io::Array;
use ndarray::{ArrayView6, Axis, ShapeBuilder};
use std::ops::Range;

/// Each name, and those of `[frames, loops, tx, rx, samples, iq]` that it stands for.
const NAMES: [(&str, Range<usize>); 8] = [
    ("frames", 0..1),
    ("loops", 1..2),
    ("tx", 2..3),
    ("rx", 3..4),
    ("samples", 4..5),
    ("iq", 5..6),
    ("chirps", 1..3),
    ("elements", 2..4),
];
const TX: usize = 2;

/// For each axis of the array, the standard ones that it holds.
#[derive(Clone)]
pub(super) struct Axes(Vec<Range<usize>>);

impl std::str::FromStr for Axes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut axes = Vec::<Range<usize>>::new();
        for name in text.split(',').map(str::trim) {
            let Some((_, own)) = NAMES.into_iter().find(|(known, _)| *known == name) else {
                return Err(format!(
                    "{name:?} is not one of {}",
                    NAMES.map(|(name, _)| name).join(", ")
                ));
            };
            if let Some(twice) =
                own.clone().find(|axis| axes.iter().any(|other| other.contains(axis)))
            {
                return Err(format!("it has {} twice", NAMES[twice].0));
            }
            axes.push(own);
        }
        Ok(Self(axes))
    }
}

/// The axes of one array.
pub(super) struct Arrangement {
    axes: Axes,
    /// `[frames, loops, tx, rx, samples, iq]`.
    pub(super) shape: [usize; 6],
}

impl Arrangement {
    /// The config gives the `transmitters`, if there is one.
    pub(super) fn new(
        given: Option<&Axes>,
        shape: &[usize],
        is_complex: bool,
        transmitters: Option<usize>,
    ) -> Result<Self> {
        let end = if !is_complex && shape.last() == Some(&2) { 6 } else { 5 };
        let axes = match (given, usize::checked_sub(end, shape.len())) {
            (Some(axes), _) => axes.clone(),
            (None, Some(first @ (0 | 1))) => {
                Axes((first..end).map(|axis| axis..axis + 1).collect())
            }
            _ => bail!(
                "it is {shape:?}: name its axes, as in --axes loops,rx,samples for one transmitter. For several, give --config, and call an axis of all pairs of antennas elements, or one of all chirps chirps"
            ),
        };
        ensure!(
            axes.0.len() == shape.len(),
            "it is {shape:?}, and --axes names {} axes",
            axes.0.len()
        );
        let mut standard = [1; 6];
        for (own, &extent) in axes.0.iter().zip(shape) {
            standard[own.start] = extent;
            if own.len() == 2 {
                let count = transmitters.context(
                    "--axes has chirps or elements, so it needs --config to count the transmitters",
                )?;
                ensure!(
                    extent.is_multiple_of(count),
                    "it is {shape:?}, and {extent} does not divide among {count} transmitters"
                );
                standard[own.clone()].fill(extent / count);
                standard[TX] = count;
            }
        }
        let has_parts = axes.0.contains(&NAMES[5].1);
        ensure!(
            !has_parts || !is_complex && standard[5] == 2,
            "it is {shape:?}, and an axis iq is 2 real numbers"
        );
        Ok(Self { axes, shape: standard })
    }

    pub(super) fn starts_with_frames(&self) -> bool {
        self.axes.0.first() == Some(&NAMES[0].1)
    }

    /// The standard view of `array`, which is the whole or some of its frames.
    pub(super) fn view<'a>(&self, array: &'a Array) -> Result<ArrayView6<'a, Complex<f32>>> {
        let (given, mut shape, mut strides) = (array.view::<Complex<f32>>(), self.shape, [0; 6]);
        for (axis, own) in self.axes.0.iter().enumerate() {
            if own.start == 0 {
                shape[0] = given.len_of(Axis(axis));
            }
            own.clone().rfold(given.strides()[axis] as usize, |stride, standard| {
                strides[standard] = stride;
                stride * shape[standard]
            });
        }
        Ok(ArrayView6::from_shape(shape.strides(strides), array.elements())?)
    }
}
