//! Lists of names, each of which may have one `*` that stands for any text.

/// A list that [`sorted`] has made, so that a name can be found by binary search.
pub struct Table(pub &'static [&'static str]);

impl Table {
    pub fn has(&self, name: &str) -> bool {
        let before = self.0.partition_point(|pattern| !comes_before(name.as_bytes(), pattern.as_bytes()));
        self.0.get(before.wrapping_sub(1)).is_some_and(|pattern| fits(name, pattern))
    }
}

pub fn fits(name: &str, pattern: &str) -> bool {
    let same = pattern.bytes().zip(name.bytes()).take_while(|(one, other)| one == other).count();
    match (pattern.as_bytes().split_at(same).1, name.as_bytes().split_at(same).1) {
        ([b'*', end @ ..], rest) => rest.ends_with(end),
        (end, rest) => end.is_empty() && rest.is_empty(),
    }
}

/// Whether `name` is before all that `pattern` could fit, in the order of bytes.
const fn comes_before(mut name: &[u8], mut pattern: &[u8]) -> bool {
    loop {
        (name, pattern) = match (name, pattern) {
            (_, [] | [b'*', ..]) => return false,
            ([], _) => return true,
            ([own, name @ ..], [wanted, pattern @ ..]) if *own == *wanted => (name, pattern),
            ([own, ..], [wanted, ..]) => return *own < *wanted,
        }
    }
}

/// Sorts the patterns at compile time, so that a table can be written in order of topic. If one pattern covers another,
/// the build fails.
#[allow(clippy::indexing_slicing)]
pub const fn sorted<const N: usize>(mut patterns: [&'static str; N]) -> [&'static str; N] {
    let mut next = 1;
    while next < N {
        let mut at = next;
        while at > 0 && comes_before(patterns[at].as_bytes(), patterns[at - 1].as_bytes()) {
            patterns.swap(at - 1, at);
            at -= 1;
        }
        next += 1;
    }
    while next > 1 {
        next -= 1;
        assert!(!covers(patterns[next - 1].as_bytes(), patterns[next].as_bytes()), "two patterns overlap");
        assert!(!covers(patterns[next].as_bytes(), patterns[next - 1].as_bytes()), "two patterns overlap");
    }
    patterns
}

/// Whether `other` begins with what `pattern` has before its `*`.
const fn covers(pattern: &[u8], other: &[u8]) -> bool {
    match (pattern, other) {
        ([b'*', ..], _) => true,
        ([one, pattern @ ..], [two, other @ ..]) => *one == *two && covers(pattern, other),
        _ => false,
    }
}
