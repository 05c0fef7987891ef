//! A stand-in for JavaScript's values.

use mayread::http::Headers;
use mayread::value::Value;
use serde_json::Value as Json;
use std::ops::Range;
use std::rc::Rc;

/// JSON in which `{"$set": [..]}`, `{"$map": {..}}` and `{"$bytes": [..]}` are what they say.
macro_rules! plain {
    ($($json:tt)+) => { $crate::plain::Plain::from(&serde_json::json!($($json)+)) };
}

#[derive(Clone, Debug, PartialEq)]
pub enum Plain {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    Bytes(Rc<[u8]>),
    Array(Rc<[Plain]>),
    Set(Rc<[Plain]>),
    /// A `Set` whose `has` throws.
    BrokenSet,
    Map(Rc<[(String, Plain)]>),
    Object(Rc<[(String, Plain)]>),
}

impl From<&Json> for Plain {
    fn from(json: &Json) -> Self {
        let items = |json: &Json| json.as_array().unwrap().iter().map(Self::from).collect();
        let fields = |json: &Json| json.as_object().unwrap().iter().map(|(k, v)| (k.clone(), v.into())).collect();
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(value) => Self::Number(value.as_f64().unwrap()),
            Json::String(value) => Self::of_text(value),
            Json::Array(_) => Self::Array(items(json)),
            Json::Object(object) => match object.iter().next() {
                Some((name, value)) if name == "$set" => Self::Set(items(value)),
                Some((name, value)) if name == "$map" => Self::Map(fields(value)),
                Some((name, value)) if name == "$bytes" => {
                    Self::Bytes(serde_json::from_value::<Vec<u8>>(value.clone()).unwrap().into())
                }
                _ => Self::Object(fields(json)),
            },
        }
    }
}

/// `base` with the fields of `change` put over its own.
pub fn with(base: &Json, change: &Json) -> Json {
    let mut object = base.as_object().unwrap().clone();
    object.extend(change.as_object().unwrap().clone());
    object.into()
}

pub fn headers(values: Json) -> Headers<Plain> {
    Headers { names: plain!(values.as_object().unwrap().keys().collect::<Vec<_>>()), values: plain!({"$map": values}) }
}

fn find(fields: &[(String, Plain)], name: &str) -> Plain {
    fields.iter().find(|(key, _)| key == name).map_or(Plain::Undefined, |(_, value)| value.clone())
}

impl Value for Plain {
    fn of_text(text: &str) -> Self {
        Self::Text(text.into())
    }

    fn is(&self, name: &'static str) -> bool {
        *self == Self::of_text(name)
    }

    fn is_undefined(&self) -> bool {
        *self == Self::Undefined
    }

    fn is_null(&self) -> bool {
        *self == Self::Null
    }

    fn boolean(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    fn number(&self) -> Option<f64> {
        if let Self::Number(value) = self { Some(*value) } else { None }
    }

    fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Object(one), Self::Object(other)) => Rc::ptr_eq(one, other),
            _ => self == other,
        }
    }

    fn units(&self) -> Option<usize> {
        Some(self.string()?.encode_utf16().count())
    }

    fn is_clean(&self) -> bool {
        self.string().is_some_and(|text| !text.contains('\0'))
    }

    fn string(&self) -> Option<String> {
        if let Self::Text(text) = self { Some(text.to_string()) } else { None }
    }

    fn is_object(&self) -> bool {
        matches!(self, Self::Object(_) | Self::Map(_) | Self::Set(_) | Self::BrokenSet | Self::Bytes(_))
    }

    fn field(&self, name: &'static str) -> Self {
        if let Self::Object(fields) = self { find(fields, name) } else { Self::Undefined }
    }

    fn field_names(&self) -> Self {
        let Self::Object(fields) = self else { return Self::Undefined };
        Self::Array(fields.iter().map(|(name, _)| Self::of_text(name)).collect())
    }

    fn length(&self) -> Option<usize> {
        if let Self::Array(items) = self { Some(items.len()) } else { None }
    }

    fn item(&self, index: usize) -> Self {
        let Self::Array(items) = self else { return Self::Undefined };
        items.get(index).cloned().unwrap_or(Self::Undefined)
    }

    fn to_set(&self) -> Self {
        Self::Set(self.each().collect())
    }

    fn is_set(&self) -> bool {
        matches!(self, Self::Set(_) | Self::BrokenSet)
    }

    fn has(&self, member: &Self) -> Option<bool> {
        if let Self::Set(members) = self { Some(members.contains(member)) } else { None }
    }

    fn is_map(&self) -> bool {
        matches!(self, Self::Map(_))
    }

    fn get(&self, key: &Self) -> Self {
        let (Self::Map(entries), Self::Text(key)) = (self, key) else { return Self::Undefined };
        find(entries, key)
    }

    fn first_key(&self) -> Self {
        match self {
            Self::Set(members) => members.first().cloned(),
            // A key of digits stands for a number.
            Self::Map(entries) => entries.first().map(|(key, _)| key.parse().map_or(Self::of_text(key), Self::Number)),
            _ => None,
        }
        .unwrap_or(Self::Undefined)
    }

    fn byte_length(&self) -> Option<usize> {
        if let Self::Bytes(bytes) = self { Some(bytes.len()) } else { None }
    }

    fn bytes(&self, range: Range<usize>) -> Option<Vec<u8>> {
        let Self::Bytes(bytes) = self else { return None };
        Some(bytes.get(range)?.to_vec())
    }

    fn slice(&self, range: Range<usize>) -> Self {
        Self::Bytes(self.bytes(range).unwrap().into())
    }
}
