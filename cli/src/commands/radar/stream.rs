//! Takes a recording through the chain in batches, so that reading, transfers and kernels overlap.

use super::recording::{Contents, Recording};
use crate::progress;
use anyhow::{Context, Result};
use inbounds::ops::RadarElement;
use inbounds::ops::radar::{Cloud, Plan, Radar};
use inbounds::{Device, Pinned, Tensor};
use ndarray::{ArrayView2, s};
use std::ops::Range;

/// The batches in flight: one is read, one uploaded, and one computed.
const LANES: usize = 3;
/// About what one's samples take.
const BATCH_BYTES: usize = 16 << 20;

/// The results of one frame.
pub(super) struct Done<'a, T> {
    pub(super) number: usize,
    pub(super) plan: &'a Plan,
    pub(super) numbers: &'a [T],
    /// `[rows, bins]`, if it is wanted.
    pub(super) power: Option<ArrayView2<'a, f32>>,
    pub(super) cloud: Cloud,
}

/// A queue, with all the memory of a batch.
struct Lane<T: RadarElement> {
    plan: Plan,
    on_host: Pinned<T, 1>,
    on_device: Tensor<T, 1>,
    /// The frames in flight.
    frames: Range<usize>,
}

pub(super) struct Stream<'a, R: Recording> {
    recording: R,
    contents: &'a Contents,
    batch: usize,
    lanes: Vec<Lane<R::Number>>,
}

impl<'a, R: Recording> Stream<'a, R> {
    pub(super) fn new(
        recording: R,
        contents: &'a Contents,
        radar: Radar<'_>,
        device: &Device,
    ) -> Result<Self> {
        let fitting = BATCH_BYTES / (contents.frame_len() * size_of::<R::Number>()).max(1);
        let batch = fitting.min(radar.suitable_frames()).clamp(1, contents.frames);
        let lane = |_| {
            let (queue, len) = (device.new_queue()?, batch * contents.frame_len());
            let plan = radar.frames(batch).plan(&queue)?;
            Ok(Lane {
                plan,
                on_host: queue.pinned([len])?,
                on_device: queue.unwritten([len])?,
                frames: 0..0,
            })
        };
        let lanes =
            (0..LANES.min(contents.frames.div_ceil(batch))).map(lane).collect::<Result<_>>()?;
        Ok(Self { recording, contents, batch, lanes })
    }

    pub(super) fn plan(&self) -> &Plan {
        &self.lanes[0].plan
    }

    /// Hands each frame to `take` in order, with its power if `wants_power` says so.
    pub(super) fn run(
        mut self,
        wants_power: impl Fn(usize) -> bool,
        mut take: impl FnMut(Done<'_, R::Number>) -> Result<()>,
    ) -> Result<()> {
        let (contents, count, len) = (self.contents, self.lanes.len(), self.contents.frame_len());
        progress::step(format!("computing {}", contents.name), Some(contents.frames as u64));
        for turn in 0..contents.frames.div_ceil(self.batch) + count {
            // 1. Finish the lane's last batch.
            let Lane { plan, on_host, on_device, frames } = &mut self.lanes[turn % count];
            let clouds = if Range::is_empty(frames) { Vec::new() } else { plan.clouds()? };
            let numbers = on_host.wait()?.into_slice().expect("it is row-major");
            let power =
                frames.clone().any(&wants_power).then(|| plan.power().download()).transpose()?;
            for (at, cloud) in clouds.into_iter().enumerate() {
                let power = power.as_ref().map(|power| power.slice(s![at, .., ..]));
                take(Done {
                    number: frames.start + at,
                    plan,
                    numbers: &numbers[at * len..][..len],
                    power,
                    cloud,
                })?;
                progress::advance(1);
            }

            // 2. Start its next.
            *frames = turn * self.batch..contents.frames.min((turn + 1) * self.batch);
            if frames.start < frames.end {
                self.recording
                    .read(&mut numbers[..frames.len() * len])
                    .with_context(|| contents.name.clone())?;
                on_device.view_mut().upload_async(on_host)?;
                plan.queue(on_device.view_as(contents.layout_of(frames.len())?)?)?;
            }
        }
        Ok(())
    }
}
