//! Memory and streams that belong to someone else. A second opening of the GPU plays the other library.

use crate::support::{gpu, refusal};
use inbounds::ndarray::{Array1, Array2, s};
use inbounds::ops::{Matmul, Precision, copy, scale};
use inbounds::{Device, DeviceChoice, ErrorKind};

fn guest_of(host: &Device) -> Device {
    let DeviceChoice::Cuda(ordinal) = host.info().choice else { unreachable!() };
    // SAFETY: each test drops its guest first.
    unsafe { Device::from_raw_stream(ordinal, host.raw_stream().unwrap()) }.unwrap()
}

#[test]
#[ignore = "it needs a GPU"]
fn foreign_memory_is_used_in_place_in_its_owners_stream() {
    let owner = gpu();
    let values = Array2::from_shape_fn([70, 301], |(i, j)| ((i * 301 + j) % 17) as f32);
    // Each start is aligned differently, and the second runs backwards.
    for (first, flipped) in [(1, false), (4, true), (67, false), (64, false)] {
        let mut owned = owner.upload(&values).unwrap();
        let guest = guest_of(&owner);
        assert_eq!(guest.raw_stream(), owner.raw_stream());
        scale(&mut owned, 2.0).unwrap();
        let part = owned.view_mut().slice(1, first..first + 200).unwrap();
        let mut part = if flipped { part.flip(0).unwrap() } else { part };
        let (address, layout) = (part.raw_address().unwrap(), part.layout());
        // SAFETY: `owned` outlives the work, all of which is in one stream.
        let mut raw =
            unsafe { guest.borrow_raw::<f32, 2>(address, layout.shape(), layout.strides()) }
                .unwrap();
        scale(raw.view_mut().unwrap(), 3.0).unwrap();
        let gram = Matmul::new(raw.view(), raw.view().transposed())
            .precision(Precision::Tf32)
            .run()
            .unwrap();
        let mut turned = guest.unwritten([200, 70]).unwrap();
        copy(raw.view().transposed(), &mut turned).unwrap();

        let mut expected = 2.0 * &values;
        expected.slice_mut(s![.., first..first + 200]).mapv_inplace(|x| 3.0 * x);
        let seen = expected.slice(s![..;if flipped { -1 } else { 1 }, first..first + 200]);
        assert_eq!(raw.view().download().unwrap(), seen);
        assert_eq!(turned.download().unwrap(), seen.t());
        assert_eq!(gram.download().unwrap(), seen.dot(&seen.t()));
        drop((raw, gram, turned));
        guest.release_workspace();
        assert_eq!(guest.allocated_bytes(), 0);
        drop(guest);
        assert_eq!(owned.download().unwrap(), expected, "the owner's memory and stream live on");
    }
}

#[test]
#[ignore = "it needs a GPU"]
fn the_default_stream_can_be_used() {
    let DeviceChoice::Cuda(ordinal) = gpu().info().choice else { unreachable!() };
    // SAFETY: the default stream always exists.
    let device = unsafe { Device::from_raw_stream(ordinal, std::ptr::null_mut()) }.unwrap();
    let mut x = device.upload(&Array1::<f32>::ones(5000)).unwrap();
    device.time(|| scale(&mut x, 4.0)).unwrap();
    assert_eq!(x.download().unwrap().sum(), 20_000.0);
}

#[test]
#[ignore = "it needs a GPU"]
fn an_address_that_cannot_be_right_is_refused() {
    // SAFETY: it opens nothing.
    refusal(
        unsafe { Device::from_raw_stream(0, std::ptr::without_provenance_mut(2)) },
        ErrorKind::Value,
    );
    let simulator = Device::checking_simulator();
    assert_eq!(simulator.zeros::<f32, 1>([1]).unwrap().view().raw_address(), None);
    let borrow = |device: &Device, address, len, stride| {
        // SAFETY: no work is queued on the result.
        unsafe { device.borrow_raw::<f32, 1>(address, [len], [stride]) }
    };
    assert!(refusal(borrow(&simulator, 4096, 1, 1), ErrorKind::WrongDevice).contains("sim"));
    assert!(
        refusal(borrow(&simulator, 4098, 1, 1), ErrorKind::Alignment).contains("multiple of 4")
    );
    refusal(borrow(&simulator, 4096, 2000, -1), ErrorKind::Layout);
    refusal(borrow(&simulator, u64::MAX - 3, 2, 1), ErrorKind::Layout);

    let gpu = gpu();
    let (on_host, on_gpu) = ([0f32; 4], gpu.zeros::<f32, 1>([4]).unwrap());
    let address = on_gpu.view().raw_address().unwrap();
    refusal(borrow(&gpu, on_host.as_ptr().addr() as u64, 4, 1), ErrorKind::WrongDevice);
    refusal(borrow(&gpu, address, 1 << 45, 1), ErrorKind::WrongDevice);
    refusal(borrow(&gpu, address, 4, 0).unwrap().view_mut(), ErrorKind::Layout);
    assert_eq!(borrow(&gpu, 0, 0, 1).unwrap().view().download().unwrap().len(), 0);
}
