//! Exports behind the gate, in the order in which a request meets them.

use super::gate_values::{UNICODE, either, optional, typed};
use super::read;
use crate::encoding::{hex, sha256};
use crate::error::Error;
use crate::gate::admit::{self, WholeAnswer};
use crate::gate::answer::{self, AnswerState, Step};
use crate::gate::directory::{self, ChosenView};
use crate::gate::entry_id::{EntryIds, read_tags};
use crate::gate::filter::{self, Candidates, Selection};
use crate::gate::keys::{self, Identity, KeyScope, PurgeTarget, RequestKeys, Subject};
use crate::gate::lookup::{self, LookupOptions, LookupVerdict};
use crate::gate::permissions::Permissions;
use crate::gate::receipt::{GivenReceipt, Receipt};
use crate::gate::snapshot::{self, Held, Snapshot};
use crate::gate::views::SharedRecords;
use tsify::Ts;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = checkRevisions)]
pub fn check_revisions(
    #[wasm_bindgen(unchecked_param_type = "KeyScope['revisions']")] revisions: JsValue,
) -> Result<(), Error> {
    keys::check_revisions(&read::<Vec<_>>(revisions)?)
}

#[wasm_bindgen(js_name = checkPrincipal)]
pub fn check_principal(tenant_id: String, principal_id: String, groups: Option<Vec<String>>) -> Result<(), Error> {
    Identity { tenant_id, principal_id, groups, attributes: String::new() }.check()
}

#[wasm_bindgen(js_name = isSameReader)]
pub fn is_same_reader(one: Ts<Identity>, other: Ts<Identity>) -> Result<bool, Error> {
    Ok(read::<Identity>(one)?.is_same(&read(other)?))
}

/// `body` is what counts of it, or else the SHA-256 of that.
#[wasm_bindgen(js_name = storeKeys)]
pub fn store_keys(
    scope: Ts<KeyScope>,
    subject: Ts<Subject>,
    body: &[u8],
    is_hashed: bool,
) -> Result<Ts<RequestKeys>, Error> {
    let digest = if is_hashed { body } else { &sha256(body) };
    read::<KeyScope>(scope)?.keys(&read(subject)?, digest, UNICODE).map(typed)
}

/// The ids of entries are made from `secret`, `tenant_id` and `question_tags`.
#[wasm_bindgen(js_name = lookUp)]
pub fn look_up(
    snapshot: Ts<Snapshot>,
    options: Ts<LookupOptions>,
    secret: &str,
    tenant_id: &str,
    question_tags: &str,
    now: f64,
    reply: Option<Ts<Permissions>>,
) -> Result<Ts<LookupVerdict>, Error> {
    let naming = (EntryIds { secret, tenant_id }, read_tags(question_tags));
    lookup::look_up(&read(snapshot)?, &read(options)?, naming, optional(reply)?.as_ref(), now).map(typed)
}

#[wasm_bindgen(js_name = lackingGenerations)]
pub fn lacking_generations(held: Ts<Held>) -> Result<Vec<u8>, Error> {
    Ok(read::<Held>(held)?.lacking().map(u8::from).into())
}

#[wasm_bindgen(js_name = generationLength)]
pub fn generation_length(is_question_purge: bool) -> usize {
    snapshot::generation_length(is_question_purge)
}

#[wasm_bindgen(js_name = chooseView)]
pub fn choose_view(
    shared_key: &str,
    directory: &[u8],
    now: f64,
    reply: Option<Ts<Permissions>>,
) -> Result<Ts<ChosenView>, Error> {
    directory::choose(shared_key, directory, optional(reply)?.as_ref(), now).map(typed)
}

#[wasm_bindgen]
pub fn filter(candidates: Ts<Candidates>, reply: Option<Ts<Permissions>>) -> Result<Ts<Selection>, Error> {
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
pub fn entry_id(secret: &str, tenant_id: &str, nonce: &[u8], question_tags: &str) -> String {
    let [tag, _] = read_tags(question_tags);
    EntryIds { secret, tenant_id }.entry_id(nonce, &tag)
}

#[wasm_bindgen(js_name = purgeKeys)]
pub fn purge_keys(target: Ts<PurgeTarget>, secrets: Vec<String>) -> Result<Vec<String>, Error> {
    keys::purge_keys(&read(target)?, &secrets)
}

/// For the proxy, which makes a revision of its settings.
#[wasm_bindgen(js_name = sha256Hex)]
pub fn sha256_hex(text: &str) -> String {
    hex(&sha256(text.as_bytes()))
}
