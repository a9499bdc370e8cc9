//! Runs a launch on the simulator. Its words say how its memory is shared, and which element an address is.

use super::{Code, Depths, Fault, Holds, Sharing, shared_footprint, unit_of};
use inbounds_sim::{Address, Global, Launch, Memory, Subject};
use std::cmp::Reverse;
use std::sync::Arc;
use std::vec::Vec;
use std::{format, io, vec};

/// A launch whose arguments have been checked.
pub struct Simulation<'a> {
    pub code: &'static Code,
    pub blocks: usize,
    pub shared_bytes: usize,
    pub words: &'a [u64],
    /// Those that `words` refers to.
    pub memories: &'a [Arc<Memory>],
}

/// A view among the arguments.
struct View<'a> {
    name: &'static str,
    start: Address,
    shape: &'a [u64],
    /// In bytes, wrapping.
    strides: &'a [u64],
    element: usize,
    sharing: Sharing,
}

impl View<'_> {
    /// The index of the element that holds `address`, if there is one and its axes do not interleave.
    fn index_of(&self, address: Address) -> Option<Vec<usize>> {
        let stride = |axis: usize| self.strides[axis] as i64;
        let mut axes: Vec<_> = (0..self.shape.len())
            .filter(|&axis| self.shape[axis] > 1 && stride(axis) != 0)
            .collect();
        axes.sort_by_key(|&axis| Reverse(stride(axis).unsigned_abs()));
        let backwards =
            axes.iter().map(|&axis| (self.shape[axis] - 1) * stride(axis).min(0).unsigned_abs());
        let mut rest = address.0.checked_sub(self.start.0 - backwards.sum::<u64>())?;
        let mut index = vec![0; self.shape.len()];
        for axis in axes {
            let (step, last) = (stride(axis).unsigned_abs(), self.shape[axis] - 1);
            let position = (rest / step).min(last);
            rest -= position * step;
            index[axis] = if stride(axis) < 0 { last - position } else { position } as usize;
        }
        (rest < self.element as u64).then_some(index)
    }
}

impl Simulation<'_> {
    /// Runs every block, and with `checked` looks for races too. It is an error if the host has too little memory.
    ///
    /// # Safety
    /// `words` must be what the kernel's parameters decode, for this many blocks.
    pub unsafe fn run(&self, checked: bool) -> io::Result<Option<Fault>> {
        let Self { code, blocks, shared_bytes, words, .. } = *self;
        let launch = Launch {
            blocks,
            threads: code.spec.threads,
            paired: code.spec.hopper,
            shared_bytes,
            shared_element: code.spec.shared_element,
            memories: self.globals(),
            cooperates: self.cooperates(),
            checked,
        };
        // SAFETY: the caller's promise, and `run` calls the closure as each thread of a launch with the kernel's
        // geometry.
        let outcome = launch.run(&|| unsafe { (code.simulate)(words) }).map_err(|error| {
            io::Error::other(format!(
                "there is too little memory for the simulator's threads: {error}"
            ))
        })?;
        Ok(outcome.map(|inbounds_sim::Fault { block, site, cause, subject }| {
            let label = if let Subject::Label(label) = subject { label } else { 0 };
            let mut fault = Fault::new(code, block, site, cause, label);
            if let Subject::Element(address) = subject {
                (fault.parameter, fault.element) = self.element_at(address).unzip();
            }
            fault
        }))
    }

    /// Each parameter's name, memory and words.
    fn parameters(&self) -> impl Iterator<Item = (&'static str, Holds, &[u64])> {
        self.code.parameters.iter().scan(self.words, |rest, parameter| {
            Some((parameter.name, parameter.holds, rest.split_off(..parameter.words)?))
        })
    }

    /// Those that have an element.
    fn views(&self) -> impl Iterator<Item = View<'_>> {
        self.parameters().filter_map(|(name, holds, words)| {
            let Holds::View { axes, element, is_optional, sharing } = holds else { return None };
            let (&start, rest) = words[is_optional.into()..].split_first()?;
            let (shape, strides) = rest[..2 * axes.len()].split_at(axes.len());
            (!shape.contains(&0)).then_some(View {
                name,
                start: Address(start),
                shape,
                strides,
                element,
                sharing,
            })
        })
    }

    /// Whether a block can see what another writes.
    fn cooperates(&self) -> bool {
        self.views().any(|view| view.sharing != Sharing::Apart)
    }

    fn globals(&self) -> Vec<Global> {
        let global = |(slot, memory)| {
            let views = || self.views().filter(move |view| view.start.slot() == Some(slot));
            Global {
                memory: Arc::clone(memory),
                unit: views().map(|view| unit_of(view.element)).min().unwrap_or(1),
                is_scattered: views().any(|view| view.sharing == Sharing::Scattered),
            }
        };
        self.memories.iter().enumerate().map(global).collect()
    }

    /// The parameter that holds `address`, and the element's index in it.
    fn element_at(&self, address: Address) -> Option<(&'static str, Vec<usize>)> {
        if address.slot().is_some() {
            return self.views().find_map(|view| Some((view.name, view.index_of(address)?)));
        }
        // Arrays of fixed size come first.
        let (mut next_fixed, mut next_slice) = (0, self.code.spec.shared_bytes);
        self.parameters().find_map(|(name, holds, words)| {
            let (next, bytes, item, depths): (_, _, _, Depths) = match holds {
                Holds::Shared { bytes, depths } => (&mut next_fixed, bytes, None, depths),
                Holds::SharedSlice { item, depths } => {
                    (&mut next_slice, words[0] as usize * item, Some(item), depths)
                }
                _ => return None,
            };
            let start = std::mem::replace(next, *next + shared_footprint(bytes));
            let mut rest = address.offset().checked_sub(start).filter(|&offset| offset < bytes)?;
            let sizes = item.into_iter().chain((0..).map_while(depths));
            Some((name, sizes.map(|size| (rest / size, rest %= size).0).collect()))
        })
    }
}
