//! Conversations that the server holds. Their earlier turns add sources that no receipt lists, and
//! an answer that hands one out would let its next reader continue another's.

use crate::json::Node;
use crate::json::spelling::{Names, ends_like, names, words};
use crate::reason::{Reason, Refusal};
use crate::text::{end_of, shown};

/// A name with one of these words, such as `threadId` or `chat_slug`, stands for history that the server holds. The
/// exceptions are names with one of [`SETTINGS`] after that word, and names that end in one of [`TURNS`].
const WORDS: Names =
    names!(conversation convo conv session sess thread chat dialog dialogue discussion container checkpoint);
/// As in `chatModel` or `chatModelId`.
const SETTINGS: Names = names!(
    model mode type style settings options config template language lang locale temperature count limit size duration timeout
);
/// Last words that name the text itself and not a handle to it, as in `chat_history` or `chatInput`.
const TURNS: Names =
    names!(input prompt query question message messages text history summary answer response completion);
/// These words have other meanings too, so they count only right before one of [`IDS`], as in `previous_response_id`.
const KINDS: Names = names!(
    interaction previous_response prev_response last_event context memory parent_message previous_message parent_run
);
/// In a request these resume a run. In an answer they are the bookkeeping of the run that made it.
const KINDS_IN_REQUESTS: Names = names!(task invocation execution);
const IDS: Names = names!(id uid uuid guid identifier);
const HANDLES: Names = names!(slug key ref handle token number);
/// Whatever their value: the names by which LangGraph, Mastra, A2A, MCP, Flowise and the model APIs go on with a run.
const RESUMING: Names = names!(
    command_resume resume_data memory_resource reference_task_ids request_state input_responses human_input
    continuation_token resumption_token thread_type
);
/// A cookie such as `session_id` is taken for a sign-in. It counts as history only with one of these words too, as in
/// `chat_session`.
const TALK: Names = names!(conversation convo conv thread chat dialog);

/// Where a search looks, since the same name means less in some places than in others.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Request,
    Cookie,
    Answer,
}

/// A search for history in one place of a request or an answer.
pub struct HistorySearch<'a> {
    pub side: Side,
    /// What a decision calls this place, such as `the header`.
    pub place: &'static str,
    /// Names and dotted paths, in lower case. A path covers all that lies under it.
    pub ignore: &'a [String],
    /// A model's API names history at the top of a body. Further down are the app's own schemas and labels.
    pub is_shallow: bool,
}

/// Whether a search came across a name of history that `ignore` lists.
pub type HasIgnoredHistory = bool;

impl HistorySearch<'_> {
    /// Searches one name, such as a header's.
    pub fn name(&self, name: &str) -> Result<HasIgnoredHistory, Refusal> {
        let is_sign_in = self.side == Side::Cookie
            && name.to_ascii_lowercase().contains("sess")
            && !words(name).any(|word| TALK.has(word));
        if !is_sign_in && (self.is_id(name) || word_of_history(name).is_some()) { self.refuse(name) } else { Ok(false) }
    }

    /// Searches a record of an answer, which may also hand out an id under its event's name or its `type`.
    pub fn record(&self, event: &str, json: Node) -> Result<HasIgnoredHistory, Refusal> {
        // An event named `thread` or `thread_id` hands out an id. One named `chat` or `thread.message.delta` usually
        // just carries text.
        let is_id =
            |name| self.is_id(name) || (word_of_history(name) == Some(Word::Last) && ends_like(name, "chat").is_none());
        let kind = json.field("type").word();
        let named = [event, &kind].into_iter().find(|name| is_id(name));
        Ok(named.map_or(Ok(false), |name| self.refuse(name))? | self.fields(json)?)
    }

    /// Searches the fields of an object at any depth, but not inside arrays: what those hold is the
    /// client's own history, or citations. A path counts as a name, so `thread.id` is found too.
    pub fn fields(&self, json: Node) -> Result<HasIgnoredHistory, Refusal> {
        let mut ignored = false;
        let mut path = String::new();
        // No recursion, as the depth is the client's choice.
        let mut open = vec![(json.members(), 0)];
        while let Some((members, path_length)) = open.last_mut() {
            let Some((name, value)) = members.next() else {
                open.pop();
                continue;
            };
            path.truncate(*path_length);
            path.push_str(&name);
            // `thread: { slug }` says as much as `threadSlug`. The other fields of such an object may be any setting.
            let is_handle = HANDLES.has(&name) && word_of_history(&path).is_some();
            if !value.is_nothing() && (is_handle || self.is_id(&path) || stands_for_history(&name, value)) {
                ignored = self.refuse(&path)?;
            }
            if value.is_object() && !self.is_shallow {
                path.push('.');
                open.push((value.members(), path.len()));
            }
        }
        Ok(ignored)
    }

    /// Searches the body of a request, or the input of a cached function.
    pub fn body(&self, json: Node) -> Result<(), Refusal> {
        self.fields(json)?;
        // A chat of the AI SDK. Even with `messages`, the server may load earlier turns by its id, and saves this one.
        let has = |name| !json.field(name).is_nothing();
        if has("id") && ["messages", "message", "message_id", "trigger"].into_iter().any(has) {
            self.refuse("id")?;
        }
        // OpenAI's Responses name a container among their tools, and stored items among their input.
        let has_container = |tool: Node| {
            tool.field("container").is_text() || !tool.field("environment").field("container_id").is_nothing()
        };
        if json.field("tools").items().any(has_container) {
            self.refuse("tools.container")?;
        }
        let is_reference = |item: Node| {
            let is_bare = || item.members().all(|(name, value)| name == "id" || value.is_nothing());
            item.field("type").word() == "item_reference" || (item.field("id").is_text() && is_bare())
        };
        if json.field("input").items().any(is_reference) {
            self.refuse("input.id")?;
        }
        // An agent of Gemini keeps its files in an environment. Elsewhere the word is for `staging` and the like.
        if has("environment") && has("input") && (has("agent") || has("model")) {
            self.refuse("environment")?;
        }
        Ok(())
    }

    /// Refuses what was found under `path`, unless `ignore` covers it.
    pub fn refuse(&self, path: &str) -> Result<HasIgnoredHistory, Refusal> {
        let covers = |ignored: &String| match path.as_bytes().split_at_checked(ignored.len()) {
            Some((start, [] | [b'.', ..])) => start.eq_ignore_ascii_case(ignored.as_bytes()),
            _ => false,
        };
        if self.ignore.iter().any(covers) {
            return Ok(true);
        }
        let name = shown(path);
        let detail = [self.place, " \"", &name, "\" names history that the server holds"].concat();
        Err(Refusal { reason: Reason::ServerHistory, detail: Some(detail), name: Some(name) })
    }

    fn is_id(&self, name: &str) -> bool {
        let is_kind = |start| {
            WORDS.ends(start) || KINDS.ends(start) || (self.side == Side::Request && KINDS_IN_REQUESTS.ends(start))
        };
        let name = end_of(name);
        (IDS.ends(name) && IDS.list.iter().filter_map(|id| ends_like(name, id)).any(is_kind)) || RESUMING.ends(name)
    }
}

/// Where a name has one of [`WORDS`].
#[derive(PartialEq)]
enum Word {
    Last,
    Inside,
}

fn word_of_history(name: &str) -> Option<Word> {
    let (mut found, mut last) = (None, "");
    for word in words(end_of(name)) {
        found = if WORDS.has(word) {
            Some(Word::Last)
        } else {
            found.filter(|_| !SETTINGS.has(word)).map(|_| Word::Inside)
        };
        last = word;
    }
    found.filter(|_| !TURNS.has(last))
}

/// Whether a field such as `"thread": "a1b2"` holds a conversation's id, though its name has no `id` in it. A
/// `conversation` that is an array holds the turns themselves, and does not count.
fn stands_for_history(name: &str, value: Node) -> bool {
    let could_be_id = || match value.text() {
        Some(text) => !text.is_empty() && !text.contains(char::is_whitespace),
        None => value.raw().starts_with(|first: char| first.is_ascii_digit()),
    };
    word_of_history(name).is_some_and(|word| could_be_id() || (word == Word::Inside && !value.word().is_empty()))
        || (name.eq_ignore_ascii_case("conversation") && !value.is_array())
        // AG-UI's replies to an interrupt.
        || (name == "resume" && value.items().next().is_some())
}
