//! A fault is found wherever it hides, and names what it is about.

use crate::support::{device, marked_line};
use inbounds::{Blocks, Cause, Device, Fault};
use inbounds_tests::kernels::late_faults::{add_shifted, guarded, one_element, two_ways};

fn fault_of(device: &Device) -> Fault {
    device.sync().unwrap_err().fault().unwrap().clone()
}

#[test]
fn a_barrier_or_shuffle_in_a_function_must_be_reached_by_one_call() {
    let device = Device::checking_simulator();
    for (mistake, mark) in
        [(0, "barrier in a function"), (1, "shuffle in a function"), (2, "barrier in a function")]
    {
        device.launch(two_ways, (Blocks::exactly(1), mistake)).unwrap();
        let fault = fault_of(&device);
        assert_eq!(fault.site.line, marked_line(mark));
        let Cause::DivergentBarrier { absent: 1, branch: Some(branch), .. } = &fault.cause else {
            panic!("{fault}")
        };
        assert!(
            mistake > 0 || (branch.line, branch.thread) == (marked_line("other arm"), 1),
            "{fault}"
        );
    }
    device.launch(two_ways, (Blocks::exactly(1), 3)).unwrap();
    device.sync().unwrap();
}

#[test]
fn a_destructor_that_faults_too_leaves_the_first_fault() {
    let device = device();
    let mut out = device.zeros([4]).unwrap();
    device.launch(guarded, (false, out.view_mut())).unwrap();
    assert_eq!(fault_of(&device).site.line, marked_line("first fault"));
    device.launch(guarded, (true, out.view_mut())).unwrap();
    assert_eq!(
        fault_of(&device).cause,
        Cause::Panic { message: Some("the first fault".to_owned()) }
    );
    assert_eq!(out.download().unwrap().to_vec(), [0.0; 4]);
}

#[test]
fn a_failed_check_names_the_parameter_and_the_axis() {
    let device = device();
    let [a, b, mut out] = [(); 3].map(|()| device.zeros([2, 8]).unwrap());
    device.launch(add_shifted, (a.view(), b.view(), out.view_mut())).unwrap();
    let fault = fault_of(&device);
    assert_eq!((fault.parameter, fault.axis), (Some("b"), Some("Col")));
    assert!(
        fault.to_string().ends_with("index 8 is out of bounds for an extent of 8 (`b`, axis Col)"),
        "{fault}"
    );
}

#[test]
fn the_simulator_names_the_element() {
    let device = Device::checking_simulator();
    let (x, mut out) = (device.zeros([4, 3]).unwrap(), device.zeros([3, 9]).unwrap());
    let elements = [
        ("out", [2, 1]),
        ("line", [6, 2]),
        ("square", [3, 4]),
        ("square", [1, 2]),
        ("tile", [0, 0]),
    ];
    for (which, (name, index)) in (0..).zip(elements) {
        let out = out
            .view_mut()
            .slice(1, 1..)
            .unwrap()
            .step_by(1, 2)
            .unwrap()
            .flip(1)
            .unwrap()
            .transposed();
        device.launch(one_element, (which, x.view(), out, 7)).unwrap();
        let fault = fault_of(&device);
        assert_eq!(
            (fault.parameter, fault.element.as_deref()),
            (Some(name), Some(&index[..])),
            "{fault}"
        );
        if name == "tile" {
            assert!(
                matches!(fault.cause, Cause::CopyInFlight { .. })
                    && fault.site.line == marked_line("second copy")
            );
        }
    }
}
