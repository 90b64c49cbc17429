#![no_main]

use fatbin_format::code_object::{Format, Header};
use fatbin_format::{TargetId, rank};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = TargetId::parse_known(text).map_err(|error| error.to_string());
    let Ok(id) = text.parse::<TargetId>() else {
        return;
    };
    assert_eq!(id.to_string().parse(), Ok(id.clone()));
    let own = [Header {
        target: id.clone(),
        format: Format::CodeObject(6),
    }];
    assert_eq!(rank::rank(&id, None, &own).candidates.len(), 1);
    let _ = (id.amd_major(), rank::entry_to_add(&id, None, &own));
});
