//! The boundary with JavaScript: serde values and bytes in, one verdict out. It holds no rule.
//!
//! The harness makes every argument. It never passes on a caller's own object, since serde would let an unknown field
//! through, merge two unpaired surrogates, and be stopped halfway by a getter that throws.
//!
//! Nothing here keeps a request's state between calls, so a request that dies halfway leaks no memory.

#[cfg(feature = "core")]
pub mod core_api;
#[cfg(feature = "gate")]
pub mod gate;
#[cfg(feature = "gate")]
mod gate_values;
#[cfg(feature = "gate")]
pub mod judge;
#[cfg(feature = "gate")]
pub mod model;

use crate::error::Error;
use js_sys::Reflect;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const BYTES: &str = "export type Bytes = Uint8Array<ArrayBuffer>;";

/// It is smaller and faster than the default one.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// The harness turns what is thrown into a `MayreadError`.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let thrown = js_sys::Error::new(&error.message);
        thrown.set_name("MayreadError");
        Reflect::set(&thrown, &"code".into(), &error.code.into()).ok();
        thrown.into()
    }
}

/// An argument of another type is the harness's mistake, not its caller's.
fn read<T: DeserializeOwned>(value: impl Into<JsValue>) -> Result<T, Error> {
    serde_wasm_bindgen::from_value(value.into())
        .map_err(|_| Error::new("rules_failed", "an argument", "is not of its type"))
}
