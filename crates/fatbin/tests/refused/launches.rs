use fatbin_device::{Output, kernel};

#[kernel]
fn scale(_factor: f32, _input: &[f32], _output: Output<f32>) {}

#[kernel]
unsafe fn trusting(_output: *mut [f32]) {}

#[kernel]
fn keeps(_input: &'static [f32]) {}

fn wrong_type(integers: &fatbin::Buffer<u32>, floats: &mut fatbin::Buffer<f32>) {
    let _ = scale(2.0, integers, floats);
}

fn wrong_count(floats: &fatbin::Buffer<f32>) {
    let _ = scale(2.0, floats);
}

fn aliased(mut floats: fatbin::Buffer<f32>) {
    let _ = scale(2.0, &floats, &mut floats);
}

fn unmarked(floats: &mut fatbin::Buffer<f32>) {
    let _ = trusting(floats);
}

fn main() {}
