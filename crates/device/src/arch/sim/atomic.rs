//! Atomics in the simulator. `arch/ptx/atomic.rs` has their contract.

use super::Caller;
use crate::arch::{Operation, Space};
use crate::atomic::{AtomicElement, Ordering, bits, from_bits};
use inbounds_sim::{Address, Atomic};

pub(crate) unsafe fn atomic<T: AtomicElement, O: Ordering>(
    operation: Operation,
    _: Space,
    address: u64,
    [first, second]: [T; 2],
    at: Caller,
) -> T {
    let atomic = Atomic {
        address: Address(address),
        bytes: size_of::<T>(),
        reads: !matches!(operation, Operation::Store),
        acquires: O::ACQUIRES,
        releases: O::RELEASES,
        operand: bits(first),
    };
    let change = |old: u64| {
        Some(match operation {
            Operation::Load => return None,
            Operation::CompareExchange => return (old == bits(first)).then_some(bits(second)),
            Operation::Store | Operation::Swap => bits(first),
            Operation::Add => bits(from_bits::<T>(old).atomic_sum(first)),
            Operation::Min if first < from_bits(old) => bits(first),
            Operation::Max if first > from_bits(old) => bits(first),
            Operation::Min | Operation::Max => old,
            Operation::And => old & bits(first),
            Operation::Or => old | bits(first),
            Operation::Xor => old ^ bits(first),
        })
    };
    from_bits(atomic.run(change, at.0))
}
