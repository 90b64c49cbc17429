//! A launch in two dimensions, with a struct passed by value.

#![no_std]

use fatbin_device::{Output, Plain, Thread, kernel};

/// The part of the complex plane to draw.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct View {
    /// The point at the first pixel.
    pub corner: [f64; 2],
    /// From one pixel to the next.
    pub step: f64,
    /// A point that has not escaped after this many steps counts as inside.
    pub limit: u32,
}

/// Gives each pixel its colour: black inside the set, and outside it brighter the later it escapes.
#[kernel]
pub fn draw(thread: Thread, view: View, mut image: Output<[u8; 3]>) {
    let [column, row, _] = thread.position();
    let c = [
        view.corner[0] + column as f64 * view.step,
        view.corner[1] + row as f64 * view.step,
    ];
    let [mut x, mut y] = c;
    let escape = (1..view.limit).find(|_| {
        [x, y] = [x * x - y * y + c[0], 2.0 * x * y + c[1]];
        x * x + y * y > 4.0
    });
    image.set(escape.map_or([0; 3], |steps| {
        [4 * steps, 8 * steps, 60 + 12 * steps].map(|value| value.min(255) as u8)
    }));
}
