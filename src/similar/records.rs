//! What the store holds for similar questions. `docs/formats.md` gives the layout.

use crate::encoding::{Cursor, Fields, write_bytes};
use crate::release::alive;

const ID_DIGITS: usize = 32;

/// An earlier question whose answer was stored. A pair record, which says that a later question was confirmed to mean
/// the same, has this shape too, with `typed` and `vector` empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Earlier {
    /// As it is in the key of its entry.
    pub worded: String,
    pub typed: String,
    pub vector: Vec<f32>,
    /// That of its entry.
    pub expires_at: f64,
}

/// Names a scope: the questions that may be compared, because their requests have the same `key` apart from the
/// question.
///
/// The name includes the generations, which are random and secret. So a purge begins a new scope, and whoever runs the
/// index cannot work out which scope a name stands for.
pub fn scope(key: &str, generations: &[u8]) -> String {
    Fields::new("scope").and(key).and(generations).key()
}

/// What an index knows a question by.
pub fn id(scope: &str, worded: &str, generations: &[u8]) -> String {
    let mut id = Fields::new("id").and(scope).and(generations).and(worded).key();
    id.truncate(ID_DIGITS);
    id
}

/// The scope is in the key, so whatever id an index gives, it names no question of another scope.
pub fn question_key(scope: &str, id: &str) -> String {
    Fields::new("question").and(scope).and(id).key()
}

/// The key of the pair record in which `worded` is the later question.
pub fn pair_key(scope: &str, worded: &str) -> String {
    Fields::new("pair").and(scope).and(worded).key()
}

impl Earlier {
    /// `None` if the record is damaged or has expired.
    pub fn read(bytes: &[u8], now: f64) -> Option<Self> {
        let mut reader = Cursor(bytes);
        let expires_at = f64::from_le_bytes(*reader.array()?);
        let (worded, typed) = (reader.text()?.into(), reader.text()?.into());
        let vector = reader.bytes()?.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
        (reader.0.is_empty() && alive(expires_at, now).is_ok()).then_some(Self { worded, typed, vector, expires_at })
    }

    pub fn write(&self) -> Vec<u8> {
        let mut bytes = self.expires_at.to_le_bytes().to_vec();
        let vector: Vec<u8> = self.vector.iter().flat_map(|number| number.to_le_bytes()).collect();
        for field in [self.worded.as_bytes(), self.typed.as_bytes(), &vector] {
            write_bytes(&mut bytes, field);
        }
        bytes
    }
}
