//! Kernels whose names PTX keeps for itself.

/// The words that `ptxas` refuses as names, of those that Rust allows.
const RESERVED: [&str; 4] = ["A7", "WARP_SZ", "function_name", "inlined_at"];

/// That of the routines which `ptxas` adds to a module.
const RESERVED_PREFIX: &str = "__cuda_";

/// No Rust name holds this, so a marked name is no other kernel's.
const MARK: char = '$';

fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name) || name.starts_with(RESERVED_PREFIX)
}

pub fn symbol_of(kernel: &str) -> String {
    if is_reserved(kernel) {
        format!("{kernel}{MARK}")
    } else {
        kernel.to_owned()
    }
}

pub fn kernel_of(symbol: &str) -> &str {
    let unmarked = symbol.strip_suffix(MARK);
    unmarked.filter(|name| is_reserved(name)).unwrap_or(symbol)
}
