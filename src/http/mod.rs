//! Which HTTP requests and responses the gate may cache.

pub mod cache_control;
pub mod ending;
pub mod framing;
mod freshness;
pub mod history;
pub mod parts;
pub mod pins;
pub mod request;
pub mod response;

use crate::reason::Reason;
use crate::value::Value;
use std::borrow::Cow;

/// Why a request or an answer is not cached.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    pub reason: Reason,
    /// For the operator. It names a field, and never holds a value.
    pub detail: Option<String>,
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, detail: None }
    }
}

/// A message's headers.
pub struct Headers<V> {
    /// An array, in lower case.
    pub names: V,
    /// A `Headers`.
    pub values: V,
}

impl<V: Value> Headers<V> {
    fn get(&self, name: &'static str) -> Option<String> {
        self.values.get(&V::of_name(name)).string()
    }

    fn value(&self, name: &'static str) -> String {
        self.get(name).unwrap_or_default()
    }

    fn each_name(&self) -> impl Iterator<Item = String> {
        self.names.each().filter_map(|name| name.string())
    }

    fn media_type(&self) -> String {
        media_type(&self.value("content-type")).to_ascii_lowercase()
    }

    fn is_encoded(&self) -> bool {
        list(&self.value("content-encoding")).any(|coding| coding != "identity")
    }
}

/// `String::from_utf8_lossy`, which by itself takes far longer over bytes that are UTF-8 already.
fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}

/// The end of a name that is read, and the most of it that a decision shows.
const NAME_BYTES: usize = 200;

fn end_of(name: &str) -> &str {
    (name.len().saturating_sub(NAME_BYTES)..).find_map(|start| name.get(start..)).unwrap_or_default()
}

/// A name as one short line. It is a client's or a model's text, and goes to a log.
pub(crate) fn shown(name: &str) -> String {
    end_of(name).chars().map(|c| if c.is_control() { '?' } else { c }).collect()
}

/// The items of a header that is a list, in lower case and without the spaces around them.
fn list(header: &str) -> impl Iterator<Item = String> {
    let items = header.split(',').map(|item| item.trim_ascii().to_ascii_lowercase());
    items.filter(|item| !item.is_empty())
}

/// `text/html` of `text/html; charset=utf-8`.
pub(crate) fn media_type(value: &str) -> &str {
    value.split(';').next().unwrap_or_default().trim_ascii()
}
