//! How many tokens a model read and wrote for an answer, where its records say so.

use super::failure::DEPTH;
use crate::json::Node;
use crate::json::spelling::{Names, names};
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// The objects in which the APIs put their counts, and those that lead to them.
const PLACES: Names = names!(
    usage usage_metadata token_usage total_usage tokens response message message_metadata metadata meta delta data interaction
);
const INPUT: Names =
    names!(prompt_tokens input_tokens prompt_token_count prompt_eval_count tokens_evaluated total_input_tokens);
const OUTPUT: Names = names!(
    completion_tokens output_tokens candidates_token_count eval_count tokens_predicted total_output_tokens
);
/// Anthropic counts cached tokens apart from the rest of its input.
const MORE_INPUT: Names = names!(cache_creation_input_tokens cache_read_input_tokens);
/// Gemini counts reasoning apart from the rest of its output.
const MORE_OUTPUT: Names = names!(thoughts_token_count);

/// A count that is absent is unknown, which is not 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct Usage {
    pub input_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
}

impl Usage {
    pub fn of(record: Node) -> Self {
        let mut usage = Self::default();
        usage.find(record, 0);
        usage
    }

    /// A stream's counts grow from one record to the next, so the highest is the whole.
    pub fn find(&mut self, record: Node, depth: usize) {
        record.items().filter(|_| depth == 0).for_each(|item| self.find(item, 1));
        let (mut own, mut more_input, mut more_output) = (Self::default(), 0u32, 0u32);
        for (name, value) in record.members() {
            match value.raw().parse::<u32>() {
                Ok(count) if INPUT.has(&name) => own.input_tokens = Some(count),
                Ok(count) if OUTPUT.has(&name) => own.output_tokens = Some(count),
                Ok(count) if MORE_INPUT.has(&name) => more_input = more_input.saturating_add(count),
                Ok(count) if MORE_OUTPUT.has(&name) => more_output = count,
                _ if value.is_object() && depth < DEPTH && PLACES.has(&name) => self.find(value, depth + 1),
                _ => {}
            }
        }
        self.input_tokens = self.input_tokens.max(own.input_tokens.map(|it| it.saturating_add(more_input)));
        self.output_tokens = self.output_tokens.max(own.output_tokens.map(|it| it.saturating_add(more_output)));
    }

    /// The sum over several calls. A count is unknown if any call lacks it, or if there was no call.
    pub fn total(calls: &[Self]) -> Self {
        let sum = |count: fn(&Self) -> Option<u32>| {
            calls.iter().map(count).reduce(|one, other| Some(one?.saturating_add(other?))).flatten()
        };
        Self { input_tokens: sum(|it| it.input_tokens), output_tokens: sum(|it| it.output_tokens) }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.max(other.input_tokens),
            output_tokens: self.output_tokens.max(other.output_tokens),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.or(other.input_tokens),
            output_tokens: self.output_tokens.or(other.output_tokens),
        }
    }
}
