//! New ids for each hit. An app may save a message or a tool's result under such an id, and so must never see it twice.

use crate::encoding::{Cursor, Fields, write_bytes, write_count};

const LETTERS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
/// An id whose random piece is shorter than this, such as `call_0`, is just a position in its reply. The provider
/// repeats such ids too, so they are not renewed.
const MIN_RANDOM: usize = 3;

/// Where the random characters of each id lie in a stored reply, so that a hit has nothing to parse.
#[derive(Default)]
pub struct IdPlaces(Vec<u8>);

impl IdPlaces {
    /// Adds an id to the reply, as the JSON string that it came as.
    pub fn write(&mut self, reply: &mut Vec<u8>, quoted: &str) {
        let id = quoted.trim_matches('"');
        // Such as `chatcmpl-` or `call_`. A UUID begins with none.
        let prefix = id
            .split_once(['-', '_'])
            .map(|(start, _)| start)
            .filter(|it| it.bytes().all(|byte| byte.is_ascii_lowercase()) && !is_hex(it.as_bytes()));
        let start = prefix.map_or(0, |it| it.len() + 1);
        // LiteLLM appends Gemini's signature to an id, after `__thought__`. The signature must stay as it is.
        let random = id.get(start..id.find("__thought__").unwrap_or(id.len())).unwrap_or_default();
        // Some models write a call's id themselves, as `functions.search:0`, and need it back as it was.
        if random.len() >= MIN_RANDOM
            && random.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            write_count(&mut self.0, reply.len() + 1 + start);
            write_count(&mut self.0, random.len());
        }
        reply.extend(quoted.as_bytes());
    }

    /// Puts these positions before the reply, which gives the bytes that an entry keeps. `docs/formats.md` has the
    /// layout.
    pub fn before(self, reply: &[u8]) -> Vec<u8> {
        let mut stored = Vec::with_capacity(4 + self.0.len() + reply.len());
        write_bytes(&mut stored, &self.0);
        stored.extend(reply);
        stored
    }
}

/// The reply with new ids of the same shape, which follow from the random `seed`. Ids that were equal stay equal.
pub fn renewed(stored: &[u8], seed: &[u8]) -> Option<Vec<u8>> {
    let mut rest = Cursor(stored);
    let mut places = Cursor(rest.bytes()?);
    let mut reply = rest.0.to_vec();
    // A stream repeats one id in each of its events.
    let mut latest: (&[u8], Vec<u8>) = (&[], Vec::new());
    while !places.0.is_empty() {
        let start = places.count()?;
        let range = start..start.checked_add(places.count()?)?;
        let old = rest.0.get(range.clone())?;
        if old != latest.0 {
            latest = (old, like(old, seed));
        }
        reply.get_mut(range)?.copy_from_slice(&latest.1);
    }
    Some(reply)
}

fn like(old: &[u8], seed: &[u8]) -> Vec<u8> {
    let base = if old.iter().all(u8::is_ascii_digit) {
        10
    } else if is_hex(old) {
        16
    } else {
        LETTERS.len()
    };
    let random = (0u32..).flat_map(|block| Fields::new(seed).and(old).and(block.to_le_bytes()).digest());
    let renew = |(byte, random): (&u8, u8)| {
        LETTERS.get(usize::from(random) % base).filter(|_| byte.is_ascii_alphanumeric()).copied().unwrap_or(*byte)
    };
    old.iter().zip(random).map(renew).collect()
}

fn is_hex(id: &[u8]) -> bool {
    id.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'))
}
