//! The makers of GPUs, and the names that their tools go by.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Vendor {
    Amd,
    Nvidia,
    Intel,
}

impl Vendor {
    pub const ALL: [Self; 3] = [Self::Amd, Self::Nvidia, Self::Intel];

    pub const fn triple(self) -> &'static str {
        match self {
            Self::Amd => "amdgcn-amd-amdhsa",
            Self::Nvidia => "nvptx64-nvidia-cuda",
            Self::Intel => "spirv64-unknown-unknown",
        }
    }

    /// The vendor whose bitcode it is made of. rustc has no target for Intel, and AMD's has all that SPIR-V needs.
    pub const fn compiled_as(self) -> Self {
        match self {
            Self::Amd | Self::Intel => Self::Amd,
            Self::Nvidia => Self::Nvidia,
        }
    }

    /// What the version of its driver is called.
    pub const fn runtime_name(self) -> &'static str {
        match self {
            Self::Amd => "ROCm",
            Self::Nvidia => "CUDA",
            Self::Intel => "OpenCL",
        }
    }
}
