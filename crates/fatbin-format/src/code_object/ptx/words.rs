//! Cuts [PTX](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html#syntax) into words, strings and
//! punctuation, and drops its comments.

struct Tokens<'a>(&'a [u8]);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            let rest = self.0.trim_ascii_start();
            let len = match rest {
                [] => return None,
                [b'/', b'/', ..] => length_through(b"\n", rest, 2),
                [b'/', b'*', ..] => length_through(b"*/", rest, 2),
                [b'"', ..] => length_through(b"\"", rest, 1),
                [first, ..] if is_punctuation(first) => 1,
                _ => rest.iter().take_while(|byte| is_in_word(byte)).count(),
            };
            self.0 = &rest[len..];
            let is_comment = matches!(rest, [b'/', b'/' | b'*', ..]);
            if !is_comment {
                return Some(&rest[..len]);
            }
        }
    }
}

fn is_punctuation(byte: &u8) -> bool {
    b"(){}[],;=/\"".contains(byte)
}

fn is_in_word(byte: &u8) -> bool {
    !byte.is_ascii_whitespace() && !is_punctuation(byte)
}

/// The length of `text` up to and with the first `end` that begins at `from` or later, or else all its length.
fn length_through(end: &[u8], text: &[u8], from: usize) -> usize {
    let mut windows = text[from..].windows(end.len());
    match windows.position(|window| window == end) {
        Some(position) => from + position + end.len(),
        None => text.len(),
    }
}

pub fn words(bytes: &[u8]) -> impl Iterator<Item = &str> {
    Tokens(bytes).map(|token| str::from_utf8(token).unwrap_or("?"))
}
