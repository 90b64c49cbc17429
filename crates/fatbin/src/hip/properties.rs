//! `hipDeviceProp_t`, whose layout changed in ROCm 6. Each layout has a function of its own.

use std::ffi::{c_int, c_void};

use fatbin_format::{Feature, TargetId};

use crate::discovery::{Gpu, Kind, Lookup, text_of};
use crate::driver::Status;
use crate::launch::MAX_BLOCK_THREADS;

const NAME_BYTES: usize = 256;

/// Where the fields are that we read. Both layouts begin with the name.
struct Layout {
    function: &'static str,
    architecture: usize,
    /// `totalGlobalMem`, which `sharedMemPerBlock` follows.
    memory: usize,
}

const R0600: Layout = Layout {
    function: "hipGetDevicePropertiesR0600",
    architecture: 1160,
    memory: 288,
};
/// The function without a suffix keeps this layout in later releases too.
const LEGACY: Layout = Layout {
    function: "hipGetDeviceProperties",
    architecture: 396,
    memory: 256,
};

/// Well above the larger layout's 1472 bytes.
#[repr(C, align(8))]
struct Properties([u8; 4096]);

type Function = unsafe extern "C" fn(*mut Properties, c_int) -> c_int;

pub struct PropertyReader {
    function: Function,
    layout: Layout,
}

impl PropertyReader {
    pub fn resolve(lookup: Lookup) -> Result<Self, String> {
        let found = [R0600, LEGACY]
            .into_iter()
            .find_map(|layout| Some((lookup(layout.function)?, layout)));
        let (address, layout) =
            found.ok_or_else(|| format!("it lacks the function {}", LEGACY.function))?;
        // SAFETY: both functions have this signature.
        let function = unsafe { std::mem::transmute::<*const c_void, Function>(address) };
        Ok(Self { function, layout })
    }

    /// The GPU is meaningful if the status is good. What the attributes tell is left unset.
    pub fn read(&self, ordinal: c_int) -> (Status, Gpu) {
        let mut properties = Properties([0; _]);
        // SAFETY: there is room for either layout.
        let code = unsafe { (self.function)(&mut properties, ordinal) };
        let bytes = &properties.0;
        let architecture = text_of(&bytes[self.layout.architecture..][..NAME_BYTES]);
        let size_at = |offset: usize| {
            let field = bytes[offset..].first_chunk();
            field.map_or(0, |field| usize::from_le_bytes(*field))
        };
        let gpu = Gpu {
            name: text_of(&bytes[..NAME_BYTES]),
            target: parse_architecture(&architecture),
            architecture,
            kind: Kind::Discrete,
            memory_bytes: size_at(self.layout.memory),
            shared_bytes: size_at(self.layout.memory + size_of::<usize>()),
            block_threads: MAX_BLOCK_THREADS,
            compute_units: 0,
            threads_per_unit: 0,
            pci: None,
        };
        let call = self.layout.function;
        (Status { code, call }, gpu)
    }
}

/// Skips features that we do not know: no object of ours can ask for them.
fn parse_architecture(text: &str) -> Option<TargetId> {
    let is_ours = |part: &&str| {
        Feature::ALL
            .iter()
            .any(|feature| part.starts_with(feature.name()))
    };
    let mut parts = text.split(':');
    // Newer releases of HIP name a mode of gfx1250 in this way.
    let processor = parts.next()?.trim_end_matches("-strict");
    let mut known = processor.to_owned();
    for feature in parts.filter(is_ours) {
        known += ":";
        known += feature;
    }
    let id: TargetId = known.parse().ok()?;
    let is_real_processor = id.amd_major().is_some() && !id.is_generic();
    is_real_processor.then_some(id)
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use hip_runtime_sys::hipDeviceProp_t;

    use super::*;

    #[test]
    fn the_legacy_layout_matches_hip_runtime_sys() {
        assert_eq!(offset_of!(hipDeviceProp_t, name), 0);
        assert_eq!(
            offset_of!(hipDeviceProp_t, gcnArchName),
            LEGACY.architecture
        );
        assert_eq!(offset_of!(hipDeviceProp_t, totalGlobalMem), LEGACY.memory);
        assert!(size_of::<hipDeviceProp_t>() <= size_of::<Properties>());
    }

    #[test]
    fn architectures_are_read_leniently_but_not_guessed() {
        let parse = |text| parse_architecture(text).map(|id| id.to_string());
        assert_eq!(
            parse("gfx1310:novel+:xnack-").as_deref(),
            Some("gfx1310:xnack-")
        );
        assert_eq!(parse("gfx1250-strict").as_deref(), Some("gfx1250"));
        for nonsense in ["", "AMD Radeon", "sm_75", "gfx11-generic", "gfx90a:xnack"] {
            assert_eq!(parse(nonsense), None, "{nonsense}");
        }
    }
}
