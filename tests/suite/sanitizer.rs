//! What only the checking simulator finds. These tests use it whatever the device under test.

use crate::support::{marked_line, refusal};
use inbounds::{Cause, Device, DeviceChoice, ErrorKind, Site};
use inbounds_tests::kernels::faulty::unordered;

fn make(device: &Device, mistake: u32) -> inbounds::Result<()> {
    let (x, mut out) = (device.zeros([64, 8]).unwrap(), device.unwritten([64]).unwrap());
    device.launch(unordered, (mistake, x.view(), out.view_mut())).unwrap();
    device.sync()
}

/// The cause of mistake number `mistake`, which must be blamed on `thread` at `mark`.
#[track_caller]
fn found(mistake: u32, thread: usize, mark: &str) -> Cause {
    let fault = make(&Device::checking_simulator(), mistake).unwrap_err().fault().unwrap().clone();
    assert!(is_at(&fault.site, thread, mark), "{fault}");
    fault.cause
}

fn is_at(site: &Site, thread: usize, mark: &str) -> bool {
    (site.thread, site.line) == (thread, marked_line(mark))
}

#[test]
fn two_writes_to_global_memory_race() {
    assert!(matches!(found(0, 1, "global race"),
        Cause::Race { shared: false, writes: true, other_writes: true, other, .. } if is_at(&other, 0, "global race")));
}

#[test]
fn a_warp_barrier_does_not_order_two_warps() {
    let line = marked_line("early write");
    assert_eq!(
        found(1, 32, "early read").to_string(),
        format!(
            "race in shared memory: no barrier separates this read from the write by thread 0 at \
             tests/src/kernels/faulty.rs:{line}"
        )
    );
}

#[test]
fn a_write_races_with_another_threads_read_even_after_its_own() {
    assert!(matches!(found(2, 63, "late write"),
        Cause::Race { other_writes: false, other, .. } if other.line == marked_line("late read") && other.thread != 63));
}

#[test]
fn unwritten_memory_cannot_be_read_or_downloaded() {
    assert!(matches!(found(3, 0, "unwritten shared"), Cause::UnwrittenRead { shared: true, .. }));
    assert!(matches!(found(4, 0, "unwritten global"), Cause::UnwrittenRead { shared: false, .. }));
    let fresh = Device::checking_simulator().unwritten::<u8, 1>([3]).unwrap();
    assert!(refusal(fresh.download(), ErrorKind::Unwritten).contains("offset 0"));
}

#[test]
fn a_divergent_barrier_names_both_sides() {
    assert!(matches!(
        found(5, 0, "lonely barrier"),
        Cause::DivergentBarrier { absent: 40, waits_at: None, .. }
    ));
    assert!(matches!(
        found(6, 0, "lonely shuffle"),
        Cause::DivergentBarrier { absent: 9, waits_at: None, .. }
    ));
    assert!(matches!(found(8, 0, "first barrier"),
        Cause::DivergentBarrier { waits_at: Some(other), .. } if is_at(&other, 32, "second barrier")));
}

#[test]
fn a_barrier_does_not_finish_a_copy() {
    assert!(
        matches!(found(7, 0, "unawaited"), Cause::CopyInFlight { copy, .. } if is_at(&copy, 0, "copy"))
    );
}

#[test]
fn without_checks_each_mistake_runs_to_its_end() {
    let plain = Device::open(DeviceChoice::Sim).unwrap();
    assert!((0..=8).all(|mistake| make(&plain, mistake).is_ok()));
}
