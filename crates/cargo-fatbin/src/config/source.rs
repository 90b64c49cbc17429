//! The text of `targets.toml`, and messages that point into it.

use std::path::Path;

/// A long line is cut to this many characters on each side of the place.
const CONTEXT: usize = 100;

pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// Takes what Windows' editors save too: a byte-order mark, UTF-16, and any line ends.
    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        let (decoded, _, _) = encoding_rs::UTF_8.decode(bytes);
        Self {
            name: path.display().to_string(),
            text: decoded.replace("\r\n", "\n").replace('\r', "\n"),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line_number(&self, offset: usize) -> usize {
        self.before(offset).matches('\n').count() + 1
    }

    fn before(&self, offset: usize) -> &str {
        &self.text[..self.text.floor_char_boundary(offset)]
    }

    /// `problem`, and below it the line that `offset` is in, with a caret.
    pub fn quote(&self, offset: usize, problem: &str) -> String {
        let number = self.line_number(offset);
        let start_of_line = self.before(offset).rsplit('\n').next().unwrap_or_default();
        let characters_before = start_of_line.chars().count();
        let column = characters_before + 1;

        let whole_line = self.text.lines().nth(number - 1).unwrap_or_default();
        let skipped = characters_before.saturating_sub(CONTEXT);
        let shown = whole_line.chars().skip(skipped).take(2 * CONTEXT);
        let line: String = shown
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect();

        let name = &self.name;
        let hint = hint_at_odd_character(&line).unwrap_or_default();
        let snippet = with_caret(&line, characters_before - skipped);
        format!("{name}:{number}:{column}: {problem}{hint}\n{snippet}")
    }
}

/// Pasted text brings no-break spaces and curly quotes, which look right.
fn hint_at_odd_character(line: &str) -> Option<String> {
    let code = line.split('#').next()?;
    let odd = code.chars().find(|c| !c.is_ascii())?;
    Some(format!(
        " (the line has the character U+{:04X}: retype it)",
        u32::from(odd)
    ))
}

/// `position` counts characters.
fn with_caret(line: &str, position: usize) -> String {
    format!("  | {line}\n  | {}^", " ".repeat(position))
}
