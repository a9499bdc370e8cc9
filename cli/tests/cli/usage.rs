//! Devices, and bad usage.

use crate::support::Folder;

#[test]
fn the_simulator_is_always_listed_and_auto_always_works() {
    let folder = Folder::new();
    let devices = folder.run("devices", 0).stdout;
    assert!(devices.lines().last().unwrap().starts_with("sim "));
    let first = devices.split(' ').next().unwrap();
    assert!(folder.run("mlp --device auto", 0).stdout.starts_with(&format!("device  {first} (")));
}

#[test]
fn the_device_under_test_is_the_one_used() {
    let asked = std::env::var("INBOUNDS_DEVICE").unwrap_or_default().replace("auto", "");
    assert!(Folder::new().run("mlp", 0).stdout.starts_with(&format!("device  {asked}")));
}

#[test]
fn a_missing_gpu_is_an_error_and_not_the_simulator() {
    let stderr = Folder::new().run("matmul --device cuda:4096", 1).stderr;
    let causes = ["--features cuda", "no usable NVIDIA GPU", "there is no cuda:4096"];
    assert!(causes.iter().any(|cause| stderr.contains(cause)), "{stderr}");
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    for (line, cause) in [
        ("matmul a.npy", "<W>"),
        ("matmul --bias b.npy", "<A>"),
        ("matmul a.npy w.npy --bias-axis rows", "--bias <B>"),
        ("matmul a.npy w.npy --bias b.npy --bias-axis 0", "rows, columns"),
        ("matmul a.npy w.npy --conjugate b", "a, w, both"),
        ("matmul --activation swish", "possible values"),
        ("matmul --device gpu", "auto, cuda, cuda:N or sim"),
        ("matmul --device cuda --sanitize", "runs on the simulator"),
        ("matmul -o y.mat", ".npy or .npz"),
        ("matmul --dtype int8", "it can be float16, float32 or float64"),
        ("mlp --dtype complex64", "it can be float16, float32 or float64\n"),
        ("mlp x.npy", "--model"),
        ("mlp --all-layers -o y.npy", "must name an .npz"),
    ] {
        folder.refuses(line, 2, cause);
    }
}
