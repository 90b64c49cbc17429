//! Accuracy, against the host's C library in `f64`.

use anyhow::{Result, ensure};
use fatbin::Device;

const SAMPLES: usize = 2000;
/// Each function, and how many ulp it may be off.
const FUNCTIONS: [(&str, u64); 9] = [
    ("sqrt", 0),
    ("fma", 0),
    ("floor", 0),
    ("ceil", 0),
    ("sin", 1),
    ("cos", 1),
    ("exp", 1),
    ("ln", 1),
    ("pow", 1),
];

fn reference([x, y, positive]: [f64; 3]) -> [f64; 9] {
    [
        positive.sqrt(),
        x.mul_add(y, positive),
        x.floor(),
        x.ceil(),
        x.sin(),
        x.cos(),
        y.exp(),
        positive.ln(),
        positive.powf(y),
    ]
}

/// Small and huge arguments, which take different paths, and the special values.
fn inputs() -> Vec<[f64; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut spread = |powers: f64| {
        2_f64
            .powf((random.f64() - 0.5) * powers)
            .copysign(random.f64() - 0.5)
    };
    let special = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        1e-40,
        f64::MIN_POSITIVE / 4.0,
        f64::INFINITY,
        f64::NAN,
    ]
    .map(|value| [value; 3]);
    (0..SAMPLES)
        .map(|index| {
            [
                spread(if index % 4 == 0 { 200.0 } else { 12.0 }),
                spread(10.0),
                spread(40.0).abs(),
            ]
        })
        .chain(special)
        .collect()
}

pub fn maths(device: &Device, _: &Device) -> Result<()> {
    let doubles = inputs();
    let singles: Vec<_> = doubles
        .iter()
        .map(|input| input.map(|value| value as f32))
        .collect();
    let (mut from_doubles, mut from_singles) =
        (device.zeroed(doubles.len())?, device.zeroed(singles.len())?);
    device.launch(
        doubles.len(),
        selftest::maths_f64(&device.upload(&doubles)?, &mut from_doubles),
    )?;
    device.launch(
        singles.len(),
        selftest::maths_f32(&device.upload(&singles)?, &mut from_singles),
    )?;

    for (input, found) in doubles.iter().zip(from_doubles.to_vec()?) {
        compare(input, found, reference(*input), |value| {
            (!value.is_nan()).then(|| value.to_bits())
        })?;
    }
    for (input, found) in singles.iter().zip(from_singles.to_vec()?) {
        let mut expected = reference(input.map(f64::from)).map(|value| value as f32);
        // Through `f64` it would be rounded twice.
        expected[1] = input[0].mul_add(input[1], input[2]);
        compare(input, found, expected, |value| {
            (!value.is_nan()).then(|| value.to_bits().into())
        })?;
    }
    Ok(())
}

/// `bits` gives `None` for a NaN.
fn compare<F: Copy + std::fmt::Debug>(
    input: &[F; 3],
    found: [F; 9],
    expected: [F; 9],
    bits: fn(F) -> Option<u64>,
) -> Result<()> {
    for ((name, tolerance), (found, expected)) in
        FUNCTIONS.into_iter().zip(found.into_iter().zip(expected))
    {
        let is_close = match (bits(found), bits(expected)) {
            (Some(found), Some(expected)) => found.abs_diff(expected) <= tolerance,
            (found, expected) => found == expected,
        };
        ensure!(
            is_close,
            "{name} on {input:?} gives {found:?}, not {expected:?}"
        );
    }
    Ok(())
}
