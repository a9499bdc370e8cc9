//! What an FMCW radar hears of moving reflectors, from the length of each path at each instant.

use ndarray::Array4;
use num_complex::Complex64;
use std::f64::consts::TAU;

/// In metres per second.
const LIGHT: f64 = 299_792_458.0;

/// A point that moves straight away from the origin.
#[derive(Clone, Copy, Debug)]
pub struct Reflector {
    /// In metres, at the middle of the frame.
    pub range: f64,
    /// In metres per second.
    pub speed: f64,
    /// In degrees from y towards x, and up.
    pub direction: [f64; 2],
    /// Of its echo.
    pub amplitude: f64,
}

/// A radar whose transmitters take turns.
#[derive(Clone, Debug)]
pub struct Sensor {
    /// The first sample's frequency, the slope, the sample rate and the chirps' period, in hertz and seconds.
    pub chirp: [f64; 4],
    /// In a frame.
    pub loops: usize,
    /// In a chirp.
    pub samples: usize,
    /// In metres.
    pub transmitters: Vec<[f64; 3]>,
    /// Likewise.
    pub receivers: Vec<[f64; 3]>,
}

impl Sensor {
    /// The mixer's output, as `[loops, transmitters, receivers, samples]`: the phase that is sent less the one that arrives.
    pub fn frame(&self, reflectors: &[Reflector]) -> Array4<Complex64> {
        let ([start, slope, rate, period], turns) = (self.chirp, self.transmitters.len());
        let sent = |time: f64| time * (start + slope * time / 2.0);
        Array4::from_shape_fn(
            [self.loops, turns, self.receivers.len(), self.samples],
            |(round, t, r, n)| {
                let within = n as f64 / rate;
                let time = ((round * turns + t) as f64 - (self.loops * turns) as f64 / 2.0)
                    * period
                    + within;
                let echo = |reflector: &Reflector| {
                    let ([angle, up], range) = (
                        reflector.direction.map(f64::to_radians),
                        reflector.range + reflector.speed * time,
                    );
                    let [x, y, z] = [angle.sin() * up.cos(), angle.cos() * up.cos(), up.sin()]
                        .map(|part| part * range);
                    let path = |[a, b, c]: [f64; 3]| (x - a).hypot(y - b).hypot(z - c);
                    let delay = (path(self.transmitters[t]) + path(self.receivers[r])) / LIGHT;
                    Complex64::from_polar(
                        reflector.amplitude,
                        TAU * (sent(within) - sent(within - delay)),
                    )
                };
                reflectors.iter().map(echo).sum()
            },
        )
    }
}
