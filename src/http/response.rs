//! What a response's status and headers allow.

use super::cache_control::CacheControl;
use super::framing::Framing;
use super::request::{Route, is_of_next_router};
use super::{Headers, Refusal, freshness, list};
use crate::gate::receipt::Terms;
use crate::reason::Reason;
use crate::value::Value;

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

/// Answers are stored decoded and without CORS headers, so these make no difference to a hit.
const HARMLESS_VARY: [&str; 2] = ["accept-encoding", "origin"];

/// What the gate keeps of a storable response's headers.
#[derive(Debug, PartialEq)]
pub struct Head {
    /// What a hit is sent with.
    pub headers: Vec<(String, String)>,
    pub framing: Framing,
    /// What its cache headers add to the receipt.
    pub terms: Terms,
}

/// Whether a header, in lower case, tells a CDN to cache whatever `Cache-Control` says.
pub fn is_outer_cache_header(name: &str) -> bool {
    name.ends_with("-cache-control") || ["surrogate-control", "edge-control", "x-accel-expires"].contains(&name)
}

/// Whether a `Trailer` header says that a receipt will follow the body, where the gate cannot read it.
pub fn announces_receipt(trailer: &str) -> bool {
    list(trailer).any(|name| name == "mayread-receipt")
}

/// Whether a response's status and headers allow storing it.
pub fn judge_head<V: Value>(status: usize, headers: &Headers<V>, route: &Route) -> Result<Head, Refusal> {
    let framing = Framing::of(&headers.media_type());
    let allowed = CacheControl::parse(&headers.value("cache-control"));
    if status != 200 {
        return Err(Reason::Status.into());
    }
    // Common server libraries put `no-store` on every event stream.
    if allowed.no_store && framing != Framing::Events {
        return Err(Reason::NoStore.into());
    }
    if !list(&headers.value("vary"))
        .all(|name| route.keyed.contains(&name) || route.ignore.contains(&name) || is_harmless(&name))
    {
        return Err(Reason::Vary.into());
    }
    if headers.is_encoded() {
        return Err(Reason::Encoded.into());
    }
    headers.each_name().try_for_each(|name| route.search("the answer's header").name(&name).map(|_| ()))?;
    Ok(Head {
        headers: REPLAYED.into_iter().filter_map(|name| Some((name.into(), headers.get(name)?))).collect(),
        framing,
        terms: freshness::terms(headers, &allowed, framing == Framing::Events),
    })
}

/// A preflight is never cached, and nor is a request from Next.js's router.
fn is_harmless(varied: &str) -> bool {
    HARMLESS_VARY.contains(&varied) || varied.starts_with("access-control-request-") || is_of_next_router(varied)
}
