//! Cuts a PTX text into one module for each entry, since the driver compiles a whole module on load.

mod check;
mod parse;
mod patch;

pub(crate) use patch::for_sm_90;

use crate::error::Error;
use parse::{Item, parse, symbols};
use std::collections::{BTreeSet, HashMap};

/// How the comment starts that `inbounds-device` leaves in each entry.
const MARK: &str = "// inbounds threads=";

/// How the symbol starts that stands for a kernel marked `hopper` in a build for another GPU.
const HOPPER_REQUEST: &str = "INBOUNDS_NEEDS_HOPPER_";

/// The comment in a kernel that needs a newer GPU than it was compiled for.
pub(crate) const OMITTED: &str = "// inbounds omitted";

/// The entries of the kernels marked `hopper`, which a build for another GPU leaves out.
pub(crate) fn hopper_requests(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.split(HOPPER_REQUEST).skip(1).filter_map(|rest| symbols(rest).next())
}

/// Each entry's name, and a module with that entry and all that it names.
pub(crate) fn modules(ptx: &str) -> Result<Vec<(String, String)>, Error> {
    let (header, items) = parse(ptx);
    // A definition follows its declaration, and replaces it here.
    let by_name: HashMap<&str, &Item> = items.iter().map(|item| (&*item.name, item)).collect();
    let module = |entry: &Item| {
        let refuse = |problem| Error::Refused { entry: entry.name.clone(), problem };
        check::check_entry(entry, &by_name).map_err(refuse)?;
        let mut patched = patch::with_launch_bounds(&entry.text).map_err(refuse)?;
        patched = patch::with_faults_aside(&patched);
        if header.contains("sm_90a") {
            patched = patch::for_hopper(&entry.name, &patched).map_err(refuse)?;
        }

        let (mut named, mut unread) = (BTreeSet::from([&*entry.name]), vec![entry]);
        while let Some(item) = unread.pop() {
            let found = symbols(&item.text).filter_map(|symbol| by_name.get(symbol).copied());
            unread.extend(found.filter(|item| named.insert(&item.name)));
        }
        let others =
            items.iter().filter(|item| item.name != entry.name && named.contains(&*item.name));
        let others: String = others.map(|item| &*item.text).collect();
        if others.contains(patch::ARGUMENTS) {
            return Err(refuse("starts a bulk copy in a function that is not inlined".to_owned()));
        }
        Ok((entry.name.clone(), format!("{header}{others}{patched}")))
    };
    items.iter().filter(|item| item.is(".entry")).map(module).collect()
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
    fn a_patch_that_matches_nothing_is_an_error() {
        let hopper = |parameter: &str, body: &str| {
            let entry = format!(".visible .entry k(\n{parameter}\n)\n{{\n{body}\n}}\n");
            modules(&format!(".target sm_90a\n{entry}")).map_err(|error| error.to_string())
        };
        let (parameter, mark) =
            (".param .align 8 .b8 k_param_0[8]", "// inbounds threads=32 blocks=1 signature=8;");
        let patched = hopper(parameter, &format!("{mark}\nmov.b64 %rd1, INBOUNDS_ARGUMENTS;"));
        for needed in [".align 64 .b8 k_param_0", ".reqnctapercluster 2", "%rd1, k_param_0;"] {
            assert!(patched.as_ref().unwrap()[0].1.contains(needed), "{needed}");
        }
        let refusal = hopper(".param .b64 k_param_0", mark).unwrap_err();
        assert!(refusal.starts_with("kernel k cannot be given its alignment"), "{refusal}");
        assert_eq!(hopper(parameter, "ret;").unwrap_err(), "kernel k was not made by `#[kernel]`");
    }

    #[test]
    fn only_a_branch_over_a_fault_is_reversed() {
        let entry = |branch: &str, end: &str| format!("{branch}\n$A:\n\tret;\n$B:\n\t{end}\n");
        let over = "\t@%p1 bra \t$A;\n\tbra.uni \t$B;";
        let patch = |text: &str| super::patch::with_faults_aside(text);
        assert_eq!(patch(&entry(over, "trap;")), entry("\t@!%p1 bra \t$B;", "trap;"));
        for kept in [entry(over, "ret;"), entry(&over.replace("$A", "$C"), "trap;")] {
            assert_eq!(patch(&kept), kept);
        }
    }

    #[test]
    fn sm_90_gets_its_own_instructions() {
        let newer = |body| super::for_sm_90(&modules(&ptx(body)).unwrap()[0].1);
        let module = newer("old; older; // on sm_90: new;\n// on sm_90: added;\nret;").unwrap();
        assert!(module.contains(".target sm_90\n") && module.contains("{\nnew;\nadded;\nret;"));
        assert_eq!(newer("ret; // other"), None);
    }

    #[test]
    fn a_request_for_hopper_names_its_entry() {
        let text =
            ptx("ret;") + ".visible .global .align 1 .b8 INBOUNDS_NEEDS_HOPPER_gemm_f16_0a[1];";
        assert_eq!(super::hopper_requests(&text).collect::<Vec<_>>(), ["gemm_f16_0a"]);
    }

    #[test]
    fn an_omitted_kernel_keeps_its_note() {
        assert!(modules(&ptx("exit; // inbounds omitted")).unwrap()[0].1.contains(super::OMITTED));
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
