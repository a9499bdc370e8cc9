//! What becomes of each frame's points and power.

use crate::output::{list, to_stdout, warn};
use anyhow::Result;
use inbounds::ops::radar::{Cloud, Point};
use inbounds_io::OutputFile;
use std::fmt::Write as _;
use std::io::Write;

/// Calls `work` with the writer of `file`, if there is one. The file appears only if that succeeds.
pub(super) fn with_file(
    file: Option<&OutputFile>,
    work: impl FnOnce(Option<&mut dyn Write>) -> Result<()>,
) -> Result<()> {
    match file {
        Some(file) => file.write_during(|writer| work(Some(writer))),
        None => work(None),
    }
}

/// The list of points as CSV, and what is to be said about the frames.
pub(super) struct Points<'a> {
    file: Option<&'a mut dyn Write>,
    prints: bool,
    has_elevation: bool,
    pub(super) count: usize,
    spoilt: Vec<usize>,
    overflowing: Vec<usize>,
    most_dropped: usize,
}

impl<'a> Points<'a> {
    pub(super) fn new(
        file: Option<&'a mut dyn Write>,
        prints: bool,
        has_elevation: bool,
    ) -> Result<Self> {
        let mut points = Self {
            file,
            prints,
            has_elevation,
            count: 0,
            spoilt: Vec::new(),
            overflowing: Vec::new(),
            most_dropped: 0,
        };
        points.line(&format!(
            "frame,range,speed,angle,x,y,dB,snr{}",
            if has_elevation { ",elevation,z" } else { "" }
        ))?;
        Ok(points)
    }

    fn line(&mut self, text: &str) -> Result<()> {
        match &mut self.file {
            Some(file) => writeln!(file, "{text}")?,
            None if self.prints => to_stdout(text)?,
            None => {}
        }
        Ok(())
    }

    pub(super) fn add(&mut self, frame: usize, cloud: &Cloud) -> Result<()> {
        self.count += cloud.points.len();
        self.spoilt.extend(cloud.is_spoilt.then_some(frame));
        self.overflowing.extend((cloud.dropped > 0).then_some(frame));
        self.most_dropped = self.most_dropped.max(cloud.dropped);
        for point @ Point { range, speed, angle, elevation, level, snr, .. } in &cloud.points {
            let [x, y, z] = point.position();
            let mut text = format!(
                "{frame},{range:.4},{speed:.4},{angle:.3},{x:.4},{y:.4},{level:.2},{snr:.2}"
            );
            if self.has_elevation {
                write!(text, ",{elevation:.3},{z:.4}")?;
            }
            self.line(&text)?;
        }
        Ok(())
    }

    /// Warns of what the list lacks. A frame's list had so much `room`.
    pub(super) fn warn(self, room: usize) {
        if let Some(frames) = list(["frame", "frames"], self.spoilt.into_iter()) {
            warn(format_args!(
                "there are no points in {frames}: a sample is NaN or infinite there, or too large for float32"
            ));
        }
        if let Some(frames) = list(["frame", "frames"], self.overflowing.into_iter()) {
            let needed = room + self.most_dropped;
            warn(format_args!(
                "only the nearest {room} detections are listed in {frames}: give --room {needed}, or raise --threshold"
            ));
        }
    }
}
