//! What to change when a route never hits. The gate reuses nothing that it is unsure of, so no such miss may be silent.
//! `mayread report` prints these same texts.
//!
//! People paste what they are told to, so a line to paste must be safe without thought. Where a remedy rests on
//! something that the gate cannot know, such as whether a tool writes, the advice names the cause and gives no line.

use crate::gate::admit::NotShared;
use crate::gate::keys::Level;
use crate::json::spelling::{Names, names};
use crate::json::write::quote;

use crate::reason::Reason;
use serde::Deserialize;
use tsify::Tsify;

/// Fields that hold a conversation's earlier turns, which do shape the answer.
const TURNS: Names = names!(messages contents input history chat_history);
/// Headers that rightly differ from one client to the next, so a difference in them gets no advice.
const NEGOTIATED: [&str; 3] = ["accept", "accept-language", "content-type"];

/// Whose settings the advice speaks of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    #[default]
    Library,
    Proxy,
}

/// What became of a request that did not hit.
#[derive(Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct Missed {
    pub dialect: Dialect,
    pub level: Level,
    /// Why it bypassed the cache or was not stored, or else why it missed.
    pub reason: Option<Reason>,
    /// The field, header or tool that the reason is about.
    pub name: Option<String>,
    /// Whether the origin said what its sources are, even if it had none.
    pub has_receipt: bool,
    pub not_shared: Option<NotShared>,
    /// Whether the app already caches its model calls. If so, the advice does not suggest that.
    pub has_model_level: bool,
    /// If it was stored: what set it apart from a recent request, as in `nearMiss`.
    pub differs: Vec<String>,
    pub is_new_each_time: bool,
    pub is_same_question: bool,
    pub is_label: bool,
}

/// The cause and its remedy, if a setting or a line of code would mend it. Requests with one cause get the same text.
pub fn advise(missed: &Missed) -> Option<String> {
    if missed.differs.is_empty() { for_reason(missed, missed.dialect) } else { for_differences(missed, missed.dialect) }
}

fn for_reason(missed: &Missed, dialect: Dialect) -> Option<String> {
    let by = |library: &'static str, proxy: &'static str| if dialect == Dialect::Proxy { proxy } else { library };
    let name = missed.name.as_deref().unwrap_or_default();
    let shown = quoted(name);
    let parts: &[&str] = match missed.reason? {
        Reason::ServerHistory if missed.level == Level::Model => {
            &[&shown, " names a conversation that the provider holds. Send the earlier turns in the request instead."]
        }
        Reason::ServerHistory => &[
            &shown,
            " names a conversation that the server holds, and a hit would neither read its turns nor save this one. ",
            by(
                match missed.has_model_level {
                    true => "The model's calls are cached all the same.",
                    false => {
                        "Cache the model's calls with gate.modelFetch, or the step that only reads, with the turns as its argument."
                    }
                },
                "Put the proxy in front of the model, with MODEL_URL, or cache a route that is sent the earlier turns.",
            ),
        ],
        Reason::ManyOperations => &[
            "one URL serves many operations, and some may write. Cache the step that only reads, ",
            by("with gate.wrap or gate.stream.", "on a route of its own."),
        ],
        Reason::ToolRan if !name.is_empty() && missed.has_model_level => {
            &["the tool ", &shown, " ran, and a hit would skip it. The model's calls are cached all the same."]
        }
        Reason::ToolRan if !name.is_empty() => &[
            "the tool ",
            &shown,
            " ran, and a hit would skip it. ",
            by("gate.modelFetch", "The proxy in front of the model, with MODEL_URL,"),
            " saves the model's calls and still lets every tool run. See Tools in docs/caching.md.",
        ],
        Reason::EndUnknown => &[
            "its stream closes without saying that the answer is whole. After the model has ended well, and in no other case, ",
            "send a last record such as {\"done\":true}",
            by(", or call context.complete(). With LangChain, import 'mayread/langchain'.", "."),
        ],
        Reason::Unfinished => &[
            "its answers stop before their format's last event, or with a stop reason that is not known to be good. ",
            "Pass on all that the model sends, such as the AI SDK's finish with its reason.",
        ],
        Reason::StoppedEarly => &["a token limit or a filter ends its answers. If it is the limit, raise that."],
        Reason::NoSources if !missed.has_receipt => &[
            "its answers name no source, so none can be checked. If they use documents, ",
            by(
                "pass their ids through context.filter, or to context.used.",
                "send Mayread-Receipt, or set \"receipt\" on its route in ROUTES. If not, set \"cache\": false there.",
            ),
        ],
        Reason::VersionUnknown => &[
            "its sources have versions, and its receipt has none. ",
            by("Give filter the option version, or give used { id, version }.", "List each source as { id, version }."),
        ],
        Reason::VersionUnchecked => &[
            "its sources have versions that nothing can check. ",
            by("Have authorize give { id, version }, or add a catalog.", "Have the engine give { id, version }."),
        ],
        Reason::Vary if name == "*" => &["it sends Vary: *, which says that no two requests have the same answer."],
        Reason::Vary => &[
            "its Vary names ",
            &shown,
            ". To give each value answers of its own, ",
            &add("vary", &[name], dialect),
            ".",
        ],
        // With no name, the origin called `noStore()` or said so in its receipt, and meant it.
        Reason::NoStore if !name.is_empty() => {
            &["it sends Cache-Control: no-store, which the gate obeys. The gate tells browsers not to store by itself."]
        }
        Reason::TtlZero if !name.is_empty() => &[
            "its cache headers give it no lifetime, which the gate obeys. The gate tells browsers not to store by itself.",
        ],
        Reason::ClientNoCache if missed.level == Level::Model => {
            &["the app asks for a new reply, with ", by("refresh or ", ""), "Cache-Control, which the gate obeys."]
        }
        Reason::ClientNoStore | Reason::ClientNoCache => {
            &["its clients ask for a new answer in Cache-Control, which the gate obeys."]
        }
        Reason::RequestTooLarge => {
            &["its requests are too long. ", by("Raise limits.requestBytes.", "Keep them under 1 MiB.")]
        }
        Reason::AnswerTooLarge => &["its answers are too long. Raise ", by("limits.answerBytes.", "ANSWER_BYTES.")],
        Reason::Encoded => &["a body is compressed in a way that the gate cannot read. Send it plain."],
        Reason::Binary => &["its answers are not UTF-8. Send them so, or with the Content-Type of their kind of file."],
        Reason::KeyFailed => &["its key function throws or gives no string. Have it give a string, or null."],
        Reason::ReceiptTrailer => &["its receipt is a trailer. Send it as a header, or let it follow in the stream."],
        Reason::ReceiptTooLarge => &["its receipts have more than 1,024 ids. Filter fewer candidates, or set a limit."],
        Reason::ReceiptLate => &["it names a source after its answer has ended. Await that work before the end."],
        Reason::ForeignCall => {
            &["an inner call is for another gate or principal. Use one gate, and pass context.principal on."]
        }
        Reason::TooManyGuards => &[
            "other calls allow its askers more than 1,024 ids within ten seconds, and each of those guards the answer. ",
            "Where no answer is made from a list, ask your authorizer about it, and not gate.filter.",
        ],
        Reason::ToolsUnseen => &[
            "it has the option tools, but the gate cannot see which tools run. ",
            by(
                "Give the model's SDK gate.modelFetch as its fetch.",
                "Have the back end send its tool calls in the stream.",
            ),
        ],
        Reason::ProviderTool => &[
            "the provider searches or runs a tool by itself, so one prompt may have another reply tomorrow. Nothing can mend that.",
        ],
        Reason::LinkedContent => &[
            "its prompts point to a URL, or to something that the provider holds. Put that content into the request. With Responses, set store: false.",
        ],
        Reason::InvalidJson if !name.is_empty() => {
            &[&shown, " is not JSON. Convert it to a string, a number, an array or a plain object."]
        }
        Reason::DuplicateName => {
            &["the gate already has another function of this name. Make each function once, under a name of its own."]
        }
        _ => return None,
    };
    Some(parts.concat())
}

/// Gives nothing if one of the differences is of a kind that rightly makes another answer.
fn for_differences(missed: &Missed, dialect: Dialect) -> Option<String> {
    let (mut labels, mut remedies) = (Vec::new(), Vec::new());
    for name in missed.differs.iter().map(String::as_str) {
        let (place, rest) = name.split_once('.').unwrap_or((name, ""));
        let remedy = match (place, missed.not_shared) {
            ("wording", _) if dialect == Dialect::Proxy => {
                "If letter case, spaces and closing punctuation do not matter, set MATCH=wording."
            }
            ("wording", _) => {
                "If letter case, spaces and closing punctuation do not matter, add match: 'wording' to its options."
            }
            ("reader", Some(NotShared::WithheldUnknown)) => {
                "To share an answer, its receipt must list what was withheld. Use filter, or send \"withheld\"."
            }
            ("reader", Some(NotShared::GroupsUnknown)) => "To share within groups, give each principal its groups.",
            ("body", _) if missed.level == Level::Model => {
                "Unless it is the documents that differ, a time or a person's name in the prompt is the usual reason. A tool can give those when the model needs them."
            }
            _ if missed.is_label && missed.is_new_each_time && missed.level == Level::Answer => {
                labels.push(rest);
                continue;
            }
            ("header", _) if NEGOTIATED.contains(&rest) => return None,
            ("body", _) if TURNS.has(rest.split('.').next().unwrap_or_default()) => return None,
            ("header" | "cookie" | "host" | "attributes" | "revisions" | "query" | "body", _)
                if missed.is_same_question && (missed.is_new_each_time || missed.is_label) =>
            {
                "The gate cannot know whether that shapes the answer, so each value has answers of its own. See The key in docs/caching.md."
            }
            _ => return None,
        };
        remedies.extend((!remedies.contains(&remedy)).then_some(remedy));
    }
    let ignore = [
        "That is new on every request, even seconds apart. If it only labels the request, ",
        &add("ignore", &labels, dialect),
        ".",
    ]
    .concat();
    remedies.extend((!labels.is_empty()).then_some(ignore.as_str()));
    let names: Vec<_> = missed.differs.iter().map(|name| quoted(name)).collect();
    Some(["requests that are otherwise alike differ in ", &names.join(" and "), ". ", &remedies.join(" ")].concat())
}

/// How to add names to an option that is a list.
fn add(option: &str, names: &[&str], dialect: Dialect) -> String {
    let list = names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    match (dialect, option) {
        (Dialect::Proxy, "vary") => ["add ", &list, " to VARY_HEADERS"].concat(),
        (Dialect::Proxy, _) => ["add ", &list, " to IGNORE"].concat(),
        _ => ["add ", option, ": [", &list, "] to its options"].concat(),
    }
}

/// A name is a client's or a model's text, so it is written as a JSON string.
fn quoted(name: &str) -> String {
    let mut json = Vec::new();
    quote(&mut json, &crate::text::shown(name));
    String::from_utf8(json).unwrap_or_default()
}
