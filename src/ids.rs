//! A list of distinct texts, each of which is found quickly. A policy engine, for one, is asked about each id once.
//!
//! This is the one sorted map of the rules, as each further kind of map would add kilobytes to the module.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Ids<'a> {
    list: Vec<&'a str>,
    positions: BTreeMap<&'a str, usize>,
}

impl<'a> Ids<'a> {
    /// Gives its position in the list, whether or not it is new.
    pub fn add(&mut self, id: &'a str) -> usize {
        let position = *self.positions.entry(id).or_insert(self.list.len());
        if position == self.list.len() {
            self.list.push(id);
        }
        position
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub fn contains(&self, id: &str) -> bool {
        self.position(id).is_some()
    }

    /// In the order of first mention.
    pub fn list(&self) -> &[&'a str] {
        &self.list
    }

    pub fn sorted(&self) -> Vec<&'a str> {
        self.positions.keys().copied().collect()
    }

    pub fn to_vec(&self) -> Vec<String> {
        self.list.iter().map(|id| id.to_string()).collect()
    }
}

impl<'a> FromIterator<&'a str> for Ids<'a> {
    fn from_iter<T: IntoIterator<Item = &'a str>>(ids: T) -> Self {
        let mut distinct = Self::default();
        for id in ids {
            distinct.add(id);
        }
        distinct
    }
}
