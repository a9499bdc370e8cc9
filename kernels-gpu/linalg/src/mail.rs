//! Small messages between blocks that run at once.
//!
//! Each word of 64 bits holds 32 of a message, and the *stamp* of its round. So a word vouches for itself, and a message needs
//! no fence, which would double its latency. Rounds take turns at two sets of slots.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use core::cell::Cell;
use core::slice::{from_mut, from_ref};
use inbounds_device::atomic::Relaxed;
use inbounds_device::prelude::*;

/// Those of a slot.
pub const WORDS: usize = 4;

axes! {
    /// Even rounds, and odd ones.
    pub Round,
    /// The block that sends.
    pub Member,
    /// The place of a message.
    pub Slot,
    /// Part of one.
    pub Word,
}

/// One round's messages. A member sends in it only after it has heard from all in the one before.
#[derive(Clone, Copy)]
pub(super) struct Mailbox<'a> {
    pub(super) slots: AtomicView<'a, u64, (Member, Slot, Word)>,
    /// No earlier round had it, and it is not 0.
    pub(super) stamp: u32,
}

impl Mailbox<'_> {
    #[inline(always)]
    pub(super) fn send<V: Pod>(&self, member: usize, slot: usize, message: V) {
        let (words, parts) = (
            self.slots.at(Member(member)).at(Slot(slot)),
            cast_slice::<V, u32>(from_ref(&message)),
        );
        assert!(words.shape().0 == WORDS);
        unroll!(i in 0..size_of::<V>() / 4 => words.store(Word(i), u64::from(self.stamp) << 32 | u64::from(parts[i])));
    }

    /// Waits for it, with the loads of all its words in flight together.
    #[inline(always)]
    pub(super) fn receive<V: Pod>(&self, member: usize, slot: usize) -> V {
        let (words, message) =
            (self.slots.at(Member(member)).at(Slot(slot)), Cell::new(V::zeroed()));
        assert!(words.shape().0 == WORDS);
        words.atomic(Word(0)).wait_until(
            Relaxed,
            #[inline(always)]
            |first| {
                let (mut value, mut is_whole) = (V::zeroed(), true);
                unroll!(i in 0..size_of::<V>() / 4 => {
                    let word = if i == 0 { first } else { words.atomic(Word(i)).load(Relaxed) };
                    cast_slice_mut::<V, u32>(from_mut(&mut value))[i] = word as u32;
                    is_whole &= (word >> 32) as u32 == self.stamp;
                });
                message.set(value);
                is_whole
            },
        );
        message.get()
    }
}
