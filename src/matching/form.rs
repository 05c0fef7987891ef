//! A query or a form, by its fields.

use super::places::is_text_name;
use super::{Content, Writer, grouped};
use crate::url::{decoded, media_type};

struct Field<'a> {
    name: String,
    /// As it was written: the field's name, or in a multipart form all the field's headers.
    head: &'a [u8],
    value: Vec<u8>,
    /// What counts of a value that is not the person's text.
    written: Option<&'a [u8]>,
    is_file: bool,
}

impl Writer<'_> {
    /// Servers differ on a query's order and on its escapes, so both count.
    pub(super) fn query(&mut self, query: &str) {
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            self.field(&Field { written: Some(pair.as_bytes()), ..url_encoded(pair) });
        }
    }

    /// `None` for a body that is no form, or one that is not laid out in the plainest way.
    pub(super) fn form(&mut self, content: &Content) -> Option<()> {
        // If `json` has already written something, the body is JSON that it gave up on, for example for a repeated
        // name. Such a body is no form, whatever its media type says.
        if self.bytes.last() != Some(&b'/') {
            return None;
        }
        let fields = match media_type(content.content_type).to_ascii_lowercase().as_str() {
            "application/x-www-form-urlencoded" => {
                std::str::from_utf8(content.body).ok()?.split('&').map(url_encoded).collect()
            }
            "multipart/form-data" => multipart(content.content_type, content.body)?,
            _ => return None,
        };
        let names: Vec<_> = fields.iter().map(|field: &Field| field.name.clone()).collect();
        let order: Vec<_> = if self.options.by_wording { grouped(&names).concat() } else { (0..names.len()).collect() };
        self.bytes.push(b'f');
        for position in order {
            self.field(fields.get(position)?);
        }
        Some(())
    }

    fn field(&mut self, field: &Field) {
        let paths = self.paths().member(&field.name);
        if paths.is_ignored() {
            return;
        }
        let is_named = if self.options.question.is_empty() { is_text_name(&field.name) } else { paths.is_question() };
        let is_text = self.options.by_wording && is_named && !field.is_file;
        self.under(&field.name, |writer| {
            writer.value(b'n', field.head);
            match std::str::from_utf8(&field.value) {
                Ok(text) if is_text => writer.text(text),
                _ => writer.value(b'r', field.written.unwrap_or(&field.value)),
            }
        });
    }
}

fn url_encoded(pair: &str) -> Field<'_> {
    let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
    let decoded_name = String::from_utf8_lossy(&decoded(name)).into();
    Field { name: decoded_name, head: name.as_bytes(), value: decoded(value), written: None, is_file: false }
}

/// Gives `None` if the boundary occurs anywhere but between the fields, as servers could then find different fields.
fn multipart<'a>(content_type: &str, body: &'a [u8]) -> Option<Vec<Field<'a>>> {
    let boundary = content_type.split_once(';')?.1.trim_ascii().strip_prefix("boundary=")?;
    let boundary = boundary.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(boundary);
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+='".contains(&byte);
    ((1..=70).contains(&boundary.len()) && boundary.bytes().all(is_plain)).then_some(())?;
    let delimiter = ["--", boundary].concat();
    let mut rest = body.strip_prefix(delimiter.as_bytes())?;
    let mut fields = Vec::new();
    while !matches!(rest, b"--" | b"--\r\n") {
        let (part, after) = split(rest.strip_prefix(b"\r\n")?, delimiter.as_bytes())?;
        let (head, value) = split(part.strip_suffix(b"\r\n")?, b"\r\n\r\n")?;
        let (name, more) = split(split(head, b"form-data; name=\"")?.1, b"\"")?;
        let name = String::from_utf8_lossy(name).into();
        fields.push(Field { name, head, value: value.into(), written: None, is_file: !more.is_empty() });
        rest = after;
    }
    Some(fields)
}

fn split<'a>(bytes: &'a [u8], at: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (before, rest) = bytes.split_at_checked(bytes.windows(at.len()).position(|window| window == at)?)?;
    Some((before, rest.get(at.len()..)?))
}
