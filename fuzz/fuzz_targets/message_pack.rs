#![no_main]

use fatbin_format::{Contents, PanicRecord, PanicSites};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(sites) = PanicSites::parse(bytes) {
        check_sites(&sites, bytes);
    }
    if let Some(contents) = Contents::parse(bytes) {
        check_contents(&contents);
    }
});

/// What follows the lists in `bytes` is ignored by their parser, and serves as a panic's values.
fn check_sites(sites: &PanicSites, bytes: &[u8]) {
    let values_bytes = PanicRecord::MAX_VALUES * PanicRecord::VALUE_BYTES;
    let values = &bytes[bytes.len().saturating_sub(values_bytes)..];
    for code in (0..8).chain([PanicSites::missed_barrier(0)]) {
        if let Some(site) = sites.look_up(code) {
            let _ = site.message(values);
        }
    }
}

fn check_contents(contents: &Contents) {
    for stored in &contents.headers {
        if let Ok(header) = stored.header() {
            assert!(!header.file_name().contains('/'));
            let _ = header.runtime_needed();
        }
    }
}
