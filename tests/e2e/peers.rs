//! Kernels that use another GPU's memory, on the stand-in.

use serde_json::{Value, json};

use crate::examples::SELF_TEST;
use crate::support::*;

/// How often one GPU was let into another's memory. The first tries the second's, and that one the CPU's.
fn links_made(machine: &Machine) -> usize {
    let mut self_test = machine.command(&*SELF_TEST);
    let ran = machine.checked(self_test.arg("peer-views")).succeeds();
    assert_eq!(ran.stdout.matches("peer-views: ok").count(), 2, "{ran:?}");
    let mut calls = machine.log("call");
    calls.retain(|call| call.ends_with("EnablePeerAccess"));
    calls.len()
}

fn on_island(arch: &str, island: u32) -> Value {
    json!({ "arch": arch, "island": island })
}

#[test]
fn a_gpu_uses_a_linked_ones_buffer_in_any_order_of_their_streams() {
    for seed in 0..4 {
        let machine = || Machine::new().with("STAND_IN_SEED", seed);
        let amd = machine().hip(604, &[gpu("gfx90a:sramecc+:xnack-"), gpu("gfx1100")]);
        assert_eq!(links_made(&amd), 1);
        let nvidia = machine().cuda(1300, &[gpu("sm_90"), gpu("sm_80")]);
        assert_eq!(links_made(&nvidia), 1);
    }
}

#[test]
fn gpus_without_a_link_are_told_to_copy() {
    let apart = [on_island("gfx1100", 0), on_island("gfx1100", 1)];
    assert_eq!(links_made(&Machine::new().hip(604, &apart)), 0);
    let mixed = Machine::new()
        .hip(604, &[gpu("gfx1100")])
        .cuda(1300, &[gpu("sm_90")]);
    assert_eq!(links_made(&mixed), 0);
}
