//! Finds a kernel's code on a GPU, and loads that of a library at its first use.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use fatbin_device::__private::Kernel;

use crate::backend::Code;
use crate::gpu::{Entry, SharedGpu};
use crate::kernels::Library;
use crate::{Error, Result, lock};

/// A prime, so that aligned addresses spread over all of them.
const QUICK_PLACES: usize = 61;

/// Picks the best of a library's code that one GPU will load.
pub trait LibraryLoader: Send + Sync {
    fn load(&self, library: &Library, shared: &SharedGpu) -> Result<Arc<dyn Code>>;
}

/// Kernels are known by the address of their description.
pub struct DeviceCode {
    loader: Box<dyn LibraryLoader>,
    /// What the device was opened with.
    own: Option<Arc<dyn Code>>,
    /// Read without a lock. The first kernel to come to a place keeps it, and later ones go to `others`.
    quick: Box<[OnceLock<(usize, Entry)>; QUICK_PLACES]>,
    others: Mutex<BTreeMap<usize, Entry>>,
}

impl DeviceCode {
    pub fn new(own: Option<Arc<dyn Code>>, loader: Box<dyn LibraryLoader>) -> Self {
        Self {
            loader,
            own,
            quick: Box::new([const { OnceLock::new() }; _]),
            others: Mutex::default(),
        }
    }

    #[inline]
    pub fn entry(
        &self,
        kernel: &'static Kernel,
        shared: &Arc<SharedGpu>,
    ) -> Result<Cow<'_, Entry>> {
        let key = std::ptr::from_ref(kernel).addr();
        let place = &self.quick[key % QUICK_PLACES];
        if let Some((_, entry)) = place.get().filter(|(its_key, _)| *its_key == key) {
            return Ok(Cow::Borrowed(entry));
        }
        if let Some(entry) = lock(&self.others).get(&key) {
            return Ok(Cow::Owned(entry.clone()));
        }
        let entry = self.find(kernel, shared)?;
        if place.set((key, entry.clone())).is_err() {
            lock(&self.others).insert(key, entry.clone());
        }
        Ok(Cow::Owned(entry))
    }

    #[cold]
    fn find(&self, kernel: &'static Kernel, shared: &Arc<SharedGpu>) -> Result<Entry> {
        let mut libraries = Library::all();
        libraries.retain(|library| library.may_have(kernel));
        let own = self.own.clone().map(Ok);
        let of_libraries = libraries
            .into_iter()
            .map(|library| self.load(library, shared));
        // Two libraries may hold one crate, and only one of them suit this GPU.
        let mut failure = None;
        for code in own.into_iter().chain(of_libraries) {
            match code {
                Ok(code) => {
                    if let Some(function) = code.function(kernel)? {
                        return Ok(Entry { code, function });
                    }
                }
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        let remedy = "kernels must be in the crate that targets.toml names, in one that it uses, or in a library that ships them";
        let lacking = format!(
            "the GPU code lacks this program's kernel `{}`: {remedy}",
            kernel.name
        );
        Err(failure.unwrap_or(Error::BadCode(lacking)))
    }

    fn load(&self, library: &'static Library, shared: &Arc<SharedGpu>) -> Result<Arc<dyn Code>> {
        let key = std::ptr::from_ref(library).addr();
        // Held while it loads, so that this happens once.
        let mut loaded = lock(&shared.libraries);
        if let Some(code) = loaded.get(&key) {
            return Ok(code.clone());
        }
        let code = self.loader.load(library, shared)?;
        loaded.insert(key, code.clone());
        Ok(code)
    }
}
