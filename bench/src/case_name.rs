//! The names of the matmul cases.

use anyhow::{Context, Result};
use inbounds::ops::Precision;

/// `matmul-TYPE-MxNxK` or `bmm-TYPE-BxMxNxK`, then any of `-at`, `-wt` and an [`architecture`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CaseName {
    /// An element type, or `split`, `tf32` or `rounded`: `f32` at that precision, the last being `Precision::Bf16`.
    pub(crate) dtype: String,
    /// The number of products: 1 for `matmul`.
    pub(crate) batch: usize,
    /// `[m, n, k]`.
    pub(crate) size: [usize; 3],
    /// Whether A is stored `[k, m]`, and whether W is stored `[n, k]`.
    pub(crate) transposed: [bool; 2],
}

impl CaseName {
    pub(crate) fn parse(name: &str) -> Result<Self> {
        Self::read(name).with_context(|| {
            format!(
                "{name} is not a case: it should be like matmul-f32-MxNxK[-wt|-at][-sm_80] or bmm-f32-BxMxNxK"
            )
        })
    }

    pub(crate) fn precision(&self) -> Precision {
        match &*self.dtype {
            "split" => Precision::Split,
            "tf32" => Precision::Tf32,
            "rounded" => Precision::Bf16,
            _ => Precision::Exact,
        }
    }

    fn read(name: &str) -> Option<Self> {
        let mut words: Vec<_> = name.split('-').collect();
        if architecture(name).is_some() {
            words.pop();
        }
        let [kind, dtype, extents, ref layout @ ..] = words[..] else { return None };
        let positive = |text: &str| text.parse().ok().filter(|&extent: &usize| extent > 0);
        let extents: Vec<_> = extents.split('x').map(positive).collect::<Option<_>>()?;
        let (batch, size) = match (kind, &extents[..]) {
            ("matmul", &[m, n, k]) => (1, [m, n, k]),
            ("bmm", &[batch, m, n, k]) => (batch, [m, n, k]),
            _ => return None,
        };
        let transposed = ["at", "wt"].map(|word| layout.contains(&word));
        let is_known = layout.iter().all(|word| ["at", "wt"].contains(word));
        is_known.then(|| Self { dtype: dtype.into(), batch, size, transposed })
    }
}

/// The `INBOUNDS_ARCH` that a case's name ends in, such as `sm_80`.
pub(crate) fn architecture(name: &str) -> Option<&str> {
    name.rsplit('-').next().filter(|word| word.starts_with("sm_"))
}
