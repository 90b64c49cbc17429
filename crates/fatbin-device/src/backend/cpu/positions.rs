//! The order of blocks and threads.

use core::ops::Range;

/// `[x, y, z]` of a block in its part, or of a thread in its block.
pub type Position = [u32; 3];

/// The positions with these `numbers` in a box, counting along x first. Only the first takes a division.
pub fn positions(numbers: Range<usize>, size: [u32; 3]) -> impl Iterator<Item = Position> {
    let [width, height, _] = size.map(|side| side as usize);
    let row = numbers.start / width;
    let mut next = [numbers.start % width, row % height, row / height].map(|id| id as u32);
    numbers.map(move |_| {
        let position = next;
        next = match position {
            [x, y, z] if x + 1 < size[0] => [x + 1, y, z],
            [_, y, z] if y + 1 < size[1] => [0, y + 1, z],
            [_, _, z] => [0, 0, z + 1],
        };
        position
    })
}

pub fn threads_in(block_size: [u32; 3]) -> usize {
    block_size.iter().product::<u32>() as usize
}
