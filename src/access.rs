//! What a reader may read at this moment.

use crate::value::Value;

/// An array longer than this is no list of grants; a `Set` may have any size.
pub const MAX_GRANT_LIST: usize = 1_000_000;

/// Whether a reader may read a document now, and at which version.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    Unreadable,
    /// With its current version, if the catalog or the authorizer keeps one.
    Readable(Option<String>),
    /// Readable, but those two give different versions, so no copy is known to be current.
    Disputed,
}

impl Standing {
    /// What follows if both are said of one document.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unreadable, _) | (_, Self::Unreadable) => Self::Unreadable,
            (Self::Readable(None), standing) | (standing, Self::Readable(None)) => standing,
            (one, other) if one == other => one,
            _ => Self::Disputed,
        }
    }
}

/// The ids that a reader is allowed. A `Set` is asked in place, never copied.
pub struct Grants<V>(V);

impl<V: Value> Grants<V> {
    /// A `Set`, or an array of strings. A string is iterable too, and `[true, false]` names no id:
    /// both are refused, so that nonsense is not taken for a denial.
    pub fn parse(value: &V) -> Option<Self> {
        if value.is_set() {
            return Some(Self(value.clone()));
        }
        let all_text = value.items(MAX_GRANT_LIST)?.all(|id| id.units().is_some());
        all_text.then(|| Self(value.to_set()))
    }

    /// `None` means "cannot tell".
    pub fn allows(&self, id: &V) -> Option<bool> {
        self.0.has(id)
    }
}

/// Whether a catalog's row is that of a document of this tenant. An unclassified one is nobody's.
pub fn in_tenant<V: Value>(row: &V, tenant: &V) -> bool {
    row.field("tenantId").same(tenant)
}
