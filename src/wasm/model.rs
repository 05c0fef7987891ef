//! Exports that `modelFetch` alone needs.

use super::{either, read};
use crate::error::Error;
use crate::http::model::renew;
use crate::http::model::reply::{self, ModelCall};
use crate::http::route::Route;
use tsify::Ts;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = judgeReply, unchecked_return_type = "ModelReply | Refusal")]
pub fn judge_reply(call: Ts<ModelCall>, body: &[u8], route: Ts<Route>) -> Result<JsValue, Error> {
    Ok(either(reply::judge(&read(call)?, body, &read(route)?)))
}

#[wasm_bindgen(js_name = renewIds, unchecked_return_type = "Bytes | undefined")]
pub fn renew_ids(stored: &[u8], seed: &[u8]) -> Option<Vec<u8>> {
    renew::renewed(stored, seed)
}
