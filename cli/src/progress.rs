//! What the command is doing, shown on a terminal once it has run for two seconds.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::io::{IsTerminal, stderr};
use std::sync::LazyLock;
use std::time::Duration;

const QUIET: Duration = Duration::from_secs(2);

static BAR: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

/// Erases the display when it is dropped.
pub(crate) struct Display;

pub(crate) fn start() -> Display {
    if stderr().is_terminal() {
        // With no thread to spare there is just no display.
        let _ = std::thread::Builder::new().spawn(|| {
            std::thread::sleep(QUIET);
            BAR.set_draw_target(ProgressDrawTarget::stderr());
            BAR.enable_steady_tick(Duration::from_millis(100));
        });
    }
    Display
}

impl Drop for Display {
    fn drop(&mut self) {
        BAR.finish_and_clear();
    }
}

/// Begins a step, of so many bytes or other `units` if that is known.
pub(crate) fn step(what: impl Into<String>, units: Option<u64>) {
    let template = match units {
        Some(_) => "{msg} [{bar:30}] {percent}% {elapsed}",
        None => "{msg} {spinner} {elapsed}",
    };
    let style = ProgressStyle::with_template(template).expect("a valid template");
    BAR.set_style(style.progress_chars("=> ").tick_chars("-\\|/ "));
    BAR.set_length(units.unwrap_or(0));
    BAR.set_position(0);
    BAR.set_message(what.into());
}

/// Renames the current step.
pub(crate) fn say(what: String) {
    BAR.set_message(what);
}

/// Counts so many more `units` of the current step.
pub(crate) fn advance(units: usize) {
    BAR.inc(units as u64);
}

/// Runs `print` with the display out of the way.
pub(crate) fn aside<R>(print: impl FnOnce() -> R) -> R {
    BAR.suspend(print)
}
