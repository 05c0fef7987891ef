//! Finds the rows of the table that apply to a record, without going through all of them for each event of a stream.

use super::formats::{ROWS, Sign, is_of_kind};
use crate::json::Node;
use crate::json::spelling::{Marks, mark, until};
use std::rc::Rc;

/// A stream has few kinds of record. Any beyond these are looked up each time.
const REMEMBERED: usize = 64;

/// A row of the table, without its pattern.
pub struct Row {
    pub path: &'static str,
    pub signs: &'static [Sign],
    /// The [`mark`] of the field that its path begins with, or none for the record itself.
    needs: Option<u8>,
}

/// The rows for one kind of record.
pub struct Kind {
    name: String,
    rows: Vec<Row>,
    pub quotes: bool,
    pub is_aside: bool,
}

/// The kinds of record that one answer has had so far.
#[derive(Default)]
pub struct Kinds(Vec<Rc<Kind>>);

impl Kinds {
    pub fn named(&mut self, name: &str) -> Rc<Kind> {
        if let Some(kind) = self.0.iter().find(|kind| kind.name == name) {
            return kind.clone();
        }
        let needs = |path: &str| (!path.is_empty()).then(|| mark(until(path.as_bytes(), b".[").0));
        let rows = ROWS.iter().filter(|(pattern, ..)| is_of_kind(name, pattern));
        let rows: Vec<_> = rows.map(|&(_, path, signs)| Row { path, signs, needs: needs(path) }).collect();
        let has = |sign| rows.iter().any(|row| row.signs.contains(&sign));
        let kind = Rc::new(Kind { name: name.into(), quotes: has(Sign::Quotes), is_aside: has(Sign::Aside), rows });
        self.0.extend((self.0.len() < REMEMBERED).then(|| kind.clone()));
        kind
    }
}

impl Kind {
    /// Leaves out most rows whose path the record does not have.
    pub fn rows_for(&self, record: Node) -> impl Iterator<Item = &Row> {
        let marks = record.members().fold(Marks::default(), |marks, (name, _)| marks.with(mark(name.as_bytes())));
        self.rows.iter().filter(move |row| row.needs.is_none_or(|mark| marks.has(mark)))
    }
}
