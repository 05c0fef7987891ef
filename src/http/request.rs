//! What a request's method, URL and headers ask of the cache, and what of them goes into its key.

use super::cache_control::CacheControl;
use super::history::Search;
use super::{Headers, Refusal, list, media_type};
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
    /// What does not shape the answer, as in a [`Search`].
    pub ignore: Vec<String>,
}

pub struct Request<V> {
    pub method: String,
    pub url: String,
    pub has_body: bool,
    pub headers: Headers<V>,
    /// An object of the query's parameters, with those that hold a JSON object parsed.
    pub query: V,
}

/// A request that may be cached.
#[derive(Debug, PartialEq)]
pub struct Cacheable {
    /// All of its key but the body.
    pub head: String,
    /// The client wants a new answer, for itself.
    pub regenerate: bool,
    /// How to read its body for [`judge_request_body`].
    pub body: BodyReading,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BodyReading {
    /// There is none, or the user's `key` says what counts of it.
    Skip,
    /// Whatever its media type, as many servers pay no heed to that.
    Json,
    /// As JSON if it is, which is what `curl -d` sends under this type, and otherwise as a form.
    Form,
}

impl Route {
    pub fn new(vary: &[String], custom_key: bool, ignore: &[String]) -> Self {
        let varied: Vec<_> = vary.iter().flat_map(|name| list(name)).collect();
        let varied = sorted_set(&varied).into_iter().filter(|name| !ALWAYS_KEYED.contains(name));
        let keyed = ALWAYS_KEYED.into_iter().chain(varied).map(String::from).collect();
        Self { keyed, custom_key, ignore: ignore.iter().map(|name| name.to_ascii_lowercase()).collect() }
    }

    pub fn search(&self, place: &'static str) -> Search<'_> {
        Search { place, ignore: &self.ignore }
    }
}

/// The error is the reason to bypass the cache.
pub fn judge_request<V: Value>(request: &Request<V>, route: &Route) -> Result<Cacheable, Refusal> {
    let Request { method, headers, .. } = request;
    // A GET's body could not be given back to the origin once it was read.
    if !matches!((method.as_str(), request.has_body), ("GET", false) | ("POST", _)) {
        return Err(Reason::Method.into());
    }
    let wish = CacheControl::parse(&headers.value("cache-control"));
    if wish.no_store {
        return Err(Reason::ClientNoStore.into());
    }
    route.search("the header").names(&headers.names)?;
    route.search("the query parameter").fields(&request.query)?;
    // `EventSource` always sends `no-cache`, so there it is not the user's wish.
    let event_source =
        || method == "GET" && list(&headers.value("accept")).any(|it| media_type(&it) == "text/event-stream");
    Ok(Cacheable {
        head: head(request, route).ok_or(Reason::KeyFailed)?,
        regenerate: wish.no_cache && !event_source(),
        body: reading(request, route)?,
    })
}

/// `fields` is the body's JSON, or its form in the shape of [`Request::query`].
pub fn judge_request_body<V: Value>(fields: &V, route: &Route) -> Result<(), Refusal> {
    let search = route.search("the field");
    search.fields(fields)?;
    search.chat(fields)
}

fn reading<V: Value>(request: &Request<V>, route: &Route) -> Result<BodyReading, Reason> {
    if !request.has_body || route.custom_key {
        return Ok(BodyReading::Skip);
    }
    // It is not inflated, so it could name history unseen.
    if request.headers.is_encoded() {
        return Err(Reason::Encoded);
    }
    Ok(match request.headers.media_type().as_str() {
        "application/x-www-form-urlencoded" | "multipart/form-data" => BodyReading::Form,
        _ => BodyReading::Json,
    })
}

/// JSON keeps the fields apart. `docs/formats.md` gives them.
fn head<V: Value>(request: &Request<V>, route: &Route) -> Option<String> {
    let value = |name: &String| match request.headers.values.get(&V::of_text(name)) {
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
