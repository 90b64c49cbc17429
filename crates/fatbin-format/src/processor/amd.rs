//! AMD's processors. Family membership is this table, never a match on the name.
//!
//! The facts are from [LLVM's AMDGPU usage guide](https://llvm.org/docs/AMDGPUUsage.html#processors), the Linux amdgpu
//! documentation and ROCm's GPU list.

use Features::{Both, FlagsOnly, Neither, Xnack};
use Kind::{Discrete, Generic, Integrated};

use crate::Feature;

#[derive(Debug, PartialEq, Eq)]
pub struct AmdProcessor {
    pub name: &'static str,
    /// The low byte of the ELF flags.
    pub mach: u8,
    pub kind: Kind,
    /// The generic target that also runs on it.
    pub family: Option<&'static str>,
    pub features: Features,
    /// The default first.
    pub wave_sizes: &'static [u32],
    pub products: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Discrete,
    Integrated,
    Generic,
}

/// Which of `xnack` and `sramecc` a processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Features {
    Neither,
    Xnack,
    Both,
    /// The ELF flags carry both as "any", but a target ID may set neither.
    FlagsOnly,
}

impl AmdProcessor {
    pub fn named(name: &str) -> Option<&'static Self> {
        AMD.iter().find(|processor| processor.name == name)
    }

    /// Whether `other` is this, or has all the instructions and registers that LLVM uses for this and no further fault.
    pub fn code_runs_on(&self, other: &str) -> bool {
        const VEGA: [&str; 4] = ["gfx900", "gfx902", "gfx909", "gfx90c"];
        let is_in_family = Self::named(other).is_some_and(|other| other.family == self.family);
        match (self.name, self.family) {
            (name, _) if name == other => true,
            ("gfx1010", _) | (_, Some("gfx10-3-generic" | "gfx12-generic")) => is_in_family,
            ("gfx1100", _) => other == "gfx1101",
            ("gfx1102", _) => ["gfx1100", "gfx1101", "gfx1103"].contains(&other),
            (name, _) => VEGA.contains(&name) && VEGA.contains(&other),
        }
    }

    /// Why its code may not run, if there is a known reason.
    pub fn doubt(&self) -> Option<&'static str> {
        let reason = "its kernels lack an entry sequence that LLVM added after release 22";
        ["gfx1250", "gfx1251"]
            .contains(&self.name)
            .then_some(reason)
    }

    pub fn has(&self, feature: Feature) -> bool {
        matches!(
            (self.features, feature),
            (Both, _) | (Xnack, Feature::Xnack)
        )
    }
}

/// The name for the kernel driver's `gfx_target_version`, such as `gfx90a` for 90010.
pub fn name_of_kfd_version(version: u32) -> String {
    let major = version / 10000;
    let minor = version / 100 % 100;
    let stepping = version % 100;
    format!("gfx{major}{minor:x}{stepping:x}")
}

const fn row(
    name: &'static str,
    mach: u8,
    kind: Kind,
    family: Option<&'static str>,
    features: Features,
    wave_sizes: &'static [u32],
    products: &'static [&'static str],
) -> AmdProcessor {
    AmdProcessor {
        name,
        mach,
        kind,
        family,
        features,
        wave_sizes,
        products,
    }
}

#[rustfmt::skip]
pub static AMD: &[AmdProcessor] = &[
    row("gfx900", 0x2c, Discrete, Some("gfx9-generic"), Xnack, &[64], &["Radeon RX Vega 56", "Radeon RX Vega 64", "Instinct MI25", "Radeon Vega Frontier Edition"]),
    row("gfx902", 0x2d, Integrated, Some("gfx9-generic"), Xnack, &[64], &["Ryzen 3 2200G", "Ryzen 5 2400G"]),
    row("gfx904", 0x2e, Discrete, Some("gfx9-generic"), Xnack, &[64], &["Vega 12"]),
    row("gfx906", 0x2f, Discrete, Some("gfx9-generic"), Both, &[64], &["Radeon VII", "Instinct MI50", "Instinct MI60", "Radeon Pro VII"]),
    row("gfx908", 0x30, Discrete, None, Both, &[64], &["Instinct MI100"]),
    row("gfx909", 0x31, Integrated, Some("gfx9-generic"), Xnack, &[64], &[]),
    row("gfx90a", 0x3f, Discrete, None, Both, &[64], &["Instinct MI210", "Instinct MI250", "Instinct MI250X"]),
    row("gfx90c", 0x32, Integrated, Some("gfx9-generic"), Xnack, &[64], &["Ryzen 7 4700G", "Ryzen 4000/5000 APUs (Renoir, Cezanne)"]),
    row("gfx942", 0x4c, Discrete, Some("gfx9-4-generic"), Both, &[64], &["Instinct MI300X", "Instinct MI300A", "Instinct MI325X"]),
    row("gfx950", 0x4f, Discrete, Some("gfx9-4-generic"), Both, &[64], &["Instinct MI350X", "Instinct MI355X"]),
    row("gfx1010", 0x33, Discrete, Some("gfx10-1-generic"), Xnack, &[32, 64], &["Radeon RX 5700 XT", "Radeon RX 5700", "Radeon RX 5600M", "Radeon RX 5600 XT", "Radeon Pro W5700"]),
    row("gfx1011", 0x34, Discrete, Some("gfx10-1-generic"), Xnack, &[32, 64], &["Radeon Pro V520", "Radeon Pro 5600M"]),
    row("gfx1012", 0x35, Discrete, Some("gfx10-1-generic"), Xnack, &[32, 64], &["Radeon RX 5500 XT", "Radeon RX 5500", "Radeon RX 5300", "Radeon Pro W5500"]),
    row("gfx1013", 0x42, Integrated, Some("gfx10-1-generic"), Xnack, &[32, 64], &["Cyan Skillfish APU"]),
    row("gfx1030", 0x36, Discrete, Some("gfx10-3-generic"), Neither, &[32, 64], &["Radeon RX 6900 XT", "Radeon RX 6800 XT", "Radeon PRO W6800", "Radeon RX 6950 XT", "Radeon RX 6800", "Radeon PRO V620"]),
    row("gfx1031", 0x37, Discrete, Some("gfx10-3-generic"), Neither, &[32, 64], &["Radeon RX 6700 XT", "Radeon RX 6800M", "Radeon RX 6750 XT", "Radeon RX 6700", "Radeon RX 6700M"]),
    row("gfx1032", 0x38, Discrete, Some("gfx10-3-generic"), Neither, &[32, 64], &["Radeon RX 6600 XT", "Radeon RX 6600", "Radeon RX 6650 XT", "Radeon RX 6600M", "Radeon PRO W6600"]),
    row("gfx1033", 0x39, Integrated, Some("gfx10-3-generic"), Neither, &[32, 64], &["Steam Deck (Van Gogh)"]),
    row("gfx1034", 0x3e, Discrete, Some("gfx10-3-generic"), Neither, &[32, 64], &["Radeon RX 6500M", "Radeon PRO W6500M", "Radeon RX 6500 XT", "Radeon RX 6400", "Radeon RX 6300M"]),
    row("gfx1035", 0x3d, Integrated, Some("gfx10-3-generic"), Neither, &[32, 64], &["Ryzen 6000 APUs (Rembrandt)", "Radeon 680M", "Radeon 660M"]),
    row("gfx1036", 0x45, Integrated, Some("gfx10-3-generic"), Neither, &[32, 64], &["Ryzen 7000 desktop iGPU (Raphael)", "Mendocino"]),
    row("gfx1100", 0x41, Discrete, Some("gfx11-generic"), Neither, &[32, 64], &["Radeon RX 7900 XTX", "Radeon RX 7900 XT", "Radeon PRO W7900", "Radeon RX 7900 GRE", "Radeon PRO W7900 Dual Slot", "Radeon PRO W7800", "Radeon PRO W7800 48GB"]),
    row("gfx1101", 0x46, Discrete, Some("gfx11-generic"), Neither, &[32, 64], &["Radeon RX 7800 XT", "Radeon RX 7700 XT", "Radeon RX 7700", "Radeon PRO W7700", "Radeon PRO V710"]),
    row("gfx1102", 0x47, Discrete, Some("gfx11-generic"), Neither, &[32, 64], &["Radeon RX 7600 XT", "Radeon RX 7600", "Radeon RX 7700S", "Radeon RX 7600M", "Radeon PRO W7600", "Radeon PRO W7500"]),
    row("gfx1103", 0x44, Integrated, Some("gfx11-generic"), Neither, &[32, 64], &["Radeon 780M", "Ryzen 7x40/8x40 APUs (Phoenix, Hawk Point)", "Radeon 760M"]),
    row("gfx1150", 0x43, Integrated, Some("gfx11-generic"), Neither, &[32, 64], &["Radeon 890M (Strix Point)", "Radeon 880M"]),
    row("gfx1151", 0x4a, Integrated, Some("gfx11-generic"), Neither, &[32, 64], &["Radeon 8060S (Strix Halo)", "Radeon 8050S"]),
    row("gfx1152", 0x55, Integrated, Some("gfx11-generic"), Neither, &[32, 64], &["Radeon 860M"]),
    row("gfx1153", 0x58, Integrated, Some("gfx11-generic"), Neither, &[32, 64], &[]),
    row("gfx1200", 0x48, Discrete, Some("gfx12-generic"), Neither, &[32, 64], &["Radeon RX 9060 XT", "Radeon RX 9060"]),
    row("gfx1201", 0x4e, Discrete, Some("gfx12-generic"), Neither, &[32, 64], &["Radeon RX 9070 XT", "Radeon RX 9070", "Radeon RX 9070 GRE", "Radeon AI PRO R9700"]),
    row("gfx1250", 0x49, Discrete, None, FlagsOnly, &[32], &[]),
    row("gfx1251", 0x5a, Discrete, None, FlagsOnly, &[32], &[]),
    row("gfx9-generic", 0x51, Generic, None, Xnack, &[64], &[]),
    row("gfx9-4-generic", 0x5f, Generic, None, Both, &[64], &[]),
    row("gfx10-1-generic", 0x52, Generic, None, Xnack, &[32, 64], &[]),
    row("gfx10-3-generic", 0x53, Generic, None, Neither, &[32, 64], &[]),
    row("gfx11-generic", 0x54, Generic, None, Neither, &[32, 64], &[]),
    row("gfx12-generic", 0x59, Generic, None, Neither, &[32, 64], &[]),
];
