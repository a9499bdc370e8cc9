//! The reference against values known from tables, and its bounds against wrong results.

use inbounds_reference::{Activation, Arithmetic, Expected, matmul};
use ndarray::{Array2, array};

#[test]
fn activations_have_their_tabulated_values() {
    let x = Expected::exact(&array![[-1.0, 2.0]]);
    for (activation, known) in [
        (Activation::None, [-1.0, 2.0]),
        (Activation::Relu, [0.0, 2.0]),
        (Activation::Tanh, [-0.761_594_155_955_765, 0.964_027_580_075_817]),
        (Activation::Sigmoid, [0.268_941_421_369_995, 0.880_797_077_977_882]),
        (Activation::Gelu, [-0.158_655_253_931_457, 1.954_499_736_103_642]),
        (Activation::Softmax, [0.047_425_873_177_567, 0.952_574_126_822_433]),
    ] {
        let values = matmul(
            &x,
            &Array2::<f64>::eye(2),
            None,
            activation,
            Arithmetic::of("float64", "exact"),
        )
        .values;
        assert!(
            values.iter().zip(known).all(|(got, known)| (got - known).abs() < 1e-14),
            "{activation:?}"
        );
    }
}

#[test]
fn a_rounding_error_passes_and_a_wrong_value_does_not() {
    let a = Expected::exact(&array![[1.0f32, 2.0]]);
    let (w, bias) = (array![[3.0f32], [4.0]], array![0.5]);
    let at = |dtype, precision| {
        matmul(&a, &w, Some(&bias), Activation::None, Arithmetic::of(dtype, precision))
    };
    for (dtype, precision, near, far) in [
        ("float32", "split", 11.500_001, 11.501),
        ("float32", "tf32", 11.51, 11.52),
        ("float32", "bf16", 11.58, 11.6),
        ("float16", "exact", 11.505, 11.51),
        ("bfloat16", "exact", 11.54, 11.55),
    ] {
        let passes = |value| at(dtype, precision).compare(&array![[value]]).mismatch.is_none();
        assert!(passes(near) && !passes(far), "{dtype} {precision}");
    }
    let expected = at("float32", "exact");
    assert_eq!(expected.compare(&array![[11.5f32.next_up()]]).mismatch, None);
    for wrong in [11.501, 11.0, f32::NAN, f32::INFINITY] {
        assert!(expected.compare(&array![[wrong]]).mismatch.is_some(), "{wrong}");
    }
}
