//! The grammar of RFC 8259. There is no recursion, as the depth is a client's choice.

use super::Token;
use super::spelling::mark;

/// `None` unless the bytes are exactly one JSON value.
pub fn tokens(bytes: &[u8]) -> Option<Vec<Token>> {
    let mut parser = Parser { bytes, at: 0, tokens: Vec::with_capacity(bytes.len().min(64)) };
    // The position of each array and object that is open, and the byte that will close it.
    let mut open: Vec<(usize, u8)> = Vec::new();
    loop {
        if let Some(&(object, b'}')) = open.last() {
            (parser.peek()? == b'"').then(|| parser.scalar())??;
            let name = parser.tokens.last_mut()?;
            name.marks = if name.is_plain { mark(bytes.get(name.start + 1..name.end - 1)?) } else { u32::MAX };
            let marks = name.marks;
            parser.tokens.get_mut(object)?.marks |= marks;
            parser.take(b':').then_some(())?;
        }
        if let opener @ (b'[' | b'{') = parser.peek()? {
            let closer = if opener == b'[' { b']' } else { b'}' };
            open.push((parser.tokens.len(), closer));
            parser.push(1, false);
            if parser.peek()? != closer {
                continue;
            }
        } else {
            parser.scalar()?;
        }
        loop {
            let Some(&(position, closer)) = open.last() else {
                return parser.peek().is_none().then_some(parser.tokens);
            };
            if parser.take(b',') {
                break;
            }
            parser.take(closer).then_some(())?;
            let (end, after) = (parser.at, parser.tokens.len());
            let token = parser.tokens.get_mut(position)?;
            (token.end, token.after) = (end, after);
            open.pop();
        }
    }
}

/// The text between the quotes of a string that [`tokens`] has accepted.
pub fn unescape(inside: &str) -> String {
    let (mut text, mut rest) = (String::with_capacity(inside.len()), inside);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        text.push_str(plain);
        let (letter, length) = match escaped.as_bytes().first() {
            Some(b'b') => ('\x08', 1),
            Some(b't') => ('\t', 1),
            Some(b'n') => ('\n', 1),
            Some(b'f') => ('\x0c', 1),
            Some(b'r') => ('\r', 1),
            Some(b'u') => unicode_escape(escaped),
            itself => (itself.copied().map(char::from).unwrap_or_default(), 1),
        };
        text.push(letter);
        rest = escaped.get(length..).unwrap_or_default();
    }
    text + rest
}

/// The character of `u00e9`, or of a surrogate pair such as `ud83d\ude00`, and the length of that escape.
fn unicode_escape(escaped: &str) -> (char, usize) {
    let unit = |digits: Option<&str>| u16::from_str_radix(digits?.get(..4)?, 16).ok();
    let next = escaped.get(5..).and_then(|rest| rest.strip_prefix("\\u"));
    match char::decode_utf16([unit(escaped.get(1..)), unit(next)].into_iter().flatten()).next() {
        Some(Ok(letter)) => (letter, if letter.len_utf16() == 2 { 11 } else { 5 }),
        _ => (char::REPLACEMENT_CHARACTER, 5),
    }
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    tokens: Vec<Token>,
}

impl Parser<'_> {
    /// The next byte that is no white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        while let b' ' | b'\t' | b'\n' | b'\r' = self.bytes.get(self.at)? {
            self.at += 1;
        }
        self.bytes.get(self.at).copied()
    }

    fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn push(&mut self, length: usize, is_plain: bool) {
        self.tokens.push(Token {
            start: self.at,
            end: self.at + length,
            after: self.tokens.len() + 1,
            is_plain,
            marks: 0,
        });
        self.at += length;
    }

    fn scalar(&mut self) -> Option<()> {
        let start = self.bytes.get(self.at..)?;
        let (rest, is_plain) = match start {
            [b'"', inside @ ..] => after_string(inside)?,
            [b't', b'r', b'u', b'e', rest @ ..] | [b'n', b'u', b'l', b'l', rest @ ..] => (rest, false),
            [b'f', b'a', b'l', b's', b'e', rest @ ..] => (rest, false),
            [b'-', number @ ..] | number => (after_number(number)?, false),
        };
        self.push(start.len() - rest.len(), is_plain);
        Some(())
    }
}

/// What follows a string, and whether the string has no escape.
fn after_string(mut rest: &[u8]) -> Option<(&[u8], bool)> {
    let mut is_plain = true;
    loop {
        while let Some((block, after)) = rest.split_first_chunk()
            && !has_special(u64::from_le_bytes(*block))
        {
            rest = after;
        }
        rest = match rest.get(rest.iter().position(|byte| matches!(byte, ..b' ' | b'"' | b'\\'))?..)? {
            [b'"', after @ ..] => return Some((after, is_plain)),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', after @ ..] => after,
            [b'\\', b'u', after @ ..] if after.get(..4)?.iter().all(u8::is_ascii_hexdigit) => after,
            _ => return None,
        };
        is_plain = false;
    }
}

/// Whether any of eight bytes is a control character, a quote or a backslash. `below` tests all eight at once:
/// subtracting `n` from a byte that is less than `n` sets its high bit.
fn has_special(bytes: u64) -> bool {
    const EACH: u64 = u64::MAX / 255;
    let below = |bytes: u64, n: u64| bytes.wrapping_sub(EACH * n) & !bytes & (EACH * 0x80);
    below(bytes, 0x20) | below(bytes ^ (EACH * b'"' as u64), 1) | below(bytes ^ (EACH * b'\\' as u64), 1) != 0
}

fn after_number(number: &[u8]) -> Option<&[u8]> {
    let mut rest = number.strip_prefix(b"0").or_else(|| after_digits(number))?;
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => after_digits(exponent),
        _ => Some(rest),
    }
}

fn after_digits(bytes: &[u8]) -> Option<&[u8]> {
    let count = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
    bytes.get(count..).filter(|_| count > 0)
}
