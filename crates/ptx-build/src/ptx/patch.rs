//! Writes into an entry's text what Rust has no attribute for.
//!
//! A patch that a kernel needs is an error if it finds nothing to change: the compiler's output has taken another form.

use super::MARK;
use std::collections::HashSet;

/// What `inbounds-device` calls an entry's parameter, when it needs the address of a tensor map in it.
pub(super) const ARGUMENTS: &str = "INBOUNDS_ARGUMENTS";

/// `text` with `new` in place of the first `old`.
fn replace(text: &str, old: &str, new: &str, purpose: &str) -> Result<String, String> {
    let (before, after) = text.split_once(old).ok_or_else(|| {
        format!("cannot be given its {purpose}, as the compiler's PTX for it has no {old:?}")
    })?;
    Ok([before, new, after].concat())
}

/// Adds the launch bounds that the entry's mark gives.
pub(super) fn with_launch_bounds(entry: &str) -> Result<String, String> {
    let marked = || {
        let (threads, rest) = entry.split_once(MARK)?.1.split_once(" blocks=")?;
        Some((threads, rest.split_once(' ')?.0))
    };
    let (threads, blocks) = marked().ok_or("was not made by `#[kernel]`")?;
    replace(
        entry,
        "{",
        &format!(".maxntid {threads}, 1, 1\n.minnctapersm {blocks}\n{{"),
        "launch bounds",
    )
}

/// Makes the blocks of an entry run in pairs, and lets it reach any tensor maps among its arguments.
pub(super) fn for_hopper(name: &str, entry: &str) -> Result<String, String> {
    let parameter = format!(".b8 {name}_param_0");
    let [plain, aligned] = [8, 64].map(|bytes| format!(".param .align {bytes} {parameter}"));
    let entry = replace(entry, &plain, &aligned, "alignment of 64 bytes")?;
    let clustered = ".explicitcluster\n.reqnctapercluster 2, 1, 1\n.maxntid";
    let entry = replace(&entry, ".maxntid", clustered, "cluster size")?;
    Ok(entry.replace(ARGUMENTS, &format!("{name}_param_0")))
}

/// Makes each check that passes fall through.
///
/// LLVM leaves some as a branch over a jump to the fault. ptxas would then put the fault's code amid the kernel's, at the
/// cost of a taken branch and of room in the instruction cache.
pub(super) fn with_faults_aside(entry: &str) -> String {
    let blocks = entry.split("\n$").filter(|block| block.contains("trap;"));
    let faults: HashSet<_> = blocks.filter_map(|block| Some(block.split_once(':')?.0)).collect();
    let reversed = |lines: &[&str]| {
        let [branch, jump, label, ..] = lines else { return None };
        let (guard, next) = branch.strip_prefix("\t@%")?.split_once(" bra \t")?;
        let fault = jump.strip_prefix("\tbra.uni \t$")?.strip_suffix(';')?;
        (faults.contains(fault) && next.strip_suffix(';') == label.strip_suffix(':'))
            .then(|| format!("\t@!%{guard} bra \t${fault};"))
    };
    let (lines, mut patched, mut at) = (Vec::from_iter(entry.lines()), String::new(), 0);
    while let Some(&line) = lines.get(at) {
        let branch = reversed(&lines[at..]);
        patched.extend([branch.as_deref().unwrap_or(line), "\n"]);
        at += 1 + usize::from(branch.is_some());
    }
    patched
}

/// What follows this on a line stands in for what precedes it, on sm_90.
pub(super) const ON_SM_90: &str = "// on sm_90: ";

/// `module` with sm_90's instructions, if it names any.
pub(crate) fn for_sm_90(module: &str) -> Option<String> {
    let lines = module.lines().map(|line| match line.split_once(ON_SM_90) {
        Some((_, newer)) => newer,
        None if line == ".target sm_80" => ".target sm_90",
        None => line,
    });
    module.contains(ON_SM_90).then(|| lines.flat_map(|line| [line, "\n"]).collect())
}
