//! A JSON body, by its value.

use super::paths::Paths;
use super::places::{Place, is_chat};
use super::{Content, Writer, grouped};
use crate::ids::Ids;
use crate::json::{Json, Node};

/// A deeper body counts by its bytes, which bounds the recursion.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
struct At {
    place: Place,
    depth: usize,
    in_chat: bool,
}

impl Writer<'_> {
    /// `None` for a body that is not JSON, or that parsers may read differently, such as one with a repeated name.
    pub(super) fn json(&mut self, content: &Content) -> Option<()> {
        let json = Json::parse(std::str::from_utf8(content.body).ok()?);
        let root = Some(json.root()).filter(|root| !root.is_absent())?;
        let is_input = content.url.is_empty() && !root.is_object();
        let in_chat = self.options.drops_message_ids && is_chat(root);
        // The items of a body that is an array are not its fields.
        let paths = if root.is_array() { Paths::new(&[], &[]) } else { self.paths() };
        let at = At { place: if is_input { Place::Text } else { Place::Top }, depth: 0, in_chat };
        self.node(root, &paths, at, &mut Ids::default())
    }

    /// `call_ids` are those of the tool calls so far.
    fn node<'a>(&mut self, node: Node<'a>, paths: &Paths, at: At, call_ids: &mut Ids<'a>) -> Option<()> {
        if at.depth > MAX_DEPTH {
            return None;
        }
        let inside = |place| At { place, depth: at.depth + 1, ..at };
        if node.is_object() {
            let (names, values): (Vec<String>, Vec<Node>) = node.members().map(|(name, it)| (name.into(), it)).unzip();
            let groups = grouped(&names);
            if groups.len() < names.len() || names.iter().any(|name| is_lossy(name)) {
                return None;
            }
            let order: Vec<_> = if self.options.by_wording { groups.concat() } else { (0..names.len()).collect() };
            self.bytes.push(b'{');
            for position in order {
                let (name, value) = (names.get(position)?, *values.get(position)?);
                let (paths, place) = (paths.member(name), at.place.member(name, value));
                if !(paths.is_ignored() || at.in_chat && place == Place::MessageId) {
                    self.under(name, |writer| {
                        writer.value(b'n', name.as_bytes());
                        writer.node(value, &paths, inside(place), call_ids)
                    })?;
                }
            }
            self.bytes.push(b'}');
        } else if node.is_array() {
            self.bytes.push(b'[');
            for (position, item) in node.items().enumerate() {
                let paths = paths.item(position);
                let (is_ignored, place) = (paths.is_ignored(), at.place.item(item));
                let mut write = |writer: &mut Self| writer.node(item, &paths, inside(place), call_ids);
                match (place, &mut self.field_names) {
                    _ if is_ignored => {}
                    (Place::Turn { .. }, Some(field_names)) if field_names.names_turns => {
                        field_names.turns += 1;
                        self.under(&turn_name(position, item), write)?
                    }
                    _ => write(self)?,
                }
            }
            self.bytes.push(b']');
        } else if at.place == Place::CallId && self.options.drops_message_ids {
            self.value(b'i', &(call_ids.add(node.raw()) as u32).to_le_bytes());
        } else {
            let is_text = if self.options.question.is_empty() { at.place == Place::Text } else { paths.is_question() };
            match node.text().filter(|text| self.options.by_wording && !is_lossy(text)) {
                Some(text) if is_text => self.text(&text),
                Some(text) => self.value(b's', text.as_bytes()),
                // A number counts by its digits, so none is rounded.
                None => self.value(b'r', node.raw().as_bytes()),
            }
        }
        Some(())
    }
}

/// Such as `0 (system)`. A role that is not known could be anyone's text, and is left out.
fn turn_name(position: usize, turn: Node) -> String {
    let role = turn.field("role").word();
    let is_known = ["system", "developer", "user", "assistant", "model", "tool"].contains(&&*role);
    position.to_string() + &if is_known { [" (", &role, ")"].concat() } else { String::new() }
}

/// Whether a text has U+FFFD. Every unpaired surrogate is read as that character, so two different strings could look
/// equal.
fn is_lossy(text: &str) -> bool {
    !text.is_ascii() && text.contains('\u{fffd}')
}
