//! What a request or the input of a cached function asks of the cache, and what of it goes into the key.

use crate::encoding::{Bytes, sha256};
use crate::error::Error;
use crate::gate::keys::{KeyScope, Level, RequestKeys, Subject, Topic};
use crate::history::Side;
use crate::http::headers::Headers;
use crate::http::keyed::{COOKIE, Keyed};
use crate::http::operations;
use crate::http::request::{Cacheable, RequestHead, judge_request};
use crate::json::{Json, Node};
use crate::matching::explain::{self, Profile};
use crate::matching::paths::Paths;
use crate::matching::places::{Place, last_text};
use crate::matching::words::Unicode;
use crate::matching::{self, Content, Matched};
use crate::model::{Api, prompt};
use crate::reason::{Reason, Refusal};
use crate::route::Route;
use crate::text::text_of;
use crate::url::{path_of, without_origin};
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// How many characters of a person's text identify its topic. Two questions that are the same up to here are purged
/// together.
const TOPIC_CHARACTERS: usize = 1000;

/// All of a request, or of a call of a cached function, but its body or its input.
#[derive(Clone, Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct RawQuestion {
    pub request: Option<RequestHead>,
    /// The kind of a cached function, a space, and its name as JSON. That escapes the unpaired surrogates which UTF-8
    /// would merge.
    pub name: String,
    /// For a body that says it is a form: its fields in the shape of a query's, or empty if they cannot be read.
    pub form: Option<String>,
    /// What the user's `key` gave, which stands in for the body.
    pub key: Option<Bytes>,
}

/// In each verdict, `route` is the name that advice uses for the request's route.
#[derive(Debug, Serialize, Tsify)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum QuestionVerdict {
    Bypass {
        route: String,
        refusal: Refusal,
    },
    /// Nothing so far rules out caching. Call the rule again with the body, or if the body was given, with `form` too.
    Unread {
        route: String,
    },
    Cacheable {
        route: String,
        /// The client wants a new answer, for itself.
        regenerate: bool,
        /// In seconds, the age of the oldest answer that the client will take.
        max_age: Option<f64>,
        keying: Box<Keying>,
    },
}

/// The keys if a scope was given, or else what to make them from once there is one.
#[derive(Debug, Serialize, Tsify)]
#[serde(untagged)]
pub enum Keying {
    Done(RequestKeys),
    Later {
        subject: Subject,
        /// What stands in for the query and the body in the key, unless they count by their bytes.
        matched: Option<Matched>,
    },
}

/// Judges as much as it is given, so that a short request takes one call and a long one can bypass the cache unread.
pub fn judge(
    asked: &RawQuestion,
    body: Option<&[u8]>,
    route: &Route,
    scope: Option<&KeyScope>,
    unicode: Unicode,
) -> Result<QuestionVerdict, Error> {
    let name = asked.request.as_ref().map(RequestHead::route_name).unwrap_or_default();
    let headers = asked.headers();
    let cacheable = match &asked.request {
        Some(request) => judge_request(request, &headers, route),
        None => Ok(Cacheable { head: function_head(&asked.name, route), ..Cacheable::default() }),
    };
    let (Cacheable { head, regenerate, max_age, .. }, body) = match (cacheable, body) {
        (Err(refusal), _) => return Ok(QuestionVerdict::Bypass { route: name, refusal }),
        (Ok(it), Some(body)) if !it.is_form || asked.form.is_some() => (it, body),
        _ => return Ok(QuestionVerdict::Unread { route: name }),
    };
    let content = asked.content(&headers, body);
    let JudgedBody { is_regenerate, matched, topic } = match judge_body(asked, body, &content, route, unicode) {
        Ok(judged) => judged,
        Err(refusal) => return Ok(QuestionVerdict::Bypass { route: name, refusal }),
    };
    let subject = Subject { head, topic, level: route.level };
    let keying = match scope {
        Some(scope) => Keying::Done(scope.keys(
            &subject,
            &sha256(matched.as_ref().map_or(content.body, |it| &it.body)),
            unicode,
        )?),
        None => Keying::Later { subject, matched },
    };
    Ok(QuestionVerdict::Cacheable {
        route: name,
        regenerate: regenerate || is_regenerate,
        max_age,
        keying: keying.into(),
    })
}

struct JudgedBody {
    /// Someone pressed "regenerate" in a chat of the AI SDK, which acts as `no-cache`.
    is_regenerate: bool,
    matched: Option<Matched>,
    topic: Topic,
}

fn judge_body(
    asked: &RawQuestion,
    body: &[u8],
    content: &Content,
    route: &Route,
    unicode: Unicode,
) -> Result<JudgedBody, Refusal> {
    let (is_request, path) = (asked.request.is_some(), path_of(content.url));
    let query = Json::parse(asked.request.as_ref().map_or("", |it| &it.query));
    // It is read as JSON whatever its media type: many servers pay no heed to that, and `curl -d` calls JSON a form.
    let text = text_of(body);
    let mut json = Json::parse(text.strip_prefix('\u{feff}').unwrap_or(&text));
    let other_text = if json.root().is_absent() { &text } else { "" };
    match asked.form.as_deref().filter(|_| json.root().is_absent()) {
        Some("") => return Err(Refusal { detail: Some("the form cannot be read".into()), ..Reason::Encoded.into() }),
        Some(form) => json = Json::parse(form),
        None => {}
    }
    if is_request {
        operations::judge(path, [query.root(), json.root()], other_text)?;
    }
    let search = route.search(Side::Request, if is_request { "the field" } else { "the input's field" });
    let (mut numbered, mut turns) = (None, 0);
    if route.level == Level::Model {
        search.fields(json.root())?;
        let is_plain_text = matches!(text, std::borrow::Cow::Borrowed(_)) && !text.starts_with('\u{feff}');
        let api = Api::of(path).filter(|_| is_plain_text).ok_or(Reason::OtherEndpoint)?;
        prompt::judge(api, json.root())?;
        (numbered, turns) =
            (prompt::with_calls_numbered(&text, json.root()), api.turns(json.root()).items().count() as u32);
    } else if asked.key.is_none() {
        search.body(json.root())?;
    }
    let matched = match route.rewrites {
        true => {
            let content = Content { body: numbered.as_deref().unwrap_or(content.body), ..*content };
            Some(matching::matched(&content, route.match_options(unicode)))
        }
        false => numbered.map(|body| Matched { body: body.into(), text_start: 0, typed: None }),
    };
    let text = match matched.as_ref().filter(|_| route.by_wording) {
        Some(matched) => matched.body.get(matched.text_start..).map(text_of).map(|it| topic_text(&it)),
        None if asked.key.is_some() => None,
        None => typed_text(json.root(), is_request, route).or_else(|| typed_text(query.root(), true, route)),
    };
    let text = text.filter(|text| !text.is_empty());
    // If the person's text was not found, it may be in the URL's query, so the topic includes the query. A route that
    // rewrites its requests already has the query in the body's digest.
    let url = if text.is_some() || route.rewrites { path } else { without_origin(content.url) };
    Ok(JudgedBody {
        is_regenerate: json.root().field("trigger").word().starts_with("regenerate-"),
        matched,
        topic: Topic { place: [&asked.name, url].concat(), text, turns },
    })
}

fn typed_text(root: Node, is_request: bool, route: &Route) -> Option<String> {
    let place = if is_request || root.is_object() { Place::Top } else { Place::Text };
    last_text(root, place, &Paths::new(&route.ignore, &[])).map(|text| topic_text(text.raw()))
}

fn topic_text(text: &str) -> String {
    let end = if text.len() > TOPIC_CHARACTERS { text.char_indices().nth(TOPIC_CHARACTERS) } else { None };
    end.and_then(|(end, _)| text.get(..end)).unwrap_or(text).into()
}

/// All of a cached function's key but its input.
fn function_head(name: &str, route: &Route) -> String {
    let (kind, quoted_name) = name.split_once(' ').unwrap_or_default();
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
    body: &[u8],
    route: &Route,
    mut others: Vec<(String, String)>,
    unicode: Unicode,
) -> Profile {
    let headers = asked.headers();
    if let Some(request) = &asked.request {
        for Keyed { name, value } in request.keyed(&headers, route) {
            let place = if name.starts_with(COOKIE) { "" } else { "header." };
            others.push(([place, &name].concat(), value.unwrap_or_default().into()));
        }
        others.push(("method".into(), request.method.clone()));
    }
    explain::profile(&asked.content(&headers, body), route.match_options(unicode), &others, route.level == Level::Model)
}

impl RawQuestion {
    fn headers(&self) -> Headers<'_> {
        Headers::parse(self.request.as_ref().map_or("", |it| &it.headers))
    }

    fn content<'a>(&'a self, headers: &Headers<'a>, body: &'a [u8]) -> Content<'a> {
        // What `key` gave is no form, whatever the request's type.
        let (content_type, body) = self.key.as_ref().map_or((headers.value("content-type"), body), |key| ("", key));
        Content { url: self.request.as_ref().map_or("", |it| &it.url), content_type, body }
    }
}
