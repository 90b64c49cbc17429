use std::fmt;
use std::str::FromStr;

use fatbin_format::Vendor;

use crate::os::variables::variable;
use crate::{Error, Result};

/// Set by Open MPI, MPICH and Intel MPI, MVAPICH, Cray's PALS and Slurm. Slurm's is last, since it is also
/// set, to the same number for all, when `mpirun` starts the ranks of a Slurm job.
const LOCAL_RANK_VARIABLES: [&str; 5] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "PALS_LOCAL_RANKID",
    "SLURM_LOCALID",
];

/// Which devices may be used. All but `Auto`, `Cpu` and `Check` fail if no GPU that they allow can be.
///
/// It parses from the text given with each variant, in any letter case.
///
/// ```
/// use fatbin::DeviceSpec;
///
/// assert_eq!("hip:1".parse::<DeviceSpec>()?, DeviceSpec::Hip(Some(1)));
/// assert_eq!(DeviceSpec::Cuda(None).to_string(), "cuda:*");
/// # Ok::<(), fatbin::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceSpec {
    /// `auto`: the best GPU, discrete before integrated, or else the CPU. Of Intel's it takes only a discrete one.
    #[default]
    Auto,
    /// `gpu`: the best GPU, which may be Intel's integrated one.
    Gpu,
    /// `hip:1`: that AMD GPU; `hip:*` for `None`: the best one.
    Hip(Option<usize>),
    /// `cuda:0`: that NVIDIA GPU; `cuda:*` for `None`: the best one.
    Cuda(Option<usize>),
    /// `local-rank`: the GPU whose number is the launcher's local rank, modulo the number of GPUs.
    ///
    /// Integrated GPUs count only where there is no discrete one, and Intel's only where HIP and CUDA have none as good.
    LocalRank,
    /// `cpu`: the CPU. No driver is loaded.
    Cpu,
    /// `check:8`, `check:16`, `check:32` (also plain `check`) and `check:64`: the checking device, with waves of that size.
    ///
    /// It runs a kernel slowly on one core, and fails the launch with the kernel's line where a GPU
    /// would hang or give a wrong number:
    ///
    /// - a barrier, vote or shuffle that only some of its threads reach;
    /// - a race on a `Slot`, in shared memory or in a buffer;
    /// - a read of a shared `Slot` that no thread of the block has set.
    ///
    /// Barriers order the uses of a slot, and votes and shuffles do not. The device cannot watch
    /// atomics. A kernel that hands slots over through one must therefore release and acquire with
    /// `atomic::fence`, and not only with the atomic's own ordering. The fences are then trusted: an
    /// acquiring one counts as having seen all releasing ones that ran before it.
    ///
    /// Blocks run in order, and so do threads until they wait for each other. A thread may thus spin
    /// on an atomic that an earlier one sets. To wait for a later wave of its block, its loop must
    /// hold a vote. No GPU promises that a later block will run, and here none does.
    ///
    /// ```
    /// use fatbin::{Device, DeviceSpec, Kernels, WaveSize};
    /// use fatbin_device::{Slot, Thread, kernel};
    ///
    /// #[kernel]
    /// fn collide(thread: Thread, slots: &[Slot<usize>]) {
    ///     slots[thread.index() / 2].set(thread.index());
    /// }
    ///
    /// let device = Device::open_with(&Kernels::none(), DeviceSpec::Check(WaveSize::Lanes64))?;
    /// let error = device.launch(8, collide(&mut device.zeroed(4)?)).unwrap_err();
    /// assert!(error.to_string().contains("race in a buffer"));
    /// # Ok::<(), fatbin::Error>(())
    /// ```
    Check(WaveSize),
    /// `opencl:0`: that Intel GPU, or the CPU behind Intel's OpenCL; `opencl:*` for `None`: the best one.
    ///
    /// They are numbered from the best: discrete, integrated, and then the CPU.
    OpenCl(Option<usize>),
}

/// How many lanes the waves of the [checking device](DeviceSpec::Check) have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WaveSize {
    /// The fewest that Intel's GPUs can be asked for.
    Lanes8 = 8,
    /// As on Intel's GPUs.
    Lanes16 = 16,
    /// As on NVIDIA's GPUs, and on AMD's from gfx10 on.
    Lanes32 = 32,
    /// As on AMD's gfx9, which includes the Instinct cards.
    Lanes64 = 64,
}

impl DeviceSpec {
    /// What `FATBIN_DEVICE` says, or `Auto` if it is unset or empty.
    ///
    /// # Errors
    /// If it does not parse.
    pub fn from_env() -> Result<Self> {
        let text = variable("FATBIN_DEVICE").unwrap_or_default();
        if text.trim().is_empty() {
            return Ok(Self::Auto);
        }
        text.parse()
            .map_err(|error| Error::InvalidArgument(format!("FATBIN_DEVICE: {error}")))
    }

    pub(super) fn vendors(self) -> &'static [Vendor] {
        match self {
            Self::Hip(_) => &[Vendor::Amd],
            Self::Cuda(_) => &[Vendor::Nvidia],
            Self::OpenCl(_) => &[Vendor::Intel],
            Self::Cpu | Self::Check(_) => &[],
            Self::Auto | Self::Gpu | Self::LocalRank => &Vendor::ALL,
        }
    }
}

pub(super) fn local_rank() -> Result<usize> {
    for name in &LOCAL_RANK_VARIABLES {
        if let Some(value) = variable(name) {
            let rank = value.trim().parse();
            return rank.map_err(|_| Error::NoDevice(format!("{name}={value:?} is not a rank")));
        }
    }
    let names = LOCAL_RANK_VARIABLES.join(", ");
    Err(Error::NoDevice(format!(
        "local-rank needs a launcher such as mpirun or srun: none of {names} is set"
    )))
}

impl FromStr for DeviceSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_ascii_lowercase();
        let ordinal = |text: &str| {
            if text == "*" {
                Some(None)
            } else {
                text.parse().ok().map(Some)
            }
        };
        let spec = match lower.split_once(':').unwrap_or((&lower, "*")) {
            ("auto", "*") => Some(Self::Auto),
            ("gpu", "*") => Some(Self::Gpu),
            ("cpu", "*") => Some(Self::Cpu),
            ("check", "8") => Some(Self::Check(WaveSize::Lanes8)),
            ("check", "16") => Some(Self::Check(WaveSize::Lanes16)),
            ("check", "*" | "32") => Some(Self::Check(WaveSize::Lanes32)),
            ("check", "64") => Some(Self::Check(WaveSize::Lanes64)),
            ("local-rank", "*") => Some(Self::LocalRank),
            ("hip", which) => ordinal(which).map(Self::Hip),
            ("cuda", which) => ordinal(which).map(Self::Cuda),
            ("opencl", which) => ordinal(which).map(Self::OpenCl),
            _ => None,
        };
        let forms = "hip:0, hip:*, cuda:0, cuda:*, opencl:0, opencl:*, gpu, cpu, check:32 (or 8, 16, 64), local-rank or auto";
        spec.ok_or_else(|| {
            Error::InvalidArgument(format!("{text:?} is not a device: write {forms}"))
        })
    }
}

impl fmt::Display for DeviceSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let which =
            |ordinal: &Option<usize>| ordinal.map_or("*".into(), |ordinal| ordinal.to_string());
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Gpu => f.write_str("gpu"),
            Self::Hip(ordinal) => write!(f, "hip:{}", which(ordinal)),
            Self::Cuda(ordinal) => write!(f, "cuda:{}", which(ordinal)),
            Self::OpenCl(ordinal) => write!(f, "opencl:{}", which(ordinal)),
            Self::LocalRank => f.write_str("local-rank"),
            Self::Cpu => f.write_str("cpu"),
            Self::Check(wave_size) => write!(f, "check:{}", *wave_size as u32),
        }
    }
}
