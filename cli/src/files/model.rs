//! A network's file: an `.npz` with weights `w1`, `w2`, ... and biases `b1`, `b2`, ...

use super::Format;
use super::npz::Archive;
use crate::number::Input;
use crate::output::note;
use anyhow::{Result, bail, ensure};
use std::path::Path;

pub(crate) struct Model {
    /// The weights and bias of each layer. There is at least one.
    pub(crate) layers: Vec<(Input, Option<Input>)>,
}

impl Model {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        const NEEDED: &str = "a model is an .npz file with arrays w1, b1, w2, b2, ...";
        let file = path.display();
        ensure!(Format::of(path) == Some(Format::Npz), "{file}: {NEEDED}");
        let mut archive = Archive::open(path)?;
        let mut unread = archive.names();
        let held = unread.join(", ");
        let mut take = |wanted: String| {
            let position = unread.iter().position(|name| name.eq_ignore_ascii_case(&wanted));
            position.map(|position| archive.read(&unread.remove(position))).transpose()
        };
        let mut layers = Vec::new();
        while let Some(weights) = take(format!("w{}", layers.len() + 1))? {
            layers.push((weights, take(format!("b{}", layers.len() + 1))?));
        }

        ensure!(!layers.is_empty(), "{file}: it has no w1, but holds [{held}]: {NEEDED}");
        // Leaving out part of a network would give a wrong answer.
        if let Some(stray) = unread.iter().find(|name| is_layer_name(name)) {
            bail!(
                "{file}: {stray} belongs to none of the layers 1 to {}: it holds {held}",
                layers.len()
            );
        }
        if !unread.is_empty() {
            note(format_args!("{file}: not using {}", unread.join(", ")));
        }
        Ok(Self { layers })
    }
}

fn is_layer_name(name: &str) -> bool {
    name.strip_prefix(['w', 'W', 'b', 'B']).is_some_and(|number| number.parse::<usize>().is_ok())
}
