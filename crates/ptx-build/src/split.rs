//! Cuts a PTX text into one module for each entry, since the driver compiles a whole module on load.

use crate::error::Error;
use rustc_demangle::demangle;
use std::collections::{BTreeSet, HashMap};

/// How the comment starts that `inbounds-device` leaves in each entry.
const MARK: &str = "// inbounds threads=";

/// How the symbol starts that stands for a kernel marked `hopper` in a build for another GPU.
pub(crate) const HOPPER_REQUEST: &str = "INBOUNDS_NEEDS_HOPPER_";

/// What `inbounds-device` calls an entry's parameter, when it needs the address of a tensor map in it.
const ARGUMENTS: &str = "INBOUNDS_ARGUMENTS";

/// A top-level declaration or definition.
struct Item {
    name: String,
    text: String,
}

impl Item {
    fn new(text: String) -> Self {
        // A function's return value comes before its name, in parentheses.
        let head = match text.split_once(".func") {
            Some((_, rest)) if rest.trim_start().starts_with('(') => {
                rest.split_once(')').map_or(rest, |(_, rest)| rest)
            }
            _ => &text,
        };
        let name = symbols(head).next().unwrap_or_default().to_owned();
        Self { name, text }
    }

    fn is(&self, directive: &str) -> bool {
        self.text.split_whitespace().take(2).any(|word| word == directive)
    }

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

/// The words of `text` that could name an item.
fn symbols(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_ascii_alphanumeric() || "_$%.".contains(c)))
        .filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic() || "_$".contains(c)))
}

/// The header, and the items in their order.
fn parse(ptx: &str) -> (String, Vec<Item>) {
    let (mut header, mut items, mut text, mut depth) =
        (String::new(), Vec::new(), String::new(), 0);
    for line in ptx.lines() {
        let code = line.split("//").next().unwrap_or_default().trim_end();
        if line.contains(MARK) {
            text.extend([line, "\n"]);
        } else if [".version", ".target", ".address_size"].iter().any(|word| code.starts_with(word))
        {
            header.extend([code, "\n"]);
        } else if !code.is_empty() {
            text.extend([code, "\n"]);
            depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
            if depth == 0 && code.ends_with([';', '}']) {
                items.push(Item::new(std::mem::take(&mut text)));
            }
        }
    }
    (header, items)
}

/// Each entry's name, and a module with that entry and all that it names.
pub(crate) fn modules(ptx: &str) -> Result<Vec<(String, String)>, Error> {
    let (header, items) = parse(ptx);
    // A definition follows its declaration, and replaces it here.
    let by_name: HashMap<&str, &Item> = items.iter().map(|item| (&*item.name, item)).collect();
    let module = |entry: &Item| {
        let refuse = |problem| Error::Refused { entry: entry.name.clone(), problem };
        check_function(entry, &by_name, &mut Vec::new(), &mut BTreeSet::new()).map_err(refuse)?;
        let bounded = with_launch_bounds(&entry.text)
            .ok_or_else(|| refuse("was not made by `#[kernel]`".to_owned()))?;
        let bounded =
            if header.contains("sm_90a") { for_hopper(&entry.name, &bounded) } else { bounded };

        let (mut named, mut unread) = (BTreeSet::from([&*entry.name]), vec![entry]);
        while let Some(item) = unread.pop() {
            let found = symbols(&item.text).filter_map(|symbol| by_name.get(symbol).copied());
            unread.extend(found.filter(|item| named.insert(&item.name)));
        }
        let others =
            items.iter().filter(|item| item.name != entry.name && named.contains(&*item.name));
        let others: String = others.map(|item| &*item.text).collect();
        Ok((entry.name.clone(), format!("{header}{others}{bounded}")))
    };
    items.iter().filter(|item| item.is(".entry")).map(module).collect()
}

/// Refuses what could end the CUDA context: calls that leave the size of a thread's stack unknown, and
/// atomics that could meet a local variable.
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
             `AtomicView`, or `fetch_add` on a `Shared` element",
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

/// Rust has no attribute for launch bounds, so they are added to the text.
fn with_launch_bounds(entry: &str) -> Option<String> {
    let (threads, rest) = entry.split_once(MARK)?.1.split_once(" blocks=")?;
    let (blocks, _) = rest.split_once(' ')?;
    let (signature, body) = entry.split_once('{')?;
    Some(format!("{signature}.maxntid {threads}, 1, 1\n.minnctapersm {blocks}\n{{{body}"))
}

/// Makes the blocks of an entry run in pairs, and lets it reach the tensor maps among its arguments.
fn for_hopper(name: &str, entry: &str) -> String {
    entry
        .replacen(".param .align 8 ", ".param .align 64 ", 1)
        .replacen(".maxntid", ".explicitcluster\n.reqnctapercluster 2, 1, 1\n.maxntid", 1)
        .replace(ARGUMENTS, &format!("{name}_param_0"))
}

#[cfg(test)]
mod tests {
    use super::modules;

    fn ptx(helper_body: &str) -> String {
        format!(
            ".version 8.0\n.target sm_80\n\
             .func (.param .b32 out) helper\n(\n.param .b32 x\n)\n;\n\
             .extern .func missing();\n\
             .global .align 1 .b8 used[2] = {{1, 2}};\n\
             .global .align 1 .b8 unused[2] = {{3, 4}};\n\
             .visible .entry first(\n.param .b64 p\n)\n{{\n\
             // inbounds threads=64 blocks=2 signature=7;\n\
             {{ // callseq 0\ncall.uni (retval0), helper, (param0);\n}}\n}}\n\
             .visible .entry second()\n{{\n// inbounds threads=32 blocks=1 signature=8;\nret;\n}}\n\
             .func (.param .b32 out) helper(\n.param .b32 x\n)\n{{\n{helper_body}\n}}\n"
        )
    }

    #[test]
    fn a_module_holds_only_what_its_entry_names() {
        let [(first, with_helper), (second, alone)] =
            modules(&ptx("mov.b64 %rd1, used;")).unwrap().try_into().unwrap();
        assert_eq!([first, second], ["first", "second"]);
        assert!(with_helper.contains(")\n.maxntid 64, 1, 1\n.minnctapersm 2\n{"));
        assert!(with_helper.contains(" used[2]") && !with_helper.contains("unused"));
        assert!(alone.starts_with(".version 8.0\n.target sm_80\n.visible .entry second"));
    }

    #[test]
    fn what_could_end_the_context_is_refused() {
        let refusal = |body| modules(&ptx(body)).unwrap_err().to_string();
        assert!(refusal("call.uni (retval0), helper, (param0);").contains("recursive in helper"));
        assert!(refusal("call %rd3, (), prototype_1;").contains("indirect call in helper"));
        assert!(refusal("call.uni missing, ();").contains("calls missing"));
        assert!(
            refusal("atom.relaxed.sys.add.u32 %r1, [%rd1], 1;")
                .contains("atomic of `core` in helper")
        );
        modules(&ptx("atom.global.add.u32 %r1, [%rd1], 1;")).unwrap();
    }
}
