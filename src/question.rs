//! What a request's body, or the input of a cached function, asks of the cache, and what of it goes into the key.

use crate::encoding::Bytes;
use crate::gate::keys::{Level, Topic};
use crate::history::Side;
use crate::http::keyed::COOKIE;
use crate::http::operations;
use crate::http::request::RequestHead;
use crate::json::{Json, Node};
use crate::matching::explain::{self, Profile};
use crate::matching::paths::Paths;
use crate::matching::places::{Place, last_text};
use crate::matching::words::Compose;
use crate::matching::{self, Content};
use crate::model::{Api, prompt};
use crate::reason::{Reason, Refusal};
use crate::route::Route;
use crate::text::text_of;
use crate::url::{path_of, without_origin};
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// So much of a person's text tells one topic from another. Two topics that begin alike are purged together.
const TOPIC_CHARACTERS: usize = 1000;

/// A request as it came. The input of a cached function has a body alone.
#[derive(Clone, Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct RawQuestion {
    pub url: String,
    /// The name of a cached function, as JSON.
    pub name: String,
    /// As in [`RequestHead`].
    pub query: String,
    pub content_type: String,
    pub body: Bytes,
    /// For a body that says it is a form: its fields in the shape of `query`, or empty if they cannot be read.
    pub form: Option<String>,
    /// What the user's `key` gave, which stands in for the body.
    pub key: Option<Bytes>,
}

/// A question that may be cached.
#[derive(Debug, Default, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct KeyedQuestion {
    /// Someone pressed "regenerate" in a chat of the AI SDK, which acts as `no-cache`.
    pub regenerate: bool,
    /// What stands in for the query and the body in the key, unless they count by their bytes.
    pub matched: Option<matching::Matched>,
    pub topic: Topic,
}

/// The error is the reason to bypass the cache.
pub fn judge_question(asked: &RawQuestion, route: &Route, compose: Compose) -> Result<KeyedQuestion, Refusal> {
    // It is read as JSON whatever its media type: many servers pay no heed to that, and `curl -d` calls JSON a form.
    let text = text_of(&asked.body);
    let mut json = Json::parse(text.strip_prefix('\u{feff}').unwrap_or(&text));
    let other_text = if json.root().is_absent() { &text } else { "" };
    match asked.form.as_deref().filter(|_| json.root().is_absent()) {
        Some("") => return Err(Refusal { detail: Some("the form cannot be read".into()), ..Reason::Encoded.into() }),
        Some(form) => json = Json::parse(form),
        None => {}
    }
    let is_request = !asked.url.is_empty();
    if is_request {
        operations::judge(path_of(&asked.url), [Json::parse(&asked.query).root(), json.root()], other_text)?;
    }
    let search = route.search(Side::Request, if is_request { "the field" } else { "the input's field" });
    let mut numbered = None;
    if route.level == Level::Model {
        let api = Api::of(path_of(&asked.url))
            .filter(|_| text.as_bytes() == &asked.body[..] && !text.starts_with('\u{feff}'));
        search.fields(json.root())?;
        prompt::judge(api.ok_or(Reason::OtherEndpoint)?, json.root())?;
        numbered = prompt::with_calls_numbered(&text, json.root());
    } else if asked.key.is_none() {
        search.body(json.root())?;
    }
    let matched = match route.rewrites {
        true => {
            let content = Content { body: numbered.as_deref().unwrap_or(asked.content().body), ..asked.content() };
            Some(matching::matched(&content, route.match_options(compose)))
        }
        false => numbered.map(|body| matching::Matched { body: body.into(), text_start: 0, typed: None }),
    };
    let text = match matched.as_ref().filter(|_| route.by_wording) {
        Some(matched) => matched.body.get(matched.text_start..).map(text_of).map(|it| topic_text(&it)),
        None if asked.key.is_some() => None,
        None => typed_text(json.root(), is_request, route)
            .or_else(|| typed_text(Json::parse(&asked.query).root(), true, route)),
    };
    let text = text.filter(|text| !text.is_empty());
    // With no text, the query is a part of the question. Where it has been rewritten, the body of the key holds it.
    let url = if text.is_some() || route.rewrites { path_of(&asked.url) } else { without_origin(&asked.url) };
    let turns = Api::of(path_of(&asked.url))
        .filter(|_| route.level == Level::Model)
        .map_or(0, |api| api.turns(json.root()).items().count() as u32);
    Ok(KeyedQuestion {
        regenerate: json.root().field("trigger").word().starts_with("regenerate-"),
        matched,
        topic: Topic { place: [&asked.name, url].concat(), text, turns },
    })
}

fn typed_text(root: Node, is_request: bool, route: &Route) -> Option<String> {
    let place = if is_request || root.is_object() { Place::Top } else { Place::Text };
    last_text(root, place, &Paths::new(&route.ignore, &[])).map(|text| topic_text(text.raw()))
}

fn topic_text(text: &str) -> String {
    text.chars().take(TOPIC_CHARACTERS).collect()
}

/// All of a cached function's key but its input. The name comes as JSON, which escapes the unpaired surrogates that UTF-8 would merge.
pub fn function_head(kind: &str, quoted_name: &str, route: &Route) -> String {
    let mut json =
        ["[\"", kind, if route.by_wording { " wording" } else { "" }, "\",", quoted_name].concat().into_bytes();
    if !(route.ignore.is_empty() && route.question.is_empty()) {
        route.write_paths(&mut json);
    }
    json.push(b']');
    String::from_utf8(json).unwrap_or_default()
}

/// What is remembered of a miss, so that a later one can be told what set it apart.
pub fn profile(
    asked: &RawQuestion,
    route: &Route,
    mut others: Vec<(String, String)>,
    request: Option<&RequestHead>,
    compose: Compose,
) -> Profile {
    for (name, value) in request.into_iter().flat_map(|request| request.keyed(route)) {
        let place = if name.starts_with(COOKIE) { "" } else { "header." };
        others.push(([place, &name].concat(), value.unwrap_or_default()));
    }
    others.extend(request.map(|request| ("method".into(), request.method.clone())));
    explain::profile(&asked.content(), route.match_options(compose), &others, route.level == Level::Model)
}

impl RawQuestion {
    fn content(&self) -> Content<'_> {
        // What `key` gave is no form, whatever the request's type.
        let (content_type, body) = self.key.as_ref().map_or((self.content_type.as_str(), &self.body), |key| ("", key));
        Content { url: &self.url, content_type, body }
    }
}
