//! What a decision shows of a request, so that `mayread report` can see repeats in a log that holds no question.
//!
//! Each digest is keyed with the gate's secret and covers the tenant. So a reader of the log can neither test a guess
//! at a question, nor see that two tenants asked the same.

use crate::encoding::{Fields, hex};
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use sha2::Sha256;
use tsify::Tsify;

const DIGEST_BYTES: usize = 6;

/// Two requests of one tenant have a digest in common if they are the same in that respect.
#[derive(Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Digests {
    /// Stands for the secret that made the others. Digests that were made with different secrets cannot be compared.
    pub key_id: String,
    /// The route and the wording of the person's text. Where that text cannot be found, it covers the whole body.
    pub question: String,
    /// All of the key but the person and their groups.
    pub inputs: String,
    /// The key of the asker's own entry.
    pub own: String,
    /// The key of the entry that the asker shares with others, if they share one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<String>,
}

impl Digests {
    pub fn new(
        secret: &str,
        tenant_id: &str,
        question: Fields,
        inputs: Fields,
        own: &str,
        shared: Option<&str>,
    ) -> Option<Self> {
        let keyed = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok()?;
        let digest = |fields: Fields| {
            let mac = keyed.clone().chain_update(fields.and(tenant_id).bytes()).finalize();
            hex(mac.into_bytes().get(..DIGEST_BYTES).unwrap_or_default())
        };
        Some(Self {
            key_id: digest(Fields::new("key id")),
            question: digest(question),
            inputs: digest(inputs),
            own: digest(Fields::new(own)),
            shared: shared.map(|key| digest(Fields::new(key))),
        })
    }
}
