//! Why a model stopped. Any word that is not known to be good keeps the answer out.

use crate::json::spelling::{Names, names};
use crate::json::{Node, spelt_like};
use crate::reason::Reason;
use std::cell::LazyCell;

const NAMES: Names = names!(finish_reason stop_reason done_reason stop_type completion_reason);
/// The arrays in which an API lists its answers. Any other may be of citations, or of earlier turns.
const ANSWERS: Names = names!(choices candidates generations results outputs);
/// OpenAI allows 128 choices.
const MAX_ANSWERS: usize = 128;

const GOOD: Names = names!(
    stop end_turn stop_sequence eos eos_token word complete completed finish finished stop_criteria_met
);
const NOT_YET: Names = names!(null not_finished);
const EARLY: Names = names!(
    length limit max_tokens max_output_tokens model_length model_context_window_exceeded content_filter tripwire
    content_filtered guardrail_intervened refusal safety recitation blocklist prohibited_content
);
const TOOL: Names = names!(tool_calls tool_call tool_use function_call);

/// For each answer that has begun, by its `index`, whether it has stopped well.
#[derive(Default)]
pub struct Stops {
    answers: Vec<Option<bool>>,
    /// How many good reasons have come.
    pub good: usize,
    /// Whether a stop to call a tool is a good one.
    may_call_tools: bool,
}

impl Stops {
    pub fn new(may_call_tools: bool) -> Self {
        Self { may_call_tools, ..Self::default() }
    }

    /// Whether a record says that a model has stopped well.
    pub fn of_call(record: Node) -> Result<bool, Reason> {
        let mut stops = Self::default();
        stops.find(record).map(|()| stops.good > 0)
    }

    /// The same for one step of an agent, which may stop to run a tool.
    pub fn of_step(record: Node) -> Result<bool, Reason> {
        Self::of_call(record).or_else(|reason| if reason == Reason::ToolCall { Ok(false) } else { Err(reason) })
    }

    /// Judges each stop reason in a record, at any depth of objects.
    pub fn find(&mut self, record: Node) -> Result<(), Reason> {
        let mut objects = vec![record];
        while let Some(object) = objects.pop() {
            // Noted once for each object, which may repeat a name any number of times.
            let mut stopped = None;
            let has_finish_reason = LazyCell::new(|| !object.field("finish_reason").is_absent());
            for (name, value) in object.members() {
                if NAMES.has(&name) {
                    // Beside a `finish_reason`, vLLM's `stop_reason` is the token or text that it stopped at.
                    if !(spelt_like(&name, "stop_reason") && *has_finish_reason) {
                        let verdict = is_good(value);
                        let is_wanted_call = self.may_call_tools && verdict == Err(Reason::ToolCall);
                        stopped = stopped.max(Some(is_wanted_call || verdict?));
                    }
                } else if value.is_object() {
                    objects.push(value);
                } else if value.is_array() && ANSWERS.has(&name) {
                    objects.extend(value.items().filter(|item| item.is_object()));
                }
                // A candidate of Gemini has no such field until it stops.
                if name == "content" && !value.field("parts").is_absent() {
                    stopped = stopped.max(Some(false));
                }
            }
            stopped.map_or(Ok(()), |stopped| self.note(object, stopped))?;
        }
        Ok(())
    }

    /// Records that the answer with this `index` has begun, and whether it has stopped well.
    pub fn note(&mut self, answer: Node, stopped: bool) -> Result<(), Reason> {
        let index: usize = answer.field("index").raw().parse().unwrap_or_default();
        self.good += usize::from(stopped);
        self.answers.resize(self.answers.len().max(index.saturating_add(1).min(MAX_ANSWERS)), None);
        *self.answers.get_mut(index).ok_or(Reason::Unfinished)?.get_or_insert(false) |= stopped;
        Ok(())
    }

    pub fn are_all_good(&self) -> bool {
        !self.answers.contains(&Some(false))
    }
}

/// `false` if the model has not stopped yet.
pub fn is_good(reason: Node) -> Result<bool, Reason> {
    let word = if reason.is_object() { reason.field("unified").word() } else { reason.word() };
    let is = |words: Names| words.has(&word);
    match reason.raw() {
        "null" | "\"\"" => Ok(false),
        _ if is(GOOD) || is(NOT_YET) => Ok(is(GOOD)),
        _ if is(EARLY) => Err(Reason::StoppedEarly),
        _ if is(TOOL) => Err(Reason::ToolCall),
        _ if spelt_like(&word, "error") => Err(Reason::AnswerError),
        _ => Err(Reason::Unfinished),
    }
}
