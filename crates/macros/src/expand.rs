//! Writes a kernel's three faces: its body, an entry for each instance, and a typed descriptor.
//!
//! None of the user's tokens is put inside an `unsafe` block.

use crate::arms;
use crate::parse::{Instance, Kernel, Param};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::path::PathBuf;

/// `abi` is the path of `inbounds_device::abi` in the user's crate.
pub(crate) fn expand(kernel: &Kernel, abi: &TokenStream) -> TokenStream {
    let holder = format_ident!("__{}_kernel", kernel.function.sig.ident);
    let body = body(kernel, &holder, abi);
    let instances = kernel.instances.iter().map(|listed| instance(kernel, listed, &holder, abi));
    let descriptor = descriptor(kernel, &holder, abi);
    quote!(#body #(#instances)* #descriptor)
}

/// A type with the kernel's generics, which holds the user's function and a way into it.
fn body(kernel: &Kernel, holder: &Ident, abi: &TokenStream) -> TokenStream {
    let Kernel { function, params, threads, blocks_per_sm, hopper, .. } = kernel;
    let (vis, block, inputs) =
        (&function.vis, arms::marked(&function.block, abi), &function.sig.inputs);
    let attributes = function.attrs.iter().filter(|attribute| !attribute.path().is_ident("doc"));
    let (generics, arguments, bounds) = function.sig.generics.split_for_impl();
    let types = function.sig.generics.type_params().map(|param| &param.ident);
    let elements = params.iter().filter_map(|param| param.element.as_ref());
    let (specs, takes): (Vec<_>, Vec<_>) = (params.iter().zip(0u8..=u8::MAX))
        .map(|(param, number)| match (&param.ty, param.is_fixed_shared) {
            (ty, true) => {
                (quote!(.shared::<#ty>()), quote!(#abi::FixedShared::take(frame.at(#number))))
            }
            (ty, false) => (quote!(.param::<#ty>()), quote!(#abi::Param::take(frame.at(#number)))),
        })
        .unzip();
    let parameters =
        params.iter().map(|Param { name, ty, is_fixed_shared, .. }| match is_fixed_shared {
            true => quote!(#abi::Parameter::shared::<#ty>(#name)),
            false => quote!(#abi::Parameter::of::<#ty>(#name)),
        });
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #vis struct #holder #generics (::core::marker::PhantomData<(#(#types,)*)>) #bounds;

        #[allow(dead_code)]
        impl #generics #holder #arguments #bounds {
            const SPEC: #abi::Spec = {
                #(#abi::require_element::<#elements>();)*
                let spec = #abi::Spec::new(#threads, #hopper) #(#specs)*;
                ::core::assert!(spec.tiled, "a kernel needs a `TileMut`, a `TileView` or a `Grid`, to give its number of blocks");
                spec
            };
            const PARAMETERS: &'static [#abi::Parameter] = &[#(#parameters),*];
            const BLOCKS_PER_SM: usize = #blocks_per_sm;

            #[inline(always)]
            #[allow(unused_braces, clippy::too_many_arguments, clippy::type_complexity)]
            #(#attributes)*
            fn body(#inputs) {
                #[cfg(target_arch = "nvptx64")]
                #[allow(unused_imports)]
                use #abi::macros::{assert, assert_eq, assert_ne, panic};
                #block
            }

            #[inline(always)]
            unsafe fn enter(words: &[u64]) {
                // SAFETY: the caller owes what `Frame::new` asks, and the parameters are taken in
                // the order that `SPEC` lists them.
                unsafe {
                    let mut frame = #abi::Frame::new(words, Self::SPEC);
                    Self::body(#(#takes),*)
                }
            }
        }
    }
}

/// The PTX entry of one instance on the GPU, and its `Code` on the host.
fn instance(
    kernel: &Kernel,
    instance: &Instance,
    holder: &Ident,
    abi: &TokenStream,
) -> TokenStream {
    let Instance { arguments, name, entry } = instance;
    let ptx = embedded_ptx(entry);
    let wait = kernel.dependent_launch.then(|| quote!(#abi::wait_for_previous();));
    // Each kernel is built either for sm_90a or for the rest. `inbounds-ptx-build` makes the former build
    // only if it finds this symbol in the others.
    let (for_this_gpu, request) = if kernel.hopper {
        let symbol = format!("INBOUNDS_NEEDS_HOPPER_{entry}");
        let request = quote! {
            #[cfg(all(target_arch = "nvptx64", not(target_feature = "sm_90a")))]
            #[unsafe(export_name = #symbol)]
            static __REQUEST: u8 = 0;
        };
        (quote!(target_feature = "sm_90a"), request)
    } else {
        (quote!(not(target_feature = "sm_90a")), quote!())
    };
    // The build script of a library that is loaded at run time asks for this.
    let listing = std::env::var_os("INBOUNDS_LISTS_KERNELS")
        .map(|_| quote!(::inbounds_plugin::list!(<__Instance as #abi::Compiled>::code);));
    quote! {
        const _: () = {
            type __Instance = #holder #arguments;

            #request
            #listing

            #[cfg(all(target_arch = "nvptx64", #for_this_gpu))]
            #[unsafe(export_name = #entry)]
            unsafe extern "ptx-kernel" fn __entry(words: #abi::Arguments<{ __Instance::SPEC.words }>) {
                #abi::mark_entry::<
                    { __Instance::SPEC.threads },
                    { __Instance::BLOCKS_PER_SM },
                    { __Instance::SPEC.shared_bytes },
                    { __Instance::SPEC.signature },
                >();
                #wait
                // SAFETY: only a checked launch starts this entry.
                unsafe { __Instance::enter(&words.0) }
            }

            #[cfg(not(target_arch = "nvptx64"))]
            // SAFETY: every field comes from this instance.
            unsafe impl #abi::Compiled for __Instance {
                fn code() -> &'static #abi::Code {
                    static CODE: #abi::Code = #abi::Code {
                        name: #name,
                        entry: #entry,
                        parameters: __Instance::PARAMETERS,
                        spec: __Instance::SPEC,
                        simulate: __Instance::enter,
                        ptx: #ptx,
                    };
                    &CODE
                }
            }
        };
    }
}

/// The table of modules that `inbounds-ptx-build` wrote for `entry`, or an empty one.
fn embedded_ptx(entry: &str) -> TokenStream {
    let file = format!("/{entry}.rs");
    match std::env::var("INBOUNDS_PTX_DIR") {
        Ok(dir) if PathBuf::from(format!("{dir}{file}")).is_file() => {
            quote!(::core::include!(::core::concat!(::core::env!("INBOUNDS_PTX_DIR"), #file)))
        }
        _ => quote!(&[]),
    }
}

/// The function that takes the kernel's name on the host.
fn descriptor(kernel: &Kernel, holder: &Ident, abi: &TokenStream) -> TokenStream {
    let function = &kernel.function;
    let (vis, name) = (&function.vis, &function.sig.ident);
    let docs: Vec<_> =
        function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc")).collect();
    let (generics, arguments, bounds) = function.sig.generics.split_for_impl();
    let bounds = bounds.iter().flat_map(|clause| &clause.predicates);
    let types = kernel.params.iter().filter(|param| !param.is_fixed_shared).map(|param| &param.ty);
    quote! {
        // So that imports of the kernel resolve on the GPU too.
        #[cfg(target_arch = "nvptx64")]
        #[allow(dead_code)]
        #(#docs)*
        #vis fn #name() {}

        #[cfg(not(target_arch = "nvptx64"))]
        #[allow(mismatched_lifetime_syntaxes, clippy::type_complexity)]
        #(#docs)*
        #vis fn #name #generics (_: &'static #abi::Describe) -> #abi::Descriptor<(#(#types,)*)>
        where
            #(#bounds,)*
            #holder #arguments: #abi::Compiled,
        {
            let code = <#holder #arguments as #abi::Compiled>::code();
            // SAFETY: the code and this tuple of types come from one signature.
            unsafe { #abi::Descriptor::new(code) }
        }
    }
}
