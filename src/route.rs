//! The options of a handler or of a cached function, as the rules use them.

use crate::gate::keys::Level;
use crate::history::{HistorySearch, Side};
use crate::json::write::{array, quote};
use crate::matching::MatchOptions;
use crate::matching::words::Unicode;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// `docs/http.md` says what each option means.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", default)]
pub struct Route {
    pub level: Level,
    pub vary: Vec<String>,
    /// Whether the user's `key` stands in for the body.
    pub custom_key: bool,
    pub ignore: Vec<String>,
    /// The tools that only read. An empty list still says that the model has tools.
    pub tools: Option<Vec<String>>,
    pub keep_headers: Vec<String>,
    pub by_wording: bool,
    pub question: Vec<String>,
    /// Whether the query and the body count as [`crate::matching`] writes them, and not by their bytes.
    pub rewrites: bool,
}

impl Route {
    pub fn ignores(&self, name: &str) -> bool {
        self.ignore.iter().any(|ignored| ignored.eq_ignore_ascii_case(name))
    }

    /// Adds `ignore` and `question` to the JSON of a key, so that changing either starts with an empty cache. An answer
    /// that was stored while a field was ignored may have depended on that field.
    pub fn write_paths(&self, json: &mut Vec<u8>) {
        for paths in [&self.ignore, &self.question] {
            json.push(b',');
            array(json, paths, |json, path| quote(json, path));
        }
    }

    /// This route's options for matching.
    pub fn match_options(&self, unicode: Unicode) -> MatchOptions<'_> {
        let Self { by_wording, ignore, question, .. } = self;
        MatchOptions { by_wording: *by_wording, drops_message_ids: *by_wording, ignore, question, unicode }
    }

    /// A search for history in one place, which heeds this route's `ignore`.
    pub fn search(&self, side: Side, place: &'static str) -> HistorySearch<'_> {
        HistorySearch { side, place, ignore: &self.ignore, is_shallow: self.level == Level::Model }
    }
}
