//! The `#[kernel]` attribute. Use it through `inbounds` or `inbounds-device`.

mod expand;
mod parse;

use proc_macro::TokenStream;
use quote::quote;

/// Makes a function a kernel, which `Device::launch` takes by name.
///
/// | option | meaning |
/// |---|---|
/// | `threads = N` | threads in a block: a multiple of 32, at most 1024 |
/// | `blocks_per_sm = N` | limits registers so that `N` blocks fit a multiprocessor; 1 if left out |
/// | `instances(<f32, 8>, <f64, 4>)` | the generic arguments to compile; only these can be launched |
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

fn rewrite(
    options: TokenStream,
    function: TokenStream,
    abi: proc_macro2::TokenStream,
) -> TokenStream {
    let line = proc_macro::Span::call_site().line();
    parse::Kernel::parse(options.into(), function.into(), line)
        .map_or_else(syn::Error::into_compile_error, |kernel| expand::expand(&kernel, &abi))
        .into()
}
