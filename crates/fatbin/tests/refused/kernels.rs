use fatbin_device::{Output, Plain, Shared, kernel};

#[kernel]
fn generic<T: Plain>(_output: Output<T>) {}

#[kernel]
fn returns() -> u32 {
    1
}

#[kernel]
fn races(_values: &mut [u32]) {}

#[kernel]
fn races_in_a_block(_tile: Shared<[f32; 4]>) {}

#[kernel(max_block_threads = 2048)]
fn too_many_threads() {}

#[derive(Clone, Copy, Plain)]
struct Unordered(u8, u64);

#[derive(Clone, Copy, Plain)]
#[repr(C)]
struct Points(&'static u8);

fn main() {}
