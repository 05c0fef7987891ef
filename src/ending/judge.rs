//! One pass over an answer's records.

use super::closing;
use super::failure::{self, DEPTH};
use super::formats::{OWN_OUTPUT, OWN_STEPS, Sign};
use super::kinds::{Kinds, PathStep};
use super::langchain::{self, Messages};
use super::stop::{self, Stops};
use super::text::Text;
use super::tools::Tools;
use crate::framing::{Framing, StreamRecord};
use crate::gate::keys::Level;
use crate::json::Node;
use crate::reason::{Reason, Refusal};
use crate::route::Route;

/// What a body that states no failure says of its end.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// Its format's last event, or a closing record.
    LastEvent,
    /// A good stop reason or complete JSON, after which a stream may still have had more to send.
    Stated,
    Unstated,
    /// The format's last event came, but without the stop reason that belongs in it.
    NoReason,
}

/// What the records so far have shown of an answer.
pub struct BodyJudge<'a> {
    framing: Framing,
    /// For a model's own reply. Its caller runs the tools that it asks for, after a hit too.
    may_call_tools: bool,
    has_records: bool,
    /// The format has a last record, which has not come.
    is_open: bool,
    is_pending: bool,
    needs_done: bool,
    has_done: bool,
    wants_stop: bool,
    /// As far as the records so far go. More text after an end undoes it.
    end: End,
    /// Whether the record that is being read is its format's last.
    is_last: bool,
    has_json_text: bool,
    /// Plain text came after text in JSON. It may be an error's message, with a closing record sent from a `finally`.
    is_mixed: bool,
    pub is_private: bool,
    kinds: Kinds,
    stops: Stops,
    pub text: Text,
    pub tools: Tools<'a>,
}

/// Where a record stands.
#[derive(Clone, Copy)]
enum RecordPlace {
    Top,
    /// In a body that is an array: Gemini's stream without events, or an app's list of anything.
    Item,
    /// Inside another record, at this depth.
    Nested(usize),
}

impl<'a> BodyJudge<'a> {
    pub fn new(framing: Framing, route: &'a Route) -> Self {
        Self {
            framing,
            may_call_tools: route.level == Level::Model,
            has_records: false,
            is_open: false,
            is_pending: false,
            needs_done: false,
            has_done: false,
            wants_stop: false,
            end: End::Unstated,
            is_last: false,
            has_json_text: false,
            is_mixed: false,
            is_private: false,
            kinds: Kinds::default(),
            stops: Stops::new(route.level == Level::Model),
            text: Text::default(),
            tools: Tools::new(route),
        }
    }

    /// `json` is the record's data, parsed. An error is final.
    pub fn record(&mut self, record: &StreamRecord, json: Node) -> Result<(), Reason> {
        failure::judge_word(record.name)?;
        if closing::is_marker(record.data) && self.framing.is_stream() {
            (self.has_done, self.end) = (true, End::LastEvent);
            return Ok(());
        }
        let (progress, good_stops) = (self.text.progress(), self.stops.good);
        (self.has_records, self.is_last) = (true, closing::is_ending(record.name) || closing::closes(json));
        self.is_pending = failure::is_pending(json, 0);
        let has_stopped =
            if json.is_absent() { self.plain_text(record).map(|()| false) } else { self.json(record, json) }?;
        let has_stopped = has_stopped || self.stops.good > good_stops;
        self.end = match self.framing {
            Framing::Json => End::Stated,
            // JSON with no line feed after it is one whole value. With a line feed, it may be the first line of many.
            Framing::Other if (json.is_object() || json.is_array()) && !record.data.ends_with('\n') => End::Stated,
            _ if self.is_last || (has_stopped && self.text.is_known) => End::LastEvent,
            _ if has_stopped => End::Stated,
            _ if self.text.progress() != progress => End::Unstated,
            _ => self.end,
        };
        Ok(())
    }

    /// Call this after the last record. Gives how the body ended, or a refusal if its records rule out storing it.
    pub fn verdict(&self) -> Result<End, Refusal> {
        if !self.may_call_tools && self.tools.asks_the_client() {
            return Err(Reason::ToolCall.into());
        }
        if !self.has_records || self.is_open || self.is_pending || !self.stops.are_all_good() {
            return Err(Reason::Unfinished.into());
        }
        if !self.may_call_tools {
            self.tools.only_read()?;
        }
        if self.text.is_blank() {
            return Err(Reason::EmptyAnswer.into());
        }
        // `[DONE]` is an event, so another framing cannot be expected to have it.
        let lacks_done = self.needs_done && !self.has_done && self.framing == Framing::Events;
        Ok(match self.end {
            _ if self.wants_stop && self.stops.good == 0 => End::NoReason,
            _ if self.is_mixed => End::Unstated,
            End::LastEvent if lacks_done => End::Stated,
            end => end,
        })
    }

    /// Whether a stop reason, or a record of a known format, has said that the model ended well.
    pub fn has_good_stop(&self) -> bool {
        self.stops.good > 0 || self.text.is_known
    }

    fn plain_text(&mut self, record: &StreamRecord) -> Result<(), Reason> {
        if !matches!(self.framing, Framing::Events | Framing::Other) {
            return Err(Reason::Unfinished);
        }
        if failure::is_plain_failure(record.data) {
            return Err(Reason::AnswerError);
        }
        if self.is_last || self.kinds.named(record.name).is_aside {
            return Ok(());
        }
        if self.has_json_text && record.data.starts_with('{') {
            return Err(Reason::Unfinished);
        }
        self.is_mixed |= self.has_json_text && record.name.is_empty() && !record.data.is_empty();
        self.is_last = self.framing == Framing::Other && closing::ends_in_marker(record.data);
        self.text.unlisted.push_str(record.data);
        Ok(())
    }

    /// Gives whether the record ends with a message of LangChain at which the model stopped well.
    fn json(&mut self, record: &StreamRecord, json: Node) -> Result<bool, Reason> {
        let earlier_text = self.text.length();
        if self.framing != Framing::Coded {
            let mut items = json.items().filter(|item| !langchain::is_message(*item));
            items.try_for_each(|item| self.read("", item, RecordPlace::Item))?;
        }
        self.read(record.name, json, RecordPlace::Top)?;
        self.has_json_text |= json.is_object() && self.text.length() > earlier_text;
        let mut messages = Messages { text: &mut self.text, tools: &mut self.tools, has_stopped: false };
        // Skip the search for LangChain's messages in a known format. It has many small records, which at most quote
        // them.
        if !messages.text.is_known {
            messages.find(json, 0)?;
        }
        Ok(messages.has_stopped)
    }

    fn read(&mut self, name: &str, record: Node, place: RecordPlace) -> Result<(), Reason> {
        let own_kind = ["type", "event_type", "event", "object"].into_iter().find_map(|it| record.field(it).text());
        let kind = own_kind.as_deref().filter(|_| self.framing != Framing::Coded).unwrap_or(name);
        let known = self.kinds.named(kind);
        let quotes = known.quotes;
        match place {
            // A batch of JSON-RPC or of GraphQL.
            RecordPlace::Item
                if record.field("error").is_object() || record.field("errors").items().any(Node::is_object) =>
            {
                return Err(Reason::AnswerError);
            }
            RecordPlace::Item => {}
            _ if quotes => failure::judge_word(kind)?,
            _ => failure::judge_fields(record, 0).and(failure::judge_word(&record.field("object").word()))?,
        }
        let marks = record.marks();
        let depth = if let RecordPlace::Nested(depth) = place { depth } else { 0 };
        for row in known.rows.iter().filter(|row| row.mark.is_none_or(|mark| mark & marks != 0)) {
            each_at(record, record, &row.path, &mut |holder, value| {
                row.signs.iter().try_for_each(|sign| self.apply_sign(*sign, holder, value, depth))
            })?;
        }
        if depth == 0 && !quotes {
            self.stops.find(record)?;
        }
        if depth == 0 && !known.is_aside {
            if quotes {
                self.text.substance += 1;
            } else if !self.text.is_known {
                self.text.find(record, self.framing.is_stream(), 0);
            }
        }
        Ok(())
    }

    fn asks_for_tool(&mut self) -> Result<(), Reason> {
        self.text.has_media = true;
        self.may_call_tools.then_some(()).ok_or(Reason::ToolCall)
    }

    /// `holder` is the object that `value` is a field of.
    fn apply_sign(&mut self, sign: Sign, holder: Node, value: Node, depth: usize) -> Result<(), Reason> {
        match sign {
            Sign::Known => self.text.is_known = true,
            Sign::Begins => (self.text.is_known, self.is_open) = (true, true),
            Sign::Ends => (self.is_open, self.is_last) = (false, true),
            Sign::IsLast if depth == 0 => self.is_open = value.boolean().map_or(self.is_open, |is_last| !is_last),
            Sign::NeedsDone => self.needs_done = true,
            Sign::WantsStop => self.wants_stop = true,
            Sign::Stop => self.stops.note(holder, stop::is_good(value)?)?,
            Sign::NeedsStop => self.stops.note(holder, false)?,
            Sign::Completed if value.word() != "completed" => return Err(Reason::Unfinished),
            Sign::Text if holder.field("thought").boolean() != Some(true) => {
                self.text.listed.push_str(&value.word());
                value.items().try_for_each(|part| self.apply_sign(Sign::Nested, value, part, depth))?;
            }
            Sign::Media => self.text.has_media |= value.is_set(),
            Sign::NeedsText => self.text.is_needed = true,
            Sign::Output if !is_own_output(value) => self.asks_for_tool()?,
            Sign::Step => {
                let kind = holder.field("type").word();
                if kind.ends_with("_call") && !OWN_STEPS.contains(&&*kind) {
                    self.tools.ran(holder);
                }
                self.apply_sign(Sign::Nested, holder, holder, depth)?;
            }
            Sign::Nested | Sign::Output if depth < DEPTH => self.read("", value, RecordPlace::Nested(depth + 1))?,
            Sign::Calls => self.tools.called(value),
            Sign::Returns => self.tools.returned(value),
            Sign::Ran => self.tools.ran(value),
            Sign::Outcome => failure::judge_word(&value.field("status").word())?,
            Sign::ShowsTools => self.tools.are_shown = true,
            Sign::Refuses(reason) if value.is_set() || holder.raw().len() == value.raw().len() => {
                return if reason == Reason::ToolCall { self.asks_for_tool() } else { Err(reason) };
            }
            Sign::Private => self.is_private = true,
            _ => {}
        }
        Ok(())
    }
}

fn is_own_output(item: Node) -> bool {
    OWN_OUTPUT.contains(&&*item.field("type").word()) || item.field("execution").word() == "server"
}

type Visit<'a> = dyn FnMut(Node, Node) -> Result<(), Reason> + 'a;

/// Visits each value at a path, with the object that it is a field of.
fn each_at(holder: Node, value: Node, path: &[PathStep], visit: &mut Visit) -> Result<(), Reason> {
    match path {
        _ if value.is_absent() => Ok(()),
        [] => visit(holder, value),
        [(name, true), rest @ ..] => value.field(name).items().try_for_each(|item| each_at(value, item, rest, visit)),
        [(name, false), rest @ ..] => each_at(value, value.field(name), rest, visit),
    }
}
