//! What to change when a route never hits. The gate reuses nothing that it is unsure of, so no such miss may be silent.

use crate::gate::admit::NotShared;
use crate::http::keyed::COOKIE;
use crate::json::spelling::{Names, names, words};
use crate::json::write::quote;
use crate::reason::Reason;
use serde::Deserialize;
use tsify::Tsify;

/// Fields that hold a conversation's earlier turns, which do shape the answer.
const TURNS: Names = names!(messages contents input history chat_history);
/// The last word of a field that is new with every request.
const ONE_REQUEST: Names = names!(id uuid nonce ts timestamp time now at);
/// People differ in these for good reasons.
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
    /// Why it bypassed the cache or was not stored, or else why it missed.
    pub reason: Option<Reason>,
    /// The field, header or tool that the reason is about.
    pub name: Option<String>,
    /// Whether the origin said what its sources are, even if it had none.
    pub has_receipt: bool,
    pub not_shared: Option<NotShared>,
    /// If it was stored: what set it apart from a recent request, as in `nearMiss`.
    pub differs: Vec<String>,
    /// Whether those two had one question, in a place where the gate knows to look.
    pub has_same_question: bool,
}

/// The cause and its remedy, if a setting or a line of code would mend it. Requests with one cause get the same text.
pub fn advise(missed: &Missed) -> Option<String> {
    if missed.differs.is_empty() { for_reason(missed, missed.dialect) } else { for_differences(missed, missed.dialect) }
}

fn for_reason(missed: &Missed, dialect: Dialect) -> Option<String> {
    let by = |library: &'static str, proxy: &'static str| if dialect == Dialect::Proxy { proxy } else { library };
    let name = missed.name.as_deref().unwrap_or_default();
    let (shown, ignore) = (quoted(name), add("ignore", &[name], dialect));
    let parts: &[&str] = match missed.reason? {
        Reason::ServerHistory => &[
            &shown,
            " names a conversation that the server holds. If the server neither loads nor saves turns by it, ",
            &ignore,
            ". Otherwise cache the step that only reads, and give it the history as an argument.",
        ],
        Reason::ManyOperations => &[
            "one URL serves many operations, and some may write. Cache the step that only reads, ",
            by("with gate.wrap or gate.stream.", "on a route of its own."),
        ],
        Reason::ToolRan if !name.is_empty() => &[
            "the tool ",
            &shown,
            " ran, and a hit would skip it. If it only reads, ",
            &add("tools", &[name], dialect),
            ".",
        ],
        Reason::EndUnknown => &[
            "its stream closes without saying that the answer is whole. Send a last record such as {\"done\":true}, or ",
            by(
                "call context.complete() once all is written. With LangChain, import 'mayread/langchain'.",
                "if this back end reports every failure in a record or by breaking the connection, set \"endsOnClose\": true on its route in ROUTES.",
            ),
        ],
        Reason::Unfinished => &[
            "its answers stop before their format's last event, or with a stop reason that is not known to be good. ",
            "Pass on all that the model sends, such as the AI SDK's finish with its reason, or its text alone.",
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
            by("Have authorize give { id, version }, or add a catalog. ", "Have the engine give { id, version }. "),
            "Or leave the versions out, if an answer may outlive an edit until its TTL ends.",
        ],
        Reason::Vary if name == "*" => &["it sends Vary: *. If the request alone decides the answer, remove that."],
        Reason::Vary => &[
            "its Vary names ",
            &shown,
            ". If that header shapes the answer, ",
            &add("vary", &[name], dialect),
            ". If not, ",
            &ignore,
            ".",
        ],
        // With no name, the origin called `noStore()` or said so in its receipt, and meant it.
        Reason::NoStore if !name.is_empty() => {
            &["it sends Cache-Control: no-store. If that is meant for browsers, remove it: the gate adds its own."]
        }
        Reason::TtlZero if !name.is_empty() => &[
            "its cache headers give it no lifetime. If they are meant for browsers, remove them: the gate adds its own.",
        ],
        Reason::ClientNoStore | Reason::ClientNoCache => {
            &["its clients ask for a new answer in Cache-Control. If they need none, have them leave that header out."]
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
        Reason::InvalidJson => &[&shown, " is not JSON. Convert it to a string, a number, an array or a plain object."],
        Reason::DuplicateName => {
            &["the gate already has another function of this name. Make each function once, under a name of its own."]
        }
        _ => return None,
    };
    Some(parts.concat())
}

/// Gives nothing if one of the differences is of a kind that rightly makes another answer.
fn for_differences(missed: &Missed, dialect: Dialect) -> Option<String> {
    let (mut ignorable, mut remedies) = (Vec::new(), Vec::new());
    for name in missed.differs.iter().map(String::as_str) {
        let (place, rest) = name.split_once('.').unwrap_or((name, ""));
        let is_per_request = words(rest).last().is_none_or(|word| ONE_REQUEST.has(word));
        let is_setting = missed.has_same_question && !TURNS.has(rest.split('.').next().unwrap_or_default());
        match (place, missed.not_shared) {
            ("header", _) if !NEGOTIATED.contains(&rest) => ignorable.push(rest),
            ("cookie" | "host", _) => ignorable.push(name),
            ("body" | "query", _) if !rest.is_empty() && (is_per_request || is_setting) => ignorable.push(rest),
            ("attributes", _) => remedies.push(
                ["If ", &quoted(rest), " does not shape the answer, keep it out of the principal's attributes."]
                    .concat(),
            ),
            ("revisions", _) => remedies.push("Give revisions that change only when answers should.".into()),
            ("wording", _) => remedies.push(match dialect {
                Dialect::Proxy => {
                    "If letter case, spaces and closing punctuation do not matter, set MATCH=wording.".into()
                }
                _ => {
                    "If letter case, spaces and closing punctuation do not matter, add match: 'wording' to its options."
                        .into()
                }
            }),
            ("reader", Some(NotShared::WithheldUnknown)) => remedies.push(
                "To share an answer, its receipt must list what was withheld. Use filter, or send \"withheld\".".into(),
            ),
            ("reader", Some(NotShared::GroupsUnknown)) => {
                remedies.push("To share within groups, give each principal its groups.".into())
            }
            _ => return None,
        }
    }
    if !ignorable.is_empty() {
        let condition = match ignorable.iter().all(|name| name.starts_with(COOKIE)) {
            true => "If such a cookie only says who asks, ",
            false => "If that does not shape the answer, ",
        };
        remedies.push([condition, &add("ignore", &ignorable, dialect), "."].concat());
    }
    let names: Vec<_> = missed.differs.iter().map(|name| quoted(name)).collect();
    Some(["requests that are otherwise alike differ in ", &names.join(" and "), ". ", &remedies.join(" ")].concat())
}

/// How to add names to an option that is a list.
fn add(option: &str, names: &[&str], dialect: Dialect) -> String {
    let list = names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    match (dialect, option) {
        (Dialect::Proxy, "tools") => ["add \"tools\": [", &list, "] to its route in ROUTES"].concat(),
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
