//! What a frame becomes.

/// A reflector.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Point {
    /// Its cell's column in the [power](super::Plan::power).
    pub bin: usize,
    /// Its cell's row there.
    pub row: usize,
    /// In metres.
    pub range: f64,
    /// In metres per second. Away is positive.
    pub speed: f64,
    /// In degrees from broadside, between the steps of the scan.
    pub angle: f64,
    /// In degrees, likewise.
    pub elevation: f64,
    /// Its cell's power in dB, where a tone of amplitude 1 reads 0. A cell's weaker points read as much lower as their peaks.
    pub level: f64,
    /// That over the mean of the cell's ring, in dB.
    pub snr: f64,
}

impl Point {
    /// Its `[x, y, z]` in metres. Broadside is along y, angles grow towards x, and z is up.
    pub fn position(&self) -> [f64; 3] {
        let ((sin, cos), (up, level)) =
            (self.angle.to_radians().sin_cos(), self.elevation.to_radians().sin_cos());
        [sin * level, cos * level, up].map(|part| part * self.range)
    }
}

/// The points of one frame.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Cloud {
    /// The strongest first. Those of one level are in the order of their bins, and then of their rows.
    pub points: Vec<Point>,
    /// The detections that the list had no [room](super::Radar::room) for.
    pub dropped: usize,
    /// Whether a sample is NaN or infinite, or so large that a power is. There are then no points.
    pub is_spoilt: bool,
}
