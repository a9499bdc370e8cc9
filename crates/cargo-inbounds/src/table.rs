//! The table of what each kernel takes.

use crate::ptxas::Usage;

pub struct Row<'a> {
    pub kernel: &'a str,
    pub gpu: String,
    /// The numbers, or why there are none.
    pub usage: Result<Usage, &'static str>,
}

/// A header and a line for each row.
pub fn render(rows: &[Row<'_>]) -> String {
    let width = rows.iter().map(|row| row.kernel.len()).fold("kernel".len(), usize::max);
    let line = |kernel: &str, gpu: &str, rest: &str| format!("{kernel:width$}  {gpu:8}{rest}\n");
    let mut table = line("kernel", "GPU", "registers  shared  stack  spilled");
    for Row { kernel, gpu, usage } in rows {
        let rest =
            usage.map_or_else(str::to_owned, |Usage { registers, shared, stack, spilled }| {
                format!("{registers:>9} {shared:>7} {stack:>6} {spilled:>8}")
            });
        table += &line(kernel, gpu, &rest);
    }
    table
}
