//! Cuts PTX into words, strings and punctuation, and drops its comments.

struct Tokens<'a>(&'a [u8]);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let is_punctuation = |byte: &u8| b"(){}[],;=/\"".contains(byte);
        loop {
            let rest = self.0.trim_ascii_start();
            let through = |end: &[u8], from: usize| {
                rest[from..]
                    .windows(end.len())
                    .position(|window| window == end)
                    .map_or(rest.len(), |at| from + at + end.len())
            };
            let (len, is_comment) = match rest {
                [] => return None,
                [b'/', b'/', ..] => (through(b"\n", 2), true),
                [b'/', b'*', ..] => (through(b"*/", 2), true),
                [b'"', ..] => (through(b"\"", 1), false),
                [first, ..] if is_punctuation(first) => (1, false),
                _ => (
                    rest.iter()
                        .take_while(|byte| !byte.is_ascii_whitespace() && !is_punctuation(byte))
                        .count(),
                    false,
                ),
            };
            self.0 = &rest[len..];
            if !is_comment {
                return Some(&rest[..len]);
            }
        }
    }
}

pub fn words(bytes: &[u8]) -> impl Iterator<Item = &str> {
    Tokens(bytes).map(|token| str::from_utf8(token).unwrap_or("?"))
}
