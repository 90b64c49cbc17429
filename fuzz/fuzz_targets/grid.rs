#![no_main]

use cells::grid::Rows;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut rows = Rows::new(text);
    let mut chunks = 0;
    while let Ok(Some((shape, batch))) = rows.next_batch() {
        chunks += batch.len();
        assert_eq!(chunks, shape.pitch() * shape.height);
        assert!(shape.width * shape.height <= text.len());
    }
});
