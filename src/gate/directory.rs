//! The views of a shared question that do not fit in its record. Each has a record of its own, and a directory lists
//! them.
//!
//! The directory only says which record to read. What is in that record faces the release rule like any entry.

use super::MAX_IDS;
use super::permissions::Permissions;
use super::record::StoredEntry;
use crate::encoding::{Cursor, Fields, write_bytes};
use crate::error::Error;
use crate::ids::Ids;
use crate::release::alive;
use serde::Serialize;
use tsify::Tsify;

const MAX_BYTES: usize = 256 << 10;
/// Set in the position of an id that a view withheld.
const WITHHELD: u16 = 1 << 15;

/// A view as the directory has it.
#[derive(Clone, Copy)]
struct View<'a> {
    expires_at: f64,
    /// For each id, two bytes: its position in the directory's list.
    positions: &'a [u8],
}

#[derive(Default)]
struct Directory<'a> {
    generation: &'a [u8],
    ids: Vec<&'a str>,
    /// Newest first.
    views: Vec<View<'a>>,
}

/// A directory with one more view.
#[derive(Debug)]
pub struct Listing {
    pub directory: Vec<u8>,
    pub view_key: String,
    pub last_expiry: f64,
}

#[derive(Debug, PartialEq, Serialize, Tsify)]
#[serde(untagged)]
pub enum ChosenView {
    /// The ids that tell the views apart.
    Ask { ask: Vec<String> },
    /// The key of the newest view that this reader would have been shown, if there is one.
    Chosen { key: Option<String> },
}

pub fn key(shared_key: &str) -> String {
    Fields::new("directory").and(shared_key).key()
}

pub fn choose(shared_key: &str, directory: &[u8], reply: Option<&Permissions>, now: f64) -> Result<ChosenView, Error> {
    let Some(directory) = Directory::read(directory).filter(|it| it.alive(now).next().is_some()) else {
        return Ok(ChosenView::Chosen { key: None });
    };
    let Some(reply) = reply else {
        return Ok(ChosenView::Ask { ask: directory.ids.iter().map(|id| id.to_string()).collect() });
    };
    let standings = reply.standings()?;
    let readable: Vec<bool> = directory.ids.iter().map(|id| standings.is_readable(id)).collect::<Result<_, _>>()?;
    let fits = |view: &View| view.sources().all(|(position, withheld)| readable.get(position) == Some(&!withheld));
    let key = directory.alive(now).find(fits).map(|view| view_key(shared_key, directory.named(view)));
    Ok(ChosenView::Chosen { key })
}

/// `None` if the directory is full, since no view may push out another.
pub fn add(shared_key: &str, entry: &StoredEntry, directory: &[u8], now: f64) -> Option<Listing> {
    let old = Directory::read(directory).filter(|it| entry.generations.starts_with(it.generation)).unwrap_or_default();
    let used = entry.used.iter().map(|(id, _)| (*id, false));
    let sources: Vec<_> = used.chain(entry.withheld.iter().map(|id| (*id, true))).collect();

    // Ids that no live view has any more leave the list, so the others get new positions.
    let mut ids: Vec<&str> = sources.iter().map(|(id, _)| *id).collect();
    let mut moved: Vec<_> = old.ids.iter().map(|id| ids.iter().position(|it| it == id)).collect();
    let newest = positions(sources.iter().enumerate().map(|(position, (_, withheld))| (position, *withheld)));
    let (mut views, mut last_expiry) = (Vec::new(), entry.expires_at);
    write_view(&mut views, entry.expires_at, &newest);
    for view in old.alive(now) {
        let renumber = |(position, withheld): (usize, bool)| {
            let id = old.ids.get(position)?;
            let position = *moved.get_mut(position)?.get_or_insert_with(|| {
                ids.push(id);
                ids.len() - 1
            });
            Some((position, withheld))
        };
        let renumbered = positions(view.sources().filter_map(renumber));
        if renumbered != newest {
            write_view(&mut views, view.expires_at, &renumbered);
            last_expiry = last_expiry.max(view.expires_at);
        }
    }
    let mut directory = Vec::new();
    write_bytes(&mut directory, entry.generations);
    write_bytes(&mut directory, ids.join("\0").as_bytes());
    directory.extend(views);
    let fits = ids.len() <= MAX_IDS && directory.len() <= MAX_BYTES;
    fits.then(|| Listing { directory, view_key: view_key(shared_key, sources.into_iter()), last_expiry })
}

fn view_key<'a>(shared_key: &str, sources: impl Iterator<Item = (&'a str, bool)>) -> String {
    let start = Fields::new("view").and(shared_key);
    sources.fold(start, |fields, (id, withheld)| fields.and(id).and([u8::from(withheld)])).key()
}

fn positions(sources: impl Iterator<Item = (usize, bool)>) -> Vec<u8> {
    sources
        .flat_map(|(position, withheld)| (position as u16 | if withheld { WITHHELD } else { 0 }).to_le_bytes())
        .collect()
}

fn write_view(out: &mut Vec<u8>, expires_at: f64, positions: &[u8]) {
    out.extend(expires_at.to_le_bytes());
    write_bytes(out, positions);
}

impl<'a> Directory<'a> {
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut cursor = Cursor(bytes);
        let (generation, ids) = (cursor.bytes()?, cursor.text()?.split('\0').collect::<Ids>().list().to_vec());
        let mut views = Vec::new();
        while !cursor.0.is_empty() {
            views.push(View { expires_at: f64::from_le_bytes(*cursor.array()?), positions: cursor.bytes()? });
        }
        Some(Self { generation, ids, views })
    }

    fn alive(&self, now: f64) -> impl Iterator<Item = View<'a>> {
        self.views.iter().copied().filter(move |view| alive(view.expires_at, now).is_ok())
    }

    fn named(&self, view: View<'a>) -> impl Iterator<Item = (&'a str, bool)> {
        view.sources().filter_map(|(position, withheld)| Some((*self.ids.get(position)?, withheld)))
    }
}

impl View<'_> {
    /// The position of each id, and whether it was withheld.
    fn sources(self) -> impl Iterator<Item = (usize, bool)> {
        let numbers = self.positions.as_chunks().0.iter().map(|bytes| u16::from_le_bytes(*bytes));
        numbers.map(|number| (usize::from(number & !WITHHELD), number & WITHHELD != 0))
    }
}
