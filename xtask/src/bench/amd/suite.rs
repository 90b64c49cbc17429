//! The kernels of the suite: the instructions of each one's hot loop, and its scratch memory.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fatbin_format::code_object::CodeObject;
use xshell::Shell;

use super::Objects;
use super::disassembly::Disassembly;
use crate::bench::clang;

const PROCESSORS: [&str; 3] = ["gfx90a", "gfx942", "gfx1100"];
/// The most instructions that we may have for each of clang's.
const TARGET: f64 = 1.2;

/// The part of a kernel that is counted.
enum Hot {
    /// It has no loop.
    Whole,
    /// One step of the loop that holds such instructions, however often that is unrolled.
    Loop {
        marks: &'static [&'static str],
        per_step: usize,
    },
}

const fn step_with(per_step: usize, marks: &'static [&'static str]) -> Hot {
    Hot::Loop { marks, per_step }
}

const KERNELS: [(&str, Hot); 15] = [
    ("stream_copy", Hot::Whole),
    ("stream_mul", Hot::Whole),
    ("stream_add", Hot::Whole),
    ("stream_triad", Hot::Whole),
    ("stream_dot", step_with(1, &["v_fma_f64", "v_fmac_f64"])),
    ("byte_histogram", step_with(4, &["ds_add_u32"])),
    ("block_scan", Hot::Whole),
    ("transpose", Hot::Whole),
    ("sgemm", step_with(2, &["s_barrier"])),
    ("n_body", step_with(1, &["v_rsq_f32"])),
    ("softmax", Hot::Whole),
    ("rms_norm", Hot::Whole),
    ("matvec_4_bit", step_with(8, &["v_dot4"])),
    ("stencil", Hot::Whole),
    ("black_scholes", Hot::Whole),
];

pub fn run(shell: &Shell) -> Result<()> {
    let libraries = device_libraries(shell)?;
    let objects = Objects::build(shell, "bench/targets.toml", &PROCESSORS, |processor| {
        let wave_size = if processor.starts_with("gfx9") {
            64
        } else {
            32
        };
        clang::with_headers(shell, "bench/suite/kernels.h", processor)
            .arg(format!("--rocm-device-lib-path={}", libraries.display()))
            // HIP's headers before ROCm 7 need this, which clang no longer defines.
            .arg(format!("-D__AMDGCN_WAVEFRONT_SIZE={wave_size}"))
            // Or `atomicAdd` on a float would be a loop.
            .arg("-munsafe-fp-atomics")
    })?;
    for processor in PROCESSORS {
        for (kernel, hot) in &KERNELS {
            let ours = Cost::of(shell, &objects.ours(processor), kernel, hot);
            let clangs = Cost::of(shell, &objects.clangs(processor), kernel, hot)?;
            match ours {
                Ok(ours) => println!("{processor} {kernel}: {}", ours.against(&clangs, hot)),
                Err(error) => println!("{processor} {kernel}: {error}; MISSED"),
            }
        }
    }
    Ok(())
}

/// The peers call ROCm's own maths. The variable is the one that clang knows.
fn device_libraries(shell: &Shell) -> Result<PathBuf> {
    let remedy = "set HIP_DEVICE_LIB_PATH to the folder with ROCm's ocml.bc, such as \
                  lib/amdgcn/bitcode of conda-forge's rocm-device-libs";
    let folder = PathBuf::from(shell.var_os("HIP_DEVICE_LIB_PATH").context(remedy)?);
    ensure!(folder.join("ocml.bc").exists(), remedy);
    Ok(folder)
}

struct Cost {
    instructions: f64,
    scratch_bytes: u32,
}

impl Cost {
    fn of(shell: &Shell, object: &Path, kernel: &str, hot: &Hot) -> Result<Self> {
        let code = Disassembly::of(shell, object, kernel)?;
        let instructions = match *hot {
            Hot::Whole => code.without_loops()?.len() as f64,
            Hot::Loop { marks, per_step } => {
                let hot_loop = code.loop_with_most(marks)?;
                (hot_loop.len() * per_step) as f64 / hot_loop.count(marks) as f64
            }
        };
        let kernels = CodeObject::parse(&shell.read_binary_file(object)?)?.kernels;
        let described = kernels.into_iter().find(|other| other.name == kernel);
        let scratch_bytes = described.and_then(|kernel| kernel.scratch_bytes);
        Ok(Self {
            instructions,
            scratch_bytes: scratch_bytes.context("its scratch memory is unknown")?,
        })
    }

    fn against(&self, clangs: &Self, hot: &Hot) -> String {
        let part = match hot {
            Hot::Whole => "in all",
            Hot::Loop { .. } => "per step",
        };
        let ratio = self.instructions / clangs.instructions;
        let adds_scratch = self.scratch_bytes > 0 && clangs.scratch_bytes == 0;
        let verdict = if ratio > TARGET || adds_scratch {
            "; MISSED"
        } else {
            ""
        };
        format!(
            "{:.1} instructions {part}, {ratio:.2} times clang's {:.1}; {} bytes of scratch against {}{verdict}",
            self.instructions, clangs.instructions, self.scratch_bytes, clangs.scratch_bytes
        )
    }
}
