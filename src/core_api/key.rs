//! `queryDigest` and `cacheKey`.

use super::scope::{KeyFields, Scope};
use crate::digest::{hex, sha256};
use crate::error::{Error, Field};
use crate::json::write::{array, quote};
use crate::value::Value;

const MAX_QUERY_BYTES: usize = 16_384;

/// A question in its scope.
pub struct Keyed {
    pub scope: Scope,
    pub query_digest: String,
    pub key: String,
}

impl Keyed {
    pub fn parse<V: Value>(scope: &V, query: &V) -> Result<Self, Error> {
        let scope = Scope::parse(scope)?;
        let query_digest = query_digest(query)?;
        Ok(Self { key: hex(&sha256(&scope.keyed(&query_digest).json())), scope, query_digest })
    }
}

/// Of the exact bytes: to normalise a query is to guess that two questions are the same.
pub fn query_digest<V: Value>(query: &V) -> Result<String, Error> {
    let within_limit = |length: &usize| (1..=MAX_QUERY_BYTES).contains(length);
    let text = match query.units() {
        Some(units) => within_limit(&units).then(|| query.string()).flatten(),
        None => (query.byte_length().filter(within_limit))
            .and_then(|length| String::from_utf8(query.bytes(0..length)?).ok()),
    };
    match text.filter(|text| within_limit(&text.len())) {
        Some(text) => Ok(hex(&sha256(text.as_bytes()))),
        None => Err(Field::new("invalid_query", "query")
            .error(&format!("must be a string or Uint8Array of 1 to {MAX_QUERY_BYTES} bytes of valid UTF-8"))),
    }
}

impl KeyFields<'_> {
    /// Compact JSON with sorted keys, which any language can write.
    fn json(&self) -> Vec<u8> {
        let mut json = Vec::with_capacity(320);
        json.push(b'{');
        let [first, rest @ ..] = &self.texts;
        member(&mut json, first);
        if let Some(groups) = &self.groups {
            json.extend(b"\"groups\":");
            array(&mut json, groups.iter().copied(), quote);
            json.push(b',');
        }
        rest.iter().for_each(|field| member(&mut json, field));
        json.extend(b"\"v\":1}");
        json
    }
}

fn member(json: &mut Vec<u8>, (name, value): &(&str, Option<&str>)) {
    if let Some(value) = value {
        json.push(b'"');
        json.extend(name.as_bytes());
        json.extend(b"\":");
        quote(json, value);
        json.push(b',');
    }
}
