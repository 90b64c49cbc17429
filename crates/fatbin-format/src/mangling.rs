//! The symbol that stands for a kernel's name.
//!
//! A name such as `fill` is its own symbol. One such as `lib::fold<f32, 256>` is
//! [mangled as C++ would](https://itanium-cxx-abi.github.io/cxx-abi/abi.html#mangling), so that the
//! vendors' profilers show it as it was written. A *word* is one segment of the path, or one argument
//! that is no number. In it, `$` and two hex digits stand for any byte that C++ does not allow.

pub fn mangle(name: &str) -> String {
    let with_arguments = name.strip_suffix('>').and_then(|name| name.split_once('<'));
    let (path, arguments) = with_arguments.unzip();
    let segments = Vec::from_iter(path.unwrap_or(name).split("::"));
    if segments.len() == 1 && arguments.is_none() {
        return name.to_owned();
    }
    let mut text = String::from_iter(segments.iter().copied().map(word));
    if let Some(arguments) = arguments {
        let arguments = String::from_iter(arguments.split(", ").map(argument));
        text += &format!("I{arguments}E");
    }
    if segments.len() > 1 {
        text = format!("N{text}E");
    }
    // No parameters, and for a template, no result either.
    let types = if arguments.is_some() { "vv" } else { "v" };
    format!("_Z{text}{types}")
}

/// The name of which [`mangle`] makes `symbol`. Any other symbol is its own name.
pub fn demangle(symbol: &str) -> String {
    let name = read_name(symbol).filter(|name| mangle(name) == symbol);
    name.unwrap_or_else(|| symbol.to_owned())
}

fn argument(text: &str) -> String {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("Li{text}E")
    } else {
        word(text)
    }
}

fn word(text: &str) -> String {
    let mut escaped = String::new();
    for (position, byte) in text.bytes().enumerate() {
        // A first digit would be taken for part of the length.
        if byte.is_ascii_alphabetic() || byte == b'_' || (byte.is_ascii_digit() && position > 0) {
            escaped.push(byte.into());
        } else {
            escaped += &format!("${byte:02x}");
        }
    }
    format!("{}{escaped}", escaped.len())
}

fn read_name(symbol: &str) -> Option<String> {
    let rest = symbol.strip_prefix("_Z")?;
    let mut rest = rest.strip_prefix('N').unwrap_or(rest);
    let segments = Vec::from_iter(std::iter::from_fn(|| read_word(&mut rest)));
    let path = segments.join("::");
    let Some(mut rest) = rest.strip_prefix('I') else {
        return Some(path);
    };
    let arguments = Vec::from_iter(std::iter::from_fn(|| read_argument(&mut rest)));
    Some(format!("{path}<{}>", arguments.join(", ")))
}

fn read_argument(text: &mut &str) -> Option<String> {
    let Some(literal) = text.strip_prefix("Li") else {
        return read_word(text);
    };
    let (number, rest) = literal.split_once('E')?;
    *text = rest;
    Some(number.to_owned())
}

fn read_word(text: &mut &str) -> Option<String> {
    let digit_count = text.find(|c: char| !c.is_ascii_digit())?;
    let (digits, rest) = text.split_at(digit_count);
    let len = digits.parse().ok()?;
    let (escaped, rest) = rest.split_at_checked(len)?;
    *text = rest;
    let mut pieces = escaped.split('$');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (digits, plain) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(plain.bytes());
    }
    String::from_utf8(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_are_those_of_c_plus_plus() {
        for (name, symbol) in [
            ("fill", "fill"),
            ("lib::fill", "_ZN3lib4fillEv"),
            ("fold<f32, 256>", "_Z4foldI3f32Li256EEvv"),
            ("lib::fold<Add>", "_ZN3lib4foldI3AddEEvv"),
        ] {
            assert_eq!(mangle(name), symbol);
            assert_eq!(demangle(symbol), name);
        }
    }

    #[test]
    fn any_arguments_give_a_symbol_that_ptx_takes_and_that_can_be_read_back() {
        for name in [
            "k<[u8; 3], Pair<A, 7>>",
            "k<-1, 4usize, '$', {N*2}>",
            "größe::k<É, <A as B>::C>",
        ] {
            let symbol = mangle(name);
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_$".contains(c);
            assert!(symbol.chars().all(is_allowed), "{symbol}");
            assert_eq!(demangle(&symbol), name);
        }
    }

    #[test]
    fn the_symbols_of_other_compilers_are_left_alone() {
        for symbol in [
            "_Z4fillPf",
            "_Z4fillv",
            "_Z4foldIfEvv",
            "_Z",
            "_Z99k",
            "_Z1$v",
        ] {
            assert_eq!(demangle(symbol), symbol);
        }
    }
}
