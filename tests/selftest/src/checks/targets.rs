use anyhow::{Result, bail, ensure};
use fatbin::Device;
use selftest::targets as kernels;

use super::{Checks, random, same};

pub const CHECKS: Checks = &[("target", target), ("instructions", instructions)];

fn target(device: &Device, _: &Device) -> Result<()> {
    let mut numbers = device.zeroed(1)?;
    device.launch(1, kernels::name_target(&mut numbers))?;
    let name = match numbers.to_vec()?[0] {
        [0, 0] => "neither vendor".to_owned(),
        [sm, 0] => format!("sm_{sm}"),
        [0, gfx] => format!("gfx{gfx:x}"),
        both => bail!("it is both vendors': {both:?}"),
    };
    let target = device.target().filter(|&target| target != "spirv64");
    let target = target.unwrap_or("neither vendor");
    let processor = target.split(':').next().unwrap_or_default();
    let fits = match processor.strip_suffix("-generic") {
        Some(family) => name.starts_with(&family.replace('-', "")),
        None => name == processor,
    };
    ensure!(fits, "the code for {target} says that it is for {name}");
    Ok(())
}

fn instructions(device: &Device, _: &Device) -> Result<()> {
    let words = random(300, u32::MAX);
    let (triples, _) = words.as_chunks::<3>();
    let len = triples.len();
    let operands = device.upload(triples)?;
    let mut results = device.zeroed(len)?;
    let mut indices = device.zeroed(len)?;
    let call = kernels::use_instructions(&operands, &mut results, &mut indices);
    device.launch(len, call)?;

    let expected = triples.iter().map(|&[x, y, z]| {
        let shifted = (u64::from(y) << 32 | u64::from(x)) << 4;
        [
            x.swap_bytes(),
            x ^ y ^ z,
            shifted as u32,
            (shifted >> 32) as u32,
        ]
    });
    same(results.to_vec()?, expected)?;
    same(indices.to_vec()?, (0..len).map(|index| index as f32))
}
