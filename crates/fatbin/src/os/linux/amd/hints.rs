//! Why HIP shows no GPU.

use super::hardware;
use crate::discovery::Installation;
use crate::os::linux::files;
use crate::os::rocm::{self, overrides};
use crate::os::variables::filter_hint;

pub fn hints(installation: &Installation) -> Vec<String> {
    let mut hints: Vec<String> = overrides()
        .filter_map(|(name, value)| malformed(&name, &value))
        .collect();
    let has_gpus = !installation.gpus.is_empty();
    if installation.driver.is_some() {
        hints.extend(filter_hint(&["ROCR_VISIBLE_DEVICES", rocm::filter()]));
    }
    if has_gpus {
        return hints;
    }
    let seen = seen_by_kernel_driver();
    if installation.driver.is_none() {
        if let Some(seen) = seen {
            hints.push(format!(
                "{seen}: install ROCm's HIP runtime, or set ROCM_PATH"
            ));
        }
    } else if let Some(hint) = device_access() {
        hints.push(hint);
    } else if hints.is_empty()
        && let Some(seen) = seen
    {
        hints.push(format!(
            "{seen}, which this ROCm does not list: upgrade ROCm"
        ));
    }
    hints
}

fn seen_by_kernel_driver() -> Option<String> {
    let gpus = hardware();
    if gpus.is_empty() {
        return None;
    }
    let targets: Vec<_> = gpus.iter().map(|gpu| gpu.target.to_string()).collect();
    Some(format!("the kernel driver sees {}", targets.join(", ")))
}

fn device_access() -> Option<String> {
    if files::path("/dev/kfd").exists() {
        let render_nodes = files::entries("/dev/dri", "renderD");
        if render_nodes.is_empty() && files::is_container() {
            return Some(
                "this container has /dev/kfd but no render node: pass `--device /dev/dri` too"
                    .into(),
            );
        }
        return files::closed_node("/dev/kfd").or_else(|| {
            render_nodes
                .iter()
                .find_map(|node| files::closed_node(node))
        });
    }
    Some(String::from(if files::is_wsl() {
        "this is WSL: install ROCm for WSL and set HSA_ENABLE_DXG_DETECTION=1"
    } else if files::is_container() {
        "/dev/kfd is absent: start the container with `--device /dev/kfd --device /dev/dri`"
    } else {
        "/dev/kfd is absent: load the amdgpu driver, or pass the device in if this is a container"
    }))
}

fn malformed(name: &str, value: &str) -> Option<String> {
    let numbers: Vec<_> = value.split('.').map(str::parse::<u8>).collect();
    let is_well_formed = matches!(numbers[..], [Ok(..64), Ok(_), Ok(_)]);
    (!is_well_formed).then(|| {
        format!("{name}={value:?} is malformed: unset it, or give three numbers such as 10.3.0")
    })
}
