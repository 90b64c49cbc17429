//! Where OpenCL may be, and why it shows no GPU of Intel's.

use std::fs;
use std::path::PathBuf;

use super::files;
use crate::discovery::{Installation, Kind};

/// Where the graphics of every Intel processor are on the PCI bus.
const INTEGRATED_ADDRESS: &str = "0000:00:02.0";

/// The loader's own search, and then the folder of NixOS.
pub fn paths() -> Vec<PathBuf> {
    const NAME: &str = "libOpenCL.so.1";
    vec![
        NAME.into(),
        files::path("/run/opengl-driver/lib").join(NAME),
    ]
}

struct RenderNode {
    /// Such as `/dev/dri/renderD128`.
    path: String,
    is_integrated: bool,
}

/// Those of Intel's GPUs that the kernel has a driver for.
fn render_nodes() -> Vec<RenderNode> {
    const FOLDER: &str = "/sys/class/drm";
    let of_intel = |entry: String| {
        let facts = fs::read_to_string(files::path(&entry).join("device/uevent")).ok()?;
        facts.contains("PCI_ID=8086:").then(|| RenderNode {
            path: entry.replacen(FOLDER, "/dev/dri", 1),
            is_integrated: facts.contains(INTEGRATED_ADDRESS),
        })
    };
    let entries = files::entries(FOLDER, "renderD").into_iter();
    entries.filter_map(of_intel).collect()
}

/// If not, it is not worth loading OpenCL to look for one. WSL does not show what GPUs it has.
pub fn may_have_discrete_gpu() -> bool {
    files::is_wsl() || render_nodes().iter().any(|node| !node.is_integrated)
}

pub fn hints(installation: &Installation) -> Vec<String> {
    let nodes = render_nodes();
    let Some(node) = nodes.first() else {
        return Vec::new();
    };
    let mut devices = installation.gpus.iter().flatten();
    let lists_a_gpu = devices.any(|gpu| gpu.kind != Kind::Cpu);
    if lists_a_gpu {
        return Vec::new();
    }
    let install = || {
        format!(
            "{} is a GPU of Intel's: install its compute runtime, which is `intel-opencl-icd` on Debian and Ubuntu",
            node.path
        )
    };
    vec![files::closed_node(&node.path).unwrap_or_else(install)]
}
