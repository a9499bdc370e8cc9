//! A camera frame on a microcontroller, with `inbounds-index` alone: no `std`, allocator or CUDA.
#![no_std]
#![forbid(unsafe_code)]

use inbounds_index::{Axes, Bytes, Layout, LayoutError, Tiling, axes};

axes! {
    /// Down the frame.
    pub Y,
    /// Across it.
    pub X,
}

/// 16-bit pixels in rows that the sensor pads.
pub struct Frame<'a> {
    pixels: &'a [u16],
    layout: Layout<2>,
}

impl<'a> Frame<'a> {
    /// Checks once that `size` and `pitch` fit `pixels`.
    pub fn new(pixels: &'a [u16], size: (Y, X), pitch: Bytes) -> Result<Self, LayoutError> {
        let layout = Layout::pitched::<u16>(size.to_array(), pitch)?;
        layout.check_fits(pixels.len())?;
        Ok(Self { pixels, layout })
    }

    /// The frame of a sensor that is mounted upside down. No pixel moves.
    pub fn rotated(&self) -> Result<Self, LayoutError> {
        Ok(Self { pixels: self.pixels, layout: self.layout.flip(0)?.flip(1)? })
    }

    /// One pixel. `(X, Y)` in place of `(Y, X)` does not compile.
    pub fn get(&self, at: (Y, X)) -> Option<u16> {
        Some(self.pixels[self.layout.offset_of(at.to_array())?])
    }

    /// The corner of the square tile that holds the most light, or `None` in an empty frame.
    pub fn brightest_tile(&self, side: usize) -> Result<Option<(Y, X)>, LayoutError> {
        let tiling = Tiling::new(self.layout.shape(), [side; 2])?;
        let mut best = None;
        for (origin, shape) in (0..).map_while(|number| tiling.get(number)) {
            let tile = self.layout.tile(origin, shape)?;
            let light: u64 = tile.offsets().map(|at| u64::from(self.pixels[at])).sum();
            best = best.max(Some((light, origin)));
        }
        Ok(best.map(|(_, origin)| Axes::from_array(origin)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three rows of three, each padded with a 999.
    const PIXELS: [u16; 12] = [1, 1, 9, 999, 1, 1, 2, 999, 3, 4, 5, 999];

    #[test]
    fn padding_is_never_read() {
        let frame = Frame::new(&PIXELS, (Y(3), X(3)), Bytes(8)).unwrap();
        assert_eq!(frame.brightest_tile(2), Ok(Some((Y(0), X(2)))));
        assert_eq!(frame.get((Y(0), X(3))), None);
        assert_eq!(frame.rotated().unwrap().get((Y(0), X(0))), Some(5));
    }

    #[test]
    fn a_pitch_given_in_pixels_is_refused() {
        let frame = Frame::new(&PIXELS, (Y(3), X(3)), Bytes(4));
        assert!(matches!(frame, Err(LayoutError::ShortPitch { .. })));
    }
}
