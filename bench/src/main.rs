//! Times fatbin against the peers of `peers.cu`, in turns, on one stream. `run` builds those and starts this.
//!
//! The arguments are the peers' library, the bundle of `cells`, and the names of the measures if not all are wanted.
//! With `opencl` as the only one, it times the suite against `suite.cl` on OpenCL's best device.

mod bench;
mod measures;
mod opencl;
mod product;
mod rig;
mod timing;

use anyhow::{Context, Result, bail, ensure};
use fatbin::{Device, DeviceSpec};

use crate::bench::Bench;
use crate::opencl::OpenClPeers;
use crate::rig::{Rig, Scale};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments == ["opencl"] {
        return against_opencl_c();
    }
    let [peers, bundle, wanted @ ..] = &arguments[..] else {
        bail!("use bench/run")
    };
    let names = measures::ALL.map(|(name, _)| name);
    for name in wanted {
        ensure!(
            names.contains(&name.as_str()),
            "`{name}` is no measure: there are {}",
            names.join(", ")
        );
    }

    let bench = Bench::open(&fatbin::embedded!(), peers.as_ref(), bundle.as_ref())?;
    println!("{}", bench.device);
    for (name, measure) in measures::ALL {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            measure(&bench).context(name)?;
            bench.check_peers().context(name)?;
        }
    }
    Ok(())
}

fn against_opencl_c() -> Result<()> {
    let device = Device::open_with(&fatbin::embedded!(), DeviceSpec::OpenCl(None))?;
    println!("{device}");
    let peers = OpenClPeers::compile(&device)?;
    measures::suite::against_peers(&Rig {
        device: &device,
        peers: Some(&peers),
        scale: Scale::Middling,
    })
}
