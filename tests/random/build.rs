//! Makes up the kernels. `RANDOM_KERNELS_SEED` gives others than the usual ones.
//!
//! Each has two variables of every type, and changes them by statements that cannot panic, in loops that end. It gives
//! all their bits. Half the kernels have no `f64`, so that they suit every GPU.

use std::path::Path;
use std::{env, fs};

use fastrand::Rng;

const KERNELS: usize = 16;
const STATEMENTS: usize = 30;
const INTEGERS: [&str; 12] = [
    "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize", "isize", "u128", "i128",
];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-env-changed=RANDOM_KERNELS_SEED");
    let seed = match env::var("RANDOM_KERNELS_SEED") {
        Ok(text) => text.parse().expect("a seed is a number"),
        Err(_) => 1,
    };
    let mut random = Rng::with_seed(seed);
    let mut source = String::new();
    let mut names = String::new();
    for number in 0..KERNELS {
        let floats: &[_] = if number % 2 == 0 {
            &["f32"]
        } else {
            &["f32", "f64"]
        };
        let mut writer = Writer {
            random: random.fork(),
            floats,
        };
        source += &writer.kernel(number);
        names += &format!("|words, results| random_kernels::random_{number}(words, results),");
    }
    let folder = env::var("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&folder).join("kernels.rs"), source)?;
    fs::write(Path::new(&folder).join("calls.rs"), format!("&[{names}]"))
}

struct Writer {
    random: Rng,
    floats: &'static [&'static str],
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn any_type(&mut self) -> &'static str {
        match self.random.u8(..4) {
            0 => self.pick(self.floats),
            _ => self.pick(&INTEGERS),
        }
    }

    fn variable(&mut self, ty: &str) -> String {
        format!("{}_{ty}", self.pick(&["first", "second"]))
    }

    fn kernel(&mut self, number: usize) -> String {
        let mut start = String::new();
        let mut end = String::new();
        for ty in INTEGERS.iter().chain(self.floats) {
            for name in ["first", "second"] {
                start += &format!("let mut {name}_{ty} = {ty}::from_word(next_word());\n");
                end += &format!("{name}_{ty}.to_word(),");
            }
        }
        let statements = String::from_iter((0..STATEMENTS).map(|_| self.statement(2)));
        format!(
            "#[kernel]
            pub fn random_{number}(thread: Thread, words: &[Bytes], mut results: Output<Results>) {{
                let mut place = thread.index() * WORDS_PER_THREAD;
                let mut next_word = || {{ place += 1; u128::from_le_bytes(words[place - 1]) }};
                {start}
                let mut bytes = next_word().to_le_bytes();
                let mut records = [Record::from_word(next_word()); 3];
                {statements}
                results.set(gather(&[{end} u128::from_le_bytes(bytes), records.iter().fold(0, Record::mix)]));
            }}\n"
        )
    }

    /// `depth` is how many more may lie inside each other.
    fn statement(&mut self, depth: u32) -> String {
        let ty = self.any_type();
        let target = self.variable(ty);
        let value = self.value(ty, 2);
        let index = self.value("usize", 1);
        let other_index = self.value("usize", 1);
        let kinds = if depth == 0 { 10 } else { 14 };
        match self.random.u8(..kinds) {
            // An assignment would make the statements before it idle.
            0..6 if INTEGERS.contains(&ty) => {
                format!("{target} = {target}.rotate_left(1) ^ {value};\n")
            }
            0..6 => format!("{target} = {target} * 0.5 + {value};\n"),
            6 => format!(
                "records[{index} % 3] = records[{other_index} % 3].with({value}.to_word());\n"
            ),
            7 => format!("bytes[{index} % 16] ^= {};\n", self.value("u8", 2)),
            8 => format!("bytes.copy_within({index} % 8..8, {other_index} % 8);\n"),
            9 => format!("bytes[{index} % 16..][..{other_index} % 2].fill({value} as u8);\n"),
            10 => format!(
                "if {} {{ {} }} else {{ {} }}\n",
                self.condition(),
                self.block(depth),
                self.block(depth)
            ),
            11 => format!(
                "match {index} % 5 {{ 0 => {{ {} }} 1 | 3 => {{ {} }} _ => {{}} }}\n",
                self.block(depth),
                self.block(depth)
            ),
            12 => format!(
                "for _ in 0..{index} % 5 {{ {} if {} {{ {} }} {} }}\n",
                self.block(depth),
                self.condition(),
                self.pick(&["break", "continue"]),
                self.block(depth)
            ),
            _ => format!(
                "for &word in &words[{index} % 7..][..{other_index} % 4] {{ first_u128 ^= u128::from_le_bytes(word); {} }}\n",
                self.block(depth)
            ),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        let len = self.random.usize(1..3);
        (0..len).map(|_| self.statement(depth - 1)).collect()
    }

    fn condition(&mut self) -> String {
        let ty = self.any_type();
        let relation = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        format!("({} {relation} {})", self.value(ty, 1), self.variable(ty))
    }

    /// An expression of type `ty`, to which a method may be appended.
    fn value(&mut self, ty: &'static str, depth: u32) -> String {
        if depth == 0 {
            return match self.random.u8(..6) {
                0 => format!(
                    "{ty}::from_word({})",
                    self.random.u128(..) >> self.random.u32(..128)
                ),
                _ => self.variable(ty),
            };
        }
        let left = self.value(ty, depth - 1);
        let right = self.value(ty, depth - 1);
        match self.random.u8(..8) {
            0 | 1 => {
                let other = self.any_type();
                format!("({} as {ty})", self.value(other, depth - 1))
            }
            2 if depth > 1 => format!("(if {} {{ {left} }} else {{ {right} }})", self.condition()),
            _ if INTEGERS.contains(&ty) => self.of_integers(ty, &left, &right),
            3 => format!(
                "math::{}({left})",
                self.pick(&["sqrt", "floor", "ceil", "trunc", "round"])
            ),
            4 => format!("math::fma({left}, {right}, -{left}.abs())"),
            _ => format!("({left} {} {right})", self.pick(&["+", "-", "*", "/"])),
        }
    }

    fn of_integers(&mut self, ty: &str, left: &str, right: &str) -> String {
        let arithmetic = self.pick(&["add", "sub", "mul"]);
        match self.random.u8(..10) {
            0 | 1 => format!("{left}.wrapping_{arithmetic}({right})"),
            2 => format!("{left}.saturating_{arithmetic}({right})"),
            3 => format!(
                "{left}.checked_{}({right}).unwrap_or(7)",
                self.pick(&[arithmetic, "div", "rem"])
            ),
            4 => format!("({left} {} {right})", self.pick(&["&", "|", "^"])),
            5 => {
                let shift = self.pick(&[
                    "wrapping_shl",
                    "wrapping_shr",
                    "rotate_left",
                    "rotate_right",
                ]);
                format!("{left}.{shift}({right} as u32)")
            }
            6 => format!(
                "({left}.{}() as {ty})",
                self.pick(&["count_ones", "leading_zeros", "trailing_zeros"])
            ),
            7 => format!(
                "{left}.{}()",
                self.pick(&["swap_bytes", "reverse_bits", "wrapping_neg"])
            ),
            8 => format!(
                "({left}.{}({right}) as {ty})",
                self.pick(&["min", "max", "abs_diff"])
            ),
            _ => format!("({left}.cmp(&{right}) as {ty})"),
        }
    }
}
