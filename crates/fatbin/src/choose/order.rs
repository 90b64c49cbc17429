//! Which GPUs a [`DeviceSpec`] allows, and in what order.
//!
//! OpenCL's library loads every vendor's driver, which is slow, and one that is broken can take the process with it.
//! So it is loaded only once a device of its own could be the answer.

use fatbin_format::{TargetId, Vendor};

use super::vendors::installation;
use super::{Candidate, DeviceSpec, spec};
use crate::discovery::Kind;
use crate::{Result, os};

/// Those whose drivers `spec` may ask, in a program with code for `targets`.
pub fn vendors_to_ask(spec: DeviceSpec, targets: &[TargetId]) -> Vec<Vendor> {
    let has_spirv = targets.contains(&TargetId::spirv());
    let asks_opencl = || match spec {
        DeviceSpec::OpenCl(_) => true,
        DeviceSpec::Auto => has_spirv && os::intel::may_have_discrete_gpu(),
        _ => has_spirv,
    };
    let mut vendors = spec.vendors().to_vec();
    vendors.retain(|&vendor| vendor != Vendor::Intel || asks_opencl());
    vendors
}

/// The best first, and within a kind, those of HIP and CUDA. A driver is loaded when its turn comes.
///
/// Reported memory says nothing here: an APU reports the machine's.
fn in_order(
    vendors: Vec<Vendor>,
    is_allowed: impl Fn(Vendor, Kind) -> bool,
) -> impl Iterator<Item = Candidate> {
    let mut turns = Vec::new();
    for kind in [Kind::Discrete, Kind::Integrated, Kind::Cpu] {
        let allowed = vendors.iter().filter(|&&vendor| is_allowed(vendor, kind));
        turns.extend(allowed.map(|&vendor| (vendor, kind)));
    }
    turns.into_iter().flat_map(|(vendor, kind)| {
        Candidate::all_of(vendor, installation(vendor)).filter(move |gpu| gpu.kind() == kind)
    })
}

/// All that any driver lists, the best first.
pub fn every_candidate() -> Vec<Candidate> {
    in_order(Vendor::ALL.into(), |_, _| true).collect()
}

/// The GPUs that `spec` allows a program with code for `targets`, the best first.
///
/// # Errors
/// If `spec` is `LocalRank`, and no launcher has set a rank.
pub fn candidates(
    spec: DeviceSpec,
    targets: &[TargetId],
) -> Result<Box<dyn Iterator<Item = Candidate>>> {
    let is_allowed = move |vendor, kind| match (spec, kind) {
        (DeviceSpec::OpenCl(_), _) | (_, Kind::Discrete) => true,
        (_, Kind::Integrated) => spec != DeviceSpec::Auto || vendor != Vendor::Intel,
        (_, Kind::Cpu) => false,
    };
    let all = in_order(vendors_to_ask(spec, targets), is_allowed);
    Ok(match spec {
        DeviceSpec::Hip(Some(ordinal))
        | DeviceSpec::Cuda(Some(ordinal))
        | DeviceSpec::OpenCl(Some(ordinal)) => {
            Box::new(all.filter(move |gpu| gpu.ordinal as usize == ordinal))
        }
        DeviceSpec::LocalRank => {
            let rank = spec::local_rank()?;
            let peers = peers_of_the_best(vendors_to_ask(spec, targets));
            let position = rank.checked_rem(peers.len());
            Box::new(position.map(|position| peers[position]).into_iter())
        }
        _ => Box::new(all),
    })
}

/// The GPUs that ranks share out: the first of these groups that has any.
fn peers_of_the_best(vendors: Vec<Vendor>) -> Vec<Candidate> {
    for wanted_kind in [Kind::Discrete, Kind::Integrated] {
        for wants_intel in [false, true] {
            let is_allowed =
                |vendor, kind| kind == wanted_kind && (vendor == Vendor::Intel) == wants_intel;
            let peers = Vec::from_iter(in_order(vendors.clone(), is_allowed));
            if !peers.is_empty() {
                return peers;
            }
        }
    }
    Vec::new()
}
