//! The bytes of keys and records: hashes, and fields that follow their length. `docs/formats.md` gives the layouts.

use sha2::{Digest, Sha256};

/// Crosses the boundary as a `Uint8Array`.
pub type Bytes = serde_bytes::ByteBuf;

pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

/// In lower case.
pub fn hex(bytes: &[u8]) -> String {
    // `hex::encode` collects characters one by one, which takes several times as long.
    let mut digits = vec![0; 2 * bytes.len()];
    hex::encode_to_slice(bytes, &mut digits).ok().and_then(|()| String::from_utf8(digits).ok()).unwrap_or_default()
}

/// What a key is the hash of. Each field follows its length, so that no two lists of fields give the same bytes.
pub struct Fields(Vec<u8>);

impl Fields {
    pub fn new(first: impl AsRef<[u8]>) -> Self {
        Self(Vec::with_capacity(256)).and(first)
    }

    pub fn and(mut self, field: impl AsRef<[u8]>) -> Self {
        write_bytes(&mut self.0, field.as_ref());
        self
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn digest(self) -> [u8; 32] {
        sha256(&self.0)
    }

    pub fn key(self) -> String {
        hex(&self.digest())
    }
}

pub fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write_count(out, bytes.len());
    out.extend_from_slice(bytes);
}

pub fn write_count(out: &mut Vec<u8>, count: usize) {
    out.extend((count as u32).to_le_bytes());
}

/// The bytes that have yet to be read. Each method gives `None` if they are not what it expects.
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn array<const N: usize>(&mut self) -> Option<&'a [u8; N]> {
        let (array, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(array)
    }

    pub fn count(&mut self) -> Option<usize> {
        Some(u32::from_le_bytes(*self.array()?) as usize)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.count()?;
        self.0.split_off(..length)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        std::str::from_utf8(self.bytes()?).ok()
    }

    /// Reserves no room ahead: a corrupt count ends at the first item that is not there.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.count()?).map(|_| item(self)).collect()
    }
}
