//! Exports that judge requests and answers, in the order in which a request meets them.

use super::{either, read, typed};
use crate::advice::{self, Missed};
use crate::ending::watched::{self, ModelEvent};
use crate::ending::{self, Evidence};
use crate::error::Error;
use crate::framing::Framing;
use crate::http::request::{self, RequestHead, RequestVerdict};
use crate::http::response::{self, ResponseHead, ResponseVerdict};
use crate::http::{body_receipts, pins};
use crate::matching::explain::{self, NearMiss, Profile};
use crate::question::{self, RawQuestion};
use crate::route::Route;
use tsify::Ts;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = prepareRoute)]
pub fn prepare_route(options: Ts<Route>) -> Result<Ts<Route>, Error> {
    read::<Route>(options)?.prepared().map(typed)
}

#[wasm_bindgen(js_name = judgeRequest)]
pub fn judge_request(request: Ts<RequestHead>, route: Ts<Route>) -> Result<Ts<RequestVerdict>, Error> {
    Ok(typed(request::judge_request(&read(request)?, &read(route)?)))
}

#[wasm_bindgen(js_name = functionHead)]
pub fn function_head(kind: &str, quoted_name: &str, route: Ts<Route>) -> Result<String, Error> {
    Ok(question::function_head(kind, quoted_name, &read(route)?))
}

#[wasm_bindgen(js_name = judgeQuestion, unchecked_return_type = "KeyedQuestion | Refusal")]
pub fn judge_question(asked: Ts<RawQuestion>, route: Ts<Route>) -> Result<JsValue, Error> {
    Ok(either(question::judge_question(&read(asked)?, &read(route)?, compose)))
}

/// `others` are the parts of its key that the request does not show, each as a name and a value.
#[wasm_bindgen]
pub fn profile(
    asked: Ts<RawQuestion>,
    route: Ts<Route>,
    #[wasm_bindgen(unchecked_param_type = "HeaderList")] others: JsValue,
    request: Option<Ts<RequestHead>>,
) -> Result<Ts<Profile>, Error> {
    Ok(typed(question::profile(
        &read(asked)?,
        &read(route)?,
        read(others)?,
        super::optional(request)?.as_ref(),
        compose,
    )))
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

/// `bytes` are one line of a body whose receipt `follows`, or else whole records for the user's `receipt` to read.
#[wasm_bindgen(js_name = readParts, unchecked_return_type = "string[] | Refusal")]
pub fn read_parts(framing: Ts<Framing>, bytes: &[u8], follows: bool) -> Result<JsValue, Error> {
    let framing = read(framing)?;
    Ok(either(if follows {
        body_receipts::part_in_line(framing, bytes).map(Vec::from_iter)
    } else {
        body_receipts::records(framing, bytes)
    }))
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

/// Unicode's NFC, from the host's own tables.
fn compose(text: &str) -> String {
    js_sys::JsString::from(text).normalize("NFC").into()
}
