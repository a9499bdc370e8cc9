//! What the readers' property tests share.

use proptest::test_runner::{Config, RngSeed};

pub(super) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() }
}

/// Endless versions of a file, each with a few bytes changed, added or removed.
pub(super) fn damaged(file: &[u8], seed: u64) -> impl Iterator<Item = Vec<u8>> {
    const TELLING: &[u8] = b"\0\x01\x7f\x80\xff\n\r\t \",;.#%()[]+-09eij";
    let mut rng = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let mut bytes = file.to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            let byte = if rng.bool() { rng.u8(..) } else { TELLING[rng.usize(..TELLING.len())] };
            match rng.u8(..8) {
                0 => bytes.insert(at, byte),
                1 if bytes.len() > 1 => _ = bytes.remove(at),
                2 => bytes.iter_mut().skip(at).take(4).for_each(|place| *place = byte),
                _ => bytes[at] = byte,
            }
        }
        bytes
    })
}
