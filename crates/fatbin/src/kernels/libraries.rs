//! The bundles that the crates of this program have embedded. Each announces its own before `main`.

use std::sync::{Mutex, OnceLock};

use fatbin_device::__private::{Kernel, kernels};
use fatbin_format::Contents;
use fatbin_format::code_object::Header;

use super::Kernels;
use crate::lock;

static LIBRARIES: Mutex<Vec<&'static Library>> = Mutex::new(Vec::new());

/// The GPU code of one package's build script.
pub struct Library {
    pub(crate) package: &'static str,
    pub(crate) kernels: Kernels,
    /// See [`Contents`].
    contents: &'static [u8],
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    crates: Vec<String>,
    headers: Vec<Header>,
}

impl Library {
    /// `contents` describe `bundle`.
    pub const fn new(
        package: &'static str,
        bundle: &'static [u8],
        contents: &'static [u8],
    ) -> Self {
        Self {
            package,
            kernels: Kernels::embedded_by(package, bundle),
            contents,
            index: OnceLock::new(),
        }
    }

    /// Lets every device find its kernels.
    pub fn register(&'static self) {
        let mut libraries = lock(&LIBRARIES);
        // By name, so that no choice depends on the linker's order.
        let place = libraries.partition_point(|other| other.package < self.package);
        libraries.insert(place, self);
    }

    pub(crate) fn all() -> Vec<&'static Self> {
        lock(&LIBRARIES).clone()
    }

    /// All of them, if there are any and the program has no kernel that is not of one.
    pub(crate) fn with_every_kernel() -> Option<Vec<&'static Self>> {
        let mut libraries = Self::all();
        libraries.retain(|library| !library.headers().is_empty());
        let has_code = |kernel| libraries.iter().any(|library| library.may_have(kernel));
        let have_every_kernel = !libraries.is_empty() && kernels().into_iter().all(has_code);
        have_every_kernel.then_some(libraries)
    }

    /// Whether it was built from a crate that defines or lists `kernel`.
    pub(crate) fn may_have(&self, kernel: &'static Kernel) -> bool {
        kernel.listings().iter().any(|listing| {
            let its_crate = listing.module.split("::").next().unwrap_or_default();
            self.index().crates.iter().any(|known| known == its_crate)
        })
    }

    pub(crate) fn headers(&self) -> &[Header] {
        &self.index().headers
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let Some(Contents { crates, headers }) = Contents::parse(self.contents) else {
                return Index::default();
            };
            let headers = headers
                .iter()
                .filter_map(|stored| stored.header().ok())
                .collect();
            Index { crates, headers }
        })
    }
}
