//! Refuses what could end the CUDA context: calls that leave the size of a thread's stack unknown, and
//! atomics that could meet a local variable.

use super::parse::Item;
use rustc_demangle::demangle;
use std::collections::{BTreeSet, HashMap};

impl Item {
    /// Whether it has an atomic instruction that names no address space.
    fn has_generic_atomic(&self) -> bool {
        let is_atomic = |word: &&str| word.starts_with("atom.") || word.starts_with("red.");
        let mut atomics = self.text.split_whitespace().filter(is_atomic);
        atomics.any(|word| !word.contains(".global") && !word.contains(".shared"))
    }

    /// The targets of its calls. A register stands for an indirect one.
    fn callees(&self) -> impl Iterator<Item = &str> {
        self.text.split(';').filter_map(|statement| {
            let mut words = statement.split(|c: char| c.is_whitespace() || c == ',');
            words.find(|&word| word == "call" || word == "call.uni")?;
            words.find(|word| !word.is_empty() && !word.starts_with('('))
        })
    }
}

/// What is wrong with `entry` or a function that it calls, as the rest of a sentence about the kernel.
pub(super) fn check_entry<'a>(
    entry: &'a Item,
    by_name: &HashMap<&str, &'a Item>,
) -> Result<(), String> {
    check_function(entry, by_name, &mut Vec::new(), &mut BTreeSet::new())
}

fn check_function<'a>(
    function: &'a Item,
    by_name: &HashMap<&str, &'a Item>,
    callers: &mut Vec<&'a str>,
    checked: &mut BTreeSet<&'a str>,
) -> Result<(), String> {
    let name = &*function.name;
    if callers.contains(&name) {
        let name = demangle(name);
        return Err(format!(
            "is recursive in {name:#}, which could overflow the stack: use a loop"
        ));
    }
    if !checked.insert(name) {
        return Ok(());
    }
    if function.has_generic_atomic() {
        return Err(format!(
            "uses an atomic of `core` in {:#}, which the GPU does not allow on a local variable: use an \
             `AtomicView`, or `atomic` on a `Shared` element",
            demangle(name)
        ));
    }
    callers.push(name);
    for callee in function.callees() {
        match by_name.get(callee) {
            Some(item) if item.is(".extern") => {
                return Err(format!("calls {callee}, which does not exist on the GPU"));
            }
            Some(item) => check_function(item, by_name, callers, checked)?,
            None => {
                return Err(format!(
                    "makes an indirect call in {:#}, which could overflow the stack: \
                     use generics, not `dyn` or function pointers",
                    demangle(name)
                ));
            }
        }
    }
    callers.pop();
    Ok(())
}
