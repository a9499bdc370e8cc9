//! `cargo inbounds check`: builds, assembles, and reports.

use crate::args::Options;
use crate::package::Package;
use anyhow::{Result, ensure};
use cargo_inbounds::barriers;
use cargo_inbounds::kernel::Kernel;
use cargo_inbounds::ptxas::Ptxas;
use cargo_inbounds::table::{self, Row};
use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};

pub(crate) fn run(options: &Options) -> Result<()> {
    let Options { path, gpus, features, ptxas } = options;
    let package = Package::find(path.as_deref())?;
    let named = ptxas.as_ref().map(Ptxas::at).transpose()?;
    let kernels = package.build(gpus, features)?;
    // Not before the build: cargo marks the target folder as a cache only if it makes that itself.
    let ptxas = named.map_or_else(|| Ptxas::find(&package.target), Ok)?;
    gpus.iter().try_for_each(|&gpu| ptxas.ensure_knows(gpu))?;

    let [major, minor] = ptxas.release;
    eprintln!("Assembling with ptxas {major}.{minor}. Sizes are in bytes.");
    let (rows, refused) = assemble(&kernels, gpus, &ptxas);
    kernels.iter().for_each(warn_of_rival_barriers);
    print(&table::render(&rows))?;
    ensure!(
        refused.is_empty(),
        "not every kernel assembles: {}",
        Vec::from_iter(refused).join(", ")
    );
    Ok(())
}

/// A row for each kernel on each GPU, and the kernels that ptxas refuses. Its complaints go to standard error.
fn assemble<'a>(
    kernels: &'a [Kernel],
    gpus: &BTreeSet<u32>,
    ptxas: &Ptxas,
) -> (Vec<Row<'a>>, BTreeSet<&'a str>) {
    let pairs = || kernels.iter().flat_map(|kernel| gpus.iter().map(move |&gpu| (kernel, gpu)));
    let jobs: Vec<_> =
        pairs().filter_map(|(kernel, gpu)| Some((kernel.module_for(gpu)?, gpu))).collect();
    let mut reports = ptxas.assemble_all(&jobs).into_iter();

    let (mut rows, mut refused) = (Vec::new(), BTreeSet::new());
    for (kernel, gpu) in pairs() {
        let name = &*kernel.name;
        let usage = match kernel.module_for(gpu).and_then(|_| reports.next()) {
            None => Err("needs another GPU"),
            Some(Ok(report)) => {
                for note in report.slowdowns {
                    eprintln!("warning: ptxas has slowed {name} down for sm_{gpu}:\n{note}");
                }
                Ok(report.usage)
            }
            Some(Err(error)) => {
                eprintln!("error: {error:#}");
                refused.insert(name);
                Err("does not assemble")
            }
        };
        rows.push(Row { kernel: name, gpu: format!("sm_{gpu}"), usage });
    }
    (rows, refused)
}

/// This is no error, as the branch may be one that all threads take alike.
fn warn_of_rival_barriers(kernel: &Kernel) {
    let mut modules = kernel.modules.iter();
    let found = modules.find_map(|module| Some((module, barriers::rivals(&module.text, false)?)));
    if let Some((module, [one, other])) = found {
        eprintln!(
            "warning: {} has a barrier in each of two branches, and can hang unless all threads take the same \
             one: lines {one} and {other} of {}",
            kernel.name,
            module.path.display()
        );
    }
}

/// Writes to standard output. A reader that stops early, as `head` does, is no failure.
pub(crate) fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
