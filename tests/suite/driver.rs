//! Sharing a process with another user of the CUDA driver, which these tests call themselves.

use crate::queues::{assert_is_that_fault, cause_fault};
use crate::support::{gpu, refusal};
use inbounds::ndarray::{Array2, array};
use inbounds::ops::{Activation, Layer, Mlp, Precision, scale};
use inbounds::{Device, DeviceChoice, ErrorKind};
use libloading::Library;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::LazyLock;

type Handle = *mut c_void;

static DRIVER: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: a device has loaded it already.
    unsafe { Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }) }.unwrap()
});

/// Calls a function of the driver, which must succeed.
macro_rules! cu {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        // SAFETY: each use gives the types of `cuda.h`, and live handles and places.
        let code = unsafe {
            DRIVER.get::<unsafe extern "C" fn($($type),*) -> u32>(stringify!($name).as_bytes()).unwrap()($($argument),*)
        };
        assert_eq!(code, 0, stringify!($name));
    }};
}

fn current_context() -> Handle {
    let mut context = null_mut();
    cu!(cuCtxGetCurrent(&mut context => *mut Handle));
    context
}

fn ordinal(device: &Device) -> i32 {
    let DeviceChoice::Cuda(ordinal) = device.info().choice else { unreachable!() };
    ordinal as i32
}

/// Makes the device's context this thread's own, as another library would. The device keeps it alive.
fn enter_context(device: &Device) {
    let mut context = null_mut();
    cu!(cuDevicePrimaryCtxRetain(&mut context => *mut Handle, ordinal(device) => i32));
    cu!(cuCtxSetCurrent(context => Handle));
    cu!(cuDevicePrimaryCtxRelease_v2(ordinal(device) => i32));
}

/// One call of each kind, and every drop.
fn use_everything(device: Device) {
    let (other, mut x) = (device.new_queue().unwrap(), device.upload(&array![1.0f32]).unwrap());
    device.record(|| scale(&mut x, 2.0)).unwrap().run().unwrap();
    x.move_to(&other).unwrap();
    let mut host = device.pinned([1]).unwrap();
    other.time(|| x.view().download_async(&mut host)).unwrap();
    assert_eq!(host.wait().unwrap(), array![2.0]);
    assert_is_that_fault(cause_fault(&device).unwrap().download());
    device.release_unused_memory().unwrap();
}

#[test]
#[ignore = "it needs a GPU"]
fn the_threads_context_is_left_as_it_was() {
    let device = gpu();
    let (number, mut own) = (ordinal(&device), null_mut());
    use_everything(device);
    assert_eq!(current_context(), null_mut());

    cu!(cuCtxCreate_v2(&mut own => *mut Handle, 0 => u32, number => i32));
    use_everything(gpu());
    assert_eq!(current_context(), own);
    cu!(cuCtxDestroy_v2(own => Handle));
}

#[test]
#[ignore = "it needs a GPU"]
fn pinned_host_memory_is_not_taken_for_the_gpus() {
    let device = gpu();
    let mut host = device.pinned::<f32, 1>([64]).unwrap();
    let address = host.wait().unwrap().as_ptr().addr() as u64;
    // SAFETY: no work is queued on the result.
    refusal(unsafe { device.borrow_raw::<f32, 1>(address, [64], [1]) }, ErrorKind::WrongDevice);
}

#[test]
#[ignore = "it needs a GPU"]
fn a_graph_does_not_outlive_borrowed_memory() {
    let device = gpu();
    let mut owned = device.upload(&array![1.0f32]).unwrap();
    // SAFETY: `owned` outlives the work, all of which is in one queue.
    let mut raw =
        unsafe { device.borrow_raw::<f32, 1>(owned.view_mut().raw_address().unwrap(), [1], [1]) }
            .unwrap();
    let mut graph = device.record(|| scale(raw.view_mut()?, 2.0)).unwrap();
    graph.run().unwrap();
    drop(raw);
    assert!(refusal(graph.run(), ErrorKind::Recording).contains("`RawTensor`"));
    assert_eq!(owned.download().unwrap(), array![2.0]);
}

#[test]
#[ignore = "it needs a GPU to itself: a capture in global mode fails other threads' calls"]
fn alone_another_library_can_capture_first_launches_workspaces_and_graphs() {
    const GLOBAL_MODE: u32 = 0;
    let device = gpu();
    enter_context(&device);
    let [mut stream, mut captured, mut executable] = [null_mut(); 3];
    cu!(cuStreamCreate(&mut stream => *mut Handle, 1 => u32));
    // SAFETY: the stream is destroyed last, and the captured graph runs in it while its tensors live.
    let guest = unsafe { device.queue_in_raw_stream(stream) }.unwrap();
    let w = Array2::from_shape_fn([3000, 16], |(i, j)| ((i * j + i) % 5) as f32 - 2.0);
    let (on_w, last) = (guest.upload(&w).unwrap(), guest.upload(&Array2::ones([16, 2])).unwrap());
    let first = Layer::new(&on_w).precision(Precision::Split).activation(Activation::Relu);
    let mlp = Mlp::new([first, Layer::new(&last)]).unwrap();
    let (mut x, mut y) = (guest.zeros([4, 3000]).unwrap(), guest.zeros([4, 2]).unwrap());
    let mut doubling = guest.record(|| scale(&mut y, 2.0)).unwrap();
    let (unrelated, held) = (guest.zeros::<u8, 1>([100]).unwrap(), guest.allocated_bytes());

    cu!(cuStreamBeginCapture_v2(stream => Handle, GLOBAL_MODE => u32));
    mlp.forward_into(&x, &mut y).unwrap();
    doubling.run().unwrap();
    drop(unrelated);
    assert!(refusal(y.download(), ErrorKind::Recording).contains("being captured"));
    refusal(guest.sync(), ErrorKind::Recording);
    assert_is_that_fault(cause_fault(&device).unwrap().download());
    cu!(cuStreamEndCapture(stream => Handle, &mut captured => *mut Handle));
    assert_eq!((guest.allocated_bytes(), y.download().unwrap().sum()), (held - 100, 0.0));

    cu!(cuGraphInstantiateWithFlags(&mut executable => *mut Handle, captured => Handle, 0 => u64));
    for seed in 0..3 {
        let input =
            Array2::from_shape_fn([4, 3000], |(i, j)| ((i + j * j + seed) % 7) as f32 - 3.0);
        x.view_mut().upload(&input).unwrap();
        guest.release_unused_memory().unwrap();
        cu!(cuGraphLaunch(executable => Handle, stream => Handle));
        let expected = input.dot(&w).mapv(|sum| sum.max(0.0)).dot(&Array2::from_elem([16, 2], 2.0));
        assert_eq!(y.download().unwrap(), expected);
    }
    cu!(cuGraphExecDestroy(executable => Handle));
    cu!(cuGraphDestroy(captured => Handle));
    drop((doubling, x, y, on_w, last, guest));
    cu!(cuStreamDestroy_v2(stream => Handle));
}

#[test]
#[ignore = "it needs a GPU to itself: it measures the GPU's free memory"]
fn alone_large_frees_stay_in_the_pool_until_they_are_released_or_needed() {
    const GIB: usize = 1 << 30;
    let device = gpu();
    enter_context(&device);
    let free = || {
        let (mut free, mut total) = (0, 0);
        cu!(cuMemGetInfo_v2(&mut free => *mut usize, &mut total => *mut usize));
        free
    };
    let before = free();
    let fill = |device: &Device| {
        drop(device.unwritten::<u8, 1>([before / 4 * 3]).unwrap());
        device.sync().unwrap();
    };
    fill(&device);
    assert!(free() < before / 4 + GIB, "the pool has not kept its memory");
    device.release_unused_memory().unwrap();
    assert!(free() + GIB > before, "the pool has not released its memory");

    // What one pool keeps must not starve another device, or another library.
    fill(&device);
    fill(&gpu());
    fill(&device);
    let mut address = 0;
    cu!(cuMemAlloc_v2(&mut address => *mut u64, before / 4 * 3 => usize));
    cu!(cuMemFree_v2(address => u64));
}
