//! Compares names without regard to letter case, `_` and `-`. An API may send `finish_reason` where its SDK has
//! `finishReason`.

/// A list of names, each in lower case.
pub struct Names {
    pub list: &'static [&'static str],
    /// The [`mark`]s of all the names, and those of their last letters alone.
    marks: u32,
    last_marks: u32,
}

/// `names!(error errors is_error)`
macro_rules! names {
    ($($name:ident)*) => { const { $crate::json::spelling::Names::new(&[$(stringify!($name)),*]) } };
}
pub(crate) use names;

impl Names {
    pub const fn new(list: &'static [&'static str]) -> Self {
        let (mut rest, mut marks, mut last_marks) = (list, 0, 0);
        while let [name, others @ ..] = rest {
            (rest, marks, last_marks) =
                (others, marks | mark(name.as_bytes()), last_marks | last_mark(name.as_bytes()));
        }
        Self { list, marks, last_marks }
    }

    pub fn has(&self, text: &str) -> bool {
        let own = mark(text.as_bytes());
        self.marks & own != 0 && self.list.iter().any(|name| mark(name.as_bytes()) & own != 0 && spelt_like(text, name))
    }

    /// Whether `text` [`ends_like`] one of them.
    pub fn ends(&self, text: &str) -> bool {
        let own = last_mark(text.as_bytes());
        self.last_marks & own != 0
            && self.list.iter().any(|name| last_mark(name.as_bytes()) & own != 0 && ends_like(text, name).is_some())
    }
}

/// A cheap hash of a name: one of 32 bits, chosen by its first and last letter. Two names that are spelt alike have a
/// bit in common, so one AND rules most names out of a list or an object. Without this, comparing names would take most
/// of the time in judging a stream.
#[inline(always)]
pub const fn mark(name: &[u8]) -> u32 {
    match name {
        [b'_' | b'-', ..] | [.., b'_' | b'-'] | [] | [_] => u32::MAX,
        [first, .., last] => 1 << ((5 * (*first as u32) + *last as u32) % 32),
    }
}

#[inline(always)]
const fn last_mark(name: &[u8]) -> u32 {
    match name {
        [.., last @ (b'a'..=b'z' | b'A'..=b'Z')] => 1 << (*last % 32),
        _ => u32::MAX,
    }
}

/// Whether `text` is spelt like `name`, which is in lower case.
pub fn spelt_like(text: &str, name: &str) -> bool {
    let (mut text, mut name) = (text.as_bytes(), name.as_bytes());
    loop {
        (text, name) = match (text, name) {
            ([own, text @ ..], [wanted, name @ ..]) if own.to_ascii_lowercase() == *wanted => (text, name),
            ([b'_' | b'-', text @ ..], name) | (text, [b'_' | b'-', name @ ..]) => (text, name),
            _ => return text.is_empty() && name.is_empty(),
        }
    }
}

/// The text before `name`, if `text` ends in `name`. For example, `chatThread-ID` and `thread_id` give `chat`. Letter
/// case, and any separators between words, are ignored.
pub fn ends_like<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut letters =
        text.bytes().enumerate().rev().filter(|(_, byte)| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    let mut start = text.len();
    for wanted in name.bytes().rev().filter(|byte| *byte != b'_') {
        start = letters.next().filter(|(_, byte)| byte.to_ascii_lowercase() == wanted)?.0;
    }
    text.get(..start)
}

/// The words of a name such as `chatSession`, `chat_session` or `X-Chat-Session`.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|it: char| it.is_ascii() && !it.is_ascii_alphanumeric());
        let ends_word = |pair: &[u8]| match pair {
            [last, next] => {
                (next.is_ascii() && !next.is_ascii_alphanumeric())
                    || (last.is_ascii_lowercase() && next.is_ascii_uppercase())
            }
            _ => false,
        };
        let (word, after) =
            rest.split_at_checked(rest.as_bytes().windows(2).position(ends_word).map_or(rest.len(), |at| at + 1))?;
        rest = after;
        Some(word).filter(|word| !word.is_empty())
    })
}
