//! What a kernel prints, and a panic's message, are the same on the GPU and in the simulator.

use crate::support::{device, gpu};
use inbounds::index::{Col, Row};
use inbounds::{Blocks, Cause, Complex, bf16};
use inbounds_device::abi::macros::rendered;
use inbounds_tests::kernels::messages::{complain, talk};
use inbounds_tests::kernels::structs::{Hit, Pixel};
use std::process::Command;

/// Tells this program, run again, how many threads are to print.
const TALKERS: &str = "INBOUNDS_TEST_TALKERS";

/// The standard output and error of `talk`, which the test of this `name` launches in another process.
fn heard(name: &str, threads: usize) -> Option<[String; 2]> {
    if let Ok(threads) = std::env::var(TALKERS) {
        let (device, threads) = (device(), threads.parse::<usize>().unwrap());
        device.launch(talk, (Blocks::exactly(threads.div_ceil(32)), threads, 1.5)).unwrap();
        device.sync().unwrap();
        device.sync().unwrap();
        return None;
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    again
        .args(["--exact", name, "--nocapture", "--include-ignored", "--quiet"])
        .env(TALKERS, threads.to_string());
    let output = again.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    Some([output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap()))
}

#[test]
fn each_line_is_printed_once() {
    let Some([out, error]) = heard("messages::each_line_is_printed_once", 30) else { return };
    for thread in 0..30 {
        assert_eq!(
            out.matches(&format!("thread {thread:02} has {:8.3}\n", 1.5 * thread as f32)).count(),
            1,
            "{out}"
        );
    }
    assert!(out.contains("(Row(1), Col(15)) Hit { time: 1.5, colour: Pixel([1, 2, 3]), flags: [0, 0, 0, 0, 0] }\n"), "{out}");
    assert_eq!(error, "a warning\n");
}

#[test]
#[ignore = "only a GPU has a log"]
fn a_full_log_says_so() {
    gpu();
    let Some([out, error]) = heard("messages::a_full_log_says_so", 100_000) else { return };
    assert!((5_000..100_000).contains(&out.matches(" has ").count()));
    assert!(
        error
            .ends_with("all past 1048576 are lost: print from fewer threads, or sync more often\n"),
        "{error}"
    );
}

#[test]
fn a_panic_keeps_its_message() {
    let device = device();
    let messages = [
        "-2.5e-1 is negative",
        "assertion failed: x > 0.0",
        "assertion `left == right` failed: for way 2\n  left: (2, -0.25)\n right: (2, 1.5)",
        "assertion `left != right` failed\n  left: 3\n right: 3",
        "explicit panic",
    ];
    for (way, message) in (0..).zip(messages) {
        device.launch(complain, (Blocks::exactly(2), way, -0.25)).unwrap();
        let fault = device.sync().unwrap_err().fault().unwrap().clone();
        assert_eq!(
            (fault.site.thread, fault.cause),
            (3, Cause::Panic { message: Some(message.to_owned()) })
        );
    }
}

#[test]
fn the_host_formats_a_record_as_the_standard_library_would() {
    macro_rules! agree {
        ($(($($argument:tt)+))+) => {$(assert_eq!(rendered!($($argument)+), format!($($argument)+));)+};
    }
    let (width, digits, x, name) = (9, 2, -1234.5678f64, "tile");
    agree! {
        ("plain {{braces}} é")
        ("{} {:?} {:e} {:.3E} {:+} {:010.2}", 1.0f32, 1.0f32, x, x, 0.1f32, x)
        ("{x:>width$.digits$} {x:é^20} {x:<12.1}| {x:0width$.0}")
        ("{1} {0} {} {:.*} {other:4}", 1u8, 2usize, x, other = true)
        ("{:#x} {:#010b} {:X} {:o} {:+} {:05} {:e}", 255u32, 5u8, -2i8, -1i32, 7i64, -42i16, 1200u64)
        ("{name:6}|{name:>6}|{name:?}|{name:.2}|{:?} {}", 'x', 'é')
        ("{:+} {:5} {:?} {}", f32::NAN, f64::INFINITY, -0.0f32, u64::MAX)
        ("{:.1?} {:02x?} {:?}", [1.25f32, 2.0], &[10u8, 1][..], (Some(1), None::<u8>, Err::<u8, i8>(-3)))
        ("{0} {0:.2} {0:?} {1:10}", Complex::new(1.5f32, -2.0), Complex::new(0.0, 1.0))
        ("{:?} {:?} {}", Row(3), (Row(1), Col(2)), bf16::from_f32(0.1))
        ("{:?}", Hit { time: 1e20, colour: Pixel([1, 2, 3]), flags: [9; 5] })
        (concat!("a", "{}"), &&5)
    }
    assert_eq!(rendered!("{:?}", 0..1), "?");
}
