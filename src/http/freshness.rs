//! How long an answer's headers let it live (RFC 9111, 4.2).

use super::cache_control::CacheControl;
use super::headers::{Headers, list};
use crate::gate::receipt::Terms;

/// What a response's cache headers say of its lifetime and its privacy.
pub fn terms(headers: &Headers, allowed: &CacheControl, is_events: bool) -> Terms {
    let date = http_date(headers.value("date"));
    // `s-maxage` is meant for shared caches, so for a private answer it may shorten `max-age` but not extend it.
    let stated = match (allowed.shared_max_age, allowed.max_age) {
        (Some(shared), Some(own)) if allowed.private => Some(shared.min(own)),
        (shared, own) => shared.or(own),
    };
    // Servers send `Expires: 0` or `-1` beside `no-cache` for old browsers, so that pair is ignored. Any other
    // `Expires` that is not a date counts as already past.
    let is_boilerplate = |text: &str| (allowed.no_cache || allowed.no_store) && matches!(text.trim(), "0" | "-1");
    let expires = headers.get("expires").filter(|text| stated.is_none() && !is_boilerplate(text));
    let expires = expires.map(|text| http_date(text).unwrap_or_default());
    let lifetime = stated.or(expires.zip(date).map(|(expires, date)| expires - date));

    // Libraries put `no-cache` and a lifetime of 0 on event streams, to keep proxies from buffering the events. That is
    // not the app's wish, so the gate ignores it there.
    if is_events && (allowed.no_cache || allowed.no_store) && lifetime.or(expires).is_some_and(|it| it <= 0.0) {
        return Terms { private: allowed.private, ..Terms::default() };
    }
    let age = list(headers.value("age")).next().and_then(|age| age.parse::<u64>().ok()).unwrap_or(0) as f64;
    Terms {
        private: allowed.private,
        max_age: lifetime.or(expires.filter(|it| *it <= 0.0)).map(|seconds| seconds - age),
        // An answer is at least as old as its `Date`.
        expires_at: expires.or(date.zip(lifetime).map(|(date, seconds)| date + seconds)).map(|it| it * 1000.0),
        ..Terms::default()
    }
}

/// In seconds since 1970.
fn http_date(text: &str) -> Option<f64> {
    Some(httpdate::parse_http_date(text).ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_secs() as f64)
}
