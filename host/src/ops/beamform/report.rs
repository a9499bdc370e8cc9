//! What a beamformer says about a scan, and about each bin.

use super::condition::LARGEST;
use inbounds_kernels::signal::beamform::status;
use std::fmt;

/// What became of a bin. On the device it is a `u8`: `status as u8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[non_exhaustive]
pub enum Status {
    /// 0: its map is computed. A power past the range of `f64` is infinite.
    Done = status::DONE,
    /// 1: its samples are all zero, and so is its map.
    Zero = status::ZERO,
    /// 2: a sample is NaN or infinite, and its map is NaN.
    NotFinite = status::NOT_FINITE,
    /// 3: a pivot or a denominator was not positive, and its map is NaN. Raise the loading.
    Breakdown = status::BREAKDOWN,
}

impl Status {
    /// The status that `code` stands for.
    pub fn from_code(code: u8) -> Option<Self> {
        let all = [Self::Done, Self::Zero, Self::NotFinite, Self::Breakdown];
        all.into_iter().find(|&status| status as u8 == code)
    }
}

/// A reason to doubt a map. It prints as a sentence that says what to do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// The scan, with any guards, leaves out too much for IAA.
    #[non_exhaustive]
    IllConditioned {
        /// Of `A A^H`, for the steering table `A` of the distinct positions: over 1e4, and given up to 1e9.
        condition: f64,
    },
    /// A scanned direction looks like another, far from it.
    #[non_exhaustive]
    GratingLobes {
        /// Of one such direction, in degrees.
        angle: f64,
        /// Likewise.
        elevation: f64,
    },
    /// IAA has no guards, as for an array that is no line or plane, and the scan leaves out directions that it hears.
    #[non_exhaustive]
    PartialScan {
        /// One that is left out, in degrees.
        angle: f64,
    },
    /// The array is under a fifth of a wavelength across, which suggests positions in another unit.
    #[non_exhaustive]
    SmallAperture {
        /// The longest distance between two elements.
        wavelengths: f64,
    },
    /// Capon has fewer snapshots than elements, so only the loading makes its covariance invertible.
    #[non_exhaustive]
    TooFewSnapshots {
        /// In each bin.
        snapshots: usize,
        /// In the array.
        elements: usize,
    },
    /// The scan holds a direction and its mirror image, which a line or a plane hears alike.
    #[non_exhaustive]
    MirrorImage {
        /// The angle and the elevation of one such direction, in degrees.
        direction: [f64; 2],
        /// Those of its image.
        twin: [f64; 2],
    },
    /// The array is a line that is not upright, and the scan has several angles at several elevations.
    NoElevation,
    /// The array is an upright line, and the scan has several angles.
    NoAngle,
    /// IAA scans one elevation, with an array that tells elevations apart.
    OneElevation,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::IllConditioned { condition } => write!(
                f,
                "the scan is ill-conditioned for this array (cond(A A^H) is {}{condition:.1e}, over 1e4), \
                 so IAA's peaks may be false: scan more angles or elevations, leave out elements that nearly \
                 coincide, or use delay-and-sum or Capon",
                if condition > 0.99 * LARGEST { "at least " } else { "" }
            ),
            Self::GratingLobes { angle, elevation } => {
                write!(f, "the array has grating lobes: it cannot tell the angle {angle:.1}")?;
                if elevation != 0.0 {
                    write!(f, " at elevation {elevation:.1}")?;
                }
                f.write_str(
                    " from a direction far away, so a source can show twice or in the wrong place: \
                     narrow the scan, and check the positions' unit",
                )
            }
            Self::PartialScan { angle } => write!(
                f,
                "the scan leaves out directions that this array hears, such as the angle {angle}, and IAA \
                 turns a source there into false peaks: scan all the way round, or use delay-and-sum or Capon"
            ),
            Self::MirrorImage { direction: [a, e], twin: [b, d] } => write!(
                f,
                "the scan holds mirror images: the array hears the angle {a:.1} at elevation {e:.1} just as it does {b:.1} at \
                 {d:.1}, so each source shows twice: scan only one side of the array"
            ),
            Self::NoElevation => f.write_str(
                "the array is a line, so it measures no elevation: each peak is one point of a ridge of directions that \
                 it hears alike. Scan one elevation",
            ),
            Self::NoAngle => f.write_str("the array is an upright line, so it measures no angle: scan elevations at one angle"),
            Self::OneElevation => f.write_str(
                "the array tells elevations apart and the scan has only one, so IAA reads a source above or below it low, or \
                 misses it: scan elevations too, or use delay-and-sum",
            ),
            Self::SmallAperture { wavelengths } => write!(
                f,
                "the array is only {wavelengths:.3} wavelengths across, so it hardly tells one direction from \
                 another: check the positions' unit, the carrier's frequency and the wave's speed"
            ),
            Self::TooFewSnapshots { snapshots, elements } => write!(
                f,
                "too few snapshots for Capon: {snapshots} for {elements} elements, so its levels depend \
                 on the loading: give at least {elements}, smooth over shorter subarrays, or use IAA"
            ),
        }
    }
}
