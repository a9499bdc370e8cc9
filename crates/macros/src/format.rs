//! `print!`, `panic!` and `assert!` for the GPU. Each writes its format string and arguments as a record, which the host formats.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Expr, ExprLit, Index, Lit, Result, Token};

/// A format string, and its arguments with their names. Those that it captures come last.
pub(crate) struct Message {
    format: Expr,
    arguments: Vec<(String, TokenStream)>,
}

impl Parse for Message {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let format = if input.is_empty() { syn::parse_quote!("") } else { input.parse()? };
        let mut arguments = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            arguments.push(match input.parse()? {
                Expr::Assign(named) => {
                    (named.left.to_token_stream().to_string(), named.right.into_token_stream())
                }
                value => (String::new(), value.into_token_stream()),
            });
        }
        let mut literal = &format;
        while let Expr::Group(group) = literal {
            literal = &group.expr;
        }
        if let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = literal {
            for name in names_in(&text.value()) {
                if let Ok(mut variable) = Ident::parse_any.parse_str(name)
                    && arguments.iter().all(|(known, _)| known != name)
                {
                    variable.set_span(text.span());
                    arguments.push((name.to_owned(), variable.into_token_stream()));
                }
            }
        }
        Ok(Self { format, arguments })
    }
}

/// What stands for an argument in `format`: before a colon, or after one and before a `$`.
fn names_in(mut format: &str) -> Vec<&str> {
    let mut names = Vec::new();
    while let Some((_, rest)) = format.split_once('{') {
        if let Some(rest) = rest.strip_prefix('{') {
            format = rest;
            continue;
        }
        let inside;
        (inside, format) = rest.split_once('}').unwrap_or((rest, ""));
        let (name, options) = inside.split_once(':').unwrap_or((inside, ""));
        names.push(name.trim());
        for before in options.split('$').rev().skip(1) {
            let word = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
            names.extend(word.map(|word| word.trim_start_matches('0')));
        }
    }
    names
}

fn abi() -> TokenStream {
    quote!(::inbounds_device::abi)
}

/// Evaluates the arguments of `messages`, and calls `function` with `first` and a closure that writes their record.
fn call(function: TokenStream, first: TokenStream, messages: &[Message]) -> TokenStream {
    let [values, out] = ["values", "out"].map(|name| Ident::new(name, Span::mixed_site()));
    let (abi, mut numbers) = (abi(), (0..).map(|number: usize| Index::from(number)));
    let arguments = messages.iter().flat_map(|message| &message.arguments).map(|(_, value)| value);
    let mut writes = TokenStream::new();
    for Message { format, arguments } in messages {
        writes.extend(quote!(#out.text(#abi::Tag::Format, #format);));
        for ((name, _), number) in arguments.iter().zip(&mut numbers) {
            writes.extend(quote! {
                #out.text(#abi::Tag::Argument, #name);
                (&&&#abi::Shown(#values.#number)).show(#out);
            });
        }
    }
    quote! {
        match (#(&(#arguments),)*) {
            #values => #abi::#function(#first #[inline(always)] move |#out: &mut #abi::Writer| {
                #[allow(unused_imports)]
                use #abi::{ViaAxes as _, ViaNothing as _, ViaPrint as _};
                let _ = #values;
                #writes
            }),
        }
    }
}

pub(crate) fn print(input: TokenStream, is_error: bool, end: &str) -> Result<TokenStream> {
    Ok(call(
        quote!(print_with),
        quote!(#is_error,),
        &[syn::parse2(input)?, syn::parse_quote!(#end)],
    ))
}

pub(crate) fn rendered(input: TokenStream) -> Result<TokenStream> {
    Ok(call(quote!(rendered), quote!(), &[syn::parse2(input)?]))
}

pub(crate) fn panic(input: TokenStream) -> Result<TokenStream> {
    let input = if input.is_empty() { quote!("explicit panic") } else { input };
    let (abi, running) =
        (abi(), call(quote!(panic_with), quote!(), &[syn::parse2(input.clone())?]));
    Ok(quote!(if #abi::in_const() { ::core::panic!(#input) } else { #running }))
}

/// The first `N` expressions of `input`, and the message after them.
fn operands<const N: usize>(input: TokenStream) -> Result<(Vec<Expr>, TokenStream)> {
    let parser = |input: ParseStream<'_>| {
        let operand = |_| {
            input.parse().and_then(|operand| input.parse::<Option<Token![,]>>().map(|_| operand))
        };
        Ok(((0..N).map(operand).collect::<Result<_>>()?, input.parse()?))
    };
    parser.parse2(input)
}

pub(crate) fn assert(input: TokenStream) -> Result<TokenStream> {
    let (operands, mut message) = operands::<1>(input)?;
    let condition = &operands[0];
    if message.is_empty() {
        message =
            quote!("{}", ::core::concat!("assertion failed: ", ::core::stringify!(#condition)));
    }
    let panic = panic(message)?;
    Ok(quote!(match #condition { true => {} _ => #panic }))
}

/// `assert_eq!` or `assert_ne!`, by the `operator` that must hold.
pub(crate) fn assert_pair(input: TokenStream, operator: TokenStream) -> Result<TokenStream> {
    let (operands, message) = operands::<2>(input)?;
    let [left, right] = ["left", "right"].map(|name| Ident::new(name, Span::mixed_site()));
    let start = format!(
        "assertion `left {operator} right` failed{}",
        if message.is_empty() { "" } else { ": " }
    );
    let end = syn::parse_quote!("\n  left: {:?}\n right: {:?}", *#left, *#right);
    let panic = call(
        quote!(panic_with),
        quote!(),
        &[syn::parse_quote!(#start), syn::parse2(message)?, end],
    );
    Ok(
        quote!(match (#(&(#operands)),*) { (#left, #right) => if *#left #operator *#right {} else { #panic } }),
    )
}
