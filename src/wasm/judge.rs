//! Exports that judge requests and answers, in the order in which a request meets them.

use super::gate_values::{UNICODE, either, optional, typed};
use super::read;
use crate::advice::{self, Missed};
use crate::ending::watched::{self, ModelEvent};
use crate::ending::{self, Evidence};
use crate::error::Error;
use crate::framing::{self, Framing};
use crate::gate::keys::KeyScope;
use crate::http::body_receipts::{self, EventSoFar, ReadLine};
use crate::http::pins;
use crate::http::response::{self, ResponseHead, ResponseVerdict};
use crate::matching::explain::{self, NearMiss, Profile};
use crate::question::{self, QuestionVerdict, RawQuestion};
use crate::route::Route;
use tsify::Ts;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = prepareRoute)]
pub fn prepare_route(options: Ts<Route>) -> Result<Ts<Route>, Error> {
    read::<Route>(options)?.prepared().map(typed)
}

#[wasm_bindgen(js_name = judgeQuestion)]
pub fn judge_question(
    asked: Ts<RawQuestion>,
    route: Ts<Route>,
    body: Option<Vec<u8>>,
    scope: Option<Ts<KeyScope>>,
) -> Result<Ts<QuestionVerdict>, Error> {
    question::judge(&read(asked)?, body.as_deref(), &read(route)?, optional(scope)?.as_ref(), UNICODE).map(typed)
}

/// `others` are the fields of its key that the request does not show, each as a name and a value.
#[wasm_bindgen]
pub fn profile(
    asked: Ts<RawQuestion>,
    route: Ts<Route>,
    body: &[u8],
    #[wasm_bindgen(unchecked_param_type = "HeaderList")] others: JsValue,
) -> Result<Ts<Profile>, Error> {
    Ok(typed(question::profile(&read(asked)?, body, &read(route)?, read(others)?, UNICODE)))
}

#[wasm_bindgen(js_name = nearMiss)]
pub fn near_miss(
    facets: Vec<String>,
    #[wasm_bindgen(unchecked_param_type = "[ageMs: number, facets: string[]][]")] recent: JsValue,
) -> Result<Option<Ts<NearMiss>>, Error> {
    Ok(explain::near_miss(&facets, &read::<Vec<_>>(recent)?).map(typed))
}

#[wasm_bindgen(js_name = judgeModelEvent, unchecked_return_type = "ModelProgress | Refusal")]
pub fn judge_model_event(event: Ts<ModelEvent>, about: &str, route: Ts<Route>) -> Result<JsValue, Error> {
    Ok(either(watched::judge_model_event(read(event)?, about, &read(route)?)))
}

#[wasm_bindgen(js_name = judgeResponse)]
pub fn judge_response(response: Ts<ResponseHead>, route: Ts<Route>) -> Result<Ts<ResponseVerdict>, Error> {
    Ok(typed(response::judge_response(&read(response)?, &read(route)?)))
}

#[wasm_bindgen(js_name = recordEnds)]
pub fn record_ends(bytes: &[u8], by_event: bool) -> Vec<usize> {
    framing::record_ends(bytes, by_event)
}

#[wasm_bindgen(js_name = readLine)]
pub fn read_line(framing: Ts<Framing>, line: &[u8], event: Ts<EventSoFar>) -> Result<Ts<ReadLine>, Error> {
    Ok(typed(body_receipts::read_line(read(framing)?, line, read(event)?)))
}

#[wasm_bindgen(js_name = readRecords, unchecked_return_type = "string[] | Refusal")]
pub fn read_records(framing: Ts<Framing>, bytes: &[u8]) -> Result<JsValue, Error> {
    Ok(either(body_receipts::records(read(framing)?, bytes)))
}

#[wasm_bindgen(js_name = judgeBody, unchecked_return_type = "EndedWell | Refusal")]
pub fn judge_body(
    framing: Ts<Framing>,
    body: &[u8],
    evidence: Ts<Evidence>,
    route: Ts<Route>,
) -> Result<JsValue, Error> {
    Ok(either(ending::judge_body(read(framing)?, body, &read(evidence)?, &read(route)?)))
}

#[wasm_bindgen]
pub fn advise(missed: Ts<Missed>) -> Result<Option<String>, Error> {
    Ok(advice::advise(&read(missed)?))
}

#[wasm_bindgen(js_name = pinFields, unchecked_return_type = "Bytes | PinRefusal")]
pub fn pin_fields(body: &[u8], query_names: Vec<String>, pins: &str) -> JsValue {
    either(pins::pin_fields(body, &query_names, pins).map(crate::encoding::Bytes::from))
}
