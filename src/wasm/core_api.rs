//! The exports of the module behind `mayread/core`.

use super::read;
use crate::core_api::cache::CoreEntry;
use crate::core_api::key::{self, Scope};
use crate::core_api::retrieval::{self, Retrieval};
use crate::error::Error;
use tsify::Ts;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = queryDigest)]
pub fn query_digest(query: &str) -> Result<String, Error> {
    key::query_digest(query)
}

#[wasm_bindgen(js_name = cacheKey)]
pub fn cache_key(scope: Ts<Scope>, query: &str) -> Result<String, Error> {
    read::<Scope>(scope)?.key(query)
}

#[wasm_bindgen(js_name = checkEntry)]
pub fn check_entry(entry: Ts<CoreEntry>, now: f64) -> Result<(), Error> {
    read::<CoreEntry>(entry)?.check(now)
}

#[wasm_bindgen(js_name = isReleased)]
pub fn is_released(entry: Ts<CoreEntry>, key: &str, granted: &[u8], now: f64) -> Result<bool, Error> {
    Ok(read::<CoreEntry>(entry)?.is_released(key, granted, now))
}

#[wasm_bindgen(js_name = authorizeRows)]
pub fn authorize_rows(retrieval: Ts<Retrieval>) -> Result<Vec<usize>, Error> {
    Ok(retrieval::authorize(&read(retrieval)?))
}
