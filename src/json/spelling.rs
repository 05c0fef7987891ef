//! Names in any letter case, and with or without `_` and `-`. An API's wire format and its SDKs differ in just that.

/// Whether `text` is spelt like `name`, which is in lower case.
pub fn spelt_like(text: &str, name: &str) -> bool {
    let letters = |text| str::bytes(text).filter(|byte| !is_joiner(*byte));
    letters(text).map(|byte| byte.to_ascii_lowercase()).eq(letters(name))
}

/// One of 128 bits, chosen by a name's first and last letter. Names that are spelt alike have the same one,
/// so most comparisons end at this.
pub const fn mark(mut name: &[u8]) -> u128 {
    loop {
        match name {
            [first, rest @ ..] if is_joiner(*first) => name = rest,
            [rest @ .., last] if is_joiner(*last) => name = rest,
            [first, .., last] | [first @ last] => {
                return 1 << (((*first & 31) as u32 * 27 + (*last & 31) as u32) % 128);
            }
            [] => return 1,
        }
    }
}

/// A list of names in lower case, parted by spaces.
pub struct Names {
    list: &'static str,
    marks: u128,
}

impl Names {
    pub const fn new(list: &'static str) -> Self {
        let (mut marks, mut rest) = (0, list.as_bytes());
        while !rest.is_empty() {
            let (name, after) = until(rest, b" ");
            (marks, rest) = (marks | mark(name), after);
        }
        Self { list, marks }
    }

    pub fn has(&self, text: &str) -> bool {
        self.marks & mark(text.as_bytes()) != 0 && self.list.split(' ').any(|name| spelt_like(text, name))
    }
}

/// What stands before and after the first byte that is one of `ends`.
pub const fn until<'a>(bytes: &'a [u8], ends: &[u8]) -> (&'a [u8], &'a [u8]) {
    let mut rest = bytes;
    while let [byte, after @ ..] = rest {
        let mut others = ends;
        while let [end, more @ ..] = others {
            if *end == *byte {
                return (bytes.split_at(bytes.len() - rest.len()).0, after);
            }
            others = more;
        }
        rest = after;
    }
    (bytes, &[])
}

const fn is_joiner(byte: u8) -> bool {
    matches!(byte, b'_' | b'-')
}
