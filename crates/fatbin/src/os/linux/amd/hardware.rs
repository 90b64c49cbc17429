//! What the kernel driver says of AMD's GPUs.

use fatbin_format::TargetId;
use fatbin_format::processor::name_of_kfd_version;

use crate::os::linux::files;
use crate::os::rocm::Hardware;

/// `HSA_CAP_SRAM_EDCSUPPORTED` of the kernel's `kfd_sysfs.h`.
const ECC_CAPABILITY: u32 = 0x0400_0000;

/// The GPUs that the kernel driver knows, whatever the variables say.
pub fn hardware() -> Vec<Hardware> {
    let read = |node: &String| {
        let text = std::fs::read_to_string(files::path(node).join("properties")).ok()?;
        let number = |key| {
            text.lines().find_map(|line| {
                line.strip_prefix(key)?
                    .strip_prefix(' ')?
                    .trim()
                    .parse::<u32>()
                    .ok()
            })
        };
        // A CPU has version 0.
        let target = TargetId::bare(&name_of_kfd_version(
            number("gfx_target_version").filter(|&version| version != 0)?,
        ))?;
        let location = number("location_id").unwrap_or(0);
        Some(Hardware {
            target,
            has_ecc: number("capability").unwrap_or(0) & ECC_CAPABILITY != 0,
            pci: [
                number("domain").unwrap_or(0),
                location >> 8 & 0xff,
                location >> 3 & 0x1f,
            ],
        })
    };
    files::entries("/sys/devices/virtual/kfd/kfd/topology/nodes", "")
        .iter()
        .filter_map(read)
        .collect()
}
