//! The filter rule, shared by `authorizeIds` and the gate's `filter`.

/// Positions in the list of candidates.
#[derive(Debug, Default, PartialEq)]
pub struct Filtered {
    pub allowed: Vec<usize>,
    /// The unreadable candidates that were passed over before the limit was reached. Someone who may read one of them
    /// should get a different answer.
    pub withheld: Vec<usize>,
}

/// Walks the candidates in order and keeps the readable ones, up to `limit`.
///
/// A malformed candidate is `None`. Nobody can read it, so it is not even withheld.
pub fn filter(readable: impl IntoIterator<Item = Option<bool>>, limit: usize) -> Filtered {
    let mut filtered = Filtered::default();
    for (position, is_readable) in readable.into_iter().enumerate() {
        match is_readable {
            _ if filtered.allowed.len() >= limit => break,
            Some(true) => filtered.allowed.push(position),
            Some(false) => filtered.withheld.push(position),
            None => {}
        }
    }
    filtered
}
