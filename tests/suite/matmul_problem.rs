//! A batch of products that a test draws, and its check against the f64 reference.

use crate::matmul::ACTIVATIONS;
use crate::support::{Placed, Placement, placements, runner};
use inbounds::__internal::{Plan, run_with_plan, tile_shapes};
use inbounds::ndarray::{Array, Array1, ArrayD, Dim, Dimension};
use inbounds::ops::{Matmul, Precision, ProductElement};
use inbounds::{Complex, Device, bf16, f16};
use inbounds_reference::{Arithmetic, Bias, Product};
use proptest::prelude::*;

/// An element type. A real one drops the imaginary part of what it is given.
pub(crate) trait Number: ProductElement {
    fn nearest(value: Complex<f64>) -> Self;
    fn scalar(value: Complex<f64>) -> Self::Scalar;
    fn widen(self) -> Complex<f64>;
}

macro_rules! numbers {
    ($($type:ty, $scalar:ty: $nearest:expr, $widen:expr;)+) => {$(
        impl Number for $type {
            fn nearest(value: Complex<f64>) -> Self {
                ($nearest as fn(Complex<f64>) -> Self)(value)
            }

            fn scalar(value: Complex<f64>) -> $scalar {
                <$scalar>::nearest(value)
            }

            fn widen(self) -> Complex<f64> {
                ($widen as fn(Self) -> Complex<f64>)(self)
            }
        }
    )+};
}

numbers! {
    bf16, f32: |z| bf16::from_f64(z.re), |x| x.to_f64().into();
    f16, f32: |z| f16::from_f64(z.re), |x| x.to_f64().into();
    f32, f32: |z| z.re as f32, |x| f64::from(x).into();
    f64, f64: |z| z.re, |x| x.into();
    Complex<f32>, Self: |z| Self::new(z.re as f32, z.im as f32), |z| Complex::new(z.re.into(), z.im.into());
    Complex<f64>, Self: |z| z, |z| z;
}

/// What a bias has one value for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BiasAxis {
    Columns,
    Rows,
}

/// How a batch lies in memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Storage {
    placement: Placement,
    /// Two axes, counted from the last, that change places before it is placed.
    swapped: [usize; 2],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Problem {
    /// A's and W's extents on each leading axis. Axes that are left out in front have one position.
    pub(crate) batch: Vec<[usize; 2]>,
    /// Rows, columns and inner size.
    pub(crate) size: [usize; 3],
    /// Of A, W and the output.
    pub(crate) storage: [Storage; 3],
    pub(crate) bias: Option<(BiasAxis, Placement)>,
    pub(crate) conjugate: [bool; 2],
    /// Every type must hold these exactly. While beta is 0, the output starts as NaN.
    pub(crate) alpha_beta: Option<[Complex<f64>; 2]>,
    pub(crate) precision: Precision,
    /// An index into `ACTIVATIONS`. Complex types ignore it.
    pub(crate) activation: usize,
    /// Small integers, whose sums are exact, so that one lost term shows at any inner size.
    pub(crate) integers: bool,
    pub(crate) seed: u64,
}

/// Half of these lie as a bulk copy needs: by rows, by columns, or with the batch between rows and columns.
fn storage() -> impl Strategy<Value = Storage> {
    let aligned = Placement { margin: 8, pitch_multiple: 8, ..Default::default() };
    let placement =
        prop_oneof![2 => Just(aligned), 1 => Just(Placement::default()), 2 => placements()];
    let swapped = prop_oneof![3 => Just([0, 0]), 2 => Just([0, 1]), 1 => Just([1, 2])];
    (placement, swapped).prop_map(|(placement, swapped)| Storage { placement, swapped })
}

/// A leading axis that A and W both have, or that either broadcasts along.
pub(crate) fn leading(extents: impl Strategy<Value = usize>) -> impl Strategy<Value = [usize; 2]> {
    (extents, 0usize..4).prop_map(|(n, way)| [[n, n], [n, n], [n, 1], [1, n]][way])
}

/// Rows, columns and inner sizes from 0 to `largest`.
pub(crate) fn sizes(largest: [usize; 3]) -> impl Strategy<Value = [usize; 3]> {
    let whole = |most: usize| (1..=most.div_ceil(16)).prop_map(move |n| most.min(16 * n));
    largest.map(|most| prop_oneof![1 => 0usize..4, 6 => 1..=most, 2 => whole(most)])
}

/// Products with any layout, bias, conjugates and activation.
pub(crate) fn problems(
    batches: impl Strategy<Value = Vec<[usize; 2]>>,
    sizes: impl Strategy<Value = [usize; 3]>,
    precision: Precision,
) -> impl Strategy<Value = Problem> {
    let axis = prop_oneof![Just(BiasAxis::Columns), Just(BiasAxis::Rows)];
    let bias = prop::option::weighted(0.7, (axis, placements()));
    let choices = (any::<([bool; 2], bool, u64)>(), 0..ACTIVATIONS.len());
    (batches, sizes, [(); 3].map(|()| storage()), bias, choices).prop_map(
        move |(batch, size, storage, bias, ((conjugate, integers, seed), activation))| Problem {
            batch,
            size,
            storage,
            bias,
            conjugate,
            alpha_beta: None,
            precision,
            activation: if integers { activation % 2 } else { activation },
            integers,
            seed,
        },
    )
}

impl Storage {
    /// The swap, which undoes itself.
    fn order<const N: usize>(self) -> [usize; N] {
        let mut order = std::array::from_fn(|axis| axis);
        order.swap(N - 1 - self.swapped[0], N - 1 - self.swapped[1]);
        order
    }

    fn place<T: Number, const N: usize>(
        self,
        device: &Device,
        batch: &ArrayD<Complex<f64>>,
        guard: T,
    ) -> Placed<T, N>
    where
        Dim<[usize; N]>: Dimension,
    {
        let stored = batch.mapv(T::nearest).permuted_axes(&self.order::<N>()[..]);
        let stored: Array<T, Dim<[usize; N]>> = stored.into_dimensionality().unwrap();
        Placed::new(device, &stored, self.placement, guard)
    }
}

impl Problem {
    /// Random operands of `rank` axes that `T` holds exactly.
    pub(crate) fn operands<T: Number>(&self, rank: usize) -> Product {
        let mut rng = fastrand::Rng::with_seed(self.seed);
        let mut part = || if self.integers { rng.i8(-4..=4).into() } else { rng.f64() * 2.0 - 1.0 };
        let mut random = || T::nearest(Complex::new(part(), part())).widen();
        let shape = |extent: fn([usize; 2]) -> usize, matrix: [usize; 2]| -> Vec<usize> {
            let padding = vec![1; rank - 2 - self.batch.len()];
            padding
                .into_iter()
                .chain(self.batch.iter().copied().map(extent))
                .chain(matrix)
                .collect()
        };
        let [m, n, k] = self.size;
        let a = ArrayD::from_shape_simple_fn(shape(|[a, _]| a, [m, k]), &mut random);
        let w = ArrayD::from_shape_simple_fn(shape(|[_, w]| w, [k, n]), &mut random);
        let factors = self.alpha_beta.unwrap_or([Complex::ONE, Complex::ZERO]);
        let [alpha, beta] = factors.map(|factor| T::nearest(factor).widen());
        let c = ArrayD::from_shape_simple_fn(
            shape(|[a, w]| if a == 1 { w } else { a }, [m, n]),
            || {
                if beta == Complex::ZERO { Complex::new(f64::NAN, f64::NAN) } else { random() }
            },
        );
        Product {
            conjugate: self.conjugate,
            alpha,
            beta_c: Some((beta, c)),
            bias: self.bias.map(|(axis, _)| match axis {
                BiasAxis::Columns => Bias::Columns(Array1::from_shape_simple_fn(n, random)),
                BiasAxis::Rows => Bias::Rows(Array1::from_shape_simple_fn(m, random)),
            }),
            activation: ACTIVATIONS[self.activation_for::<T>()].1,
            ..Product::new(a, w)
        }
    }

    fn activation_for<T: Number>(&self) -> usize {
        if T::NAME.starts_with("complex") { 0 } else { self.activation }
    }

    /// Runs the product of `operands` between NaN guards, and sees that it writes only its output.
    pub(crate) fn run<T: Number, const N: usize>(
        &self,
        device: &Device,
        operands: &Product,
        plan: Option<Plan>,
    ) -> ArrayD<Complex<f64>>
    where
        Dim<[usize; N]>: Dimension,
    {
        let ([a_at, w_at, out_at], nan) = (self.storage, T::nearest(f64::NAN.into()));
        let a = a_at.place::<T, N>(device, &operands.a, nan);
        let w = w_at.place::<T, N>(device, &operands.w, nan);
        let (beta, c) = operands.beta_c.as_ref().unwrap();
        let mut out = out_at.place::<T, N>(device, c, T::nearest((-776.0).into()));
        let bias = self.bias.zip(operands.bias.as_ref()).map(|((axis, at), bias)| {
            let (Bias::Columns(values) | Bias::Rows(values)) = bias;
            (axis, Placed::<T, 1>::new(device, &values.mapv(T::nearest), at, nan))
        });

        let (a, w) = (a.view().permute(a_at.order()), w.view().permute(w_at.order()));
        let mut product = Matmul::batched(a.unwrap(), w.unwrap())
            .activation(ACTIVATIONS[self.activation_for::<T>()].0)
            .precision(self.precision);
        if self.conjugate[0] {
            product = product.conjugate_a();
        }
        if self.conjugate[1] {
            product = product.conjugate_w();
        }
        if self.alpha_beta.is_some() {
            product = product.alpha(T::scalar(operands.alpha)).beta(T::scalar(*beta));
        }
        let product = match &bias {
            Some((BiasAxis::Columns, bias)) => product.bias(bias.view()),
            Some((BiasAxis::Rows, bias)) => product.row_bias(bias.view()),
            None => product,
        };
        run_with_plan(product, out.view_mut().permute(out_at.order()).unwrap(), plan).unwrap();
        out.download().into_dyn().permuted_axes(&out_at.order::<N>()[..]).mapv(T::widen)
    }

    /// Runs the product on tensors of rank `N`, checks it, and returns it.
    pub(crate) fn check_at_rank<T: Number, const N: usize>(
        &self,
        device: &Device,
        plan: Option<Plan>,
    ) -> ArrayD<Complex<f64>>
    where
        Dim<[usize; N]>: Dimension,
    {
        let operands = self.operands::<T>(N);
        let mut expected = operands.expected(Arithmetic::of(T::NAME, self.precision));
        if self.integers {
            expected.stacked.values.mapv_inplace(|part| T::nearest(part.into()).widen().re);
            expected.stacked.tolerance.fill(0.0);
        }
        let out = self.run::<T, N>(device, &operands, plan);
        let comparison = expected.compare(&out);
        assert_eq!(comparison.mismatch, None, "{}: {self:?} with {plan:?}", T::NAME);
        if self.precision == Precision::Split && self.activation == 0 && out.len() > 100 {
            // The worst-case bound would let a lost product of parts through: that adds 2e-6 or more.
            assert!(comparison.relative_error < 4e-7, "{comparison:?} for {self:?} with {plan:?}");
        }
        out
    }

    /// The same at rank 4. Each further rank would be built once for each type.
    pub(crate) fn check<T: Number>(
        &self,
        device: &Device,
        plan: Option<Plan>,
    ) -> ArrayD<Complex<f64>> {
        self.check_at_rank::<T, 4>(device, plan)
    }
}

/// Checks each of `problems` under the plan that the library chooses.
pub(crate) fn check_all<T: Number>(
    device: &Device,
    problems: impl Strategy<Value = Problem>,
    cases: u32,
) {
    let outcome = runner(device, cases).run(&problems, |problem| {
        problem.check::<T>(device, None);
        Ok(())
    });
    outcome.unwrap();
}

/// Checks each tile, split or not, on the `problems` of sizes up to a few of that tile.
pub(crate) fn check_every_plan<T: Number, S: Strategy<Value = Problem>>(
    device: &Device,
    precision: Precision,
    problems: impl Fn([usize; 3]) -> S,
    cases: u32,
) {
    for (tile, [rows, cols]) in tile_shapes::<T>(precision, device.info()).into_iter().enumerate() {
        let problems = problems([rows + 25, cols + 25, 150]);
        let splits = prop_oneof![Just(1), 2usize..6];
        let outcome = runner(device, cases).run(&(problems, splits), |(problem, splits)| {
            problem.check::<T>(device, Some(Plan { tile, splits }));
            Ok(())
        });
        outcome.unwrap();
    }
}
