//! What a response's status and headers allow.

use super::body_receipts::{check_names, malformed};
use super::cache_control::CacheControl;
use super::headers::{HeaderList, Headers, list};
use super::{freshness, keyed, replayed};
use crate::framing::Framing;
use crate::gate::keys::Level;
use crate::gate::receipt::Terms;
use crate::history::Side;
use crate::json::Json;
use crate::reason::{Reason, Refusal};
use crate::route::Route;
use crate::text::shown;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

const RECEIPT: &str = "mayread-receipt";

/// Answers are stored decoded and without CORS headers, and no preflight is, so these make no difference to a hit.
const HARMLESS_VARY: [&str; 2] = ["accept-encoding", "origin"];

#[derive(Clone, Debug, Deserialize, Tsify)]
pub struct ResponseHead {
    pub status: usize,
    /// As [`Headers::parse`] reads them.
    pub headers: String,
}

#[derive(Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ResponseVerdict {
    pub framing: Framing,
    /// The JSON of a receipt that is in the header.
    pub receipt: Option<String>,
    /// Whether the header says that receipt lines follow in the body.
    pub follows: bool,
    /// Why the header cannot be read.
    pub malformed: Option<Refusal>,
    /// Whether the origin means to send its receipt after the body, where no runtime gives it to the gate.
    pub has_trailer: bool,
    /// Whether the body is still in a coding, so that no receipt can be read from it.
    pub is_encoded: bool,
    /// The headers that tell a CDN to cache whatever `Cache-Control` says.
    pub outer_cache_headers: Vec<String>,
    /// Exactly one of `storable` and `refusal` is present.
    pub storable: Option<Storable>,
    pub refusal: Option<Refusal>,
}

/// What the gate keeps of a response whose status and headers allow storing it.
#[derive(Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Storable {
    /// What a hit on a private entry is sent with.
    pub own_headers: HeaderList,
    /// The same for a shared entry.
    pub shared_headers: HeaderList,
    /// What its cache headers add to the receipt.
    pub terms: Terms,
}

pub fn judge_response(response: &ResponseHead, route: &Route) -> ResponseVerdict {
    let headers = &Headers::parse(&response.headers);
    let framing = Framing::of(&headers.media_type());
    let follows = headers.value(RECEIPT).trim_ascii().eq_ignore_ascii_case("follows");
    let (receipt, malformed) = split(headers.get(RECEIPT).filter(|_| !follows).map(check_header).transpose());
    let (storable, refusal) = split(storable(response.status, headers, framing, route));
    ResponseVerdict {
        framing,
        receipt: receipt.flatten(),
        follows,
        malformed,
        has_trailer: list(headers.value("trailer")).any(|name| name == RECEIPT),
        is_encoded: headers.is_encoded(),
        outer_cache_headers: headers
            .names()
            .filter(|name| replayed::is_outer_cache_header(name))
            .map(String::from)
            .collect(),
        storable,
        refusal,
    }
}

fn split<T>(result: Result<T, Refusal>) -> (Option<T>, Option<Refusal>) {
    result.map_or_else(|refusal| (None, Some(refusal)), |value| (Some(value), None))
}

fn check_header(header: &str) -> Result<String, Refusal> {
    // Runtimes read other bytes of a header differently, which would turn one id into another.
    if !header.bytes().all(|byte| matches!(byte, b'\t' | b' '..=b'~')) || Json::parse(header).root().is_absent() {
        return Err(malformed(
            "Mayread-Receipt must be one JSON object in ASCII, with other characters as \\u escapes",
        ));
    }
    check_names(header).map(|()| header.into())
}

fn storable(status: usize, headers: &Headers, framing: Framing, route: &Route) -> Result<Storable, Refusal> {
    let allowed = CacheControl::parse(headers.value("cache-control"));
    if status != 200 {
        return Err(Reason::Status.into());
    }
    // For a model's reply, keep only `Content-Type`. The provider's cache headers are meant for browsers, and its other
    // headers describe the first call alone.
    if route.level == Level::Model && !headers.is_encoded() {
        let own_headers: Vec<_> =
            headers.get("content-type").map(|it| ("content-type".into(), it.into())).into_iter().collect();
        return Ok(Storable { shared_headers: own_headers.clone(), own_headers, terms: Terms::default() });
    }
    // Some server libraries put `no-store` on every event stream, whatever the app wants. The gate ignores it there.
    if allowed.no_store && framing != Framing::Events {
        return Err(Refusal { name: Some("cache-control".into()), ..Reason::NoStore.into() });
    }
    let is_harmless =
        |name: &str| keyed::is_in_key(name, route) || route.ignores(name) || HARMLESS_VARY.contains(&name);
    if let Some(name) = list(headers.value("vary")).find(|name| !is_harmless(name)).map(|name| shown(&name)) {
        let detail = Some(["Vary names \"", &name, "\", which is not in the key"].concat());
        return Err(Refusal { reason: Reason::Vary, detail, name: Some(name) });
    }
    if headers.is_encoded() {
        return Err(Reason::Encoded.into());
    }
    let mut own_headers = Vec::new();
    for &(name, value) in &headers.0 {
        // An id that `ignore` lists is still that of one conversation, so a hit does not repeat it.
        let is_history = route.search(Side::Answer, "the answer's header").name(name)?;
        own_headers
            .extend((!is_history && replayed::is_replayable(name)).then(|| (name.to_string(), value.to_string())));
    }
    Ok(Storable {
        shared_headers: own_headers
            .iter()
            .filter(|(name, _)| replayed::is_shared(name, &route.keep_headers))
            .cloned()
            .collect(),
        own_headers,
        terms: freshness::terms(headers, &allowed, framing == Framing::Events),
    })
}
