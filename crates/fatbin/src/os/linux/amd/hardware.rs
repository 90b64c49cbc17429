//! What the kernel driver says of AMD's GPUs.
//!
//! See <https://github.com/torvalds/linux/blob/master/drivers/gpu/drm/amd/amdkfd/kfd_topology.c>, which writes it.

use fatbin_format::TargetId;
use fatbin_format::processor::name_of_kfd_version;

use crate::os::linux::files;
use crate::os::rocm::Hardware;

/// `HSA_CAP_SRAM_EDCSUPPORTED` of the kernel's `kfd_sysfs.h`.
const ECC_CAPABILITY: u32 = 0x0400_0000;

/// The GPUs that the kernel driver knows, whatever the variables say.
pub fn hardware() -> Vec<Hardware> {
    let nodes = files::entries("/sys/devices/virtual/kfd/kfd/topology/nodes", "");
    nodes.iter().filter_map(|node| gpu_at(node)).collect()
}

fn gpu_at(node: &str) -> Option<Hardware> {
    let properties = std::fs::read_to_string(files::path(node).join("properties")).ok()?;
    let number = |key| number_in(&properties, key).unwrap_or(0);
    let version = number("gfx_target_version");
    // The node is a CPU.
    if version == 0 {
        return None;
    }
    let target = TargetId::bare(&name_of_kfd_version(version))?;
    let location = number("location_id");
    let bus = location >> 8 & 0xff;
    let device = location >> 3 & 0x1f;
    Some(Hardware {
        target,
        has_ecc: number("capability") & ECC_CAPABILITY != 0,
        pci: [number("domain"), bus, device],
    })
}

/// Each line is a key, a blank and a number.
fn number_in(properties: &str, key: &str) -> Option<u32> {
    properties.lines().find_map(|line| {
        let value = line.strip_prefix(key)?.strip_prefix(' ')?;
        value.trim().parse().ok()
    })
}
