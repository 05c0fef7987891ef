//! What a request's method, URL and headers ask of the cache, and what of them goes into its key.

use super::cache_control::CacheControl;
use super::history::Search;
use super::{Headers, Refusal, list, media_type, text_of};
use crate::input::sorted_set;
use crate::json::Json;
use crate::json::write::{array, quote};
use crate::matching::Plan;
use crate::matching::paths::HOST;
use crate::matching::words::Compose;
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
    /// The app's tools that only read.
    pub tools: Vec<String>,
    pub by_wording: bool,
    /// Where the person's text is, if not in a known place.
    pub question: Vec<String>,
    /// Whether the query and the body count as [`crate::matching`] writes them, and not by their bytes.
    pub rewrites: bool,
}

pub struct Request<V> {
    pub method: String,
    pub url: String,
    pub has_body: bool,
    pub headers: Headers<V>,
    /// A JSON object of the query's parameters, with those that hold a JSON object parsed.
    pub query: String,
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

/// How a request's body is read in the search for history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BodyReading {
    /// There is none, or it is compressed and the user's `key` says what counts of it.
    Skip,
    /// Whatever its media type, as many servers pay no heed to that.
    Json,
    /// As JSON if it is, which is what `curl -d` sends under this type, and otherwise as a form.
    Form,
}

/// What a body that may be cached asks for.
#[derive(Debug, PartialEq)]
pub struct Wish {
    pub is_json: bool,
    /// Someone pressed "regenerate" in a chat of the AI SDK, which acts as `no-cache`.
    pub regenerate: bool,
}

impl Route {
    pub fn new(vary: &[String], custom_key: bool, ignore: &[String], tools: Vec<String>) -> Self {
        let varied: Vec<_> = vary.iter().flat_map(|name| list(name)).collect();
        let varied = sorted_set(&varied).into_iter().filter(|name| !ALWAYS_KEYED.contains(name));
        let ignore: Vec<_> = ignore.iter().map(|name| name.to_ascii_lowercase()).collect();
        let keyed =
            ALWAYS_KEYED.into_iter().chain(varied).map(String::from).filter(|name| !ignore.contains(name)).collect();
        let rewrites = ignore.iter().any(|name| name != HOST);
        Self { keyed, custom_key, ignore, tools, by_wording: false, question: Vec::new(), rewrites }
    }

    /// This route under `match: 'wording'`.
    pub fn by_wording(self, question: Vec<String>) -> Self {
        Self { by_wording: true, question, rewrites: true, ..self }
    }

    /// This route's options for matching.
    pub fn plan(&self, compose: Compose) -> Plan<'_> {
        let Self { by_wording, ignore, question, .. } = self;
        Plan { by_wording: *by_wording, drops_chat_ids: *by_wording, ignore, question, compose }
    }

    /// A search for history in one place, which heeds this route's `ignore`.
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
    for name in headers.each_name() {
        route.search("the header").name(&name)?;
        if is_of_next_router(&name) && !route.keyed.contains(&name) {
            return Err(Reason::Vary.into());
        }
    }
    route.search("the query parameter").fields(Json::parse(&request.query).root())?;
    // `EventSource` always sends `no-cache`, so there it is not the user's wish.
    let event_source =
        || method == "GET" && list(&headers.value("accept")).any(|it| media_type(&it) == "text/event-stream");
    Ok(Cacheable {
        head: head(request, route).ok_or(Reason::KeyFailed)?,
        regenerate: wish.no_cache && !event_source(),
        body: reading(request, route)?,
    })
}

/// `body` is the request's, or its form in the shape of [`Request::query`].
pub fn judge_request_body(body: &[u8], route: &Route) -> Result<Wish, Refusal> {
    let text = text_of(body);
    let json = Json::parse(text.strip_prefix('\u{feff}').unwrap_or(&text));
    let fields = json.root();
    if !route.custom_key {
        let search = route.search("the field");
        search.fields(fields)?;
        search.chat(fields)?;
    }
    let trigger = fields.field("trigger").word();
    Ok(Wish { is_json: !fields.is_absent(), regenerate: trigger.starts_with("regenerate-") })
}

/// Next.js names these in the `Vary` of every response, and its router alone sends them.
pub fn is_of_next_router(header: &str) -> bool {
    header == "rsc" || header == "next-url" || header.starts_with("next-router-")
}

fn reading<V: Value>(request: &Request<V>, route: &Route) -> Result<BodyReading, Reason> {
    if !request.has_body {
        return Ok(BodyReading::Skip);
    }
    // It is not inflated, so it could name history unseen.
    if request.headers.is_encoded() {
        return route.custom_key.then_some(BodyReading::Skip).ok_or(Reason::Encoded);
    }
    Ok(match request.headers.media_type().as_str() {
        "application/x-www-form-urlencoded" | "multipart/form-data" if !route.custom_key => BodyReading::Form,
        _ => BodyReading::Json,
    })
}

/// JSON keeps the fields apart. `docs/formats.md` gives them.
fn head<V: Value>(request: &Request<V>, route: &Route) -> Option<String> {
    let value = |name: &String| match request.headers.values.get(&V::of_text(name)) {
        absent if absent.is_nothing() => Some(None),
        value => value.string().map(|value| Some(if route.rewrites { without_boundary(name, value) } else { value })),
    };
    let values: Vec<_> = route.keyed.iter().map(value).collect::<Option<_>>()?;
    let mut url = request.url.as_str();
    if route.ignore.iter().any(|name| name == HOST) {
        url = without_origin(url);
    }
    if route.rewrites {
        url = url.split('?').next().unwrap_or_default();
    }
    let mut json = vec![b'['];
    for text in [
        if route.custom_key {
            "key"
        } else if route.by_wording {
            "wording"
        } else {
            "body"
        },
        &request.method,
        url,
    ] {
        quote(&mut json, text);
        json.push(b',');
    }
    if route.rewrites {
        // An answer that was stored while a field was ignored may depend on it, so new options begin with no entry.
        for paths in [&route.ignore, &route.question] {
            array(&mut json, paths, |json, path| quote(json, path));
            json.push(b',');
        }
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

/// `/ask?q=1` of `https://example.com/ask?q=1`.
pub(crate) fn without_origin(url: &str) -> &str {
    let path = url.split_once("://").and_then(|(_, rest)| rest.get(rest.find('/')?..));
    path.unwrap_or(url)
}

/// A boundary is random. A form that counts by its bytes has its own in those.
pub(crate) fn without_boundary(name: &str, value: String) -> String {
    let is_form = name == "content-type" && media_type(&value).eq_ignore_ascii_case("multipart/form-data");
    if is_form { media_type(&value).into() } else { value }
}
