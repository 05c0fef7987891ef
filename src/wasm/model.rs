//! Exports that `modelFetch` alone needs.

use super::gate_values::{either, typed};
use super::read;
use crate::error::Error;
use crate::json::Json;
use crate::model::prompt::{self, SentPrompt};
use crate::model::renew;
use crate::model::reply::{self, ModelCall};
use crate::route::Route;
use crate::text::text_of;
use tsify::Ts;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = readSentPrompt)]
pub fn read_sent_prompt(body: &[u8], own_items: Vec<String>) -> Ts<SentPrompt> {
    typed(prompt::read_sent(Json::parse(&text_of(body)).root(), &own_items))
}

#[wasm_bindgen(js_name = judgeReply, unchecked_return_type = "ModelReply | Refusal")]
pub fn judge_reply(call: Ts<ModelCall>, body: &[u8], route: Ts<Route>) -> Result<JsValue, Error> {
    Ok(either(reply::judge(&read(call)?, body, &read(route)?)))
}

#[wasm_bindgen(js_name = renewIds, unchecked_return_type = "Bytes | undefined")]
pub fn renew_ids(stored: &[u8], seed: &[u8]) -> Option<Vec<u8>> {
    renew::renewed(stored, seed)
}
