//! What Rust cannot say of a GPU. `fatbin-codegen` defines these functions, once per vendor.
//!
//! A *wave* is a group of threads that run in lockstep, and a *lane* is one of them. A set of lanes
//! is a `u64` with a bit for each.

use core::panic::Location;

unsafe extern "C" {
    /// This thread's position in its block, along axis 0, 1 or 2.
    #[link_name = "fatbin_thread_id"]
    pub safe fn thread_id(axis: u32) -> u32;

    /// The position of this thread's block, along axis 0, 1 or 2.
    #[link_name = "fatbin_block_id"]
    pub safe fn block_id(axis: u32) -> u32;

    #[link_name = "fatbin_wave_size"]
    pub safe fn wave_size() -> u32;

    /// The lanes that make this call together.
    #[link_name = "fatbin_active_lanes"]
    pub safe fn active_lanes() -> u64;

    /// Whether no lane of `lanes` comes before this one.
    #[link_name = "fatbin_is_first_of"]
    pub safe fn is_first_of(lanes: u64) -> bool;

    /// Those of `lanes` whose condition holds. Exactly these lanes must make the call.
    #[link_name = "fatbin_vote"]
    pub fn vote(lanes: u64, condition: bool) -> u64;

    /// The value of the lane whose number is this one's XOR `distance`. All 32 must make the call.
    #[cfg(target_arch = "nvptx64")]
    #[link_name = "fatbin_exchange"]
    pub fn exchange(value: u32, distance: u32) -> u32;

    /// Waits for the block's other threads, and makes their writes visible.
    #[link_name = "fatbin_barrier"]
    pub safe fn barrier();

    /// Each call in a kernel's text stands for one array in shared memory, which holds rubbish at
    /// first and is aligned to 16 bytes. `bytes` must be a constant.
    #[link_name = "fatbin_shared_memory"]
    pub fn shared_memory(bytes: usize) -> *mut u8;

    /// Applies an `Operation` to a float atomically, with the `Ordering` of that number, and gives
    /// the old value. `address` must be valid for that.
    #[link_name = "fatbin_update_f32"]
    pub fn update_f32(address: *mut f32, operation: u32, value: f32, ordering: u32) -> f32;

    /// As `update_f32`.
    #[link_name = "fatbin_update_f64"]
    pub fn update_f64(address: *mut f64, operation: u32, value: f64, ordering: u32) -> f64;

    /// Tells the host, unless another thread has panicked first, and ends this thread.
    #[link_name = "fatbin_panic_at"]
    #[allow(improper_ctypes, reason = "the stage checks the layout")]
    pub safe fn panic_at(location: &Location<'_>) -> !;
}
