//! What a kernel's signature implies, worked out at compile time.

use super::{FixedShared, Param, Words, shared_footprint};

/// The launch requirements of one kernel instance.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Spec {
    pub threads: usize,
    /// The length of the argument array.
    pub words: usize,
    /// The bytes of shared memory before any that the launch sizes.
    pub shared_bytes: usize,
    /// The size of the smallest access to shared memory.
    pub shared_element: usize,
    /// A hash of all that host and device must agree on. They compile the source separately, and a
    /// `cfg` could make them differ.
    pub signature: u64,
    /// Whether some parameter sets the number of blocks.
    pub tiled: bool,
    /// Whether it is compiled for sm_90a alone, and its blocks run in pairs.
    pub hopper: bool,
}

impl Spec {
    pub const fn new(threads: usize, hopper: bool) -> Self {
        let valid = matches!(threads, 32..=1024) && threads.is_multiple_of(32);
        assert!(valid, "`threads` must be a multiple of 32, from 32 to 1024");
        assert!(!hopper || threads <= 512, "a kernel marked `hopper` has at most 512 threads");
        let signature = hash(0xcbf2_9ce4_8422_2325, &[threads, hopper as usize]);
        Self {
            threads,
            words: 0,
            shared_bytes: 0,
            shared_element: 16,
            signature,
            tiled: false,
            hopper,
        }
    }

    pub const fn param<'a, P: Param<'a>>(mut self) -> Self {
        self.words += P::WORDS;
        assert!(self.words <= Words::CAPACITY, "a kernel's arguments must fit in 4 KiB");
        assert!(self.hopper || !P::HOPPER, "a kernel with this parameter must be marked `hopper`");
        let pairs_up = !self.hopper || !P::TILED || P::HOPPER;
        assert!(pairs_up, "a kernel marked `hopper` takes a `TileQueue`, and no other tile");
        self.tiled |= P::TILED;
        self.add(P::SIGNATURE, P::SHARED_ELEMENT)
    }

    pub const fn shared<'a, S: FixedShared<'a>>(mut self) -> Self {
        assert!(!S::FIRST || self.shared_bytes == 0, "a `Pipeline` must come before any `Shared`");
        self.shared_bytes = self.shared_bytes.saturating_add(shared_footprint(S::BYTES));
        self.add(hash(0, &[S::BYTES]), S::ELEMENT)
    }

    const fn add(mut self, signature: u64, shared_element: usize) -> Self {
        self.signature = hash(self.signature, &[signature as usize]);
        if shared_element < self.shared_element {
            self.shared_element = shared_element;
        }
        self
    }
}

/// Continues an FNV-1a hash with `values`.
pub(super) const fn hash(mut state: u64, values: &[usize]) -> u64 {
    let mut i = 0;
    while i < values.len() {
        state = hash_bytes(state, &values[i].to_le_bytes());
        i += 1;
    }
    state
}

pub(super) const fn hash_bytes(mut state: u64, bytes: &[u8]) -> u64 {
    let mut i = 0;
    while i < bytes.len() {
        state = (state ^ bytes[i] as u64).wrapping_mul(0x100_0000_01b3);
        i += 1;
    }
    state
}
