//! The stacks of the coroutines, which all cores share.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::vec::Vec;

use corosensei::stack::DefaultStack;

/// More than a GPU gives a thread, with room for unoptimised code. Untouched pages cost nothing.
const STACK_BYTES: usize = 512 * 1024;

/// A stack and its guard page are two mappings, and Linux gives a process 65530. This takes half.
const MAX_STACKS: usize = 16 * 1024;

struct Pool {
    spare: Vec<DefaultStack>,
    lent: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    spare: Vec::new(),
    lent: 0,
});
static STACKS_RETURNED: Condvar = Condvar::new();

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The stacks of one block. They go back to the pool when this is dropped.
pub struct Loan {
    stacks: Vec<DefaultStack>,
    /// What the pool has booked, which is more than `stacks` holds if making one has failed.
    count: usize,
}

impl Loan {
    /// Waits until `count` stacks are free. All are taken at once, so no two cores wait for each other.
    pub fn take(count: usize) -> Self {
        let are_too_few = |pool: &mut Pool| pool.lent + count > MAX_STACKS;
        let waited = STACKS_RETURNED.wait_while(pool(), are_too_few);
        let mut pool = waited.unwrap_or_else(PoisonError::into_inner);
        pool.lent += count;
        let first_taken = pool.spare.len().saturating_sub(count);
        let stacks = pool.spare.split_off(first_taken);
        drop(pool);

        let mut loan = Self { stacks, count };
        while loan.stacks.len() < count {
            let stack = DefaultStack::new(STACK_BYTES).expect("no memory for a thread's stack");
            loan.stacks.push(stack);
        }
        loan
    }

    pub fn stacks(&mut self) -> &mut [DefaultStack] {
        &mut self.stacks
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let mut pool = pool();
        pool.lent -= self.count;
        pool.spare.append(&mut self.stacks);
        STACKS_RETURNED.notify_all();
    }
}
