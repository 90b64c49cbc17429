//! The NVIDIA GPU, and the *peers* that run on it: the same jobs in CUDA C++.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fatbin::{Buffer, Device, DeviceSpec, Kernels, Plain};
use libloading::Library;

use crate::rig::{Launcher, Peers, Pointer, Rig, Scale, addresses};
use crate::timing::{self, Work};

pub struct Bench {
    pub device: Device,
    /// The file with the GPU code of `cells`.
    pub bundle: PathBuf,
    pub seconds_to_create_context: f64,
    peers: Library,
}

impl Bench {
    /// `peers` is the library that nvcc made of `peers.cu`.
    pub fn open(kernels: &Kernels, peers: &Path, bundle: &Path) -> Result<Self> {
        // SAFETY: loading it only registers its kernels.
        let peers = unsafe { Library::new(peers) }?;
        // This comes before the device is opened, since only a process's first context costs time.
        // SAFETY: the library has this function, with this signature.
        let create_context =
            unsafe { peers.get::<extern "C" fn() -> f64>(b"seconds_to_create_context") }?;
        let seconds_to_create_context = create_context();
        Ok(Self {
            device: Device::open_with(kernels, DeviceSpec::Cuda(Some(0)))?,
            bundle: bundle.into(),
            seconds_to_create_context,
            peers,
        })
    }

    /// Fails if any call of the peers to CUDA's runtime has.
    pub fn check_peers(&self) -> Result<()> {
        // SAFETY: the library has this function, with this signature.
        let last_error = unsafe { self.peers.get::<extern "C" fn() -> i32>(b"last_error") }?;
        let code = last_error();
        ensure!(code == 0, "a peer has failed with CUDA's error {code}");
        Ok(())
    }

    pub fn rig(&self) -> Rig<'_> {
        Rig {
            device: &self.device,
            peers: Some(self),
            scale: Scale::Large,
        }
    }

    /// A peer that has one input.
    pub fn peer<I: Plain, O: Plain>(
        &self,
        name: &str,
        input: &Buffer<I>,
        output: &Buffer<O>,
        size: [usize; 2],
    ) -> Result<Launcher> {
        self.peer_of_two(name, input, input, output, size)
    }

    /// Each call of the result launches the peer `name` on the default stream.
    pub fn peer_of_two<I: Plain, J: Plain, O: Plain>(
        &self,
        name: &str,
        input: &Buffer<I>,
        other_input: &Buffer<J>,
        output: &Buffer<O>,
        size: [usize; 2],
    ) -> Result<Launcher> {
        self.launcher(name, addresses(input, other_input, output), size)
    }

    /// See [`timing::on_device`].
    pub fn on_device(&self, runs: u32) -> impl FnMut(Work) -> Result<f64> {
        timing::on_device(&self.device, runs)
    }
}

impl Peers for Bench {
    fn language(&self) -> &'static str {
        "CUDA C++"
    }

    fn launcher(
        &self,
        name: &str,
        [input, other_input, output]: [Pointer; 3],
        [width, height]: [usize; 2],
    ) -> Result<Launcher> {
        type Peer = unsafe extern "C" fn(Pointer, Pointer, Pointer, Pointer, usize, usize);
        let stream = self.device.default_stream().as_raw();
        // SAFETY: every peer has this signature.
        let peer = *unsafe { self.peers.get::<Peer>(name.as_bytes()) }?;
        Ok(Box::new(move || {
            // SAFETY: the callers keep the buffers, of the size that the peer takes, until the stream is idle.
            unsafe { peer(stream, input, other_input, output, width, height) };
            Ok(())
        }))
    }
}
