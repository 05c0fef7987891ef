//! What the records of each API mean.
//!
//! A row is a kind of record, a path into it, and what a value there means. The kind is the record's
//! `type`, `event_type`, `event` or `object`, or else its event's name or its line's code; `*` stands
//! for any start or end. In a path, `[]` is each item of an array, and the empty path is the record.

use crate::reason::Reason::{self, *};
use Sign::*;

/// What a value at a row's path says about the answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    /// The format is known: this table lists every place where it has text, and an answer must have some text.
    Known,
    /// A stream of a [`Known`] format, which needs an [`Ends`] after this.
    Begins,
    Ends,
    /// A flag that is `true` on the last record alone.
    IsLast,
    /// As events, this format ends in `[DONE]`, so a client that hangs up before that may have missed something.
    NeedsDone,
    /// A good stop reason must come, for the `index` beside this value.
    NeedsStop,
    /// Like [`NeedsStop`], but the origin or a watched model call can vouch for an answer that has no stop reason.
    WantsStop,
    /// A stop reason under a name of the format's own.
    Stop,
    /// A status that must be `completed`.
    Completed,

    /// Text of the answer, or a list of [`Nested`] records.
    Text,
    /// An answer that is no text, such as an image.
    Media,
    /// There must be text, in the table or under a usual name.
    NeedsText,
    /// A record inside the record, with a kind of its own.
    Nested,
    /// A [`Nested`] record in OpenAI's `output`. It is a request to the client unless its kind is in [`OWN_OUTPUT`].
    Output,
    /// The `type` of a [`Nested`] record among an agent's steps. A call is of a tool that may write, unless it is in
    /// [`OWN_STEPS`].
    Step,
    /// The record is no part of the answer: reasoning, progress or a citation.
    Aside,
    /// The record carries the app's own data, so a `status` or an `error` in it says nothing of the answer.
    Quotes,

    /// A call of a tool. The client is being asked to run it, unless a [`Returns`] with its id follows.
    Calls,
    Returns,
    /// A call of a tool that the server has run.
    Ran,
    /// The outcome of a tool that the provider has run, which may state a failure.
    Outcome,
    /// The format has a record for each tool that the server runs.
    ShowsTools,

    /// If the value is set, the answer is not stored.
    Refuses(Reason),
    /// The answer's id resumes a conversation.
    Private,
}

/// The kinds of item in OpenAI's `output` that ask nothing of the client.
pub const OWN_OUTPUT: [&str; 10] = [
    "compaction",
    "additional_tools",
    "message",
    "reasoning",
    "file_search_call",
    "web_search_call",
    "code_interpreter_call",
    "image_generation_call",
    "mcp_call",
    "mcp_list_tools",
];

/// The tools that Gemini runs by itself.
pub const OWN_STEPS: [&str; 7] = [
    "google_search_call",
    "google_maps_call",
    "url_context_call",
    "file_search_call",
    "retrieval_call",
    "processing_call",
    "code_execution_call",
];

#[rustfmt::skip]
pub const ROWS: &[(&str, &str, &[Sign])] = &[
    // OpenAI's chat completions, and the many servers that speak them
    ("chat.completion*", "", &[Known, NeedsDone, NeedsStop]),
    ("*", "choices[].finish_reason", &[Known, NeedsDone]),
    ("*", "choices[].delta", &[Known, NeedsDone, NeedsStop, Nested]),
    ("*", "choices[].message", &[Known, NeedsDone, NeedsStop, Nested]),
    ("*", "choices[].delta.content", &[Text]),
    ("*", "choices[].message.content", &[Text]),
    ("*", "choices[].text", &[Text]),
    ("*", "refusal", &[Refuses(StoppedEarly)]),
    ("*", "audio", &[Media]),
    ("*", "images", &[Media]),
    // A forced tool call finishes with `stop`. Cohere and Ollama use the first name too.
    ("*", "tool_calls", &[Refuses(ToolCall)]),
    ("*", "function_call", &[Refuses(ToolCall)]),

    // OpenAI's Responses
    ("response", "status", &[Known, Private, Completed]),
    ("response", "output[]", &[Output]),
    ("response.*", "", &[Begins, Private]),
    ("response.completed", "", &[Ends]),
    ("response.completed", "response.status", &[Completed]),
    ("response.completed", "response.output[]", &[Output]),
    ("response.incomplete", "", &[Refuses(StoppedEarly)]),
    ("response.output_item.*", "item", &[Output]),
    ("response.output_text.delta", "delta", &[Text]),
    ("output_text", "text", &[Text]),
    ("refusal", "", &[Refuses(StoppedEarly)]),
    ("image_generation_call", "result", &[Media]),
    ("mcp_call", "", &[Ran]),

    // Anthropic
    ("message", "stop_reason", &[Known]),
    ("message", "content[]", &[Nested]),
    ("message_start", "", &[Begins, NeedsStop]),
    ("content_block_start", "content_block", &[Nested]),
    ("content_block_delta", "", &[Begins]),
    ("content_block_delta", "delta.text", &[Text]),
    ("message_stop", "", &[Ends]),
    ("text", "text", &[Text]),
    ("tool_use", "", &[Refuses(ToolCall)]),
    ("mcp_tool_use", "", &[Ran]),
    ("*_tool_result", "content.error_code", &[Refuses(AnswerError)]),

    // Gemini
    ("*", "candidates[].content.parts", &[Known]),
    ("*", "candidates[].content.role", &[Known]),
    ("*", "candidates[].finish_reason", &[Known]),
    ("*", "candidates[].content.parts[].text", &[Text]),
    ("*", "candidates[].content.parts[].inline_data", &[Media]),
    ("*", "candidates[].content.parts[].function_call", &[Refuses(ToolCall)]),
    ("*", "automatic_function_calling_history[].parts[].function_call", &[Ran]),
    ("*", "prompt_feedback", &[Known]),
    ("*", "prompt_feedback.block_reason", &[Refuses(StoppedEarly)]),

    // Gemini's interactions
    ("interaction", "status", &[Private, Completed, NeedsText]),
    ("*", "steps[].type", &[Step]),
    ("interaction", "outputs[].type", &[Step]),
    ("model_output", "content[]", &[Private, Nested]),
    ("thought", "", &[Aside, NeedsText]),
    ("interaction.created", "", &[Begins, Private]),
    ("step.start", "step.type", &[Step]),
    ("step.delta", "delta.text", &[Text]),
    ("interaction.completed", "interaction.status", &[Completed, Ends]),

    // Bedrock's Converse, and the events of its stream once an SDK has decoded them
    ("*", "output.message.role", &[Known, NeedsStop]),
    ("*", "output.message.content[].text", &[Text]),
    ("*", "output.message.content[].citations_content.content[].text", &[Text]),
    ("*", "output.message.content[].image", &[Media]),
    ("*", "output.message.content[].tool_use", &[Calls]),
    ("*", "message_start", &[Begins, NeedsStop]),
    ("*", "content_block_start.start.tool_use", &[Calls]),
    ("*", "content_block_delta", &[Begins]),
    ("*", "content_block_delta.delta.text", &[Text]),
    ("*", "message_stop", &[Ends]),
    ("*", "output.message.content[].tool_result", &[Outcome]),
    ("*", "content_block_start.start.tool_result", &[Outcome]),

    // Cohere, versions 2 and 1. The first three rows hold for Ollama's chat too.
    ("*", "message.role", &[NeedsText]),
    ("*", "message.content", &[Text]),
    ("*", "message.tool_calls", &[Refuses(ToolCall)]),
    ("*", "message.parts[]", &[Nested]),
    ("message-start", "", &[Begins, NeedsStop]),
    ("content-delta", "delta.message", &[Begins]),
    ("content-delta", "delta.message.content.text", &[Text]),
    ("tool-call-start", "", &[Refuses(ToolCall)]),
    ("message-end", "", &[Ends]),
    ("stream-start", "", &[Begins, NeedsStop]),
    ("text-generation", "text", &[Begins, Text]),
    ("tool-calls-*", "", &[Refuses(ToolCall)]),
    ("stream-end", "response.text", &[Text]),
    ("stream-end", "", &[Ends]),

    // Ollama and llama.cpp
    ("*", "done", &[IsLast]),
    ("*", "image", &[Media]),
    ("*", "stop", &[IsLast]),
    ("*", "stopped_limit", &[Refuses(StoppedEarly)]),

    // AG-UI
    ("RUN_STARTED", "", &[Begins, ShowsTools]),
    ("TEXT_MESSAGE_*", "delta", &[Begins, Text]),
    ("TOOL_CALL_START", "", &[Calls]),
    ("TOOL_CALL_CHUNK", "", &[Calls]),
    ("TOOL_CALL_RESULT", "", &[Returns, Quotes]),
    ("RUN_FINISHED", "", &[Ends]),
    ("RUN_FINISHED", "outcome.interrupts", &[Refuses(ToolCall)]),
    ("RUN_FINISHED", "outcome.pending_tool_call_ids", &[Refuses(ToolCall)]),
    ("*_SNAPSHOT", "", &[Quotes]),

    // The AI SDK's UI message stream. An app's own stream may well have `start` and `finish`, so those prove nothing.
    ("start-step", "", &[Begins, NeedsDone, ShowsTools]),
    ("text-start", "", &[Begins, NeedsDone, WantsStop]),
    ("text-delta", "", &[Begins, NeedsDone, WantsStop]),
    ("text-delta", "delta", &[Text]),
    ("text-delta", "text", &[Text]),
    ("reasoning-start", "", &[Begins, NeedsDone]),
    ("source-url", "", &[Begins, NeedsDone]),
    ("source-document", "", &[Begins, NeedsDone]),
    ("file", "url", &[Media]),
    ("tool-input-start", "", &[Begins, NeedsDone, Calls]),
    ("tool-input-available", "", &[Begins, NeedsDone, Calls, Quotes]),
    ("tool-output-available", "", &[Returns, Quotes]),
    ("tool-output-available", "output.error", &[Refuses(AnswerError)]),
    ("tool-output-available", "output.is_error", &[Refuses(AnswerError)]),
    ("tool-approval-request", "", &[Refuses(ToolCall)]),
    ("tool-output-denied", "", &[Refuses(ToolCall)]),
    ("data-*", "", &[Quotes]),
    ("abort", "", &[Refuses(Unfinished)]),
    // A step may end in a tool call. The reason that counts is the message's.
    ("finish-step", "", &[Quotes, Aside]),
    ("finish", "", &[Ends]),
    // The result of `generateText`, and that of Mastra's `generate`
    ("*", "steps[].finish_reason", &[ShowsTools]),
    ("*", "steps[].content[].tool_name", &[Step]),
    ("tool-result", "", &[Quotes]),

    // Mastra's streams
    ("text-delta", "payload.text", &[Text]),
    ("tool-result", "payload.is_error", &[Refuses(AnswerError)]),
    ("step-start", "", &[Quotes, Aside, ShowsTools]),
    ("step-finish", "", &[Quotes, Aside]),
    ("finish", "payload.step_result.reason", &[Stop]),

    // The data stream of AI SDK 4
    ("0:", "", &[Begins, Text]),
    ("3:", "", &[Refuses(AnswerError)]),
    ("9:", "", &[Begins, Calls, Quotes]),
    ("a:", "", &[Returns, Quotes]),
    ("a:", "result.error", &[Refuses(AnswerError)]),
    ("b:", "", &[Begins, Calls]),
    ("d:", "", &[Ends]),
    ("e:", "", &[Quotes, Aside]),
    ("f:", "", &[Begins, ShowsTools]),
    ("g:", "", &[Begins]),
    ("h:", "", &[Quotes, Aside]),
    ("k:", "", &[Media]),

    // Dify's workflows
    ("workflow_started", "", &[Begins]),
    ("text_chunk", "data.text", &[Text]),
    ("message", "answer", &[Text]),
    ("workflow_finished", "data.outputs", &[Media]),
    ("workflow_finished", "", &[Ends]),

    // What apps usually call these things in formats of their own
    ("*reasoning*", "", &[Aside, NeedsText]),
    ("*thinking*", "", &[Aside, NeedsText]),
    ("*source*", "", &[Aside, Quotes]),
    ("*citation*", "", &[Aside, Quotes]),
    ("*reference*", "", &[Aside, Quotes]),
    ("token", "data", &[Text, NeedsText]),
    ("finish", "reason", &[Stop]),
    ("status", "", &[Aside]),
    ("progress", "", &[Aside]),
    ("ping", "", &[Aside]),
    ("tool_call", "", &[Ran]),
    ("tool-call", "", &[Ran]),
    ("*tool_start", "", &[Ran]),
];

/// Whether a record's kind fits the pattern of a row.
pub fn is_of_kind(kind: &str, pattern: &str) -> bool {
    match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (None, None) => kind == pattern,
        (None, Some(start)) => kind.starts_with(start),
        (Some(end), None) => kind.ends_with(end),
        (Some(rest), Some(_)) => {
            let middle = rest.strip_suffix('*').unwrap_or(rest).as_bytes();
            middle.is_empty() || kind.as_bytes().windows(middle.len()).any(|it| it.eq_ignore_ascii_case(middle))
        }
    }
}
