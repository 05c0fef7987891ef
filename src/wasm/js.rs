//! [`Value`] for JavaScript values, which stay in `slots.js` and are named here by handles.
//!
//! The rules read many small values. As a `JsValue`, each would cost an entry in a table, and
//! a call across the boundary for every question about its type.

use super::cross::FromJs;
use super::slots;
use crate::error::{Error, Field};
use crate::value::Value;
use serde::Serialize;
use std::borrow::Borrow;
use std::ops::Range;
use wasm_bindgen::prelude::*;

/// Valid until the [`call`] that made it returns.
#[derive(Clone, Copy)]
pub struct Js(u32);

const NULL: u32 = 0x11;
const FALSE: u32 = 0x22;
const TRUE: u32 = 0x33;
const BIGINT: u32 = 0x49;
const NUMBER: u32 = 5;
const TEXT: u32 = 6;
const ARRAY: u32 = 7;
const OBJECT: u32 = 8;

/// Runs a rule on JavaScript's values. A getter that the rule sets off may start another call.
/// The harness turns what is thrown into a `MayreadError`.
pub fn call<const N: usize>(
    arguments: [&JsValue; N],
    rule: impl FnOnce([Js; N]) -> Result<Js, Error>,
) -> Result<JsValue, JsValue> {
    let mark = enter();
    match rule(arguments.map(Js::hold)) {
        Ok(result) => Ok(slots::leave(result.0, mark)),
        Err(error) => Err(slots::leave(Js::error(&error).0, mark)),
    }
}

impl Js {
    pub const UNDEFINED: Self = Self(0);
    pub const NULL: Self = Self(NULL);

    /// Reads an argument that the harness made. A wrong one is the harness's mistake, not its caller's.
    pub fn read<T: FromJs>(self) -> Result<T, Error> {
        T::from_js(self).ok_or_else(|| Field::new("rules_failed", "an argument").error("is not of its type"))
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(slots::of_bytes(bytes.as_ptr(), bytes.len()))
    }

    pub fn of_boolean(value: bool) -> Self {
        Self(if value { TRUE } else { FALSE })
    }

    pub fn of_number(value: f64) -> Self {
        Self(slots::of_number(value))
    }

    /// Slow, and so kept off the way of a hit.
    pub fn serialized(value: &impl Serialize) -> Self {
        // Structs, lists, text and floats always serialize.
        Self::hold(&serde_wasm_bindgen::to_value(value).unwrap_or_default())
    }

    pub fn array(items: impl IntoIterator<Item = Self>) -> Self {
        let array = slots::new_array();
        items.into_iter().for_each(|item| slots::push(array, item.0));
        Self(array)
    }

    /// They cross as one text, with NUL between them, which no id or key holds.
    pub fn texts(items: &[impl Borrow<str>]) -> Self {
        if items.is_empty() {
            return Self::array([]);
        }
        let joined = items.join("\0");
        Self(slots::of_texts(joined.as_ptr(), joined.len()))
    }

    /// The other way, in one call for the whole list where no item holds a NUL.
    pub fn strings(self) -> Option<Vec<String>> {
        let count = self.length()?;
        let joined = (count > 1).then(|| Self(slots::joined(self.0)).string()).flatten();
        match joined {
            Some(joined) => Some(joined.split('\0').map(String::from).collect()),
            None => (0..count).map(|index| self.item(index).string()).collect(),
        }
    }

    pub fn object(fields: &[(&'static str, Self)]) -> Self {
        Self(slots::new_object()).with(fields)
    }

    /// Whether a `Map` took the entry.
    pub fn set(self, key: Self, value: Self) -> bool {
        Self(slots::set(self.0, key.0, value.0)).is_undefined()
    }

    fn error(error: &Error) -> Self {
        let fields = [("name", Self::of_name("MayreadError")), ("code", Self::of_name(error.code))];
        Self::hold(&js_sys::Error::new(&error.message)).with(&fields)
    }

    fn hold(value: &JsValue) -> Self {
        Self(slots::hold(value))
    }

    pub fn with(self, fields: &[(&'static str, Self)]) -> Self {
        fields.iter().for_each(|(name, value)| slots::set_field(self.0, name.as_ptr(), name.len(), value.0));
        self
    }

    fn kind(self) -> u32 {
        self.0 & 15
    }

    fn length_as(self, kind: u32) -> Option<usize> {
        let length = (self.kind() == kind).then(|| slots::length(self.0))?;
        (length >= 0.0).then_some(length as usize)
    }
}

impl Value for Js {
    fn of_text(text: &str) -> Self {
        Self(slots::of_text(text.as_ptr(), text.len()))
    }

    fn of_name(name: &'static str) -> Self {
        Self(slots::of_name(name.as_ptr(), name.len()))
    }

    fn is_undefined(&self) -> bool {
        self.0 == Self::UNDEFINED.0
    }

    fn is_null(&self) -> bool {
        self.0 == NULL
    }

    fn boolean(&self) -> Option<bool> {
        matches!(self.0, FALSE | TRUE).then_some(self.0 == TRUE)
    }

    fn number(&self) -> Option<f64> {
        (self.kind() == NUMBER).then(|| slots::number(self.0))
    }

    fn is_numeric(&self) -> bool {
        self.kind() == NUMBER || self.0 == BIGINT
    }

    fn same(&self, other: &Self) -> bool {
        self.kind() == other.kind() && slots::same(self.0, other.0) == 1
    }

    fn is(&self, name: &'static str) -> bool {
        self.kind() == TEXT && slots::is_name(self.0, name.as_ptr(), name.len()) == 1
    }

    fn units(&self) -> Option<usize> {
        (self.kind() == TEXT).then(|| slots::units(self.0))
    }

    fn is_clean(&self) -> bool {
        self.kind() == TEXT && slots::is_clean(self.0) == 1
    }

    fn string(&self) -> Option<String> {
        (self.kind() == TEXT).then_some(())?;
        // Most texts fit here, and then take one call.
        let mut short = [0; 384];
        if let Ok(length) = usize::try_from(slots::copy_text(self.0, short.as_mut_ptr(), short.len())) {
            return std::str::from_utf8(short.get(..length)?).ok().map(String::from);
        }
        let mut bytes = zeros(self.units()?.checked_mul(3)?)?;
        let length = slots::copy_text(self.0, bytes.as_mut_ptr(), bytes.len());
        bytes.truncate(length.try_into().ok()?);
        String::from_utf8(bytes).ok()
    }

    fn is_object(&self) -> bool {
        self.kind() == OBJECT
    }

    fn field(&self, name: &'static str) -> Self {
        if self.is_object() { Self(slots::field(self.0, name.as_ptr(), name.len())) } else { Self::UNDEFINED }
    }

    fn field_names(&self) -> Self {
        if self.is_object() { Self(slots::field_names(self.0)) } else { Self::UNDEFINED }
    }

    fn length(&self) -> Option<usize> {
        self.length_as(ARRAY)
    }

    fn item(&self, index: usize) -> Self {
        Self(slots::item(self.0, index))
    }

    fn to_set(&self) -> Self {
        Self(slots::to_set(self.0))
    }

    fn is_set(&self) -> bool {
        self.is_object() && slots::is_set(self.0) == TRUE
    }

    fn has(&self, member: &Self) -> Option<bool> {
        Self(slots::has(self.0, member.0)).boolean()
    }

    fn is_map(&self) -> bool {
        self.is_object() && slots::is_map(self.0) == TRUE
    }

    fn get(&self, key: &Self) -> Self {
        Self(slots::get(self.0, key.0))
    }

    fn first_key(&self) -> Self {
        if self.is_object() { Self(slots::first_key(self.0)) } else { Self::UNDEFINED }
    }

    fn byte_length(&self) -> Option<usize> {
        self.length_as(OBJECT)
    }

    fn bytes(&self, range: Range<usize>) -> Option<Vec<u8>> {
        let mut bytes = (range.end <= self.byte_length()?).then(|| zeros(range.len()))??;
        (slots::copy_bytes(self.0, range.start, bytes.as_mut_ptr(), bytes.len()) == 1).then_some(bytes)
    }

    fn slice(&self, range: Range<usize>) -> Self {
        Self(slots::slice(self.0, range.start, range.end))
    }
}

fn enter() -> u32 {
    thread_local!(static ATTACHED: () = slots::attach(&wasm_bindgen::memory()));
    ATTACHED.with(|()| slots::mark())
}

/// Room for JavaScript to write to. `None` if the memory cannot grow, where `vec!` would trap.
fn zeros(length: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length).ok()?;
    bytes.resize(length, 0);
    Some(bytes)
}
