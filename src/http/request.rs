//! What a request's method, URL and headers ask of the cache, and what of them goes into its key.

use super::cache_control::CacheControl;
use super::{list, media_type};
use crate::input::sorted_set;
use crate::json::{array, quote};
use crate::reason::Reason;
use crate::value::Value;

const ALWAYS_KEYED: [&str; 2] = ["accept", "content-type"];

/// What a handler's options mean for its requests.
#[derive(Debug, PartialEq)]
pub struct Route {
    /// The request headers that are in the key, in lower case.
    pub keyed: Vec<String>,
    /// Whether the user's `key` stands in for the body.
    pub custom_key: bool,
}

pub struct Request<V> {
    pub method: String,
    pub url: String,
    pub has_body: bool,
    /// A `Headers`.
    pub headers: V,
}

/// A request that may be cached.
#[derive(Debug, PartialEq)]
pub struct Cacheable {
    /// All of its key but the body.
    pub head: String,
    /// The client wants a new answer, for itself.
    pub regenerate: bool,
}

impl Route {
    pub fn new(vary: &[String], custom_key: bool) -> Self {
        let varied: Vec<_> = vary.iter().flat_map(|name| list(name)).collect();
        let varied = sorted_set(&varied).into_iter().filter(|name| !ALWAYS_KEYED.contains(name));
        Self { keyed: ALWAYS_KEYED.into_iter().chain(varied).map(String::from).collect(), custom_key }
    }
}

/// The error is the reason to bypass the cache.
pub fn judge_request<V: Value>(request: &Request<V>, route: &Route) -> Result<Cacheable, Reason> {
    let header = |name| request.headers.get(&V::of_name(name)).string().unwrap_or_default();
    // A GET's body could not be given back to the origin once it was read.
    if !matches!((request.method.as_str(), request.has_body), ("GET", false) | ("POST", _)) {
        return Err(Reason::Method);
    }
    let wish = CacheControl::parse(&header("cache-control"));
    if wish.no_store {
        return Err(Reason::ClientNoStore);
    }
    // `EventSource` always sends `no-cache`, so there it is not the user's wish.
    let event_source =
        || request.method == "GET" && list(&header("accept")).any(|it| media_type(&it) == "text/event-stream");
    Ok(Cacheable { head: head(request, route).ok_or(Reason::KeyFailed)?, regenerate: wish.no_cache && !event_source() })
}

/// JSON keeps the fields apart. `docs/formats.md` gives them.
fn head<V: Value>(request: &Request<V>, route: &Route) -> Option<String> {
    let value = |name: &String| match request.headers.get(&V::of_text(name)) {
        absent if absent.is_nothing() => Some(None),
        value => value.string().map(Some),
    };
    let values: Vec<_> = route.keyed.iter().map(value).collect::<Option<_>>()?;
    let mut json = vec![b'['];
    for text in [if route.custom_key { "key" } else { "body" }, &request.method, &request.url] {
        quote(&mut json, text);
        json.push(b',');
    }
    array(&mut json, &route.keyed, |json, name| quote(json, name));
    json.push(b',');
    array(&mut json, values, |json, value| match value {
        Some(value) => quote(json, &value),
        None => json.extend(b"null"),
    });
    json.push(b']');
    String::from_utf8(json).ok()
}
