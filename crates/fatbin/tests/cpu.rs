//! Blocks on the CPU, where each thread that may wait at a barrier is a coroutine.

use fatbin::{Device, Error, Launch};
use fatbin_device::atomic::{AtomicU32, Relaxed};
use fatbin_device::{Output, Shared, Thread, kernel};

fn cpu() -> Device {
    Device::open_with(&fatbin::embedded!(), "cpu".parse().unwrap()).unwrap()
}

fn one_block(threads: u32) -> Launch {
    Launch::new(threads as usize).with_block([threads, 1, 1])
}

/// The text of the line that a kernel's panic names, and its message.
#[track_caller]
fn line_and_message(outcome: fatbin::Result<()>) -> (&'static str, String) {
    let Err(Error::KernelPanic { line, message, .. }) = outcome else {
        panic!("expected a kernel's panic, not {outcome:?}");
    };
    let text = include_str!("cpu.rs").lines().nth(line as usize - 1);
    (text.unwrap().trim(), message.unwrap())
}

struct WaitsWhenDropped<'a>(&'a Shared<'a, AtomicU32>);

impl Drop for WaitsWhenDropped<'_> {
    fn drop(&mut self) {
        self.0.barrier();
    }
}

#[kernel]
fn guarded(thread: Thread, culprit: u32, shared: Shared<AtomicU32>) {
    let _guard = WaitsWhenDropped(&shared);
    shared.barrier();
    assert!(thread.index() as u32 != culprit, "the culprit");
    shared.barrier();
}

#[test]
fn a_barrier_in_a_destructor_does_not_hide_a_panic() {
    let cpu = cpu();
    for culprit in [0, 3, 7] {
        let (line, message) = line_and_message(cpu.launch(one_block(8), guarded(culprit)));
        assert!(line.starts_with("assert!"), "{line}");
        assert_eq!(message, "the culprit");
    }
    cpu.launch(one_block(8), guarded(8)).unwrap();
}

#[kernel]
fn some_leave(thread: Thread, leaver: u32, shared: Shared<AtomicU32>) {
    let _guard = WaitsWhenDropped(&shared);
    if thread.index() as u32 == leaver {
        core::mem::forget(_guard);
        return;
    }
    shared.barrier(); // One has left.
}

#[kernel]
fn two_ways(thread: Thread, shared: Shared<AtomicU32>) {
    if thread.index() < 4 {
        shared.barrier(); // The others wait below.
    } else {
        shared.barrier();
    }
}

#[test]
fn a_barrier_that_only_some_threads_reach_is_an_error_with_its_line() {
    let cpu = cpu();
    for leaver in [0, 3, 7] {
        let (line, message) = line_and_message(cpu.launch(one_block(8), some_leave(leaver)));
        assert!(line.ends_with("One has left."), "{line}");
        assert!(message.contains("only 7 of the block's 8"), "{message}");
    }
    let (line, message) = line_and_message(cpu.launch(one_block(8), two_ways()));
    assert!(line.ends_with("The others wait below."), "{line}");
    assert!(message.contains("only 4 of the block's 8"), "{message}");
}

#[kernel]
fn count_block(shared: Shared<AtomicU32>, mut out: Output<u32>) {
    shared.fetch_add(1, Relaxed);
    shared.barrier();
    out.set(shared.load(Relaxed));
}

#[test]
fn many_cores_run_large_blocks() {
    for (cores, threads) in [(64, 1024), (256, 256)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores);
        let cpu = cpu();
        // Each core gets a block, whatever order they start in.
        pool.build().unwrap().broadcast(|_| {
            let mut counts = cpu.zeroed(threads as usize).unwrap();
            cpu.launch(one_block(threads), count_block(&mut counts))
                .unwrap();
            assert_eq!(counts.to_vec().unwrap(), vec![threads; threads as usize]);
        });
    }
}

#[test]
fn barriers_hold_in_a_launch_from_a_thread_that_unwinds() {
    struct LaunchesWhenDropped<'a>(&'a mut Vec<u32>);

    impl Drop for LaunchesWhenDropped<'_> {
        fn drop(&mut self) {
            let cpu = cpu();
            let mut counts = cpu.zeroed(8).unwrap();
            cpu.launch(one_block(8), count_block(&mut counts)).unwrap();
            *self.0 = counts.to_vec().unwrap();
        }
    }

    let mut counts = Vec::new();
    let unwind = std::panic::AssertUnwindSafe(|| {
        let _guard = LaunchesWhenDropped(&mut counts);
        std::panic::resume_unwind(Box::new(()))
    });
    std::panic::catch_unwind::<_, ()>(unwind).unwrap_err();
    assert_eq!(counts, [8; 8]);
}
