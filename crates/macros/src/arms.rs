//! Marks each arm of a kernel's branches and loops for the simulator, which can then tell two calls of one function with a
//! barrier apart. The GPU's code stays as it is.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Block, Expr, GenericArgument, Item, Stmt, Type, parse_quote};

/// `body` with a guard in each arm. `abi` is the path of `inbounds_device::abi`.
pub(crate) fn marked(body: &Block, abi: &TokenStream) -> Block {
    let mut body = body.clone();
    Marker { abi }.visit_block_mut(&mut body);
    body
}

struct Marker<'a> {
    abi: &'a TokenStream,
}

impl Marker<'_> {
    /// A guard whose caller is at `span`.
    fn guard(&self, span: Span) -> Stmt {
        let name = Ident::new("_arm", Span::mixed_site());
        let abi = self.abi;
        let enter = quote_spanned!(span=> __Arm::enter());
        parse_quote! {
            #[cfg(not(target_arch = "nvptx64"))]
            let #name = { use #abi::Arm as __Arm; #enter };
        }
    }

    fn mark(&self, block: &mut Block) {
        block.stmts.insert(0, self.guard(block.brace_token.span.open()));
    }
}

impl VisitMut for Marker<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Const(_) => return,
            Expr::Repeat(array) => return self.visit_expr_mut(&mut array.expr),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        match expr {
            Expr::If(branch) => {
                self.mark(&mut branch.then_branch);
                if let Some((_, otherwise)) = &mut branch.else_branch
                    && let Expr::Block(otherwise) = &mut **otherwise
                {
                    self.mark(&mut otherwise.block);
                }
            }
            Expr::ForLoop(each) => self.mark(&mut each.body),
            Expr::While(each) => self.mark(&mut each.body),
            Expr::Loop(each) => self.mark(&mut each.body),
            _ => {}
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        visit_mut::visit_arm_mut(self, arm);
        let (guard, body) = (self.guard(arm.fat_arrow_token.span()), &arm.body);
        *arm.body = parse_quote!({ #guard #body });
    }

    // These can hold constants, where a guard cannot stand.
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_type_mut(&mut self, _: &mut Type) {}

    fn visit_generic_argument_mut(&mut self, _: &mut GenericArgument) {}
}
