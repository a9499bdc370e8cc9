//! Work that is recorded once and run many times.

use crate::queues::{assert_is_that_fault, cause_fault, keep_busy};
use crate::support::{device, refusal};
use inbounds::ndarray::{Array2, Array3, array};
use inbounds::ops::beamform::{Beamform, Geometry, Method, Scan};
use inbounds::ops::{Activation, Layer, Lu, Matmul, Mlp, Precision, copy, scale};
use inbounds::{Complex, ErrorKind};
use inbounds_tests::kernels::working::axpy;

fn matrix(rows: usize, cols: usize, seed: usize) -> Array2<f32> {
    Array2::from_shape_fn([rows, cols], |(i, j)| ((i * i + 7 * j + i * j + seed) % 9) as f32 - 4.0)
}

#[test]
fn a_graph_runs_only_when_asked_and_sees_new_data() {
    let device = device();
    let (mut x, mut y) =
        (device.upload(&array![[1.0, 2.0]]).unwrap(), device.zeros([1, 2]).unwrap());
    let mut graph = device
        .record(|| {
            let mut term = device.zeros([1, 2])?;
            device.launch(axpy, (10.0, x.view(), term.view_mut()))?;
            device.launch(axpy, (1.0, term.view(), y.view_mut()))
        })
        .unwrap();
    assert_eq!(y.download().unwrap(), array![[0.0, 0.0]]);
    graph.run().unwrap();
    x.view_mut().upload(&array![[100.0, 200.0]]).unwrap();
    graph.run().unwrap();
    assert_eq!(y.download().unwrap(), array![[1010.0, 2020.0]]);

    let mut thrice = device.record(|| (0..3).try_for_each(|_| graph.run())).unwrap();
    drop((graph, x));
    thrice.run().unwrap();
    device.record(|| Ok(())).unwrap().run().unwrap();
    assert_eq!(y.download().unwrap(), array![[4010.0, 8020.0]]);
}

#[test]
fn every_operation_can_be_recorded() {
    let device = device();
    let (w, hidden) = (matrix(2000, 8, 1), matrix(8, 3, 2));
    let (on_w, on_hidden) = (device.upload(&w).unwrap(), device.upload(&hidden).unwrap());
    let layers = [
        Layer::new(&on_w).precision(Precision::Split).activation(Activation::Relu),
        Layer::new(&on_hidden),
    ];
    let mlp = Mlp::new(layers).unwrap();
    let (array, scan) = (Geometry::uniform_line(4, 0.5).unwrap(), Scan::new([0.0, 30.0]).unwrap());
    let mut plan = Beamform::new(Method::DelayAndSum, &array, &scan).plan(&device).unwrap();
    let frame = device.upload(&Array3::from_elem([4, 1, 1], Complex::new(3.0f32, 0.0))).unwrap();
    let a = device.upload(&array![[[1.0, 2.0], [4.0, 4.0]]]).unwrap();
    let b = device.upload(&array![[[5.0], [12.0]]]).unwrap();
    let (mut x, mut y) = (device.zeros([5, 2000]).unwrap(), device.zeros([3, 5]).unwrap());
    let (mut solution, mut map, mut info) = (None, None, None);

    let mut graph = device
        .record(|| {
            copy(mlp.forward(&x)?.view().transposed(), &mut y)?;
            scale(&mut y, 2.0)?;
            solution = Some(Lu::of(&a)?.solve(&b)?);
            info = Some(Lu::of(&device.zeros::<f64, 3>([2, 0, 0])?)?.info().to_tensor()?);
            map = Some(plan.run(&frame)?);
            Ok(())
        })
        .unwrap();
    drop(plan);
    for seed in 0..3 {
        let input = matrix(5, 2000, seed);
        x.view_mut().upload(&input).unwrap();
        graph.run().unwrap();
        let expected = 2.0 * input.dot(&w).mapv(|sum| sum.max(0.0)).dot(&hidden);
        assert_eq!(y.download().unwrap(), expected.t());
    }
    assert_eq!(solution.unwrap().download().unwrap(), array![[[1.0], [2.0]]]);
    assert_eq!(info.unwrap().download().unwrap(), array![0, 0]);
    assert!((map.unwrap().power.download().unwrap()[[0, 0]] - 9.0).abs() < 1e-9);
}

#[test]
fn a_graph_keeps_its_tensors_and_its_own_workspace() {
    let device = device();
    let (a, w) = (matrix(4, 3000, 1), matrix(3000, 4, 2));
    let mut out = device.zeros([4, 4]).unwrap();
    let (on_a, on_w) = (device.upload(&a).unwrap(), device.upload(&w).unwrap());
    let mut graph = device.record(|| Matmul::new(&on_a, &on_w).run_into(&mut out)).unwrap();
    drop((on_a, on_w));
    let held = device.allocated_bytes();
    assert!(held > (2 * 4 * 3000 + 16) * 4, "split-K has taken no workspace");
    device.release_workspace();
    assert_eq!(device.allocated_bytes(), held);
    // These would get the memory, were it free.
    let others = [(); 3].map(|()| device.zeros::<f32, 2>([4, 3000]).unwrap());

    keep_busy(&device);
    graph.run().unwrap();
    drop(graph);
    device.zeros::<f32, 2>([4, 3000]).unwrap();
    assert_eq!(out.download().unwrap(), a.dot(&w));
    assert!(others.into_iter().all(|other| other.download().unwrap().sum() == 0.0));
    device.release_workspace();
    assert_eq!(device.allocated_bytes(), 16 * 4);
}

#[test]
fn a_graph_can_be_leaked_or_outlive_everything_else() {
    let device = device();
    let (x, mut y) = (device.upload(&array![[2.0]]).unwrap(), device.zeros([1, 1]).unwrap());
    let [mut leaked, mut last] = [(); 2]
        .map(|()| device.record(|| device.launch(axpy, (1.0, x.view(), y.view_mut()))).unwrap());
    leaked.run().unwrap();
    std::mem::forget(leaked);
    drop((x, device));
    last.run().unwrap();
    assert_eq!(y.download().unwrap(), array![[4.0]]);
    drop(y);
    last.run().unwrap();
    last.device().sync().unwrap();
    assert_eq!(last.device().allocated_bytes(), 8);
}

#[test]
fn a_tensor_stays_in_its_queue_while_a_graph_names_it() {
    let first = device();
    let (second, mut x) = (first.new_queue().unwrap(), first.upload(&array![1.0f32]).unwrap());
    let mut graph = first.record(|| scale(&mut x, 3.0)).unwrap();
    assert!(refusal(x.move_to(&second), ErrorKind::WrongDevice).contains("drop the graph"));
    keep_busy(&first);
    graph.run().unwrap();
    drop(graph);
    x.move_to(&second).unwrap();
    assert_eq!(x.download().unwrap(), array![3.0]);
}

#[test]
fn a_fault_in_a_graph_comes_back_after_each_run() {
    let device = device();
    let mut graph = device.record(|| cause_fault(&device).map(drop)).unwrap();
    device.sync().unwrap();
    for _ in 0..2 {
        graph.run().unwrap();
        assert_is_that_fault(device.sync());
        device.sync().unwrap();
    }
}

#[test]
fn what_a_graph_cannot_hold_is_refused_by_name() {
    let device = device();
    let (other, event) = (device.new_queue().unwrap(), device.event().unwrap());
    let (mut x, mut y) =
        (device.upload(&array![1.0f32]).unwrap(), other.upload(&array![1.0f32]).unwrap());
    let mut host = device.pinned([1]).unwrap();
    let mut graph = device
        .record(|| {
            for (outcome, words) in [
                (x.download().map(drop), "a download cannot be recorded"),
                (x.view().download_async(&mut host), "a download cannot"),
                (x.view_mut().upload(&array![2.0]), "an upload cannot"),
                (x.view_mut().upload_async(&mut host), "an upload cannot"),
                (device.sync(), "a sync cannot"),
                (device.time(|| Ok(())).map(drop), "an event cannot"),
                (device.wait_for(&event), "a wait for an event cannot"),
                (device.record(|| Ok(())).map(drop), "`record` cannot"),
                (device.release_unused_memory(), "releasing memory cannot"),
                (x.move_to(&other), "`move_to` cannot"),
                (scale(&mut y, 2.0), "for another queue"),
            ] {
                let text = refusal(outcome, ErrorKind::Recording);
                assert!(text.contains(words), "{text}");
            }
            scale(&mut x, 5.0)
        })
        .unwrap();
    graph.run().unwrap();
    assert_eq!((x.download().unwrap(), y.download().unwrap()), (array![5.0], array![1.0]));
}

#[test]
fn an_error_or_a_panic_ends_the_recording_and_runs_nothing() {
    let device = device();
    let mut x = device.upload(&array![1.0f32]).unwrap();
    let failed = device.record(|| scale(&mut x, 2.0).and(copy(&device.zeros([2])?, &mut x)));
    refusal(failed, ErrorKind::Shape);
    let panics =
        || device.record(|| scale(&mut x, 2.0).map(|()| std::panic::resume_unwind(Box::new(()))));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
    scale(&mut x, 7.0).unwrap();
    assert_eq!((x.download().unwrap(), device.allocated_bytes()), (array![7.0], 4));
}

#[test]
fn other_threads_work_as_usual_during_a_recording() {
    let device = device();
    let [mut x, mut y] = [(); 2].map(|()| device.upload(&array![1.0f32]).unwrap());
    let mut graph = device
        .record(|| {
            scale(&mut x, 2.0)?;
            let beside = || scale(&mut y, 3.0).and_then(|()| y.download());
            assert_eq!(
                std::thread::scope(|scope| scope.spawn(beside).join().unwrap())?,
                array![3.0]
            );
            Ok(())
        })
        .unwrap();
    std::thread::spawn(move || graph.run()).join().unwrap().unwrap();
    assert_eq!((x.download().unwrap(), y.download().unwrap()), (array![2.0], array![3.0]));
}
