//! Model calls that the gate sees being made. The app may send their text alone, with no trace of how they ended.

use super::failure;
use super::stop::Stops;
use super::tools::Tools;
use super::usage::Usage;
use crate::history::Side;
use crate::json::Json;
use crate::reason::{Reason, Refusal};
use crate::route::Route;
use crate::text::text_of;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// What a library has told the gate. `docs/caching.md` says which libraries do.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum ModelEvent {
    /// With the tool's name.
    ToolRan,
    /// With the name of the setting that identifies the thread.
    ThreadContinued,
    /// A model has stopped, and its agent may go on with a tool. With what the model's API said of that, as JSON.
    StepEnded,
    /// Like `StepEnded`, but the whole call is over, so no tool can follow.
    CallEnded,
    /// A model or a tool threw or reported an error.
    Failed,
    /// A call was aborted, or waits for a person.
    Stopped,
}

/// What a watched call wrote before it ended well.
#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ModelText {
    pub text: String,
    pub is_streamed: bool,
}

#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ModelProgress {
    pub has_stopped_well: bool,
    /// Present if a model has stopped.
    pub usage: Option<Usage>,
}

/// The error is why the answer must not be stored.
pub fn judge_model_event(event: ModelEvent, about: &str, route: &Route) -> Result<ModelProgress, Refusal> {
    let json = Json::parse(about);
    let has_stopped_well = match event {
        ModelEvent::ToolRan => Tools::new(route).named(about).only_read().map(|()| false),
        ModelEvent::ThreadContinued => route.search(Side::Answer, "the model call's").refuse(about).map(|_| false),
        ModelEvent::StepEnded => {
            failure::judge_fields(json.root(), 0)?;
            // OpenAI's Responses have a status, and no stop reason.
            Ok(Stops::of_step(json.root())? || json.root().field("status").word() == "completed")
        }
        ModelEvent::CallEnded => Ok(Stops::of_call(json.root())?),
        ModelEvent::Failed => Err(ended_badly(Reason::AnswerError)),
        ModelEvent::Stopped => Err(ended_badly(Reason::Unfinished)),
    }?;
    let usage = matches!(event, ModelEvent::StepEnded | ModelEvent::CallEnded).then(|| Usage::of(json.root()));
    Ok(ModelProgress { has_stopped_well, usage })
}

pub fn ended_badly(reason: Reason) -> Refusal {
    Refusal { detail: Some("a watched model call or one of its tools did not end well".into()), ..reason.into() }
}

/// Whether a body holds all the text that a watched model wrote. If it does not, the app may have failed after its
/// model ended, or the call may have been for another step, such as rewriting the question. `found` is the text that
/// the judge found in the body.
pub fn is_all_sent(texts: &[ModelText], body: &[u8], found: &str) -> bool {
    let mut texts = texts.iter().filter(|it| letters(&it.text).next().is_some());
    match (texts.clone().rfind(|it| it.is_streamed), texts.next_back()) {
        // Frames, escapes and markup may stand between any two letters.
        (Some(ModelText { text, .. }), _) => [found, &text_of(body)].into_iter().any(|sent| {
            let mut sent = letters(sent);
            letters(text).all(|letter| sent.any(|it| it == letter))
        }),
        (None, Some(ModelText { text, .. })) => {
            let mut sent = letters(found).rev();
            letters(text).rev().all(|letter| sent.next() == Some(letter))
        }
        (None, None) => false,
    }
}

/// The letters and digits of a text. Digits count because an answer may end in a number, or be only a number.
fn letters(text: &str) -> impl DoubleEndedIterator<Item = char> {
    text.chars().filter(|it| it.is_alphanumeric()).map(|it| it.to_ascii_lowercase())
}
