//! Parsing of untrusted values into text, lists and objects, within limits.

use crate::error::{Error, Field};
use crate::value::Value;

/// More groups than an identity provider puts in a token.
const MAX_GROUPS: usize = 1024;

/// Whether this is text of 1 to `max` code points, with no NUL and no unpaired surrogate.
///
/// The text is not copied, unless its length in UTF-16 units leaves the count in doubt.
pub fn is_text<V: Value>(value: &V, max: usize) -> bool {
    fits(value, max) && value.is_clean()
}

/// Whether this is a string of 1 to `max` code points.
pub fn fits<V: Value>(value: &V, max: usize) -> bool {
    match value.units() {
        None | Some(0) => false,
        Some(units) if units <= max => true,
        Some(units) => units <= 2 * max && value.string().is_some_and(|text| text.chars().count() <= max),
    }
}

/// A copy of what [`is_text`] accepts.
pub fn text<V: Value>(value: &V, max: usize) -> Option<String> {
    fits(value, max).then(|| value.string())?.filter(|text| !text.bytes().any(|byte| byte == 0))
}

/// [`text`] that names a tenant or a principal, which white space alone does not.
pub fn name<V: Value>(value: &V, max: usize) -> Option<String> {
    text(value, max).filter(|text| !is_blank(text))
}

pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || c == '\u{feff}')
}

#[cold]
pub fn not_text(field: Field, max: usize) -> Error {
    field.error(&format!("must be text of 1 to {max} code points, with no NUL or unpaired surrogate"))
}

/// An object that has known fields alone: a misspelt `groups` must not drop out of a key.
pub struct Object<'a, V> {
    value: &'a V,
    /// The limit on each text field, in code points.
    max: usize,
}

impl<'a, V: Value> Object<'a, V> {
    pub fn parse(value: &'a V, whole: Field, known: &[Field], max: usize) -> Result<Self, Error> {
        let names = value.field_names();
        let names = names.items(usize::MAX).filter(|_| value.is_object());
        let names = names.ok_or_else(|| whole.error("must be a plain object"))?;
        let is = |name: &V, field: &Field| name.is(field.property);
        // Fields mostly come in their usual order.
        let is_known = |position: usize, name: &V| {
            known.get(position).is_some_and(|field| is(name, field)) || known.iter().any(|field| is(name, field))
        };
        match names.enumerate().find(|(position, name)| !is_known(*position, name)) {
            Some((_, unknown)) => {
                let shown = text(&unknown, 64).unwrap_or_default();
                Err(whole.error(&format!("has an unknown field \"{shown}\"")))
            }
            None => Ok(Self { value, max }),
        }
    }

    pub fn get(&self, field: Field) -> V {
        self.value.field(field.property)
    }

    pub fn optional_text(&self, field: Field) -> Result<Option<String>, Error> {
        let value = self.get(field);
        if value.is_undefined() {
            return Ok(None);
        }
        text(&value, self.max).map(Some).ok_or_else(|| not_text(field, self.max))
    }

    pub fn text(&self, field: Field) -> Result<String, Error> {
        self.optional_text(field)?.ok_or_else(|| not_text(field, self.max))
    }

    pub fn name(&self, field: Field) -> Result<String, Error> {
        let text = self.text(field)?;
        if is_blank(&text) {
            return Err(field.error("must not be blank"));
        }
        Ok(text)
    }

    /// Groups in the order given; [`sorted_set`] is their form in a key.
    pub fn groups(&self, field: Field) -> Result<Option<Vec<String>>, Error> {
        let value = self.get(field);
        if value.is_undefined() {
            return Ok(None);
        }
        let groups = value
            .items(MAX_GROUPS)
            .ok_or_else(|| field.error(&format!("must be an array of at most {MAX_GROUPS} strings")))?;
        let groups: Option<_> = groups.map(|group| text(&group, self.max)).collect();
        groups.map(Some).ok_or_else(|| not_text(field, self.max))
    }
}

/// De-duplicated and sorted by code point, which is the order of UTF-8 bytes.
pub fn sorted_set(texts: &[String]) -> Vec<&str> {
    let mut set = Vec::with_capacity(texts.len());
    for text in texts {
        if let Err(position) = set.binary_search(&text.as_str()) {
            set.insert(position, text.as_str());
        }
    }
    set
}
