//! What a GPU sends for a line is read back as the text that `std` makes of it, and no bytes panic the reader.

use std::fmt::{self, Formatter};

use fatbin_device::print::{Channel, Values, encode, format_with};
use fatbin_format::text::{Line, Printed};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn sent(channel: Channel, values: impl Values) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut put = |word: u32| bytes.extend(word.to_le_bytes());
    encode(channel, &values, &mut put);
    bytes
}

fn texts(bytes: &[u8]) -> Vec<Option<String>> {
    let lines = Printed::lines(bytes);
    lines.map(|line| Some(line?.text)).collect()
}

#[track_caller]
fn compare(channel: Channel, values: impl Values, write: impl Fn(&mut Formatter) -> fmt::Result) {
    let expected = fmt::from_fn(write).to_string();
    assert_eq!(texts(&sent(channel, values)), [Some(expected)]);
}

macro_rules! check {
    ($($arguments:tt)+) => { format_with!(compare, Channel::Output, "\n", $($arguments)+) };
}

macro_rules! check_number {
    ($number:expr) => {
        check!("{0} {0:?} {0:+} {0:8} {0:<8} {0:_^9} {0:+08}", $number);
        check!("{0:e} {0:.2E} {0:>+12.0e} {0:.3} {0:x?} {0:#06X?}", $number);
    };
}

macro_rules! check_integers {
    ($bits:expr; $($ty:ty)*) => {$(
        check_number!($bits as $ty);
        check!("{0:x} {0:#X} {0:#o} {0:#020b} {0:*<#12x} {0:+x}", $bits as $ty);
    )*};
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn integers(random: i128, shift in 0..128) {
        check_integers!(random >> shift; u8 u16 u32 u64 u128 usize i8 i16 i32 i64 isize);
        check_number!(random >> shift);
    }

    #[test]
    fn floats(single in prop::num::f32::ANY, double in prop::num::f64::ANY) {
        check_number!(single);
        check_number!(double);
    }

    #[test]
    fn letters(text in ".{0,9}", letter: char, truth: bool) {
        check!("{0} {0:?} {0:12} {0:é>12.3} {0:012} {0:12.2?}", text.as_str());
        check!("{letter} {letter:?} {letter:^4} {letter:.0} {letter:7?}");
        check!("{truth} {truth:?} {truth:7} {truth:>07.2?}");
    }

    #[test]
    fn compounds(array: [(u8, Option<f32>); 2], slice in prop::collection::vec(any::<i16>(), 0..4)) {
        let nested = (array, &slice[..], (), ("one",), Some([true]));
        check!("{nested:?} {nested:#?} {nested:6.1?} {nested:#04x?}");
    }

    #[test]
    fn a_damaged_line_does_not_panic_the_reader(changes: [(prop::sample::Index, u8); 3]) {
        let values = ("{0:>1$.1$?} {2:e}", (&[Some('a')], (&5_usize, (&0.5, ()))));
        let mut bytes = sent(Channel::Output, values).repeat(2);
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        texts(&bytes);
    }
}

#[test]
fn arguments_are_found_by_position_by_name_and_in_the_scope() {
    let (width, digits, value0, out) = (9, 2, 1.23456, "out");
    check!("{{{}}} {1} {} {0} }}{{", 1, 2);
    check!("{value0:width$.digits$} {value0:0width$} {out:}>5}{out:$<6}");
    check!("{:.*} {a:b$} {a} {out }", 3, 0.5, a = 4, b = width,);
    check!("{1:0$} {1:00$} {}", 6, width == digits);
}

#[test]
fn a_name_may_be_a_keyword() {
    let (r#type, r#in, r#true) = (1, 4, 2);
    check!("{type:in$} {true}");
    check!("{self} {crate} {ref}", self = 3, crate = 4, ref = 5);
}

#[test]
fn each_argument_is_worked_out_once() {
    let mut numbers = 1..;
    check!("{0:?} {0:?}", numbers.next());
    assert_eq!(numbers.next(), Some(2));
}

#[test]
fn gaps_and_bad_lines_leave_the_others_readable() {
    let bytes = [
        sent(Channel::Error, ("first", ())),
        vec![0; 12],
        sent(Channel::Output, ("{} {}", (&1, ()))),
        sent(Channel::Output, ("{:.65535e}", (&1.0, ()))),
        sent(Channel::Output, ("{0:1$}", (&1, (&65536_usize, ())))),
        sent(Channel::Output, ("{:65535?}", (&[0; 2000], ()))),
        sent(Channel::Output, ("last", ())),
        sent(Channel::Output, ("cut short", ()))[..8].into(),
    ];
    let line = |is_error, text: &str| {
        let text = text.into();
        Some(Line { is_error, text })
    };
    let (first, last) = (line(true, "first"), line(false, "last"));
    let lines: Vec<_> = Printed::lines(&bytes.concat()).collect();
    assert_eq!(lines, [first, None, None, None, None, last, None]);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let depth = 500_000;
    let tag = |letter: u8, count: u32| (u32::from(letter) | count << 8).to_le_bytes();
    let mut bytes = tag(b'1', depth).to_vec();
    bytes.extend(tag(b'[', 1).repeat(depth as usize));
    assert_eq!(texts(&bytes), [None]);
}
