//! Checks a route's options once, when its handler or cached function is made.

use super::headers::list;
use super::replayed;
use crate::error::Error;
use crate::matching::paths::HOST;
use crate::route::Route;
use crate::text::sorted_set;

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
}
