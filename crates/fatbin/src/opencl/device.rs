//! One device as OpenCL lists it, and whether it has what our code needs.

use fatbin_device::__private::MAX_DECLARED_SHARED_BYTES;
use fatbin_format::TargetId;
use fatbin_format::code_object::spirv::{Need, RESERVED_SHARED_BYTES};

use super::api::{self, Api, Handle, MemoryApi};
use crate::discovery::{Gpu, Kind};
use crate::launch::MAX_BLOCK_THREADS;
use crate::{Error, Result};

const EXTENSIONS: [&str; 6] = [
    "cl_intel_unified_shared_memory",
    "cl_intel_required_subgroup_size",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_shuffle",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
];

/// The vendors' numbers on the PCI bus, and what serves their GPUs.
const SERVED_ELSEWHERE: [(u64, &str); 2] = [(0x1002, "HIP"), (0x10de, "CUDA")];

pub struct Platform {
    pub handle: Handle,
    pub memory: MemoryApi,
}

pub struct Device {
    pub api: &'static Api,
    pub platform: Platform,
    pub handle: Handle,
    pub gpu: Gpu,
    /// The largest buffer.
    pub max_buffer_bytes: usize,
    pub wave_sizes: Vec<u64>,
    /// For the driver's compiler.
    pub options: String,
    /// Differs between any two devices or drivers that might not run each other's compiled code.
    pub identity: String,
    extensions: Vec<String>,
}

/// Asks for the facts of a device that the driver has listed.
#[derive(Clone, Copy)]
struct Facts {
    api: &'static Api,
    device: Handle,
}

impl Facts {
    fn query(self, which: u32) -> impl api::Query {
        // SAFETY: the device is listed, and each user of a query gives it room for what it writes.
        move |room, to, len| unsafe { self.api.device_info(self.device, which, room, to, len) }
    }

    fn text(self, which: u32) -> Result<String> {
        api::text(self.query(which))
    }

    fn number(self, which: u32) -> Result<u64> {
        api::number(self.query(which))
    }

    fn size(self, which: u32) -> Result<usize> {
        Ok(self.number(which)? as usize)
    }

    /// Whether the fact `which`, a set of bits, has `bit`.
    fn has_bit(self, which: u32, bit: u64) -> Result<bool> {
        Ok(self.number(which)? & bit != 0)
    }

    fn extensions(self) -> Result<Vec<String>> {
        let list = self.text(api::DEVICE_EXTENSIONS)?;
        Ok(list.split_whitespace().map(String::from).collect())
    }

    fn kind(self) -> Result<Kind> {
        if !self.has_bit(api::DEVICE_TYPE, api::DEVICE_TYPE_GPU)? {
            return Ok(Kind::Cpu);
        }
        let is_integrated = self.number(api::DEVICE_HOST_UNIFIED_MEMORY)? != 0;
        Ok(Kind::of_gpu(is_integrated))
    }

    /// Why our code cannot run on it.
    fn objection(self) -> Result<Option<String>> {
        let vendor = self.number(api::DEVICE_VENDOR_ID)?;
        let other_driver = SERVED_ELSEWHERE.iter().find(|(known, _)| *known == vendor);
        if let Some((_, driver)) = other_driver
            && self.kind()? != Kind::Cpu
        {
            return Ok(Some(format!("fatbin uses it through {driver}")));
        }

        let extensions = self.extensions()?;
        let mut lacking = EXTENSIONS.to_vec();
        lacking.retain(|needed| !extensions.iter().any(|one| one == needed));
        // A driver before OpenCL 2.1 does not know the question.
        let languages = self.text(api::DEVICE_IL_VERSION).unwrap_or_default();
        if !languages.contains("SPIR-V") {
            lacking.insert(0, "SPIR-V");
        }
        if !self.has_bit(api::DEVICE_SINGLE_FP_CONFIG, api::FP_DENORM)? {
            lacking.push("subnormal floats");
        }
        let shared_bytes = self.size(api::DEVICE_LOCAL_MEM_SIZE)?;
        if shared_bytes < MAX_DECLARED_SHARED_BYTES + RESERVED_SHARED_BYTES {
            lacking.push("49 KiB of shared memory");
        }
        if lacking.is_empty() {
            return Ok(None);
        }
        Ok(Some(format!("it lacks {}", lacking.join(", "))))
    }

    fn gpu(self) -> Result<Gpu> {
        let target = TargetId::spirv();
        let block_threads = self
            .size(api::DEVICE_MAX_WORK_GROUP_SIZE)?
            .min(MAX_BLOCK_THREADS);
        let mut compute_units = self.size(api::DEVICE_MAX_COMPUTE_UNITS)?;
        let mut threads_per_unit = block_threads;
        // Of a GPU the driver counts the vector engines, several of which share a block. The CPU has none.
        let engines = self.size(api::DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL);
        let waves = self.size(api::DEVICE_NUM_THREADS_PER_EU_INTEL);
        let kind = self.kind()?;
        if kind != Kind::Cpu
            && let Ok(engines @ 1..) = engines
            && let Ok(waves @ 1..) = waves
        {
            compute_units = compute_units.div_ceil(engines);
            threads_per_unit = engines * waves * target.wave_sizes()[0] as usize;
        }
        Ok(Gpu {
            name: self.text(api::DEVICE_NAME)?,
            architecture: target.to_string(),
            target: Some(target),
            kind,
            memory_bytes: self.size(api::DEVICE_GLOBAL_MEM_SIZE)?,
            shared_bytes: self.size(api::DEVICE_LOCAL_MEM_SIZE)? - RESERVED_SHARED_BYTES,
            block_threads,
            compute_units,
            threads_per_unit,
            pci: None,
        })
    }

    fn options(self) -> Result<String> {
        let mut options = vec!["-cl-std=CL2.0"];
        if self.has_bit(
            api::DEVICE_SINGLE_FP_CONFIG,
            api::FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        )? {
            options.push("-cl-fp32-correctly-rounded-divide-sqrt");
        }
        // Without this, a GPU's code reaches into a buffer with offsets of 32 bits.
        if self.kind()? != Kind::Cpu && self.number(api::DEVICE_MAX_MEM_ALLOC_SIZE)? > 1 << 32 {
            options.push("-cl-intel-greater-than-4GB-buffer-required");
        }
        Ok(options.join(" "))
    }

    fn device(self, platform: Platform) -> Result<Device> {
        let gpu = self.gpu()?;
        let wave_sizes = api::bytes(self.query(api::DEVICE_SUB_GROUP_SIZES_INTEL))?;
        let wave_sizes = wave_sizes.as_chunks().0.iter().copied();
        // Many models share a name. Only the later drivers tell the number.
        let model = self.number(api::DEVICE_ID_INTEL).unwrap_or_default();
        Ok(Device {
            api: self.api,
            platform,
            handle: self.device,
            max_buffer_bytes: self.size(api::DEVICE_MAX_MEM_ALLOC_SIZE)?,
            wave_sizes: wave_sizes.map(u64::from_le_bytes).collect(),
            options: self.options()?,
            identity: format!("{} {model} {}", gpu.name, self.text(api::DRIVER_VERSION)?),
            extensions: self.extensions()?,
            gpu,
        })
    }
}

impl Device {
    /// The error is the device's name, and why it cannot be used.
    pub fn describe(
        api: &'static Api,
        handle: Handle,
        platform: impl Fn() -> Result<Platform, String>,
    ) -> Result<Self, String> {
        let facts = Facts {
            api,
            device: handle,
        };
        let describe = || {
            let to_text = |error: Error| error.to_string();
            match facts.objection().map_err(to_text)? {
                Some(objection) => Err(objection),
                None => facts.device(platform()?).map_err(to_text),
            }
        };
        describe().map_err(|why| {
            let name = facts.text(api::DEVICE_NAME).unwrap_or("unnamed".into());
            format!("{name}: {why}")
        })
    }

    pub fn has(&self, need: Need) -> bool {
        let extension = match need {
            Need::F16 => "cl_khr_fp16",
            Need::F64 => "cl_khr_fp64",
        };
        self.extensions.iter().any(|one| one == extension)
    }
}
