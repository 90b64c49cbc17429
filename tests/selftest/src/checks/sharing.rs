//! What libraries need to work on one GPU, and kernels to work on two.

use std::sync::Arc;

use anyhow::{Result, ensure};
use fatbin::{Buffer, Device, Launch, Stream};
use selftest::device_library::increment;

use super::{Checks, is_gpu, is_refused, same};

pub const CHECKS: Checks = &[
    ("reopened", reopened),
    ("borrowed", borrowed),
    ("facts", facts),
    ("peer-views", peer_views),
];

fn reopened(device: &Device, _: &Device) -> Result<()> {
    let again = Device::open_with(&crate::kernels()?, device.id().parse()?)?;
    let mut values = device.upload(&[1; 100])?;
    let launched = again.launch(100, increment(&mut values));
    if !is_gpu(device) {
        return is_refused(launched, "another device");
    }
    launched?;
    // Its stream and its code must outlive it.
    drop(again);
    device.launch(100, increment(&mut values))?;
    same(values.to_vec()?, [3; 100])
}

/// Both devices write one buffer in turn, each in the place where it is.
fn peer_views(device: &Device, other: &Device) -> Result<()> {
    let mut values = other.upload(&[1; 3000])?;
    other.launch(3000, increment(&mut values))?;
    let mut theirs = match values.view_mut(1000..)?.for_peer(device) {
        Ok(view) => view,
        refused if is_gpu(device) || is_gpu(other) => {
            return is_refused(refused, "copy it over with `Buffer::copy_to`");
        }
        Err(error) => return Err(error.into()),
    };
    device.launch(2000, increment(&mut theirs))?;
    is_refused(other.launch(2000, increment(&mut theirs)), "another device")?;
    other.launch(3000, increment(&mut values))?;
    same(values.to_vec()?, [3; 1000].into_iter().chain([4; 2000]))
}

fn borrowed(device: &Device, _: &Device) -> Result<()> {
    // These play another library's, whose work we cannot see.
    let its_stream = device.new_stream()?;
    let its_memory = Arc::new(its_stream.upload(&[1_u32; 100])?);
    // SAFETY: `its_stream` is of this device, and is dropped last.
    let stream = unsafe { Stream::from_raw(device, its_stream.as_raw()) };
    let second_element = its_memory.as_raw().wrapping_add(1);
    // SAFETY: the memory is kept by its clone, and our work is in the stream that has written it.
    let mut values = unsafe { Buffer::from_raw(device, second_element, 99, its_memory.clone())? };
    stream.launch(100, increment(&mut values))?;
    drop((stream, values));
    let is_kept = Arc::strong_count(&its_memory) == 2;
    ensure!(
        is_kept == is_gpu(device),
        "the owner went before the work, or stayed after it"
    );
    same(
        its_stream.to_vec(&*its_memory)?,
        [1].into_iter().chain([2; 99]),
    )?;
    ensure!(
        Arc::strong_count(&its_memory) == 1,
        "the owner was kept after a wait"
    );

    // SAFETY: it is refused.
    let misaligned = unsafe { Buffer::from_raw(device, its_memory.as_raw().byte_add(1), 1, ()) };
    is_refused(misaligned, "a multiple of 4")
}

fn facts(device: &Device, _: &Device) -> Result<()> {
    let limits = device.limits();
    ensure!(
        limits.compute_units > 0 && limits.shared_bytes >= 48 << 10,
        "{limits:?}"
    );
    ensure!(
        device.memory()?.is_some() == is_gpu(device),
        "only a GPU tells its memory"
    );
    let mut values = device.zeroed(1)?;
    let launch = Launch::new(1).with_block([256, 1, 1]);
    let occupancy = device.occupancy(launch, increment(&mut values))?;
    // So small a kernel is limited by threads alone, but on RDNA HIP may count half a unit.
    let blocks = (limits.threads_per_unit / 256).max(1);
    let found = (occupancy.blocks_per_unit, occupancy.share);
    let is_right =
        occupancy.block_threads == 256 && [(blocks, 1.0), (blocks / 2, 0.5)].contains(&found);
    ensure!(is_right, "{occupancy:?} with {limits:?}");
    same(values.to_vec()?, [0])
}
