//! Runs each kernel of the tutorial, and compares it with plain Rust.

mod kernels;

use inbounds_runtime::ndarray::{Array1, Array2, Axis, s};
use inbounds_runtime::{Device, Result};
use kernels::{elementwise, gemm, histogram, reduction, stencil};

fn main() -> Result<()> {
    let device = Device::open_default()?;
    run_all(&device)?;
    println!("all five steps are right on {}", device.info());
    Ok(())
}

fn run_all(device: &Device) -> Result<()> {
    [axpy, laplacian, row_sums, count_levels, product].iter().try_for_each(|step| step(device))
}

/// Small whole numbers, whose sums are exact in any order.
fn matrix(rows: usize, cols: usize) -> Array2<f32> {
    Array2::from_shape_fn([rows, cols], |(i, j)| ((i * i + 7 * j + i * j) % 19) as f32 - 9.0)
}

fn axpy(device: &Device) -> Result<()> {
    let (x, y) = (matrix(50, 70), matrix(70, 50));
    let (on_x, mut on_y) = (device.upload(&x)?, device.upload(&y)?);
    device.launch(elementwise::axpy, (2.0, on_x.view().transposed(), on_y.view_mut()))?;
    assert_eq!(on_y.download()?, 2.0 * &x.t() + &y);
    Ok(())
}

fn laplacian(device: &Device) -> Result<()> {
    let x = matrix(45, 70);
    let (on_x, mut y) = (device.upload(&x)?, device.unwritten([45, 70])?);
    device.launch(stencil::laplacian, (on_x.view(), y.view_mut()))?;

    let mut framed = Array2::zeros([47, 72]);
    framed.slice_mut(s![1..46, 1..71]).assign(&x);
    let moved = |i: usize, j: usize| framed.slice(s![i..i + 45, j..j + 70]);
    assert_eq!(y.download()?, &moved(0, 1) + &moved(2, 1) + moved(1, 0) + moved(1, 2) - 4.0 * x);
    Ok(())
}

fn row_sums(device: &Device) -> Result<()> {
    let x = matrix(21, 1000);
    let (on_x, mut short, mut long) =
        (device.upload(&x)?, device.zeros([21])?, device.zeros([21])?);
    device.launch(reduction::sum_short_rows, (on_x.view(), short.view_mut()))?;
    device.launch(reduction::sum_long_rows, (on_x.view(), long.view_mut()))?;
    assert_eq!(short.download()?, x.sum_axis(Axis(1)));
    assert_eq!(long.download()?, x.sum_axis(Axis(1)));
    Ok(())
}

fn count_levels(device: &Device) -> Result<()> {
    let image = Array2::from_shape_fn([100, 300], |(i, j)| (i * j) as u8);
    let (on_image, mut counts) = (device.upload(&image)?, device.zeros([256])?);
    device.launch(histogram::histogram, (on_image.view(), counts.view_mut()))?;

    let mut expected = Array1::<u32>::zeros(256);
    image.for_each(|&level| expected[usize::from(level)] += 1);
    assert_eq!(counts.download()?, expected);
    Ok(())
}

fn product(device: &Device) -> Result<()> {
    let (a, b) = (matrix(150, 45), matrix(45, 133));
    let (on_a, on_b, mut c) =
        (device.upload(&a)?, device.upload(&b)?, device.unwritten([150, 133])?);
    device.launch(gemm::gemm, (on_a.view(), on_b.view(), c.view_mut()))?;
    assert_eq!(c.download()?, a.dot(&b));
    Ok(())
}

#[test]
fn every_kernel_is_right_and_has_no_race() -> Result<()> {
    run_all(&Device::checking_simulator())
}

#[test]
#[ignore = "it needs a checkout of inbounds around it"]
fn the_tutorial_quotes_this_project() {
    let read = |path: &str| std::fs::read_to_string(path);
    let tutorial = read("../../docs/tutorial.md").unwrap();
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    for block in tutorial.split("```rust\n// ").skip(1) {
        let (path, code) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
        let source = squeezed(&read(path).unwrap());
        assert!(source.contains(&squeezed(code)), "{path} does not have:\n{code}");
    }
}
