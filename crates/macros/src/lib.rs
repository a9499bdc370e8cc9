//! The `#[kernel]` attribute. Use it through `inbounds`, `inbounds-runtime` or `inbounds-device`.

mod expand;
mod parse;
mod table;

use parse::{Kernel, Parsed};
use proc_macro::TokenStream;
use quote::quote;
use syn::parse::ParseStream;

/// Makes a function a kernel, which `Device::launch` takes by name.
///
/// | option | meaning |
/// |---|---|
/// | `threads = N` | threads in a block: a multiple of 32, at most 1024 |
/// | `blocks_per_sm = N` | limits registers so that `N` blocks fit a multiprocessor; 1 if left out |
/// | `instances(<f32, 8>, <f64, 4>)` | the generic arguments to compile; only these can be launched |
/// | `instances = table` | the same from a table that `instances!` has made, with a field for each generic parameter |
/// | `dependent_launch` | on compute capability 9.0, is launched while the kernel before it ends and then waits for that, which saves over a microsecond (programmatic dependent launch) |
/// | `hopper` | uses `inbounds_device::hopper`, and so runs only on compute capability 9.0 and the simulator |
///
/// Each `N` is a constant expression, and may use the kernel's generic parameters. The kernel needs
/// at least one `TileMut` or `TileView`, and the launch has a block for each of its tiles. A
/// parameter whose type is written `Shared<..>` or `Pipeline<..>` takes no argument.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    rewrite(options, function, quote!(::inbounds_device::abi))
}

/// Makes a function a kernel. It is `inbounds_device::kernel`, whose page has the options, for a crate
/// that depends on `inbounds` alone.
#[proc_macro_attribute]
pub fn kernel_in_inbounds(options: TokenStream, function: TokenStream) -> TokenStream {
    rewrite(options, function, quote!(::inbounds::kernel::abi))
}

/// Makes a function a kernel. It is `inbounds_device::kernel`, whose page has the options, for a crate
/// that depends on `inbounds-runtime` alone.
#[proc_macro_attribute]
pub fn kernel_in_runtime(options: TokenStream, function: TokenStream) -> TokenStream {
    rewrite(options, function, quote!(::inbounds_runtime::kernel::abi))
}

#[doc(hidden)]
#[proc_macro]
pub fn define_tables(input: TokenStream) -> TokenStream {
    table::run(table::define, input)
}

#[doc(hidden)]
#[proc_macro]
pub fn apply_table(input: TokenStream) -> TokenStream {
    table::run(table::apply, input)
}

fn rewrite(
    options: TokenStream,
    function: TokenStream,
    abi: proc_macro2::TokenStream,
) -> TokenStream {
    let line = proc_macro::Span::call_site().line();
    let [options, function] = [options, function].map(proc_macro2::TokenStream::from);
    match Kernel::parse(options.clone(), function.clone(), line, None) {
        Ok(Parsed::Kernel(kernel)) => expand::expand(&kernel, &abi),
        Ok(Parsed::Needs(table)) => quote!(#table! { @ #line (#abi) (#options) #function }),
        Err(error) => error.into_compile_error(),
    }
    .into()
}

/// Goes on with a kernel that [`rewrite`] has passed to its table.
fn resume_kernel(
    rows: &[table::Row],
    input: ParseStream<'_>,
) -> syn::Result<proc_macro2::TokenStream> {
    let line = input.parse::<syn::LitInt>()?.base10_parse()?;
    let [abi, options] = [input.parse::<proc_macro2::Group>()?, input.parse()?];
    match Kernel::parse(options.stream(), input.parse()?, line, Some(rows))? {
        Parsed::Kernel(kernel) => Ok(expand::expand(&kernel, &abi.stream())),
        Parsed::Needs(_) => unreachable!("it has its rows"),
    }
}
