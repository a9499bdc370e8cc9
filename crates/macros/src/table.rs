//! Tables of instances: rows with named fields, from which a kernel takes its generic arguments and the host its
//! choices.
//!
//! A procedural macro cannot look a name up. So a table is a `macro_rules!` that holds its rows, and passes them to
//! [`apply`] along with whatever it is called on.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Block, Error, Expr, Lit, Result, Token, Type, Visibility, token};

/// Each field's name, and its value in a form that is valid as a generic argument.
#[derive(Clone, Default)]
pub(crate) struct Row(Vec<(Ident, TokenStream)>);

impl Row {
    pub(crate) fn get(&self, name: &Ident) -> Option<&TokenStream> {
        self.0.iter().find(|(field, _)| field == name).map(|(_, value)| value)
    }

    fn joined(&self, other: &Self) -> Result<Self> {
        match other.0.iter().find(|(name, _)| self.get(name).is_some()) {
            Some((name, _)) => Err(Error::new(name.span(), format!("a row has `{name}` twice"))),
            None => Ok(Self([&self.0[..], &other.0].concat())),
        }
    }

    /// `tokens`, with each field's value in place of its name.
    fn fill(&self, tokens: TokenStream) -> TokenStream {
        let fill = |token: TokenTree| match &token {
            TokenTree::Ident(name) => self.get(name).cloned().unwrap_or_else(|| token.into()),
            TokenTree::Group(group) => {
                let mut filled = Group::new(group.delimiter(), self.fill(group.stream()));
                filled.set_span(group.span());
                filled.into_token_stream()
            }
            _ => token.into(),
        };
        tokens.into_iter().map(fill).collect()
    }
}

/// The whole of a field's value, if that is a `T`.
fn value_of<T: Parse + ToTokens>(input: ParseStream<'_>) -> Option<TokenStream> {
    let ahead = input.fork();
    let value = ahead.parse::<T>().ok()?;
    (ahead.is_empty() || ahead.peek(Token![,]) || ahead.peek(Token![=>])).then(|| {
        input.advance_to(&ahead);
        value.into_token_stream()
    })
}

/// A literal, a type or a block. Any other expression is put in braces.
fn value(input: ParseStream<'_>) -> Result<TokenStream> {
    let forms = [value_of::<Lit>, value_of::<Type>, value_of::<Block>];
    match forms.into_iter().find_map(|form| form(input)) {
        Some(value) => Ok(value),
        None => input.parse::<Expr>().map(|expression| quote!({ #expression })),
    }
}

/// `NAME: value` pairs, up to the end or to `=>`.
fn fields(input: ParseStream<'_>) -> Result<Row> {
    let mut row = Row::default();
    while !input.is_empty() && !input.peek(Token![=>]) {
        let name = input.parse()?;
        input.parse::<Token![:]>()?;
        row = row.joined(&Row(vec![(name, value(input)?)]))?;
        input.parse::<Option<Token![,]>>()?;
    }
    Ok(row)
}

/// `{ fields }` is one row, `[a, b]` is the rows of both, and `a * b` joins each row of one to each of the other.
fn rows(input: ParseStream<'_>) -> Result<Vec<Row>> {
    let inside;
    let first = if input.peek(token::Brace) {
        syn::braced!(inside in input);
        vec![fields(&inside)?]
    } else {
        syn::bracketed!(inside in input);
        inside.parse_terminated(rows, Token![,])?.into_iter().flatten().collect()
    };
    if input.parse::<Option<Token![*]>>()?.is_none() {
        return Ok(first);
    }
    let rest = rows(input)?;
    first.iter().flat_map(|row| rest.iter().map(|other| row.joined(other))).collect()
}

/// The path of `inbounds-device`, and then each table as `visibility name = rows;`.
pub(crate) fn define(input: ParseStream<'_>) -> Result<TokenStream> {
    let (device, mut tables) = (input.parse::<TokenTree>()?, TokenStream::new());
    while !input.is_empty() {
        let docs = input.call(Attribute::parse_outer)?;
        let (visibility, name) = (input.parse::<Visibility>()?, input.parse::<Ident>()?);
        input.parse::<Token![=]>()?;
        let listed = rows(input)?.into_iter().map(|Row(fields)| {
            let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
            quote!({ #(#names: #values),* })
        });
        let listed = quote!([#(#listed),*]);
        input.parse::<Token![;]>()?;

        // An exported macro lands in the crate's root, where its name must be unique.
        let mut hasher = DefaultHasher::new();
        (listed.to_string(), name.span().unwrap().line()).hash(&mut hasher);
        let inner = format_ident!("__{name}_{:08x}", hasher.finish() as u32);
        let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
        tables.extend(quote! {
            #[doc(hidden)]
            #export
            macro_rules! #inner {
                ($($call:tt)*) => { #device::__apply_table! { #listed $($call)* } };
            }
            #(#docs)*
            #[doc(inline)]
            #[allow(unused_imports)]
            #visibility use #inner as #name;
        });
    }
    Ok(tables)
}

/// The rows, and then either `@` and a kernel that names the table, or `filter => expression`.
pub(crate) fn apply(input: ParseStream<'_>) -> Result<TokenStream> {
    let rows = rows(input)?;
    if input.parse::<Option<Token![@]>>()?.is_some() {
        return crate::resume_kernel(&rows, input);
    }
    let Row(filter) = fields(input)?;
    input.parse::<Token![=>]>()?;
    let expression: TokenStream = input.parse()?;
    let text = |tokens: &TokenStream| tokens.to_string().replace(' ', "");
    let passes = |row: &&Row| {
        filter.iter().all(|(name, wanted)| row.get(name).map(text) == Some(text(wanted)))
    };
    let filled: Vec<_> =
        rows.iter().filter(passes).map(|row| row.fill(expression.clone())).collect();
    if filled.is_empty() {
        let wanted = filter.iter().map(|(name, value)| format!("{name}: {}", text(value)));
        let wanted = wanted.collect::<Vec<_>>().join(", ");
        return Err(Error::new_spanned(
            expression,
            format!("the table has no row with `{wanted}`"),
        ));
    }
    Ok(quote!([#(#filled),*]))
}

/// Runs `parser` on a macro's input, and turns its error into the compiler's.
pub(crate) fn run(
    parser: fn(ParseStream<'_>) -> Result<TokenStream>,
    input: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    parser.parse(input).unwrap_or_else(Error::into_compile_error).into()
}
