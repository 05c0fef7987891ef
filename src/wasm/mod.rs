//! The boundary with JavaScript: serde values and bytes in, one verdict out. It holds no rule.
//!
//! The harness makes every argument. It never passes on a caller's own object, since serde would let an unknown field
//! through, merge two unpaired surrogates, and be stopped halfway by a getter that throws.
//!
//! Nothing here keeps a request's state between calls, so a request that dies halfway leaks no memory.

pub mod core_api;
pub mod gate;
pub mod http;
pub mod model;

use crate::error::Error;
use crate::gate::record::Record;
use js_sys::{Reflect, Uint8Array};
use serde::Serialize;
use serde::de::{Deserialize, DeserializeOwned, Deserializer};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

/// Tsify declares structs and enums. These are the aliases that they use.
#[wasm_bindgen(typescript_custom_section)]
const ALIASES: &str = "
export type Bytes = Uint8Array<ArrayBuffer>;
export type Source = [id: string, version: string | undefined];
export type HeaderList = [name: string, value: string][];";

/// The harness turns what is thrown into a `MayreadError`.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let thrown = js_sys::Error::new(&error.message);
        thrown.set_name("MayreadError");
        Reflect::set(&thrown, &"code".into(), &error.code.into()).ok();
        thrown.into()
    }
}

/// Copies a record's index into the module, and leaves its answers, which may be megabytes, where they are.
impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes: Uint8Array = serde_wasm_bindgen::preserve::deserialize(deserializer)?;
        Ok(Self::read(bytes.length() as usize, |length| bytes.subarray(0, length as u32).to_vec()))
    }
}

/// An argument of another type is the harness's mistake, not its caller's.
fn read<T: DeserializeOwned>(value: impl Into<JsValue>) -> Result<T, Error> {
    serde_wasm_bindgen::from_value(value.into())
        .map_err(|_| Error::new("rules_failed", "an argument", "is not of its type"))
}

fn optional<T: DeserializeOwned + Tsify>(value: Option<Ts<T>>) -> Result<Option<T>, Error> {
    value.map(read).transpose()
}

/// Structs, lists, text and floats always serialize.
fn written(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).unwrap_or_default()
}

fn typed<T: Serialize + Tsify>(value: T) -> Ts<T> {
    Ts::new_unchecked(written(&value))
}

/// A refusal crosses as itself, and the harness tells it from a result by its type.
fn either(verdict: Result<impl Serialize, impl Serialize>) -> JsValue {
    verdict.map_or_else(|refusal| written(&refusal), |result| written(&result))
}
