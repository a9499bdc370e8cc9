//! Writes the files through which `#[kernel]` embeds each entry's modules.

use crate::error::Error;
use crate::write;
use miniz_oxide::deflate::compress_to_vec;
use std::path::Path;

/// The level of compression. It is low, as a build script is not optimised.
const EFFORT: u8 = 2;

/// Writes each of `modules`, which are in rising order of capability, and a table of them in `ENTRY.rs`.
pub(crate) fn write_entry(out: &Path, entry: &str, modules: &[(u32, String)]) -> Result<(), Error> {
    let code = |module| str::lines(module).filter(|line| !line.starts_with(".target"));
    let (mut rows, mut older) = (String::new(), None);
    for (capability, module) in modules {
        let file = format!("{entry}.sm_{capability}.ptx");
        write(&out.join(&file), module)?;
        // A GPU runs the module of an older one, so the same code is not embedded twice.
        if older.replace(module).is_some_and(|older| code(older).eq(code(module))) {
            continue;
        }
        // Each check's report repeats much text, so this takes a fifth of the room.
        let packed = format!("{file}.deflate");
        write(&out.join(&packed), compress_to_vec(module.as_bytes(), EFFORT))?;
        rows += &format!("({capability}, include_bytes!({packed:?})),");
    }
    write(&out.join(format!("{entry}.rs")), format!("&[{rows}]"))
}
