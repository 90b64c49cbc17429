//! `IpcBuffer` by itself, with MPI only to pass the handle and to take turns.

use anyhow::{Result, ensure};
use fatbin::{Device, Home, IpcBuffer, IpcHandle, RawDevice};
use fatbin_mpi::mpi::topology::{Color, SimpleCommunicator};
use fatbin_mpi::mpi::traits::{Communicator, CommunicatorCollectives, Root};

use crate::{Checks, Job, fails_with, numbers_of, same, shared_files};

pub const CHECKS: Checks = &[
    ("export", |job| export(job, Home::Device)),
    ("export-on-host", |job| export(job, Home::Host)),
];

const LEN: usize = 3000;

/// The first rank of each node makes a buffer, and drops it while the others have it open.
fn export(job: &Job, wanted: Home) -> Result<()> {
    let device = &job.device;
    let home_of_heap = job.run(|ranks| Ok(ranks.symmetric::<u8>(1)?.home()))?;
    let is_intel = matches!(device.as_raw(), RawDevice::OpenCl { .. });
    let machine = job.world.split_shared(0);
    let node = machine.split_by_color(Color::with_value(is_intel.into()));
    let node = node.expect("every rank has given a colour");
    if is_intel {
        let refused = IpcBuffer::<u32>::new(device, LEN, wanted);
        return fails_with(refused, "shares no memory with other processes");
    }
    let is_reached = wanted == Home::Host || home_of_heap == Home::Device;

    if node.rank() == 0 {
        make_and_drop(device, &node, wanted, is_reached)
    } else {
        open_and_read(device, &node, is_reached)
    }
}

/// The points at which a node's ranks wait for each other, in order.
enum Point {
    AllHaveOpened,
    MakerHasDropped,
    AllHaveClosed,
    MakerHasFreed,
}

fn wait_at(node: &SimpleCommunicator, _: Point) {
    node.barrier();
}

fn make_and_drop(
    device: &Device,
    node: &SimpleCommunicator,
    home: Home,
    is_reached: bool,
) -> Result<()> {
    let mut made = IpcBuffer::new(device, LEN, home)?;
    same(&made.to_vec()?, &[0; LEN])?;
    made.write(0, &numbers_of(7, LEN))?;
    made.synchronize()?;
    let is_on_gpu = made.as_raw_on_host().is_none();
    broadcast(node, Some(made.handle()))?;
    wait_at(node, Point::AllHaveOpened);
    drop(made);
    if is_on_gpu && is_reached && node.size() > 1 {
        ensure!(shared_files()? == 1, "it was freed while it was open");
    }
    wait_at(node, Point::MakerHasDropped);
    wait_at(node, Point::AllHaveClosed);
    device.release_memory()?;
    wait_at(node, Point::MakerHasFreed);
    Ok(())
}

fn open_and_read(device: &Device, node: &SimpleCommunicator, is_reached: bool) -> Result<()> {
    let handle = broadcast(node, None)?;
    // SAFETY: the maker has done with writing, and waits for this rank before it ends.
    let opened = unsafe { IpcBuffer::<u32>::open(device, &handle) };
    // SAFETY: no element of it is used.
    let mistyped = unsafe { IpcBuffer::<f32>::open(device, &handle) };
    fails_with(mistyped, "does not hold `f32`")?;
    wait_at(node, Point::AllHaveOpened);
    wait_at(node, Point::MakerHasDropped);
    match opened {
        Ok(opened) => same(&opened.to_vec()?, &numbers_of(7, LEN))?,
        Err(error) if is_reached => return Err(error.into()),
        refused => fails_with(refused, "make it with `Home::Host`")?,
    }
    wait_at(node, Point::AllHaveClosed);
    wait_at(node, Point::MakerHasFreed);
    // SAFETY: no element of it is used.
    let late = unsafe { IpcBuffer::<u32>::open(device, &handle) };
    fails_with(late, "its maker has dropped it")
}

fn broadcast(node: &SimpleCommunicator, handle: Option<IpcHandle>) -> Result<IpcHandle> {
    let text = handle.map_or(String::new(), |handle| handle.to_string());
    let mut padded = format!("{text:64}").into_bytes();
    node.process_at_rank(0).broadcast_into(&mut padded[..]);
    Ok(String::from_utf8(padded)?.parse()?)
}
