//! Finds the rows of the table that apply to a record, without matching every pattern for each event of a stream.

use super::formats::{ROWS, Sign, is_of_kind};
use crate::json::spelling::mark;
use std::rc::Rc;

/// A stream has few kinds of record. Any beyond these are looked up each time.
const REMEMBERED: usize = 64;

/// A field's name, and whether the path goes on from each of its items.
pub type PathStep = (&'static str, bool);

/// The rows for one kind of record.
pub struct Kind {
    name: String,
    /// For each row: the [`mark`] of its path's first step, all the steps of that path, and what a value there means.
    pub rows: Vec<(Option<u32>, Vec<PathStep>, &'static [Sign])>,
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
        let rows = ROWS.iter().filter(|(pattern, ..)| is_of_kind(name, pattern));
        let rows: Vec<_> = rows
            .map(|&(_, path, signs)| (steps(path).first().map(|(name, _)| mark(name.as_bytes())), steps(path), signs))
            .collect();
        let has = |sign| rows.iter().any(|(.., signs)| signs.contains(&sign));
        let kind = Rc::new(Kind { name: name.into(), quotes: has(Sign::Quotes), is_aside: has(Sign::Aside), rows });
        self.0.extend((self.0.len() < REMEMBERED).then(|| kind.clone()));
        kind
    }
}

fn steps(path: &'static str) -> Vec<PathStep> {
    path.split_terminator('.').map(|step| step.strip_suffix("[]").map_or((step, false), |name| (name, true))).collect()
}
