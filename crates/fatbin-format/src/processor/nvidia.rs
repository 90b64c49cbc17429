//! NVIDIA's processors. Each is known by its *SM*, the version of its streaming multiprocessors.

use crate::Version;

#[derive(Debug, PartialEq, Eq)]
pub struct NvidiaProcessor {
    /// 75 for `sm_75`.
    pub sm: u32,
    /// The lowest PTX that has this SM, and at least the 6.2 that wave votes need.
    pub ptx: Version,
    pub products: &'static [&'static str],
}

impl NvidiaProcessor {
    pub fn with_sm(sm: u32) -> Option<&'static Self> {
        NVIDIA.iter().find(|processor| processor.sm == sm)
    }
}

/// The first CUDA whose driver reads that PTX, by
/// [NVIDIA's release notes](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html#release-notes).
pub(crate) fn cuda_for(ptx: Version) -> Version {
    match ptx {
        Version(..6, _) => Version(8, 0),
        Version(6, minor @ ..3) => Version(9, minor),
        Version(6, minor) => Version(10, minor - 3),
        Version(8, minor @ 7..) => Version(12, minor.saturating_add(1)),
        Version(8, 6) => Version(12, 7),
        Version(major, minor) => Version(major.saturating_add(4), minor),
    }
}

const fn sm(sm: u32, ptx: (u32, u32), products: &'static [&'static str]) -> NvidiaProcessor {
    NvidiaProcessor {
        sm,
        ptx: Version(ptx.0, ptx.1),
        products,
    }
}

/// From `sm_35`, the first desktop SM with all the 64-bit atomics.
pub static NVIDIA: &[NvidiaProcessor] = &[
    sm(35, (6, 2), &["Tesla K40", "GeForce GTX 780"]),
    sm(37, (6, 2), &["Tesla K80"]),
    sm(50, (6, 2), &["GeForce GTX 750 Ti"]),
    sm(52, (6, 2), &["GeForce GTX 980", "GeForce GTX 970"]),
    sm(53, (6, 2), &["Jetson Nano"]),
    sm(60, (6, 2), &["Tesla P100"]),
    sm(
        61,
        (6, 2),
        &["GeForce GTX 1080", "GeForce GTX 1070", "GeForce GTX 1060"],
    ),
    sm(62, (6, 2), &["Jetson TX2"]),
    sm(70, (6, 2), &["Tesla V100"]),
    sm(72, (6, 2), &["Jetson AGX Xavier"]),
    sm(
        75,
        (6, 3),
        &[
            "Tesla T4",
            "GeForce RTX 2080",
            "GeForce RTX 2060",
            "GeForce GTX 1660",
        ],
    ),
    sm(80, (7, 0), &["A100", "A30"]),
    sm(
        86,
        (7, 1),
        &[
            "GeForce RTX 3090",
            "GeForce RTX 3080",
            "GeForce RTX 3070",
            "GeForce RTX 3060",
            "A10",
        ],
    ),
    sm(87, (7, 4), &["Jetson AGX Orin"]),
    sm(
        89,
        (7, 8),
        &[
            "GeForce RTX 4090",
            "GeForce RTX 4080",
            "GeForce RTX 4070",
            "GeForce RTX 4060",
            "L4",
            "L40",
        ],
    ),
    sm(90, (7, 8), &["H100", "H200"]),
    sm(100, (8, 6), &["B200"]),
    sm(103, (8, 8), &["B300"]),
    sm(110, (9, 0), &["Jetson AGX Thor"]),
    sm(
        120,
        (8, 7),
        &["GeForce RTX 5090", "GeForce RTX 5080", "GeForce RTX 5070"],
    ),
    sm(121, (8, 8), &["DGX Spark"]),
];
