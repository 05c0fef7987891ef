//! What counts of a request under `match: 'wording'` and `ignore`. Matching only chooses which entries are offered.
//!
//! A request is written out in a form that is the same for two requests exactly when they may share a key.

pub mod explain;
mod form;
mod json;
pub mod paths;
pub mod places;
pub mod wording;
pub mod words;

use crate::encoding::{Bytes, write_bytes};
use crate::ids::Ids;
use paths::Paths;
use serde::Serialize;

use std::ops::Range;
use tsify::Tsify;
use words::Unicode;

/// What a request to a handler holds, or the input of a cached function, which has no URL.
pub struct Content<'a> {
    pub url: &'a str,
    pub content_type: &'a str,
    pub body: &'a [u8],
}

/// A route's options for matching.
#[derive(Clone, Copy)]
pub struct MatchOptions<'a> {
    /// If not, all but what is ignored counts as it was written.
    pub by_wording: bool,
    pub drops_message_ids: bool,
    /// Dotted paths and names.
    pub ignore: &'a [String],
    /// Where the person's text is. With none, it is looked for in the known places.
    pub question: &'a [String],
    pub unicode: Unicode,
}

/// What stands in for the query and the body in a key.
#[derive(Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Matched {
    /// All but the person's last text, and then that text by its wording.
    pub body: Bytes,
    /// Where in `body` that text begins.
    pub text_start: usize,
    /// That text as it was typed.
    pub typed: Option<String>,
}

/// Writes a request out in the form that its key is made from.
pub fn matched(content: &Content, options: MatchOptions) -> Matched {
    let Writer { mut bytes, last_text, .. } = Writer::of(content, options, None);
    let (place, typed) = last_text.unzip();
    // Record where the text was cut out. Otherwise two requests with the same text in different fields could look
    // equal.
    let at = place.as_ref().map_or(0, |place| place.start as u32);
    let text: Vec<u8> = place.map(|place| bytes.drain(place).collect()).unwrap_or_default();
    let mut body = Vec::with_capacity(bytes.len() + text.len() + 8);
    body.extend(at.to_le_bytes());
    write_bytes(&mut body, &bytes);
    let text_start = body.len();
    // Append the text without the four bytes of its length.
    body.extend(text.get(4..).unwrap_or_default());
    Matched { body: body.into(), text_start, typed }
}

/// Writes each value as a letter for its kind, its length and its bytes, so that no two lists of values look alike.
struct Writer<'a> {
    options: MatchOptions<'a>,
    bytes: Vec<u8>,
    last_text: Option<(Range<usize>, String)>,

    /// Kept for [`explain`] alone.
    field_names: Option<explain::FieldNames>,
}

impl<'a> Writer<'a> {
    fn of(content: &Content, options: MatchOptions<'a>, field_names: Option<explain::FieldNames>) -> Self {
        let mut writer = Self { options, bytes: Vec::new(), last_text: None, field_names };
        if let Some((_, query)) = content.url.split_once('?') {
            writer.under("query", |writer| writer.query(query));
        }
        writer.bytes.push(b'/');
        writer.under("body", |writer| writer.body(content));
        writer
    }

    fn body(&mut self, content: &Content) {
        let (start, last_text, field_names) = (self.bytes.len(), self.last_text.clone(), self.field_names.clone());
        if self.json(content).or_else(|| self.form(content)).is_none() {
            // Servers differ on what such a body means, so nothing of it is left out.
            self.bytes.truncate(start);
            (self.last_text, self.field_names) = (last_text, field_names);
            self.value(b'b', content.body);
            self.value(b'c', content.content_type.as_bytes());
        }
    }

    fn paths(&self) -> Paths<'a> {
        Paths::new(self.options.ignore, self.options.question)
    }

    fn value(&mut self, kind: u8, bytes: &[u8]) {
        self.bytes.push(kind);
        write_bytes(&mut self.bytes, bytes);
    }

    /// Writes what a person typed.
    fn text(&mut self, typed: &str) {
        let start = self.bytes.len() + 1;
        self.value(b't', wording::of(typed, self.options.unicode).as_bytes());
        self.last_text = Some((start..self.bytes.len(), typed.into()));
        if let Some(field_names) = &mut self.field_names {
            field_names.typed.push(typed.into());
        }
    }

    /// Names what `write` adds with one more step of a path.
    fn under<T>(&mut self, name: &str, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.field_names.as_mut().map(|field_names| field_names.enter(name, self.bytes.len()));
        let result = write(self);
        if let (Some(field_names), Some(outer)) = (&mut self.field_names, outer) {
            field_names.leave(outer, self.bytes.len());
        }
        result
    }
}

/// The positions of the names in sorted order, in a group for each distinct name.
fn grouped(names: &[String]) -> Vec<Vec<usize>> {
    let sorted = names.iter().map(String::as_str).collect::<Ids>().sorted();
    let mut groups = vec![Vec::new(); sorted.len()];
    for (position, name) in names.iter().enumerate() {
        if let Some(group) = sorted.binary_search(&name.as_str()).ok().and_then(|rank| groups.get_mut(rank)) {
            group.push(position);
        }
    }
    groups
}
