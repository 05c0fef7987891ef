//! What a request's method, URL and headers ask of the cache, and what of them goes into its key.

use super::cache_control::CacheControl;
use super::headers::{Headers, list};
use super::keyed::{COOKIE, Keyed, cookies, keyed};
use super::{operations, path, unkeyed};
use crate::gate::keys::Level;
use crate::history::Side;
use crate::json::Json;
use crate::json::write::{array, quote};
use crate::matching::paths::{HOST, PATH};
use crate::model::Api;
use crate::reason::{Reason, Refusal};
use crate::route::Route;
use crate::url::{media_type, path_of, without_origin};
use serde::Deserialize;
use tsify::Tsify;

#[derive(Clone, Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct RequestHead {
    pub method: String,
    pub url: String,
    pub has_body: bool,
    /// As [`Headers::parse`] reads them.
    pub headers: String,
    /// The header that `bearer` took the token from.
    pub credential: Option<String>,
    /// A JSON object of the query's parameters, with those that hold a JSON object parsed.
    pub query: String,
}

/// A request that may be cached, unless its body says otherwise.
#[derive(Debug, Default)]
pub struct Cacheable {
    /// All of its key but the body.
    pub head: String,
    /// The client wants a new answer, for itself.
    pub regenerate: bool,
    /// In seconds, the age of the oldest answer that the client will take.
    pub max_age: Option<f64>,
    /// Whether its body has to be read as a form, to be searched for history.
    pub is_form: bool,
}

impl RequestHead {
    /// The headers and cookies that are in its key.
    pub fn keyed<'a>(&self, headers: &Headers<'a>, route: &'a Route) -> Vec<Keyed<'a>> {
        let origin = self.url.strip_suffix(without_origin(&self.url)).unwrap_or_default();
        // A provider's credential says nothing of who asks, but may choose a project, its models and its filters.
        let usual = (route.level == Level::Answer).then_some("authorization");
        let credential = self.credential.as_deref().or(usual).unwrap_or_default();
        keyed(headers, credential, origin.rsplit('/').next().unwrap_or_default(), route)
    }

    /// The route as advice names it, such as `POST /users/*/ask`. The name holds no id or question.
    pub fn route_name(&self) -> String {
        [&self.method, " ", &path::pattern(path_of(&self.url))].concat()
    }
}

/// The error is the reason to bypass the cache.
pub fn judge_request(request: &RequestHead, headers: &Headers, route: &Route) -> Result<Cacheable, Refusal> {
    let method = &request.method;
    let is_model = route.level == Level::Model;
    if is_model && (method != "POST" || Api::of(path_of(&request.url)).is_none()) {
        return Err(Reason::OtherEndpoint.into());
    }
    // A GET's body could not be given back to the origin once it was read.
    if !matches!((method.as_str(), request.has_body), ("GET", false) | ("POST", _)) {
        return Err(Reason::Method.into());
    }
    let directives = CacheControl::parse(headers.value("cache-control"));
    // With event streams, `httpx-sse` always sends `no-store` and `EventSource` always sends `no-cache`. Neither is the
    // person's wish, so the gate ignores them there.
    let wants_events = list(headers.value("accept")).any(|it| media_type(&it) == "text/event-stream");
    if directives.no_store && !wants_events {
        return Err(Reason::ClientNoStore.into());
    }
    headers.names().try_for_each(operations::judge_header)?;
    if !is_model && path::names_history(path_of(&request.url)) && !route.ignores(PATH) {
        let detail = Some("the path names history that the server holds".into());
        return Err(Refusal { reason: Reason::ServerHistory, detail, name: Some(PATH.into()) });
    }
    let keyed = request.keyed(headers, route);
    search_headers(headers, &keyed, route)?;
    if !request.query.is_empty() {
        route.search(Side::Request, "the query parameter").fields(Json::parse(&request.query).root())?;
    }
    // The gate does not decompress a request's body, so it could miss a conversation id in a compressed one. That does
    // not matter if the user's `key` stands in for the body.
    let is_searched = request.has_body && !route.custom_key;
    if is_searched && headers.is_encoded() {
        return Err(Reason::Encoded.into());
    }
    // Chromium sends `max-age=0` with every form that a person submits.
    let max_age = directives.max_age.filter(|_| !(method == "POST" && headers.value("sec-fetch-mode") == "navigate"));
    Ok(Cacheable {
        head: head(request, &keyed, route),
        regenerate: (directives.no_cache && !(wants_events && method == "GET")) || max_age == Some(0.0),
        max_age,
        is_form: is_searched
            && !is_model
            && matches!(&*headers.media_type(), "application/x-www-form-urlencoded" | "multipart/form-data"),
    })
}

/// Searches the headers and cookies that are in the key for history. The others are skipped, so that an analytics
/// session is not mistaken for a conversation.
fn search_headers(headers: &Headers, keyed: &[Keyed], route: &Route) -> Result<(), Refusal> {
    for Keyed { name, .. } in keyed.iter().filter(|it| it.value.is_some() && !it.name.starts_with(COOKIE)) {
        route.search(Side::Request, "the header").name(name)?;
    }
    for (name, _) in cookies(headers.value("cookie")) {
        if !unkeyed::is_cookie(name) {
            route.search(Side::Cookie, "the cookie").name(&[COOKIE, name].concat())?;
        }
    }
    Ok(())
}

/// All of a request's key but its body, as JSON so that no two fields run together. `docs/formats.md` lists the fields.
fn head(request: &RequestHead, keyed: &[Keyed], route: &Route) -> String {
    let mut url = request.url.as_str();
    if route.ignores(HOST) {
        url = without_origin(url);
    }
    if route.rewrites {
        url = url.split('?').next().unwrap_or_default();
    }
    let kind = match route {
        Route { custom_key: true, .. } => "key",
        Route { by_wording: true, .. } => "wording",
        _ => "body",
    };
    let mut json = Vec::with_capacity(512);
    for (before, text) in [(b'[', kind), (b',', &request.method), (b',', url)] {
        json.push(before);
        quote(&mut json, text);
    }
    if route.rewrites {
        route.write_paths(&mut json);
    }
    json.push(b',');
    array(&mut json, keyed, |json, it| quote(json, &it.name));
    json.push(b',');
    array(&mut json, keyed, |json, it| match &it.value {
        Some(value) => quote(json, value),
        None => json.extend(b"null"),
    });
    if !route.keep_headers.is_empty() {
        json.push(b',');
        array(&mut json, &route.keep_headers, |json, name| quote(json, name));
    }
    json.push(b']');
    String::from_utf8(json).unwrap_or_default()
}
