//! Exports behind the gate, in the order in which a request meets them.

use super::{either, optional, read, typed};
use crate::error::Error;
use crate::gate::admit::{self, WholeAnswer};
use crate::gate::answer::{self, AnswerState, Step};
use crate::gate::directory::{self, ChosenView};
use crate::gate::entry_id::EntryIds;
use crate::gate::filter::{self, Candidates, Selection};
use crate::gate::keys::{self, Identity, PurgeTarget, RequestKeys, Subject};
use crate::gate::lookup::{self, LookupOptions, LookupVerdict};
use crate::gate::receipt::{GivenReceipt, Receipt};
use crate::gate::reply::Reply;
use crate::gate::snapshot::Snapshot;
use crate::gate::views::SharedRecords;
use tsify::Ts;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = checkRevisions)]
pub fn check_revisions(
    #[wasm_bindgen(unchecked_param_type = "Subject['revisions']")] revisions: JsValue,
) -> Result<(), Error> {
    keys::check_revisions(&read::<Vec<_>>(revisions)?)
}

#[wasm_bindgen]
pub fn fingerprint(identity: Ts<Identity>) -> Result<String, Error> {
    read::<Identity>(identity)?.fingerprint()
}

#[wasm_bindgen(js_name = storeKeys)]
pub fn store_keys(identity: Ts<Identity>, subject: Ts<Subject>) -> Result<Ts<RequestKeys>, Error> {
    read::<Identity>(identity)?.store_keys(&read(subject)?).map(typed)
}

#[wasm_bindgen(js_name = lookUp)]
pub fn look_up(
    snapshot: Ts<Snapshot>,
    options: Ts<LookupOptions>,
    now: f64,
    reply: Option<Ts<Reply>>,
) -> Result<Ts<LookupVerdict>, Error> {
    lookup::look_up(&read(snapshot)?, &read(options)?, optional(reply)?.as_ref(), now).map(typed)
}

#[wasm_bindgen(js_name = chooseView)]
pub fn choose_view(
    shared_key: &str,
    directory: &[u8],
    now: f64,
    reply: Option<Ts<Reply>>,
) -> Result<Ts<ChosenView>, Error> {
    directory::choose(shared_key, directory, optional(reply)?.as_ref(), now).map(typed)
}

#[wasm_bindgen]
pub fn filter(candidates: Ts<Candidates>, reply: Option<Ts<Reply>>) -> Result<Ts<Selection>, Error> {
    filter::select(&read(candidates)?, optional(reply)?.as_ref()).map(typed)
}

#[wasm_bindgen(js_name = checkReceipt)]
pub fn check_receipt(given: Ts<GivenReceipt>) -> Result<Ts<Receipt>, Error> {
    read::<GivenReceipt>(given)?.checked().map(typed)
}

#[wasm_bindgen]
pub fn advance(state: Ts<AnswerState>, step: Ts<Step>) -> Result<Ts<AnswerState>, Error> {
    answer::advance(read(state)?, read(step)?).map(typed)
}

#[wasm_bindgen(unchecked_return_type = "Admission | Reason")]
pub fn admit(answer: Ts<WholeAnswer>, now: f64, existing: Option<Ts<SharedRecords>>) -> Result<JsValue, Error> {
    admit::admit(&read(answer)?, optional(existing)?.as_ref(), now).map(either)
}

#[wasm_bindgen(js_name = entryId)]
pub fn entry_id(secret: &str, tenant_id: &str, nonce: &[u8], question_tag: &[u8]) -> String {
    EntryIds { secret, tenant_id }.entry_id(nonce, question_tag)
}

#[wasm_bindgen(js_name = purgeKeys)]
pub fn purge_keys(target: Ts<PurgeTarget>, secrets: Vec<String>) -> Result<Vec<String>, Error> {
    keys::purge_keys(&read(target)?, &secrets)
}
