//! Finds the rows of the table that apply to a record, without matching every pattern for each event of a stream.

use super::formats::{ROWS, Sign, is_of_kind};
use crate::json::spelling::mark;
use std::rc::Rc;

/// A stream has few kinds of record. Any beyond these are looked up each time.
const REMEMBERED: usize = 64;

/// A field's name, and whether the path goes on from each of its items.
pub type PathStep = (&'static str, bool);

/// A row of the table, with its path taken apart.
pub struct Row {
    /// The [`mark`] of the path's first step.
    pub mark: Option<u32>,
    pub path: Vec<PathStep>,
    /// What a value at that path means.
    pub signs: &'static [Sign],
}

/// The rows for one kind of record.
pub struct Kind {
    name: String,
    pub rows: Vec<Rc<Row>>,
    pub quotes: bool,
    pub is_aside: bool,
}

/// The kinds of record that one answer has had so far.
#[derive(Default)]
pub struct Kinds {
    kinds: Vec<Rc<Kind>>,
    /// Each row of the table that a kind has needed so far, at its place in the table.
    rows: Vec<Option<Rc<Row>>>,
}

impl Kinds {
    pub fn named(&mut self, name: &str) -> Rc<Kind> {
        if let Some(kind) = self.kinds.iter().find(|kind| kind.name == name) {
            return kind.clone();
        }
        self.rows.resize(ROWS.len(), None);
        let rows: Vec<_> = (ROWS.iter().zip(&mut self.rows))
            .filter(|((pattern, ..), _)| is_of_kind(name, pattern))
            .map(|(&(_, path, signs), row)| row.get_or_insert_with(|| Rc::new(Row::new(path, signs))).clone())
            .collect();
        let has = |sign| rows.iter().any(|row| row.signs.contains(&sign));
        let kind = Rc::new(Kind { name: name.into(), quotes: has(Sign::Quotes), is_aside: has(Sign::Aside), rows });
        self.kinds.extend((self.kinds.len() < REMEMBERED).then(|| kind.clone()));
        kind
    }
}

impl Row {
    fn new(path: &'static str, signs: &'static [Sign]) -> Self {
        let step = |step: &'static str| step.strip_suffix("[]").map_or((step, false), |name| (name, true));
        let path: Vec<_> = path.split_terminator('.').map(step).collect();
        Self { mark: path.first().map(|(name, _)| mark(name.as_bytes())), path, signs }
    }
}
