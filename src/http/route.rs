//! The options of a handler or of a cached function, as the rules use them.

use super::headers::list;
use super::history::{HistorySearch, Side};
use super::replayed;
use crate::error::Error;
use crate::gate::keys::Level;
use crate::json::write::{array, quote};
use crate::matching::MatchOptions;
use crate::matching::paths::HOST;
use crate::matching::words::Compose;
use crate::text::sorted_set;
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
    /// The options as they were given, with names in lower case, and with what follows from them.
    pub fn prepared(self) -> Result<Self, Error> {
        let header_names = |given: &[String]| -> Vec<String> {
            let names: Vec<_> = given.iter().flat_map(|name| list(name)).collect();
            sorted_set(&names).into_iter().map(String::from).collect()
        };
        let keep_headers = header_names(&self.keep_headers);
        if let Some(name) = keep_headers.iter().find(|name| !replayed::is_replayable(name)) {
            let problem = ["has \"", name, "\", which belongs to one client or one response, and is never replayed"];
            return Err(Error::new("invalid_option", "handler: keepHeaders", &problem.concat()));
        }
        let ignore: Vec<_> = self.ignore.iter().map(|name| name.to_ascii_lowercase()).collect();
        let rewrites = self.by_wording || ignore.iter().any(|name| name != HOST);
        Ok(Self { vary: header_names(&self.vary), keep_headers, ignore, rewrites, ..self })
    }

    pub fn ignores(&self, name: &str) -> bool {
        self.ignore.iter().any(|ignored| ignored.eq_ignore_ascii_case(name))
    }

    /// Adds `ignore` and `question` to the JSON of a key. An answer that was stored while a field was ignored may depend on
    /// it, so new options begin with no entry.
    pub fn write_paths(&self, json: &mut Vec<u8>) {
        for paths in [&self.ignore, &self.question] {
            json.push(b',');
            array(json, paths, |json, path| quote(json, path));
        }
    }

    /// This route's options for matching.
    pub fn match_options(&self, compose: Compose) -> MatchOptions<'_> {
        let Self { by_wording, ignore, question, .. } = self;
        MatchOptions { by_wording: *by_wording, drops_message_ids: *by_wording, ignore, question, compose }
    }

    /// A search for history in one place, which heeds this route's `ignore`.
    pub fn search(&self, side: Side, place: &'static str) -> HistorySearch<'_> {
        HistorySearch { side, place, ignore: &self.ignore, is_shallow: self.level == Level::Model }
    }
}
