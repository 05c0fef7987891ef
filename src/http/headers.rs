//! Reading a message's headers.

use crate::url::media_type;

/// Each with its name in lower case.
pub type HeaderList = Vec<(String, String)>;

pub struct Headers<'a>(pub Vec<(&'a str, &'a str)>);

impl<'a> Headers<'a> {
    /// `lines` has `name:value` and a line feed for each. As one text, they cross from JavaScript in one copy.
    pub fn parse(lines: &'a str) -> Self {
        Self(lines.split('\n').filter_map(|line| line.split_once(':')).collect())
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|(own, _)| *own == name).map(|(_, value)| *value)
    }

    pub fn value(&self, name: &str) -> &'a str {
        self.get(name).unwrap_or_default()
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|(name, _)| *name)
    }

    pub fn media_type(&self) -> String {
        media_type(self.value("content-type")).to_ascii_lowercase()
    }

    pub fn is_encoded(&self) -> bool {
        list(self.value("content-encoding")).any(|coding| coding != "identity")
    }
}

/// The items of a header that is a list, in lower case and without the spaces around them.
pub fn list(header: &str) -> impl Iterator<Item = String> {
    let items = header.split(',').map(|item| item.trim_ascii().to_ascii_lowercase());
    items.filter(|item| !item.is_empty())
}
