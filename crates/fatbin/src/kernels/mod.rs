//! The GPU code that a program carries.

mod libraries;
pub(crate) mod names;

use std::fmt;
use std::sync::OnceLock;

use fatbin_format::bundle::{self, Bundle};
use fatbin_format::code_object::{CodeObject, Format, Header};
pub use libraries::Library;
use serde::Serialize;

use crate::{Error, Result};

/// A program's kernels, compiled for each target. [`embedded!`](crate::embedded) makes one.
///
/// It is unpacked when a GPU first needs it.
///
/// ```
/// let kernels = fatbin::embedded!();
/// for target in kernels.targets()? {
///     println!("built for {}", target.id());
/// }
/// let device = fatbin::Device::open(&kernels)?;
/// # Ok::<(), fatbin::Error>(())
/// ```
pub struct Kernels {
    packed: &'static [u8],
    /// The package whose `embedded!` has made it.
    pub(crate) package: Option<&'static str>,
    unpacked: OnceLock<Result<Objects>>,
}

/// One code object of a [`Kernels`]. It displays as a row of a table: its ID, its format and its size.
#[derive(Clone, Debug, Serialize)]
pub struct Target {
    target: String,
    #[serde(flatten)]
    format: Format,
    bytes: usize,
}

impl Kernels {
    /// No GPU code: kernels run on the CPU. This is what a test wants.
    pub const fn none() -> Self {
        Self {
            packed: &[],
            package: None,
            unpacked: OnceLock::new(),
        }
    }

    /// `bundle` is empty if the package was built without GPU code.
    pub(crate) const fn embedded_by(package: &'static str, bundle: &'static [u8]) -> Self {
        Self {
            packed: bundle,
            package: Some(package),
            unpacked: OnceLock::new(),
        }
    }

    /// A bundle, a code object or PTX that `cargo fatbin` wrote, of up to 1 GiB.
    ///
    /// Load only what you would run: the structure and the kernels' signatures are checked, not the code.
    ///
    /// # Errors
    /// If the bytes are none of those, or are cut short or corrupt.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let store = if bundle::is_bundle(&bytes) {
            let bundle = Bundle::parse(&bytes).map_err(unusable)?;
            Store::Bundle(bundle.into_owned())
        } else {
            Store::Single(bytes)
        };
        let objects = Objects::new(store)?;
        for bytes in objects.store.payloads() {
            CodeObject::parse(bytes).map_err(unusable)?;
        }
        Ok(Self {
            packed: &[],
            package: None,
            unpacked: Ok(objects).into(),
        })
    }

    /// What it holds, in the bundle's order.
    ///
    /// # Errors
    /// If the embedded code cannot be unpacked.
    pub fn targets(&self) -> Result<Vec<Target>> {
        let objects = self.objects()?;
        let describe = |(header, bytes): (&Header, &[u8])| Target {
            target: header.target.to_string(),
            format: header.format,
            bytes: bytes.len(),
        };
        let with_bytes = objects.headers.iter().zip(objects.store.payloads());
        Ok(with_bytes.map(describe).collect())
    }

    pub(crate) fn objects(&self) -> Result<&Objects> {
        let unpack = || match self.packed {
            [] => Objects::new(Store::Nothing),
            packed => Objects::new(Store::Bundle(Bundle::parse(packed).map_err(unusable)?)),
        };
        self.unpacked
            .get_or_init(unpack)
            .as_ref()
            .map_err(Clone::clone)
    }
}

impl fmt::Debug for Kernels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernels").field(&self.targets()).finish()
    }
}

impl Target {
    /// The canonical target ID, such as `gfx90a:xnack-` or `sm_75`.
    pub fn id(&self) -> &str {
        &self.target
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:<16} {:<15} {:>7} bytes",
            self.target, self.format, self.bytes
        )
    }
}

fn unusable(cause: impl fmt::Display) -> Error {
    Error::BadCode(format!(
        "the GPU code cannot be used: {cause}; build or download it again"
    ))
}

pub(crate) struct Objects {
    store: Store,
    pub headers: Vec<Header>,
}

enum Store {
    Nothing,
    Single(Vec<u8>),
    Bundle(Bundle<'static>),
}

impl Store {
    fn payloads(&self) -> Box<dyn Iterator<Item = &[u8]> + '_> {
        match self {
            Self::Nothing => Box::new(std::iter::empty()),
            Self::Single(bytes) => Box::new(std::iter::once(bytes.as_slice())),
            Self::Bundle(bundle) => Box::new(bundle.entries().map(|(_, bytes)| bytes)),
        }
    }
}

impl Objects {
    /// Each object is ranked by its own header, since that is what the driver reads, not by its entry's name.
    fn new(store: Store) -> Result<Self> {
        let headers = store
            .payloads()
            .map(Header::parse)
            .collect::<Result<_, _>>()
            .map_err(unusable)?;
        Ok(Self { store, headers })
    }

    /// The object of `headers[index]`.
    pub fn bytes(&self, index: usize) -> &[u8] {
        self.store.payloads().nth(index).unwrap_or_default()
    }
}
