//! Why HIP shows no GPU, or not the one that is really there.

use fatbin_format::TargetId;
use fatbin_format::processor::name_of_kfd_version;

use crate::driver::{Gpu, Installation};
use crate::system;

const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
/// In the order in which they apply.
const FILTERS: [&str; 4] = [
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
];

pub fn hints(installation: &Installation) -> Vec<String> {
    let mut hints: Vec<String> = overrides()
        .filter_map(|(name, value)| malformed(&name, &value))
        .collect();
    let has_gpus = !installation.gpus.is_empty();
    let filters = system::settings(&FILTERS);
    if installation.driver.is_some() && !filters.is_empty() {
        let stacking = if filters.len() > 1 {
            "; the filters stack: each counts within what the one before has left"
        } else {
            ""
        };
        hints.push(format!("{} can hide GPUs{stacking}", filters.join(" and ")));
    }
    if has_gpus {
        return hints;
    }
    let hardware: Vec<_> = hardware()
        .iter()
        .map(|gpu| gpu.target.to_string())
        .collect();
    let hardware =
        (!hardware.is_empty()).then(|| format!("the kernel driver sees {}", hardware.join(", ")));
    if installation.driver.is_none() {
        hints.extend(
            hardware.map(|seen| format!("{seen}: install ROCm's HIP runtime, or set ROCM_PATH")),
        );
    } else if let Some(hint) = device_access() {
        hints.push(hint);
    } else if hints.is_empty() {
        hints.extend(
            hardware.map(|seen| format!("{seen}, which this ROCm does not list: upgrade ROCm")),
        );
    }
    hints
}

fn device_access() -> Option<String> {
    if system::path("/dev/kfd").exists() {
        let render_nodes = system::entries("/dev/dri", "renderD");
        if render_nodes.is_empty() && system::is_container() {
            return Some(
                "this container has /dev/kfd but no render node: pass `--device /dev/dri` too"
                    .into(),
            );
        }
        return system::closed_node("/dev/kfd").or_else(|| {
            render_nodes
                .iter()
                .find_map(|node| system::closed_node(node))
        });
    }
    Some(String::from(if system::is_wsl() {
        "this is WSL: install ROCm for WSL and set HSA_ENABLE_DXG_DETECTION=1"
    } else if system::is_container() {
        "/dev/kfd is absent: start the container with `--device /dev/kfd --device /dev/dri`"
    } else {
        "/dev/kfd is absent: load the amdgpu driver, or pass the device in if this is a container"
    }))
}

/// The variable itself, and its forms for one node, such as `HSA_OVERRIDE_GFX_VERSION_1`.
fn overrides() -> impl Iterator<Item = (String, String)> {
    let variables = std::env::vars_os().map(|(name, value)| {
        (
            name.to_string_lossy().into_owned(),
            value.to_string_lossy().into_owned(),
        )
    });
    variables.filter(|(name, _)| name.starts_with(OVERRIDE))
}

fn malformed(name: &str, value: &str) -> Option<String> {
    let numbers: Vec<_> = value.split('.').map(str::parse::<u8>).collect();
    let is_well_formed = matches!(numbers[..], [Ok(..64), Ok(_), Ok(_)]);
    (!is_well_formed).then(|| {
        format!("{name}={value:?} is malformed: unset it, or give three numbers such as 10.3.0")
    })
}

/// Why `gpu` must not be used: an override makes HIP report another family than the hardware's.
///
/// The loader would take that family's code, and the GPU would hang or miscompute.
pub fn contradiction(gpu: &Gpu) -> Option<String> {
    let (name, value) = overrides().next()?;
    let reported = gpu.target.as_ref()?;
    let mut suspects = hardware();
    if suspects.iter().any(|real| Some(real.pci) == gpu.pci) {
        suspects.retain(|real| Some(real.pci) == gpu.pci);
    }
    let is_related = |real: &Hardware| match (real.target.amd(), reported.amd()) {
        (Some(real), Some(reported)) => {
            real.family.unwrap_or(real.name) == reported.family.unwrap_or(reported.name)
        }
        _ => real.target.amd_major() == reported.amd_major(),
    };
    let real = &suspects
        .first()
        .filter(|_| !suspects.iter().any(is_related))?
        .target;
    Some(format!(
        "the hardware is {real}, which cannot run code for {}: unset {name} (it is {value:?})",
        reported.processor()
    ))
}

struct Hardware {
    target: TargetId,
    pci: [u32; 3],
}

/// The GPUs that the kernel driver knows, whatever the variables say.
fn hardware() -> Vec<Hardware> {
    let read = |node: &String| {
        let text = std::fs::read_to_string(system::path(node).join("properties")).ok()?;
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
            pci: [
                number("domain").unwrap_or(0),
                location >> 8 & 0xff,
                location >> 3 & 0x1f,
            ],
        })
    };
    system::entries("/sys/devices/virtual/kfd/kfd/topology/nodes", "")
        .iter()
        .filter_map(read)
        .collect()
}
