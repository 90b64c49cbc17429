//! The drivers' error codes.

/// What a call gives, or its error code.
pub type Outcome<T = ()> = Result<T, i32>;

pub const SUCCESS: i32 = 0;
pub const INVALID_VALUE: i32 = 1;
pub const OUT_OF_MEMORY: i32 = 2;
pub const NO_DEVICE: i32 = 100;
pub const INVALID_DEVICE: i32 = 101;
pub const INVALID_IMAGE: i32 = 200;
pub const NO_BINARY_FOR_GPU: i32 = 209;
pub const PEER_IS_UNSUPPORTED: i32 = 217;
pub const INVALID_PTX: i32 = 218;
pub const UNSUPPORTED_PTX_VERSION: i32 = 222;
pub const NOT_FOUND: i32 = 500;
pub const NOT_READY: i32 = 600;
pub const PEER_IS_ENABLED_ALREADY: i32 = 704;
