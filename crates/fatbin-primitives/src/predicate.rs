use fatbin_device::Plain;

/// Chooses the elements that [`compact`](crate::compact) keeps.
///
/// It is itself passed to the device, so it may hold settings.
///
/// ```
/// use fatbin_device::Plain;
/// use fatbin_primitives::Predicate;
///
/// #[derive(Clone, Copy, Plain)]
/// #[repr(C)]
/// pub struct Above(pub f32);
///
/// impl Predicate<f32> for Above {
///     fn keeps(self, element: f32) -> bool {
///         element > self.0
///     }
/// }
/// ```
pub trait Predicate<T>: Plain {
    /// Whether `element` is kept. One element may be asked about several times.
    fn keeps(self, element: T) -> bool;
}
