//! A kernel's signature, as Python sees it.

use inbounds_runtime::kernel::abi::{Code, Holds, Parameter, Takes};

/// Without its generic arguments.
pub(super) fn name_of(code: &Code) -> &'static str {
    code.name.split('<').next().unwrap_or(code.name)
}

/// Those that take an argument.
pub(super) fn parameters(code: &Code) -> impl Iterator<Item = &'static Parameter> + Clone + use<> {
    code.parameters.iter().filter(|parameter| !matches!(parameter.takes, Takes::Nothing))
}

/// Such as `axpy(a: float32, x: float32[Row], y: mut float32[Row])`.
pub(super) fn signature(code: &Code) -> String {
    let describe = |parameter: &Parameter| {
        let takes = match (parameter.takes, parameter.holds) {
            (Takes::Array { name, writes, .. }, Holds::View { axes, is_optional, .. }) => {
                let [before, after] =
                    [if writes { "mut " } else { "" }, if is_optional { " | None" } else { "" }];
                format!("{before}{name}[{}]{after}", axes.join(", "))
            }
            (Takes::Value { name: "bytes", bytes }, _) => format!("{bytes} bytes"),
            (Takes::Value { name, .. }, _) => name.to_owned(),
            (Takes::Blocks, _) => "blocks".to_owned(),
            _ => "length".to_owned(),
        };
        format!("{}: {takes}", parameter.name)
    };
    format!("{}({})", code.name, Vec::from_iter(parameters(code).map(describe)).join(", "))
}
