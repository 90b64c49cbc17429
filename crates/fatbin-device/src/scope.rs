/// The threads among which an operation is atomic, and to which its ordering applies.
///
/// A narrower scope spares a GPU from writing back and emptying caches. If a thread outside the scope
/// uses the same atomic, an update may be lost or a read be out of date. That is a wrong number and
/// never undefined behaviour. On the CPU every scope is the system's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// This thread's block.
    Block = 0,
    /// All threads on this device. An atomic has this scope unless it is given another.
    Device = 1,
    /// The host and other devices too, for memory that they can reach.
    ///
    /// Code for a target before `sm_60` has this scope in its loads, stores and fences, but its
    /// updates are atomic only within the device.
    System = 2,
}
