//! Follows a [format string](https://doc.rust-lang.org/std/fmt/#syntax) that names no argument.

use super::spec::{Align, Spec, Style};
use super::value::{Scalar, Value};

/// `x?` comes before `x`, which would match it too.
const STYLES: [(&str, Style); 9] = [
    ("?", Style::Debug),
    ("x?", Style::DebugLowerHex),
    ("X?", Style::DebugUpperHex),
    ("x", Style::LowerHex),
    ("X", Style::UpperHex),
    ("o", Style::Octal),
    ("b", Style::Binary),
    ("e", Style::LowerExp),
    ("E", Style::UpperExp),
];

/// `None` if `format!` would have refused them.
pub fn format(format: &str, arguments: &[Value]) -> Option<String> {
    let mut reader = Reader {
        rest: format,
        arguments,
        next_argument: 0,
    };
    let mut text = String::new();
    while !reader.rest.is_empty() {
        if reader.skip("{{") {
            text.push('{');
        } else if reader.skip("}}") {
            text.push('}');
        } else if reader.skip("{") {
            let (value, spec) = reader.placeholder()?;
            spec.append(value, &mut text)?;
        } else {
            text.extend(reader.letter());
        }
    }
    Some(text)
}

struct Reader<'a> {
    rest: &'a str,
    arguments: &'a [Value],
    /// The one that a placeholder without a position takes.
    next_argument: usize,
}

impl<'a> Reader<'a> {
    fn skip(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn letter(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next();
        self.rest = letters.as_str();
        letter
    }

    fn number(&mut self) -> Option<u16> {
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = self.rest.strip_suffix(rest)?.parse().ok()?;
        self.rest = rest;
        Some(number)
    }

    fn argument(&mut self, position: Option<u16>) -> Option<&'a Value> {
        if let Some(position) = position {
            return self.arguments.get(usize::from(position));
        }
        self.next_argument += 1;
        self.arguments.get(self.next_argument - 1)
    }

    /// Reads from after the opening brace to after the closing one.
    fn placeholder(&mut self) -> Option<(&'a Value, Spec)> {
        let position = self.number();
        self.rest = self.rest.trim_start();
        let spec = if self.skip(":") {
            self.spec()?
        } else {
            Spec::PLAIN
        };
        self.rest = self.rest.trim_start();
        // Only now, since `.*` takes its argument first.
        let value = self.argument(position)?;
        self.skip("}").then_some((value, spec))
    }

    fn spec(&mut self) -> Option<Spec> {
        let mut spec = Spec::PLAIN;
        if let Some('<' | '^' | '>') = self.rest.chars().nth(1) {
            spec.fill = self.letter()?;
        }
        spec.align = self.one_of(&[
            ("<", Align::Left),
            ("^", Align::Centre),
            (">", Align::Right),
        ]);
        spec.shows_sign = self.skip("+");
        self.skip("-");
        spec.is_alternate = self.skip("#");
        // `0$` is no flag: it takes the width from the first argument.
        if !self.rest.starts_with("0$") {
            spec.pads_with_zeros = self.skip("0");
        }
        if let Some(width) = self.number() {
            spec.width = self.count(width)?;
        }
        if self.skip(".*") {
            spec.precision = Some(as_count(self.argument(None)?)?);
        } else if self.skip(".")
            && let Some(precision) = self.number()
        {
            spec.precision = Some(self.count(precision)?);
        }
        spec.style = self.one_of(&STYLES).unwrap_or(Style::Display);
        Some(spec)
    }

    fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let found = choices.iter().find(|(mark, _)| self.skip(mark));
        found.map(|&(_, choice)| choice)
    }

    /// `number` itself, or with a `$` after it the argument at that position.
    fn count(&mut self, number: u16) -> Option<u16> {
        if self.skip("$") {
            as_count(self.argument(Some(number))?)
        } else {
            Some(number)
        }
    }
}

fn as_count(value: &Value) -> Option<u16> {
    match *value {
        Value::Scalar(Scalar::U64, count) => count.try_into().ok(),
        _ => None,
    }
}
