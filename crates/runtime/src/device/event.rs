//! Points in a queue, to wait for and to time.

use super::Device;
use crate::backend::Mark;
use crate::{Error, ErrorKind, Result};
use std::fmt;
use std::time::Duration;

/// A point in a device's queue, from [`Device::event`]. It is done when the work before it is.
#[doc(alias = "cudaEvent_t")]
pub struct Event {
    mark: Box<dyn Mark>,
    device: Device,
}

impl Device {
    /// The point after the work queued so far.
    pub fn event(&self) -> Result<Event> {
        self.queue().check_running("an event")?;
        Ok(Event { mark: self.backend().mark(true)?, device: self.clone() })
    }

    /// Keeps the work that is queued here from now on behind `event`, of any of this device's
    /// [queues](Self::new_queue). The host does not wait.
    ///
    /// No result depends on this, since a tensor that [changes queue](crate::Tensor::move_to) takes its order along.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.queue().check_running("a wait for an event")?;
        event.check_is_of(self)?;
        self.backend().wait_for(&*event.mark)
    }

    /// Runs `work`, syncs, and returns how long the device took over what `work` queued.
    ///
    /// On a GPU this is the time between two events. It includes any wait for the host, and a
    /// kernel's first launch compiles it.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let start = self.event()?;
        work()?;
        let end = self.event()?;
        self.sync()?;
        end.since(&start)
    }
}

impl Event {
    fn check_is_of(&self, device: &Device) -> Result<()> {
        if self.device.is_sibling(device) {
            return Ok(());
        }
        let (there, here) = (self.device.describe_beside(device), device.info());
        let message = format!("the event is on {there}, and is of no use on {here}");
        Err(Error::new(ErrorKind::WrongDevice, message))
    }

    /// Whether it is done. This does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.mark.is_done()
    }

    /// Waits until it is done, and not for later work. A fault is left for the next sync or download.
    pub fn wait(&self) -> Result<()> {
        self.mark.wait()
    }

    /// Waits for both, and returns the device's time from `start` to this event, or zero if `start` came later.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        start.check_is_of(&self.device)?;
        start.wait().and(self.wait())?;
        self.mark.since(&*start.mark)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({})", self.device.info().choice)
    }
}
