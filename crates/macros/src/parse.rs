//! Reads a kernel's options and signature, and refuses what cannot be one.

use crate::table::Row;
use proc_macro2::TokenStream;
use quote::ToTokens;
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::parse::{Parse, Parser};
use syn::{
    AngleBracketedGenericArguments, Error, Expr, FnArg, GenericArgument, GenericParam, ItemFn, Pat,
    Path, PathArguments, PathSegment, Result, ReturnType, Token, Type,
};

pub(crate) struct Kernel {
    pub(crate) function: ItemFn,
    pub(crate) params: Vec<Param>,
    pub(crate) threads: Expr,
    pub(crate) blocks_per_sm: Expr,
    pub(crate) hopper: bool,
    pub(crate) dependent_launch: bool,
    pub(crate) instances: Vec<Instance>,
}

pub(crate) enum Parsed {
    Kernel(Box<Kernel>),
    /// Its instances are in this table.
    Needs(Path),
}

pub(crate) struct Param {
    pub(crate) name: String,
    pub(crate) ty: Type,
    /// A shared array of fixed size, which takes no argument.
    pub(crate) is_fixed_shared: bool,
    /// The element type, if it is written as a view.
    pub(crate) element: Option<Type>,
}

pub(crate) struct Instance {
    pub(crate) arguments: Option<AngleBracketedGenericArguments>,
    /// As errors show it: `scale<f32, 4>`.
    pub(crate) name: String,
    /// The PTX symbol: `scale_f32_4_` and a hash, which keeps kernels of one name apart.
    pub(crate) entry: String,
}

impl Kernel {
    /// `rows` are those of the table that it names, once they are known.
    pub(crate) fn parse(
        options: TokenStream,
        function: TokenStream,
        line: usize,
        rows: Option<&[Row]>,
    ) -> Result<Parsed> {
        let source = (options.to_string(), function.to_string(), line);
        let function: ItemFn = syn::parse2(function)?;
        check_signature(&function)?;
        let signature = &function.sig;

        let (mut threads, mut blocks_per_sm, mut listed) = (None, None, Vec::new());
        let (mut hopper, mut dependent_launch, mut table) = (false, false, None);
        let option = syn::meta::parser(|meta| {
            if meta.path.is_ident("threads") {
                threads = Some(meta.value()?.parse()?);
            } else if meta.path.is_ident("blocks_per_sm") {
                blocks_per_sm = Some(meta.value()?.parse()?);
            } else if meta.path.is_ident("hopper") {
                hopper = true;
            } else if meta.path.is_ident("dependent_launch") {
                dependent_launch = true;
            } else if meta.path.is_ident("instances") && meta.input.peek(Token![=]) {
                table = Some(meta.value()?.parse()?);
            } else if meta.path.is_ident("instances") {
                let list;
                syn::parenthesized!(list in meta.input);
                let parsed =
                    list.parse_terminated(AngleBracketedGenericArguments::parse, Token![,])?;
                listed.extend(parsed.into_iter().map(Some));
            } else {
                return Err(
                    meta.error("expected `threads`, `blocks_per_sm`, `instances`, `dependent_launch` or `hopper`")
                );
            }
            Ok(())
        });
        option.parse2(options)?;
        if let (Some(table), None) = (table, rows) {
            return Ok(Parsed::Needs(table));
        }
        for row in rows.unwrap_or_default() {
            let arguments = Some(arguments_in(row, &function)?);
            // Rows may differ only in what the host reads.
            let text = arguments.to_token_stream().to_string();
            if listed.iter().all(|known| known.to_token_stream().to_string() != text) {
                listed.push(arguments);
            }
        }

        let refuse = |message| Error::new_spanned(&signature.ident, message);
        let threads =
            threads.ok_or_else(|| refuse("give the block size: `#[kernel(threads = 256)]`"))?;
        match (signature.generics.params.is_empty(), listed.is_empty()) {
            (true, true) => listed.push(None),
            (true, false) => return Err(refuse("only a generic kernel has `instances`")),
            (false, true) => return Err(refuse("list what to compile: `instances(<f32>, <f64>)`")),
            (false, false) => {}
        }
        if hopper && blocks_per_sm.is_some() {
            return Err(refuse(
                "a kernel marked `hopper` has a multiprocessor to itself: leave out `blocks_per_sm`",
            ));
        }
        let name = signature.ident.to_string();
        Ok(Parsed::Kernel(Box::new(Self {
            params: signature
                .inputs
                .iter()
                .map(|input| Param::parse(input, hopper))
                .collect::<Result<_>>()?,
            threads,
            hopper,
            dependent_launch,
            blocks_per_sm: blocks_per_sm.unwrap_or_else(|| syn::parse_quote!(1)),
            instances: listed.into_iter().map(|list| Instance::new(&name, list, &source)).collect(),
            function,
        })))
    }
}

/// The fields of `row` that are named as the generic parameters of `function`, in their order.
fn arguments_in(row: &Row, function: &ItemFn) -> Result<AngleBracketedGenericArguments> {
    let names = function.sig.generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    let value = |name| {
        row.get(name).ok_or_else(|| {
            Error::new_spanned(name, format!("each row of the table needs a field `{name}`"))
        })
    };
    let values = names.map(value).collect::<Result<Vec<_>>>()?;
    syn::parse2(quote::quote!(<#(#values),*>))
}

fn check_signature(function: &ItemFn) -> Result<()> {
    let signature = &function.sig;
    let refuse = |tokens: &dyn ToTokens, message| Err(Error::new_spanned(tokens, message));
    if let Some(token) = &signature.unsafety {
        return refuse(token, "a launch is safe, so a kernel cannot be an `unsafe fn`");
    }
    if signature.constness.is_some() || signature.asyncness.is_some() || signature.abi.is_some() {
        return refuse(&signature.fn_token, "a kernel is a plain `fn`");
    }
    if let ReturnType::Type(_, ty) = &signature.output {
        return refuse(ty, "a kernel returns nothing: write results to a `TileMut`");
    }
    if let Some(lifetime) = signature.generics.lifetimes().next() {
        return refuse(lifetime, "leave lifetimes out of a kernel's signature");
    }
    Ok(())
}

impl Param {
    fn parse(input: &FnArg, hopper: bool) -> Result<Self> {
        let FnArg::Typed(typed) = input else {
            return Err(Error::new_spanned(input, "a kernel is a free function"));
        };
        if let Type::Reference(_) | Type::Ptr(_) = *typed.ty {
            let message = "a kernel cannot take a reference or pointer: take a `View` or `TileMut`";
            return Err(Error::new_spanned(&typed.ty, message));
        }
        let name = match &*typed.pat {
            Pat::Ident(pattern) => pattern.ident.to_string(),
            pattern => pattern.to_token_stream().to_string(),
        };
        let is_pipeline = is_named(&typed.ty, "Pipeline");
        if is_pipeline && !hopper {
            let message = "a kernel with a `Pipeline` must be marked: `#[kernel(hopper, ..)]`";
            return Err(Error::new_spanned(&typed.ty, message));
        }
        let is_fixed_shared = is_pipeline || is_named(&typed.ty, "Shared");
        Ok(Self {
            name,
            ty: (*typed.ty).clone(),
            is_fixed_shared,
            element: element_of(&typed.ty).cloned(),
        })
    }
}

fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match ty {
        Type::Path(ty) => ty.path.segments.last(),
        Type::Group(group) => last_segment(&group.elem),
        _ => None,
    }
}

fn is_named(ty: &Type, name: &str) -> bool {
    last_segment(ty).is_some_and(|last| last.ident == name)
}

fn element_of(ty: &Type) -> Option<&Type> {
    let PathArguments::AngleBracketed(list) = &last_segment(ty)?.arguments else { return None };
    let mut types = list.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    let first = types.next()?;
    if is_named(ty, "Option") {
        return element_of(first);
    }
    // A user's alias of one of these names would not have the axes too.
    let is_view = ["View", "TileView", "TileMut", "AtomicView", "ScatterView"]
        .iter()
        .any(|name| is_named(ty, name));
    types.next().filter(|_| is_view).and(Some(first))
}

impl Instance {
    fn new(
        kernel: &str,
        arguments: Option<AngleBracketedGenericArguments>,
        source: &impl Hash,
    ) -> Self {
        let listed = arguments.to_token_stream().to_string().replace(' ', "").replace(',', ", ");
        let name = format!("{kernel}{listed}");
        // One compiler runs this macro for host and device, so the two hashes agree.
        let mut hasher = DefaultHasher::new();
        (source, &name).hash(&mut hasher);
        let words =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let entry =
            format!("{}_{:08x}", words.collect::<Vec<_>>().join("_"), hasher.finish() as u32);
        let entry =
            if entry.starts_with(char::is_alphabetic) { entry } else { format!("k{entry}") };
        Self { arguments, name, entry }
    }
}
