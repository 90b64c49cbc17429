//! Turns a kernel's panic into the same error that a GPU gives.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Error, Result};

thread_local! {
    static IS_IN_KERNEL: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<(String, u32, u32)> = RefCell::default();
}

pub fn catch(kernel: &'static str, run: impl FnOnce()) -> Result<()> {
    // Only a hook learns where a panic happened. It passes on all panics but those of kernels.
    static HOOK: Once = Once::new();
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        HOOK.call_once(|| {
            let earlier_hook = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                match info.location().filter(|_| IS_IN_KERNEL.get()) {
                    Some(at) => LOCATION.set((at.file().into(), at.line(), at.column())),
                    None => earlier_hook(info),
                }
            }));
        });
    }
    IS_IN_KERNEL.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(run));
    IS_IN_KERNEL.set(false);
    outcome.map_err(|payload| {
        let (file, line, column) = LOCATION.take();
        let message = panic_message(&*payload).map(String::from);
        Error::KernelPanic {
            kernel,
            file,
            line,
            column,
            message,
        }
    })
}

/// The text of a caught panic, unless it was given a value of some other type.
pub fn panic_message(payload: &dyn Any) -> Option<&str> {
    let literal = payload.downcast_ref::<&str>().copied();
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    literal.or(formatted)
}
