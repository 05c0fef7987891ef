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
    let mut units = Vec::with_capacity(inside.len());
    let mut rest = inside.encode_utf16();
    let ascii = |unit: Option<u16>| char::from(unit.unwrap_or_default() as u8);
    while let Some(unit) = rest.next() {
        if unit != u16::from(b'\\') {
            units.push(unit);
            continue;
        }
        units.push(match ascii(rest.next()) {
            'b' => 8,
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'u' => (0..4).fold(0, |sum, _| 16 * sum + ascii(rest.next()).to_digit(16).unwrap_or_default() as u16),
            itself => itself as u16,
        });
    }
    String::from_utf16_lossy(&units)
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

/// Whether any of eight bytes is a control character, a quote or a backslash. A byte below `n` borrows when `n` is subtracted.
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
