//! How the gate's values cross the boundary.

use super::read;
use crate::error::Error;
use crate::gate::record::Record;
use crate::matching::words::Unicode;
use js_sys::{JsString, Uint8Array};
use serde::Serialize;
use serde::de::{Deserialize, DeserializeOwned, Deserializer};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

/// Tsify declares structs and enums. These are the aliases that they use.
#[wasm_bindgen(typescript_custom_section)]
const ALIASES: &str = "
export type Source = [id: string, version: string | undefined];
export type HeaderList = [name: string, value: string][];";

pub const UNICODE: Unicode = Unicode {
    compose: |text| JsString::from(text).normalize("NFC").into(),
    lower_case: |letter| JsString::from(String::from(letter)).to_lower_case().into(),
};

/// Copies a record's index into the module, and leaves its answers, which may be megabytes, where they are.
impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes: Uint8Array = serde_wasm_bindgen::preserve::deserialize(deserializer)?;
        Ok(Self::read(bytes.length() as usize, |length| bytes.subarray(0, length as u32).to_vec()))
    }
}

pub fn optional<T: DeserializeOwned + Tsify>(value: Option<Ts<T>>) -> Result<Option<T>, Error> {
    value.map(read).transpose()
}

/// Structs, lists, text and floats always serialize.
fn written(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).unwrap_or_default()
}

pub fn typed<T: Serialize + Tsify>(value: T) -> Ts<T> {
    Ts::new_unchecked(written(&value))
}

/// A refusal crosses as itself, and the harness tells it from a result by its type.
pub fn either(verdict: Result<impl Serialize, impl Serialize>) -> JsValue {
    verdict.map_or_else(|refusal| written(&refusal), |result| written(&result))
}
