//! Which HTTP requests and responses the gate may cache.

pub mod cache_control;
pub mod ending;
pub mod framing;
pub mod history;
pub mod request;
pub mod response;

use crate::reason::Reason;
use crate::value::Value;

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

    fn media_type(&self) -> String {
        media_type(&self.value("content-type")).to_ascii_lowercase()
    }

    fn is_encoded(&self) -> bool {
        list(&self.value("content-encoding")).any(|coding| coding != "identity")
    }
}

/// The items of a header that is a list, in lower case and without the spaces around them.
fn list(header: &str) -> impl Iterator<Item = String> {
    let items = header.split(',').map(|item| item.trim_ascii().to_ascii_lowercase());
    items.filter(|item| !item.is_empty())
}

/// `text/html` of `text/html; charset=utf-8`.
fn media_type(value: &str) -> &str {
    value.split(';').next().unwrap_or_default().trim_ascii()
}
