//! What a response's status and headers allow.

use super::cache_control::CacheControl;
use super::framing::Framing;
use super::request::Route;
use super::{list, media_type};
use crate::gate::receipt::Terms;
use crate::reason::Reason;

/// Headers that say how to read the answer, and nothing about who asked for it.
const REPLAYED: [&str; 10] = [
    "content-type",
    "content-language",
    "content-disposition",
    "content-security-policy",
    "referrer-policy",
    "x-content-type-options",
    "x-frame-options",
    "x-accel-buffering",
    "x-vercel-ai-data-stream",
    "x-vercel-ai-ui-message-stream",
];

/// Answers are stored decoded and without CORS headers, so these two make no difference to a hit.
const HARMLESS_VARY: [&str; 2] = ["accept-encoding", "origin"];

#[derive(Debug, PartialEq)]
pub struct Head {
    /// What a hit is sent with.
    pub headers: Vec<(String, String)>,
    pub framing: Framing,
    /// What its `Cache-Control` adds to the receipt.
    pub terms: Terms,
}

/// Whether a header, in lower case, tells a CDN to cache whatever `Cache-Control` says.
pub fn is_outer_cache_header(name: &str) -> bool {
    name.ends_with("-cache-control") || ["surrogate-control", "edge-control", "x-accel-expires"].contains(&name)
}

pub fn judge_head(status: u16, header: impl Fn(&'static str) -> Option<String>, route: &Route) -> Result<Head, Reason> {
    let value = |name| header(name).unwrap_or_default();
    let framing = Framing::of(media_type(&value("content-type").to_ascii_lowercase()));
    let allowed = CacheControl::parse(&value("cache-control"));
    if status != 200 {
        return Err(Reason::Status);
    }
    // Common server libraries put `no-store` on every event stream.
    if allowed.no_store && framing != Framing::Events {
        return Err(Reason::NoStore);
    }
    if list(&value("vary")).any(|name| !route.keyed.contains(&name) && !HARMLESS_VARY.contains(&name.as_str())) {
        return Err(Reason::Vary);
    }
    if list(&value("content-encoding")).any(|coding| coding != "identity") {
        return Err(Reason::Encoded);
    }
    Ok(Head {
        headers: REPLAYED.into_iter().filter_map(|name| Some((name.into(), header(name)?))).collect(),
        framing,
        terms: Terms { private: allowed.private, max_age: allowed.max_age, ..Terms::default() },
    })
}
