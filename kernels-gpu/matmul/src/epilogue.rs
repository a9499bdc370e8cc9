//! The GEMM epilogue, which turns accumulators into the result: `alpha` and `beta`, a bias and an activation.

use super::{M, N, Number, Options, Smooth, Sum};
use bytemuck::Zeroable;
use inbounds_device::prelude::*;

/// An activation of one value. A kernel takes it as a `u32`. Each passes NaN on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Pointwise {
    /// x.
    Identity,
    /// x, or 0 below 0.
    Relu,
    /// tanh x.
    Tanh,
    /// 1 / (1 + e^-x).
    Sigmoid,
    /// x times the standard normal distribution function of x.
    Gelu,
}

/// Applies the [`Pointwise`] numbered `code` to each of `values`.
#[inline(always)]
pub(super) fn activate<T: Smooth, const LEN: usize>(code: u32, values: &mut [T; LEN]) {
    if code == Pointwise::Relu as u32 {
        unroll!(i in 0..LEN => values[i] = values[i].positive_part());
    } else if code != Pointwise::Identity as u32 {
        if code == Pointwise::Tanh as u32 {
            unroll!(i in 0..LEN => values[i] = values[i].smooth_tanh());
        } else if code == Pointwise::Sigmoid as u32 {
            unroll!(i in 0..LEN => values[i] = values[i].sigmoid());
        } else {
            unroll!(i in 0..LEN => values[i] = values[i].gelu());
        }
    }
}

/// `activation(alpha sums + beta out + bias)`. At most one of the biases is there.
#[derive(Clone, Copy)]
pub(super) struct Epilogue<'a, O: Number> {
    pub(super) activation: u32,
    pub(super) alpha: O::Sum,
    pub(super) beta: O::Sum,
    pub(super) column_bias: Option<View<'a, O, N>>,
    pub(super) row_bias: Option<View<'a, O, M>>,
}

impl<'a, O: Number> Epilogue<'a, O> {
    #[inline(always)]
    pub(super) fn new(
        Options { activation, .. }: Options,
        ByValue([alpha, beta]): ByValue<[O::Sum; 2]>,
        column_bias: Option<View<'a, O, N>>,
        row_bias: Option<View<'a, O, M>>,
    ) -> Self {
        Self { activation, alpha, beta, column_bias, row_bias }
    }

    /// Whether the result depends on what `out` holds.
    #[inline(always)]
    pub(super) fn accumulates(&self) -> bool {
        self.beta != O::Sum::zeroed()
    }

    /// Whether it has at most `alpha`, a bias for the columns and ReLU.
    #[inline(always)]
    pub(super) fn is_plain(&self) -> bool {
        self.activation <= Pointwise::Relu as u32 && self.row_bias.is_none() && !self.accumulates()
    }

    /// [`scale`](Self::scale) and [`finish`](Self::finish), for an epilogue that [`is_plain`](Self::is_plain).
    #[inline(always)]
    pub(super) fn apply_plain<const RUN: usize>(
        &self,
        mut sums: [O::Sum; RUN],
        biases: [O; RUN],
    ) -> [O; RUN] {
        self.scale(&mut sums, biases);
        let activation = u32::from(self.activation != Pointwise::Identity as u32);
        Self { activation, beta: Zeroable::zeroed(), row_bias: None, ..*self }.finish(
            M(0),
            sums,
            || biases,
        )
    }

    /// The bias of the columns from `first` on, or zeros.
    #[inline(always)]
    pub(super) fn load_column_bias<const RUN: usize>(&self, first: N) -> [O; RUN] {
        match self.column_bias {
            Some(bias) => bias.line::<N>(first, 0).get_first(),
            None => [O::zeroed(); RUN],
        }
    }

    /// The bias of row `m`, or zero.
    #[inline(always)]
    pub(super) fn load_row_bias(&self, m: M) -> O::Sum {
        self.row_bias.and_then(|bias| bias.try_get(m)).unwrap_or(O::zeroed()).to_sum()
    }

    /// The first step: multiplies `sums` by `alpha`, and adds their columns' `biases`.
    #[inline(always)]
    pub(super) fn scale<const RUN: usize>(&self, sums: &mut [O::Sum; RUN], biases: [O; RUN]) {
        unroll!(i in 0..RUN => sums[i] = sums[i].scale_add(self.alpha, biases[i].to_sum()));
    }

    /// The second step: adds the bias of row `m` and `beta` times the old output, which `old` reads, to the scaled
    /// `sums`. Then applies the activation and rounds.
    #[inline(always)]
    pub(super) fn finish<const RUN: usize>(
        &self,
        m: M,
        mut sums: [O::Sum; RUN],
        old: impl FnOnce() -> [O; RUN],
    ) -> [O; RUN] {
        if self.row_bias.is_some() {
            let term = self.load_row_bias(m);
            unroll!(i in 0..RUN => sums[i] = sums[i].plus(term));
        }
        if self.accumulates() {
            let old = old();
            unroll!(i in 0..RUN => sums[i] = old[i].to_sum().scale_add(self.beta, sums[i]));
        }
        Sum::activate(self.activation, &mut sums);
        let mut result = [O::zeroed(); RUN];
        unroll!(i in 0..RUN => result[i] = O::from_sum(sums[i]));
        result
    }

    /// Takes both steps, and writes the result to `row` of `out`, which is at most `RUN` wide.
    #[inline(always)]
    pub(super) fn write<const RUN: usize>(
        &self,
        out: ViewMut<O, (M, N)>,
        row: M,
        m: M,
        mut sums: [O::Sum; RUN],
        biases: [O; RUN],
    ) {
        self.scale(&mut sums, biases);
        let result = self.finish(
            m,
            sums,
            #[inline(always)]
            || out.at(row).get_first(),
        );
        store_run(out, row, result);
    }
}

/// `out`, if each of its rows is one vector of `RUN`.
#[inline(always)]
pub(super) fn whole_runs<T: Element, const RUN: usize>(
    out: ViewMut<'_, T, (M, N)>,
) -> Option<ViewMut<'_, T, (M, N), Aligned>> {
    out.aligned().filter(|out| out.shape().1 == N(RUN))
}

/// Writes as many of `values` as fit in `row` of `out`: by one vector store if all fit and the row is aligned.
#[inline(always)]
pub(super) fn store_run<T: Element, const RUN: usize>(
    out: ViewMut<T, (M, N)>,
    row: M,
    values: [T; RUN],
) {
    match whole_runs::<T, RUN>(out) {
        Some(out) => out.set_vector((row, N(0)), values),
        None => out.at(row).set_first(values),
    }
}
