//! One parameter of a kernel, and what the launch function takes for it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, FnArg, Generics, Ident, Pat, Result, Signature, Type};

use crate::supplied::{self, without_groups};

pub struct Parameter {
    /// What the launch function calls it; `None` if the host passes nothing.
    name: Option<Ident>,
    ty: Type,
    form: Form,
}

/// The compiler infers a type from `<Output<T> as Parameter>::OnHost`. It cannot where several impls
/// might apply until the type is known, so for those the host's form is written out.
enum Form {
    /// `T`, or a type of it such as `T::Total`.
    GenericValue,
    /// A slice of such a type.
    GenericSlice(Box<Type>),
    Other,
}

impl Parameter {
    pub fn all_of(signature: &Signature) -> Result<Vec<Self>> {
        let inputs = signature.inputs.iter().enumerate();
        let parameter = |(position, input)| Self::new(position, input, &signature.generics);
        inputs.map(parameter).collect()
    }

    fn new(position: usize, input: &FnArg, generics: &Generics) -> Result<Self> {
        let FnArg::Typed(input) = input else {
            let message = "a kernel cannot be a method: make it a free function";
            return Err(Error::new_spanned(input, message));
        };
        let ty = (*input.ty).clone();
        if let Type::ImplTrait(_) = without_groups(&ty) {
            let message =
                "give this type a name, as in `<T: Plain>`, so that `instances!` can list it";
            return Err(Error::new_spanned(ty, message));
        }
        let form = Form::of(&ty, generics);
        let is_supplied = matches!(form, Form::Other) && supplied::is_supplied(&ty);
        let name = match &*input.pat {
            _ if is_supplied => None,
            Pat::Ident(pattern) => Some(pattern.ident.clone()),
            _ => Some(format_ident!("argument_{position}")),
        };
        Ok(Self { name, ty, form })
    }

    /// `<T as Parameter>`, spanned so that errors point at the type.
    pub fn as_trait(&self) -> TokenStream {
        let ty = &self.ty;
        quote_spanned!(ty.span()=> <#ty as ::fatbin_device::__private::Parameter>)
    }

    /// See [`supplied::check_lifetime`].
    pub fn check_lifetime(&self) -> Option<TokenStream> {
        match self.form {
            Form::Other => supplied::check_lifetime(&self.ty),
            Form::GenericValue | Form::GenericSlice(_) => None,
        }
    }

    /// The launch function's parameter, if it has one for this.
    pub fn on_host(&self) -> Option<TokenStream> {
        let name = self.name.as_ref()?;
        let ty = &self.ty;
        let as_trait = self.as_trait();
        Some(match &self.form {
            Form::GenericValue => quote!(#name: #ty),
            Form::GenericSlice(element) => {
                quote!(#name: &'call dyn ::fatbin_device::__private::Storage<#element>)
            }
            Form::Other => quote_spanned!(ty.span()=> #name: #as_trait::OnHost<'call>),
        })
    }

    /// What the launch function packs.
    pub fn host_argument(&self) -> TokenStream {
        match &self.name {
            Some(name) => quote!(#name),
            None => quote!(()),
        }
    }
}

impl Form {
    fn of(ty: &Type, generics: &Generics) -> Self {
        if is_generic(ty, generics) {
            return Self::GenericValue;
        }
        if let Type::Reference(reference) = without_groups(ty)
            && reference.mutability.is_none()
            && let Type::Slice(slice) = without_groups(&reference.elem)
            && is_generic(&slice.elem, generics)
        {
            return Self::GenericSlice(slice.elem.clone());
        }
        Self::Other
    }
}

/// Whether `ty` is a type parameter, or an associated type of one.
fn is_generic(ty: &Type, generics: &Generics) -> bool {
    let Type::Path(ty) = without_groups(ty) else {
        return false;
    };
    if let Some(owner) = &ty.qself {
        return is_generic(&owner.ty, generics);
    }
    let first = &ty.path.segments[0].ident;
    generics.type_params().any(|one| one.ident == *first)
}
