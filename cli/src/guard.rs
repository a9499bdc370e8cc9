//! Refuses, before any work, an output that would replace data which the run does not mean to replace.

use crate::args::{Command, Options};
use anyhow::{Result, bail};
use inbounds_io::{Destination, OutputFile, Source, Usage};
use std::path::Path;

/// The files that a command line names.
#[derive(Default)]
pub(crate) struct Files<'a> {
    /// The arrays that are computed on. A result may take the place of one.
    pub(crate) operands: Vec<&'a Source>,
    /// The other inputs, each with what it holds.
    pub(crate) settings: Vec<(&'static str, &'a Path)>,
    /// The outputs that hold a result, each with its option.
    pub(crate) results: Vec<(&'static str, &'a OutputFile)>,
    /// The other outputs.
    pub(crate) reports: Vec<(&'static str, &'a OutputFile)>,
}

impl<'a> Files<'a> {
    pub(crate) fn of(command: &'a Command, options: &'a Options) -> Self {
        let on = |operands: &[&'a Option<Source>]| Self {
            operands: operands.iter().copied().flatten().collect(),
            ..Self::default()
        };
        let mut files = match command {
            Command::Matmul(args) => on(&[&args.a, &args.w, &args.bias]),
            Command::Mlp(args) => Self {
                settings: args.model.iter().map(|model| ("the model", &**model)).collect(),
                ..on(&[&args.x])
            },
            Command::Train(args) => args.files(),
            Command::Copy(args) => on(&[&args.input]),
            Command::Scale(args) => on(&[&args.input]),
            Command::Lu(args) => on(&[&args.a]),
            Command::Solve(args) => on(&[&args.a, &args.b]),
            Command::Beamform(args) => args.files(),
            Command::Fft(args) => on(&[&args.input]),
            Command::Radar(args) => args.files(),
            Command::Devices => Self::default(),
        };
        files.results.splice(..0, options.output.iter().map(|output| ("-o", output.file())));
        files
    }

    /// Those of the `options` that name a file.
    pub(crate) fn given<const N: usize>(
        options: [(&'static str, &'a Option<OutputFile>); N],
    ) -> Vec<(&'static str, &'a OutputFile)> {
        options.into_iter().filter_map(|(option, file)| Some((option, file.as_ref()?))).collect()
    }

    pub(crate) fn check(&self, options: &Options) -> Result<()> {
        let outputs = [&self.results[..], &self.reports].concat();
        for (at, &(option, file)) in outputs.iter().enumerate() {
            if let Some((other, _)) = outputs[..at].iter().find(|(_, other)| other.is_same(file)) {
                bail!(Usage(format!("{option} names {file}, and so does another option, {other}")));
            }
            let settings = self.settings.iter().filter(|(_, path)| file.replaces(path));
            let mut lost: Vec<_> = settings.map(|(what, _)| what.to_string()).collect();
            for operand in self.operands.iter().filter(|operand| file.replaces(operand.path())) {
                match at < self.results.len() {
                    true => lost.extend(operand.neighbours(options.text())?),
                    false => lost.push("the input".to_owned()),
                }
            }
            if !lost.is_empty() {
                lost.sort();
                lost.dedup();
                let lost = lost.join(", ");
                bail!(Usage(format!(
                    "{option} would replace {file}, and lose {lost}: name another file"
                )));
            }
        }
        Ok(())
    }
}

/// The first of `outputs` that is one of `inputs` too. A run that fails must leave it as it is.
pub(crate) fn in_place<'a>(
    outputs: &[&'a Option<Destination>],
    inputs: &[&Option<Source>],
) -> Option<&'a OutputFile> {
    let mut files = outputs.iter().copied().flatten().map(Destination::file);
    files.find(|file| inputs.iter().copied().flatten().any(|input| file.replaces(input.path())))
}
