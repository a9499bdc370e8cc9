//! The angles or elevations of a map.

use inbounds::ops::beamform::steps;

/// Equal steps of degrees.
#[derive(Clone)]
pub struct Sweep {
    /// At least one.
    pub values: Vec<f64>,
    /// From each to the next.
    pub step: f64,
}

/// From `START:END:STEP`, with the end left out, or from one number.
impl std::str::FromStr for Sweep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Result<Vec<f64>, _> =
            text.split(':').map(|part| part.trim().parse()).collect();
        let (start, end, step) = match numbers.as_deref() {
            Ok(&[only]) if only.is_finite() => return Ok(Self { values: vec![only], step: 1.0 }),
            Ok(&[start, end]) => (start, end, 1.0),
            Ok(&[start, end, step]) => (start, end, step),
            _ => {
                return Err(
                    "it must be START:END:STEP in degrees, such as -80:80:0.5, or one number"
                        .into(),
                );
            }
        };
        Ok(Self { values: steps(start..end, step).map_err(|error| error.to_string())?, step })
    }
}
