//! One pass over an answer's records.

use super::failure::{self, DEPTH};
use super::formats::{OWN_OUTPUT, Sign};
use super::is_set;
use super::kinds::{Kinds, Row};
use super::stop::Stops;
use super::text::Text;
use super::tools::Tools;
use crate::gate::receipt::Terms;
use crate::http::Refusal;
use crate::http::framing::{Framing, Record};
use crate::json::Node;
use crate::reason::Reason;

/// What the records so far have shown of an answer.
pub struct Reading<'a> {
    framing: Framing,
    has_records: bool,
    /// The format has a last record, which has not come.
    is_open: bool,
    is_pending: bool,
    needs_done: bool,
    has_done: bool,
    is_private: bool,
    kinds: Kinds,
    stops: Stops,
    text: Text,
    tools: Tools<'a>,
}

/// Where a record stands.
#[derive(Clone, Copy)]
enum Place {
    Top,
    /// In a body that is an array: Gemini's stream without events, or an app's list of anything.
    Item,
    /// Inside another record, at this depth.
    Part(usize),
}

impl<'a> Reading<'a> {
    pub fn new(framing: Framing, tools: &'a [String]) -> Self {
        Self {
            framing,
            has_records: false,
            is_open: false,
            is_pending: false,
            needs_done: false,
            has_done: false,
            is_private: false,
            kinds: Kinds::default(),
            stops: Stops::default(),
            text: Text::default(),
            tools: Tools::new(tools),
        }
    }

    /// `json` is the record's data, parsed. An error is final.
    pub fn record(&mut self, record: &Record, json: Node) -> Result<(), Reason> {
        failure::judge_word(record.name)?;
        if record.data == "[DONE]" {
            self.has_done = true;
            return Ok(());
        }
        self.has_records = true;
        self.is_pending = failure::is_pending(json);
        if json.is_absent() {
            return self.plain_text(record);
        }
        if self.framing != Framing::Coded {
            json.items().try_for_each(|item| self.read("", item, Place::Item))?;
        }
        self.read(record.name, json, Place::Top)
    }

    /// After the last record: whether the answer may be stored, and on which terms.
    pub fn verdict(&self) -> Result<Terms, Refusal> {
        // `[DONE]` is an event, so another framing cannot be expected to have it.
        let lacks_done = self.needs_done && !self.has_done && self.framing == Framing::Events;
        if self.tools.asks_the_client() {
            return Err(Reason::ToolCall.into());
        }
        if !self.has_records || self.is_open || self.is_pending || lacks_done || !self.stops.are_all_good() {
            return Err(Reason::Unfinished.into());
        }
        self.tools.only_read()?;
        if self.text.is_blank() {
            return Err(Reason::EmptyAnswer.into());
        }
        Ok(Terms { private: self.is_private, ..Terms::default() })
    }

    fn plain_text(&mut self, record: &Record) -> Result<(), Reason> {
        if !matches!(self.framing, Framing::Events | Framing::Other) {
            return Err(Reason::Unfinished);
        }
        if record.data.starts_with("[ERROR]") {
            return Err(Reason::AnswerError);
        }
        if !self.kinds.named(record.name).is_aside {
            self.text.unlisted.push_str(record.data);
        }
        Ok(())
    }

    fn read(&mut self, name: &str, record: Node, place: Place) -> Result<(), Reason> {
        let own_kind = ["type", "event_type", "event", "object"].into_iter().find_map(|it| record.field(it).text());
        let kind = own_kind.as_deref().filter(|_| self.framing != Framing::Coded).unwrap_or(name);
        let known = self.kinds.named(kind);
        let quotes = known.quotes;
        match place {
            Place::Item if record.field("error").is_object() => return Err(Reason::AnswerError),
            Place::Item => {}
            _ if quotes => failure::judge_word(kind)?,
            _ => failure::judge_fields(record, 0).and(failure::judge_word(&record.field("object").word()))?,
        }
        let depth = if let Place::Part(depth) = place { depth } else { 0 };
        for Row { path, signs, .. } in known.rows_for(record) {
            each_at(record, record, path, &mut |holder, value| {
                signs.iter().try_for_each(|sign| self.heed(*sign, holder, value, depth))
            })?;
        }
        if depth == 0 && !quotes {
            self.stops.find(record)?;
        }
        if depth == 0 && !known.is_aside {
            if quotes {
                self.text.has_substance = true;
            } else if !self.text.is_known {
                self.text.find(record, self.framing.is_stream(), 0);
            }
        }
        Ok(())
    }

    /// `holder` is the object that `value` is a field of.
    fn heed(&mut self, sign: Sign, holder: Node, value: Node, depth: usize) -> Result<(), Reason> {
        match sign {
            Sign::Known => self.text.is_known = true,
            Sign::Begins => (self.text.is_known, self.is_open) = (true, true),
            Sign::Ends => self.is_open = false,
            Sign::IsLast if depth == 0 => self.is_open = value.boolean().map_or(self.is_open, |is_last| !is_last),
            Sign::NeedsDone => self.needs_done = true,
            Sign::NeedsStop => self.stops.note(holder, false)?,
            Sign::Completed if value.word() != "completed" => return Err(Reason::Unfinished),
            Sign::Text if holder.field("thought").boolean() != Some(true) => {
                self.text.listed.push_str(&value.word());
                value.items().try_for_each(|part| self.heed(Sign::Part, value, part, depth))?;
            }
            Sign::Media => self.text.has_media |= is_set(value),
            Sign::NeedsText => self.text.is_needed = true,
            Sign::Output if !OWN_OUTPUT.contains(&&*value.field("type").word()) => return Err(Reason::ToolCall),
            Sign::Part | Sign::Output if depth < DEPTH => self.read("", value, Place::Part(depth + 1))?,
            Sign::Calls => self.tools.called(value),
            Sign::Returns => self.tools.returned(value),
            Sign::Ran => self.tools.ran(value),
            Sign::Refuses(reason) if is_set(value) || holder.raw().len() == value.raw().len() => return Err(reason),
            Sign::Private => self.is_private = true,
            _ => {}
        }
        Ok(())
    }
}

type Visit<'a> = dyn FnMut(Node, Node) -> Result<(), Reason> + 'a;

/// Visits each value at a path, with the object that it is a field of.
fn each_at(holder: Node, value: Node, path: &str, visit: &mut Visit) -> Result<(), Reason> {
    if value.is_absent() {
        return Ok(());
    }
    if path.is_empty() {
        return visit(holder, value);
    }
    let (step, rest) = path.split_at(path.bytes().position(|byte| byte == b'.').unwrap_or(path.len()));
    let rest = rest.get(1..).unwrap_or_default();
    match step.strip_suffix("[]") {
        Some(name) => value.field(name).items().try_for_each(|item| each_at(value, item, rest, visit)),
        None => each_at(value, value.field(step), rest, visit),
    }
}
