//! The messages of LangChain and the pauses of LangGraph, wherever a graph's state or a stream mode puts them.

use super::stop::Stops;
use super::text::Text;
use super::tools::Tools;
use crate::json::Node;
use crate::reason::Reason;

/// Enough for `[namespace, mode, {node: {messages: [message]}}]` inside an envelope.
const DEPTH: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Human,
    Ai,
    Tool,
}

/// What the messages of one record add to the reading of its answer.
pub struct Messages<'a, 'b> {
    pub text: &'a mut Text,
    pub tools: &'a mut Tools<'b>,
    /// Whether the last message is one at which the model stopped well.
    pub has_stopped: bool,
}

impl Messages<'_, '_> {
    pub fn find(&mut self, node: Node, depth: usize) -> Result<(), Reason> {
        if depth > DEPTH || !(node.is_object() || node.is_array()) {
            return Ok(());
        }
        if let Some((role, fields)) = message(node) {
            // As in `{node: {messages: [message]}}`, where a graph reports what each of its nodes has added.
            self.tools.are_shown |= depth >= 3;
            return self.read(role, fields);
        }
        // A state repeats the turns that the request brought. This answer is what follows the person's last one.
        let is_human = |item: &Node| message(*item).is_some_and(|(role, _)| role == Role::Human);
        let earlier = node.items().enumerate().filter(|(_, item)| is_human(item)).last().map_or(0, |(at, _)| at);
        for (name, value) in node.members() {
            // `interruptBefore` gives an empty list.
            if name == "__interrupt__" {
                return Err(Reason::ToolCall);
            }
            self.find(value, depth + 1)?;
        }
        node.items().skip(earlier).try_for_each(|item| self.find(item, depth + 1))
    }

    fn read(&mut self, role: Role, fields: Node) -> Result<(), Reason> {
        self.has_stopped = false;
        match role {
            // A graph's state has the whole turn, from the question on.
            Role::Human => self.tools.are_shown = true,
            Role::Tool if fields.field("status").word() == "error" => return Err(Reason::AnswerError),
            Role::Tool => self.tools.returned(fields),
            Role::Ai => {
                let calls = fields.field("tool_calls");
                calls.items().for_each(|call| self.tools.called(call));
                let has_stopped = |name| Stops::of_step(fields.field(name));
                self.has_stopped =
                    (has_stopped("response_metadata")? | has_stopped("additional_kwargs")?) && !calls.is_set();
                self.text.is_needed |= !calls.is_set();
                let content = fields.field("content");
                let parts = content.items().map(|part| part.field("text"));
                parts.chain([content]).for_each(|text| self.text.listed.push_str(&text.word()));
            }
        }
        Ok(())
    }
}

pub fn is_message(node: Node) -> bool {
    message(node).is_some()
}

/// A message as `JSON.stringify` writes one, or in the plain form of LangGraph's server and of Python.
fn message(node: Node) -> Option<(Role, Node)> {
    let (kind, fields) = match node.field("lc").is_absent() {
        true => (node.field("type"), node),
        false => (node.field("id").items().last()?, node.field("kwargs")),
    };
    let role = match kind.word().trim_end_matches("Chunk") {
        "human" | "HumanMessage" => Role::Human,
        "ai" | "AIMessage" => Role::Ai,
        "tool" | "ToolMessage" if !fields.field("tool_call_id").is_absent() => Role::Tool,
        _ => return None,
    };
    (!fields.field("content").is_absent()).then_some((role, fields))
}
