//! The tools that an answer called. A hit runs none of them, and cannot ask the client to.

use crate::ids::Ids;
use crate::json::Node;
use crate::reason::{Reason, Refusal};
use crate::route::Route;
use crate::text::shown;

pub struct Tools<'a> {
    /// The user's list of the tools that only read.
    read_only: &'a [String],
    /// Whether the body is of a kind that shows each tool that the server runs. A model's own last reply shows none.
    pub are_shown: bool,
    /// The ids of calls, of calls whose tool is harmless, and of results.
    called: Vec<String>,
    harmless: Vec<String>,
    returned: Vec<String>,
    /// The name of a tool that may write.
    writing: Option<String>,
}

impl<'a> Tools<'a> {
    pub fn new(route: &'a Route) -> Self {
        Self {
            read_only: route.tools.as_deref().unwrap_or_default(),
            are_shown: false,
            called: Vec::new(),
            harmless: Vec::new(),
            returned: Vec::new(),
            writing: None,
        }
    }

    /// Records the call of a tool, which a result has to follow.
    pub fn called(&mut self, call: Node) {
        let (id, name) = (id_of(call), name_of(call));
        // The model's provider has tools of its own, such as a web search. A dynamic one is the app's, through MCP.
        let by_provider = call.field("provider_executed").boolean() == Some(true);
        if (by_provider && call.field("dynamic").boolean() != Some(true))
            || call.field("type").word() == "server_tool_use"
        {
            return self.harmless.push(id);
        }
        if !name.is_empty() {
            self.ran(call);
            self.harmless.push(id.clone());
        }
        // A chunk that continues an earlier call may have neither an id nor a name.
        if !(id.is_empty() && name.is_empty()) {
            self.called.push(id);
        }
    }

    pub fn returned(&mut self, result: Node) {
        self.returned.push(id_of(result));
    }

    /// Records a tool that the server has run.
    pub fn ran(&mut self, call: Node) {
        self.named(&name_of(call));
    }

    /// The same, by its name.
    pub fn named(&mut self, name: &str) -> &Self {
        self.are_shown = true;
        if !self.read_only.iter().any(|it| it == name) {
            self.writing.get_or_insert(name.into());
        }
        self
    }

    /// Whether a call has no result, and so is for the client to run.
    pub fn asks_the_client(&self) -> bool {
        !is_within(&self.called, &self.returned)
    }

    /// Refuses the answer if the server ran a tool that the user has not listed as reading.
    pub fn only_read(&self) -> Result<(), Refusal> {
        // After an approval, a stream has a tool's result and not its name.
        let unnamed = (!is_within(&self.returned, &self.harmless)).then_some("");
        let Some(name) = self.writing.as_deref().or(unnamed) else { return Ok(()) };
        let detail = ["the server ran the tool \"", &shown(name), "\", which the option tools does not list"].concat();
        Err(Refusal { reason: Reason::ToolRan, detail: Some(detail), name: Some(shown(name)) })
    }
}

fn is_within(ids: &[String], others: &[String]) -> bool {
    let others: Ids = others.iter().map(String::as_str).collect();
    ids.iter().all(|id| others.contains(id))
}

fn id_of(call: Node) -> String {
    first_word(call, &["tool_call_id", "tool_use_id", "id"])
}

fn name_of(call: Node) -> String {
    first_word(call, &["tool_name", "tool_call_name", "name", "tool"])
}

fn first_word(call: Node, names: &[&str]) -> String {
    // Mastra has them in a `payload`.
    let call = Some(call.field("payload")).filter(|it| it.is_object()).unwrap_or(call);
    names.iter().find_map(|name| call.field(name).text()).unwrap_or_default().into_owned()
}
