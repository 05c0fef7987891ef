//! The limits on a caller's text, and how such text is shown to an operator.

use crate::error::Error;
use crate::ids::Ids;
use std::borrow::Cow;

/// More groups than an identity provider puts in a token.
const MAX_GROUPS: usize = 1024;
/// Only the last so many bytes of a name are searched for history, or shown in a decision.
const NAME_BYTES: usize = 200;

/// Whether a text has 1 to `max` code points, and no NUL.
///
/// The harness copies a value that is not a string, or that has an unpaired surrogate, as the empty string. So such a
/// value is refused here too.
pub fn is_text(text: &str, max: usize) -> bool {
    !text.is_empty() && (text.len() <= max || text.chars().count() <= max) && !text.as_bytes().contains(&0)
}

pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || c == '\u{feff}')
}

/// The most code points that the fields of one argument may have, and the error's code for one that does not fit.
#[derive(Clone, Copy)]
pub struct Limit(pub usize, pub &'static str);

impl Limit {
    pub fn text(self, field: &str, text: &str) -> Result<(), Error> {
        let Self(max, code) = self;
        if is_text(text, max) {
            return Ok(());
        }
        Err(Error::new(
            code,
            field,
            &format!("must be text of 1 to {max} code points, with no NUL or unpaired surrogate"),
        ))
    }

    pub fn optional(self, field: &str, text: &Option<String>) -> Result<(), Error> {
        text.iter().try_for_each(|text| self.text(field, text))
    }

    /// For a tenant or a principal, which white space alone does not name.
    pub fn name(self, field: &str, text: &str) -> Result<(), Error> {
        self.text(field, text)?;
        if is_blank(text) { Err(Error::new(self.1, field, "must not be blank")) } else { Ok(()) }
    }

    pub fn groups(self, field: &str, groups: &Option<Vec<String>>) -> Result<(), Error> {
        if groups.as_ref().is_some_and(|groups| groups.len() > MAX_GROUPS) {
            return Err(Error::new(self.1, field, &format!("must be an array of at most {MAX_GROUPS} strings")));
        }
        groups.iter().flatten().try_for_each(|group| self.text(field, group))
    }
}

/// De-duplicated and sorted by code point, which is the order of UTF-8 bytes.
pub fn sorted_set(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect::<Ids>().sorted()
}

/// `String::from_utf8_lossy`, which by itself takes far longer over bytes that are UTF-8 already.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}

pub fn end_of(name: &str) -> &str {
    (name.len().saturating_sub(NAME_BYTES)..).find_map(|start| name.get(start..)).unwrap_or_default()
}

/// A name as one short line. It is a client's or a model's text, and goes to a log.
pub fn shown(name: &str) -> String {
    end_of(name).chars().map(|c| if c.is_control() { '?' } else { c }).collect()
}
