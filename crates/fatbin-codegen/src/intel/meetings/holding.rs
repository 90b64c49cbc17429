//! Leads the barriers and the exits of each meeting to one block, where it is held.

use std::collections::HashMap;

use super::plan::Meeting;
use super::{approaches, reports, text};
use crate::intel::primitives::BARRIER;
use crate::llvm::{Block, Builder, Function, Module, Value};
use crate::symbols::{REPORT, space};

/// What all the meetings of a kernel use. `text.rs` says how.
struct Room<'m> {
    /// In shared memory.
    slots: Value<'m>,
    /// On the stack: how many meetings the thread has been at.
    count: Value<'m>,
    /// On the stack: the way that the thread wants to go from this one.
    wanted_way: Value<'m>,
}

impl<'m> Room<'m> {
    fn open(module: &'m Module, kernel: Function<'m>, most_barriers: usize) -> Self {
        let number = module.integer(64);
        let len = text::slots_for(most_barriers);
        let rubbish = number.array(len as u64).undefined();
        let slots = module.add_global("meeting", rubbish, space::SHARED);
        slots.set_alignment(8);

        let builder = Builder::before(kernel.instructions()[0]);
        let count = *builder.alloca(number);
        let wanted_way = *builder.alloca(module.integer(32));
        builder.store(number.constant(0), count);
        // They hold what the block before has left.
        for index in 0..len {
            let slot = builder.element(number, *slots, index);
            builder.store(number.constant(0), slot);
        }
        let barrier = module.declare(BARRIER, module.void().function(&[]));
        builder.call(barrier, &[]);
        Self {
            slots: *slots,
            count,
            wanted_way,
        }
    }
}

/// Where all threads go from a meeting at which one has left, or they have parted.
fn way_out<'m>(module: &'m Module, kernel: Function<'m>, room: &Room<'m>, code: u32) -> Block<'m> {
    let number = module.integer(32);
    let [ask, complain, end] = [(); 3].map(|()| kernel.append_block());
    let builder = Builder::at_end_of(ask);
    let wanted_way = builder.load(number, room.wanted_way);
    let wanted_to_stay = builder.is_not_zero(wanted_way);
    builder.branch(wanted_to_stay, complain, end);

    // If a thread has panicked, it has closed the gate, and this changes nothing.
    let builder = Builder::at_end_of(complain);
    let report = module.declare(REPORT, module.void().variadic_function(number));
    builder.call(report, &[number.constant(code.into())]);
    builder.return_nothing();
    Builder::at_end_of(end).return_nothing();
    ask
}

/// `code` is that of the panic for a missed barrier.
pub fn hold<'m>(module: &'m Module, kernel: Function<'m>, meetings: &[Meeting], code: u32) {
    let named = |block: Block<'m>| (block.as_value().name(), block);
    let blocks: HashMap<_, _> = kernel.blocks().into_iter().map(named).collect();
    let sizes = meetings.iter().map(|meeting| meeting.barriers.len());
    let room = Room::open(module, kernel, sizes.max().unwrap_or(0));
    let number = module.integer(32);
    let end = way_out(module, kernel, &room, code);

    for meeting in meetings {
        let place = kernel.append_block();
        let lead_here = |block: Block<'m>, way: usize| {
            let old = block.terminator();
            let builder = Builder::before(old);
            let wanted_way = number.constant(way as u64);
            let arguments = [room.slots, room.count, wanted_way];
            if way < text::ways_to_ask_for(meeting.barriers.len()) {
                let ty = module.void().function(&arguments.map(Value::ty));
                builder.call(module.declare(text::ASK, ty), &arguments);
            }
            builder.store(wanted_way, room.wanted_way);
            builder.jump(place);
            old.erase();
        };
        let mut ways = vec![end];
        for exit in &meeting.exits {
            lead_here(blocks[exit], text::WAY_OUT);
        }
        for name in &meeting.barriers {
            let block = blocks[name];
            let mut instructions = block.instructions().into_iter();
            let barrier = instructions.rfind(|one| one.is_call_to(BARRIER));
            barrier.expect("the block ends in one").erase();
            ways.extend(block.successors());
            lead_here(block, ways.len() - 1);
        }

        let builder = Builder::at_end_of(place);
        let arguments = [room.slots, room.count];
        let ty = number.function(&arguments.map(Value::ty));
        let meet = module.declare(&text::name(meeting.barriers.len()), ty);
        let way = builder.call(meet, &arguments);
        builder.switch(*way, &ways);
        for start in &meeting.starts {
            let approach = approaches::separate(blocks[start], place);
            reports::share(module, &approach);
        }
    }
}
