//! The `#[kernel]` attribute, `#[derive(Element)]`, and `print!` and `panic!` for the GPU. Use them through `inbounds`, `inbounds-runtime` or `inbounds-device`.

mod arms;
mod element;
mod expand;
mod format;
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
/// a `TileMut` or `TileView`, and the launch has a block for each of its tiles, or else a `Grid`. A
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

/// Makes a `#[repr(C)]` struct an `Element`, and so also `bytemuck::Pod`.
///
/// Its fields are fixed-width numbers, elements and arrays of those. It has no padding, no generics, and at most 256 bytes.
/// It must also derive `Clone`, `Copy`, `Debug` and `PartialEq`.
#[proc_macro_derive(Element)]
pub fn element(input: TokenStream) -> TokenStream {
    run(input, |input| element::derive(input, &quote!(::inbounds_device)))
}

/// Makes a struct an `Element`. It is `inbounds_device::Element`, whose page has the rules, for a crate that depends on
/// `inbounds` alone.
#[proc_macro_derive(ElementInInbounds)]
pub fn element_in_inbounds(input: TokenStream) -> TokenStream {
    run(input, |input| element::derive(input, &quote!(::inbounds::kernel)))
}

/// Makes a struct an `Element`. It is `inbounds_device::Element`, whose page has the rules, for a crate that depends on
/// `inbounds-runtime` alone.
#[proc_macro_derive(ElementInRuntime)]
pub fn element_in_runtime(input: TokenStream) -> TokenStream {
    run(input, |input| element::derive(input, &quote!(::inbounds_runtime::kernel)))
}

/// Each stands in for the standard macro of its name on the GPU.
macro_rules! for_the_gpu {
    ($($name:ident: $function:ident($($argument:expr),*);)+) => {$(
        #[doc = concat!("`", stringify!($name), "!` on the GPU.")]
        #[proc_macro]
        pub fn $name(input: TokenStream) -> TokenStream {
            run(input, |input| format::$function(input, $($argument),*))
        }
    )+};
}

for_the_gpu! {
    print: print(false, "");
    println: print(false, "\n");
    eprint: print(true, "");
    eprintln: print(true, "\n");
    panic: panic();
    assert: assert();
    assert_eq: assert_pair(quote!(==));
    assert_ne: assert_pair(quote!(!=));
}

#[doc(hidden)]
#[proc_macro]
pub fn rendered(input: TokenStream) -> TokenStream {
    run(input, format::rendered)
}

fn run(
    input: TokenStream,
    expand: impl FnOnce(proc_macro2::TokenStream) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    expand(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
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
