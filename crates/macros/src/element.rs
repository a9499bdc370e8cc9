//! `#[derive(Element)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Result};

/// `root` is the path of `inbounds_device` in the user's crate.
pub(crate) fn derive(input: TokenStream, root: &TokenStream) -> Result<TokenStream> {
    let DeriveInput { attrs, ident: name, generics, data, .. } = syn::parse2(input)?;
    let refuse = |message| Err(Error::new_spanned(&name, message));
    let Data::Struct(data) = data else {
        return refuse(
            "only a struct can be an `Element`: not every bit pattern is a valid enum or union",
        );
    };
    if !generics.params.is_empty() {
        return refuse("an `Element` cannot be generic, as its padding could not be checked");
    }
    let hints = attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut hints = hints
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .flat_map(|list| list.tokens.clone());
    if !hints.any(|hint| ["C", "transparent"].contains(&&*hint.to_string())) {
        return refuse(
            "an `Element` needs `#[repr(C)]`, so that the host and the GPU lay it out alike",
        );
    }

    let abi = quote!(#root::abi);
    let sizes = data.fields.iter().map(|field| {
        let ty = &field.ty;
        quote_spanned!(ty.span()=> #abi::field_bytes::<#ty>())
    });
    let check = quote_spanned!(name.span()=> #abi::check_element::<#name>(0 #(+ #sizes)*));
    let (text, is_named) = (name.to_string(), matches!(data.fields, Fields::Named(_)));
    let (open, close) = if is_named { (" { ", " }") } else { ("(", ")") };
    let prints = data.fields.members().enumerate().map(|(i, member)| {
        let start = if i == 0 { format!("{text}{open}") } else { ", ".to_owned() };
        let start = if is_named { format!("{start}{}: ", member.to_token_stream()) } else { start };
        quote! {
            out.text(#abi::Tag::Text, #start);
            (&&&#abi::Shown(&{ self.#member })).show(out);
        }
    });
    Ok(quote! {
        const _: () = {
            #check;

            // SAFETY: the constant above compiles only if each field is `Pod`, and there is no padding.
            unsafe impl #abi::Zeroable for #name {}
            // SAFETY: as above.
            unsafe impl #abi::Pod for #name {}
            // SAFETY: that constant is its check.
            unsafe impl #abi::Plain for #name {}

            impl #root::Element for #name {
                const NAME: &'static str = #text;
            }

            impl #abi::Print for #name {
                #[inline(always)]
                fn write_record(&self, out: &mut #abi::Writer) {
                    #[allow(unused_imports)]
                    use #abi::{ViaNothing as _, ViaPrint as _};
                    #(#prints)*
                    out.text(#abi::Tag::Text, #close);
                }
            }
        };
    })
}
