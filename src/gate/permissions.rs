//! What the authorizer and the catalog said of a list of ids.

use super::MAX_ID;
use crate::error::Error;
use crate::ids::Ids;
use crate::release::Standing;
use crate::text::is_text;
use serde::Deserialize;
use tsify::Tsify;

/// Their replies, looked up for each id that was put to them.
#[derive(Clone, Debug, Default, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Permissions {
    /// The reader's.
    pub tenant_id: String,
    /// The ids that the authorizer's reply has, and those that it lacks.
    pub granted: Vec<String>,
    pub denied: Vec<String>,
    /// Each id that the authorizer gave with a version, and that version.
    pub versions: Vec<(String, String)>,
    /// The id, the tenant and the version of each row that the catalog gave. `None` means that the gate has no catalog.
    /// An empty list means that the catalog knows none of the ids, so none is readable.
    pub catalog: Option<Vec<(String, String, Option<String>)>>,
}

/// The standing of each id that a [`Permissions`] is about, and of no other.
#[derive(Default)]
pub struct Standings<'a> {
    ids: Ids<'a>,
    /// In the order of the ids.
    standings: Vec<Standing<'a>>,
}

impl Permissions {
    /// Readable means allowed, and listed under the reader's tenant. A malformed version fails every id.
    pub fn standings(&self) -> Result<Standings<'_>, Error> {
        let mut listed = Standings::default();
        for (id, _, version) in self.catalog.iter().flatten().filter(|(_, tenant, _)| *tenant == self.tenant_id) {
            listed
                .set(id, at_version(version.as_deref(), "catalog_failed", "catalog must give { tenantId, version }")?);
        }
        let unlisted = if self.catalog.is_some() { Standing::Unreadable } else { Standing::Readable(None) };

        let mut standings = Standings::default();
        for id in &self.granted {
            standings.set(id, listed.get(id).unwrap_or(unlisted));
        }
        for (id, version) in &self.versions {
            let given = at_version(Some(version), "authorizer_failed", "authorize must give { id, version }")?;
            if let Some(standing) = standings.get(id) {
                standings.set(id, standing.and(given));
            }
        }
        for id in &self.denied {
            standings.set(id, Standing::Unreadable);
        }
        Ok(standings)
    }
}

impl<'a> Standings<'a> {
    /// Fails if the reply is not about this id: a withheld id that was never put to the authorizer would otherwise pass
    /// for one that it denied.
    pub fn of(&self, id: &str) -> Result<Standing<'a>, Error> {
        self.get(id).ok_or_else(|| Error::new("authorizer_failed", "authorize", "was not asked about a source"))
    }

    pub fn is_readable(&self, id: &str) -> Result<bool, Error> {
        Ok(self.of(id)? != Standing::Unreadable)
    }

    /// The current version of a readable id, if it is known.
    pub fn version_of(&self, id: &str) -> Option<&'a str> {
        if let Some(Standing::Readable(version)) = self.get(id) { version } else { None }
    }

    fn get(&self, id: &str) -> Option<Standing<'a>> {
        self.standings.get(self.ids.position(id)?).copied()
    }

    fn set(&mut self, id: &'a str, standing: Standing<'a>) {
        match self.standings.get_mut(self.ids.add(id)) {
            Some(earlier) => *earlier = standing,
            None => self.standings.push(standing),
        }
    }
}

fn at_version<'a>(version: Option<&'a str>, code: &'static str, expected: &str) -> Result<Standing<'a>, Error> {
    match version.is_none_or(|version| is_text(version, MAX_ID)) {
        true => Ok(Standing::Readable(version)),
        false => Err(Error::new(code, expected, "with text or a whole number as the version")),
    }
}
