//! The text of `targets.toml`, and messages that point into it.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::output::join;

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
    let offset = line.chars().take(position).map(char::len_utf8).sum();
    let caret = AnnotationKind::Primary.span(offset..offset);
    let snippet = Snippet::source(line)
        .line_numbering(false)
        .annotation(caret);
    let report = [Group::with_level(Level::ERROR).element(snippet)];
    // So wide that the line is not cut a second time.
    let renderer = Renderer::plain().term_width(10 * CONTEXT);
    let rendered = renderer.render(&report);
    // Its first row is blank, to part it from a title.
    let rows = rendered.lines().skip(1);
    join(rows.map(|row| format!(" {row}")), "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quote(text: &str, offset: usize) -> String {
        Source::new(Path::new("list"), text.as_bytes()).quote(offset, "wrong")
    }

    #[test]
    fn a_caret_stands_under_the_place() {
        let text = "a = 1\n\tb = [\n\n";
        assert_eq!(quote(text, 0), "list:1:1: wrong\n  | a = 1\n  | ^");
        assert_eq!(quote(text, 7), "list:2:2: wrong\n  |  b = [\n  |  ^");
        assert_eq!(quote(text, 12), "list:2:7: wrong\n  |  b = [\n  |       ^");
        assert!(quote(text, 13).ends_with("\n  | ^"));
    }

    #[test]
    fn a_long_line_is_cut_around_the_place() {
        let side = "x".repeat(CONTEXT - 1);
        let text = format!("{side}{side}x!{side}y");
        let expected = format!("\n  | {side}x!{side}\n  | {}^", " ".repeat(CONTEXT));
        let quoted = quote(&text, text.find('!').unwrap());
        assert!(quoted.ends_with(&expected), "{quoted}");
    }

    #[test]
    fn any_place_in_odd_text_gets_a_caret() {
        let odd = "e\u{301}\u{202e}\u{200d}\u{2028}\u{feff}\u{85}\0 🦀";
        let indented = " ".repeat(30) + odd;
        for text in ["", "\n", "   ", odd, &indented, &odd.repeat(30)] {
            for offset in 0..text.len() + 2 {
                assert!(quote(text, offset).ends_with('^'), "{text:?} at {offset}");
            }
        }
    }

    #[test]
    fn a_caret_allows_for_wide_characters() {
        let text = "host = '主机' x";
        let quoted = quote(text, text.find('x').unwrap());
        let expected = "\n  | host = '主机' x\n  |               ^";
        assert!(quoted.ends_with(expected), "{quoted}");
    }
}
