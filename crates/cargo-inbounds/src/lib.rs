//! What `cargo inbounds check` shares with the workspace's own tasks. Only the command is a stable interface.
#![doc(hidden)]
#![forbid(unsafe_code)]

pub mod barriers;
pub mod kernel;
pub mod pip;
pub mod ptxas;
pub mod table;

/// The numbers that stand just before `words`.
fn numbers_before<'a>(text: &'a str, words: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(words)
        .filter_map(|(at, _)| text[..at].split([' ', '=']).next_back()?.parse().ok())
}
