//! Which records a request may be answered from.

use super::MAX_ID;
use super::digests::Digests;
use super::entry_id::{EntryIds, QuestionTag};
use crate::encoding::{Fields, hex};
use crate::error::Error;
use crate::json::Json;
use crate::matching::wording;
use crate::matching::words::Unicode;
use crate::text::{Limit, sorted_set};
use serde::{Deserialize, Serialize};
use tsify::Tsify;

const IDENTITY: Limit = Limit(MAX_ID, "invalid_principal");

/// The names of all that a store can hold for one request.
#[derive(Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Keys {
    pub tenant_generation: String,
    pub principal_generation: String,
    pub question_generation: String,
    pub own: String,
    /// `None` when the principal shares with nobody.
    pub shared: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct RequestKeys {
    pub keys: Keys,
    /// The two tags of the question in hex, from which entry ids are made. [`super::entry_id::read_tags`] decodes them.
    pub question_tags: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digests: Option<Digests>,
}

/// The gate's option `share`: who is offered an entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum Share {
    #[default]
    Principal,
    Groups,
    Tenant,
}

/// What an entry holds: an answer to a question, or a model's reply to a whole prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    #[default]
    Answer,
    Model,
}

/// A principal, as its keys are made from it.
#[derive(Clone, Debug, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub tenant_id: String,
    pub principal_id: String,
    pub groups: Option<Vec<String>>,
    /// As JSON with sorted keys, or empty.
    pub attributes: String,
}

/// What a request adds to its keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    /// Method, URL and headers, or the name of a cached function.
    pub head: String,
    pub topic: Topic,
    pub level: Level,
}

/// Who asks, and what their gate adds to each key.
#[derive(Clone, Debug, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct KeyScope {
    pub identity: Identity,
    /// In the order of [`REVISIONS`].
    pub revisions: Vec<Option<String>>,
    pub share: Share,
    /// Present if the request's decision is wanted, and so needs [`Digests`].
    pub digest_secret: Option<String>,
}

/// Which question a request asks, for a purge by entry. That ends every answer on one topic in a tenant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Tsify)]
pub struct Topic {
    /// The route, or the cached function.
    pub place: String,
    /// What the person typed. Where that cannot be found, the whole body is the question.
    pub text: Option<String>,
    /// How many turns a prompt has, which tells the steps of a tool loop apart in a log. A purge ignores it.
    #[serde(default)]
    pub turns: u32,
}

impl Topic {
    /// What is the same for two wordings of a question. `body_digest` stands for the question if there is no text.
    fn worded(&self, body_digest: &[u8], unicode: Unicode) -> Fields {
        let worded = self
            .text
            .as_deref()
            .map(|text| wording::of(&Json::parse(text).root().text().unwrap_or(text.into()), unicode));
        let place = Fields::new("question").and(&self.place).and(self.turns.to_le_bytes());
        place.and(worded.as_ref().map_or(body_digest, String::as_bytes))
    }
}

const REVISIONS: [&str; 4] =
    ["revisions.policyRevision", "revisions.corpusRevision", "revisions.retrievalProfile", "revisions.promptVersion"];

impl Identity {
    pub fn check(&self) -> Result<(), Error> {
        IDENTITY.name("principal.tenantId", &self.tenant_id)?;
        IDENTITY.name("principal.principalId", &self.principal_id)?;
        IDENTITY.groups("principal.groups", &self.groups)
    }

    /// Whether both have the same private entries.
    pub fn is_same(&self, other: &Self) -> bool {
        let fields = |it: &Self| it.with_traits(Fields::new(&it.tenant_id).and(&it.principal_id));
        fields(self).bytes() == fields(other).bytes()
    }

    fn with_traits(&self, fields: Fields) -> Fields {
        let groups = self.groups.as_deref().map(sorted_set);
        let fields = fields.and(&self.attributes).and([u8::from(groups.is_some())]);
        groups.into_iter().flatten().fold(fields, Fields::and)
    }
}

impl KeyScope {
    /// Every key of an entry has the tenant in it. `body_digest` is the SHA-256 of what counts of the body.
    pub fn keys(&self, subject: &Subject, body_digest: &[u8], unicode: Unicode) -> Result<RequestKeys, Error> {
        let Self { identity, revisions, share, digest_secret } = self;
        check_revisions(revisions)?;
        let question = Fields::new(&identity.tenant_id).and(&subject.head).and(body_digest);
        // A real revision is never empty, so the empty string can stand for an absent one.
        let question =
            revisions.iter().map(|it| it.as_deref().unwrap_or_default()).fold(question, Fields::and).digest();
        let entry = |mode: &str| Fields::new(mode).and(question);
        let tag_of = |digest: [u8; 32]| -> QuestionTag { digest.first_chunk().copied().unwrap_or_default() };
        let Topic { place, text, .. } = &subject.topic;
        let tag = tag_of(
            Fields::new(if subject.level == Level::Model { "model topic" } else { "topic" })
                .and(place)
                .and(text.as_ref().map_or(body_digest, String::as_bytes))
                .digest(),
        );
        let (own, shared) = match (subject.level, *share) {
            // Groups and attributes stay out of a reply's key, because they can only affect the reply through the
            // prompt. A reply that is shared has no private entry, so nothing is ever stored under the "no reply" key.
            (Level::Model, Share::Tenant) => (entry("no reply"), Some(entry("shared reply"))),
            (Level::Model, _) => (entry("reply").and(&identity.principal_id), None),
            (Level::Answer, share) => {
                let shared = match share {
                    Share::Groups if identity.groups.is_some() => Some(identity.with_traits(entry("groups"))),
                    Share::Tenant if matches!(identity.attributes.as_str(), "" | "{}") => Some(entry("tenant")),
                    // An attribute may say which workspace or plan an answer is for.
                    Share::Tenant => Some(entry("tenant").and(&identity.attributes)),
                    _ => None,
                };
                (identity.with_traits(entry("principal").and(&identity.principal_id)), shared)
            }
        };
        let keys = Keys {
            tenant_generation: generation_key(subject.level, &identity.tenant_id, None),
            principal_generation: generation_key(subject.level, &identity.tenant_id, Some(&identity.principal_id)),
            question_generation: question_key(&identity.tenant_id, tag),
            own: own.key(),
            shared: shared.map(Fields::key),
        };
        let digests = digest_secret.as_ref().and_then(|secret| {
            let inputs =
                entry("inputs").and(if subject.level == Level::Answer { identity.attributes.as_str() } else { "" });
            let question = subject.topic.worded(body_digest, unicode);
            Digests::new(secret, &identity.tenant_id, question, inputs, &keys.own, keys.shared.as_deref())
        });
        Ok(RequestKeys { keys, digests, question_tags: hex(&[tag, tag_of(question)].concat()) })
    }
}

pub fn check_revisions(revisions: &[Option<String>]) -> Result<(), Error> {
    let limit = Limit(MAX_ID, "invalid_option");
    REVISIONS.iter().zip(revisions).try_for_each(|(field, revision)| limit.optional(field, revision))
}

/// The argument of `gate.purge`.
#[derive(Debug, Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct PurgeTarget {
    pub tenant_id: String,
    pub principal_id: Option<String>,
    pub entry_id: Option<String>,
    pub only: Option<String>,
}

/// The keys of the generations that a purge replaces. Any of `secrets` may have named the entry.
pub fn purge_keys(target: &PurgeTarget, secrets: &[String]) -> Result<Vec<String>, Error> {
    let PurgeTarget { tenant_id, principal_id, entry_id, only } = target;
    principal_id.iter().try_for_each(|id| IDENTITY.name("purge.principalId", id))?;
    IDENTITY.name("purge.tenantId", tenant_id)?;
    let levels: &[Level] = match (only.as_deref(), entry_id) {
        (None, _) => &[Level::Answer, Level::Model],
        (Some("answers"), None) => &[Level::Answer],
        _ => return Err(Error::new("invalid_option", "purge.only", "must be 'answers', and takes no entryId")),
    };
    let Some(entry_id) = entry_id else {
        return Ok(levels.iter().map(|level| generation_key(*level, tenant_id, principal_id.as_deref())).collect());
    };
    if principal_id.is_some() {
        return Err(Error::new("invalid_option", "purge", "takes principalId or entryId, and not both"));
    }
    let tag = secrets.iter().find_map(|secret| EntryIds { secret, tenant_id }.question_of(entry_id));
    let problem = "is not an id that this cache gave out for this tenant. An id is 40 hex digits in lower case";
    Ok(vec![question_key(tenant_id, tag.ok_or_else(|| Error::new("unknown_entry", "purge.entryId", problem))?)])
}

pub(super) fn question_key(tenant_id: &str, tag: QuestionTag) -> String {
    Fields::new("question generation").and(tenant_id).and(tag).key()
}

fn generation_key(level: Level, tenant_id: &str, principal_id: Option<&str>) -> String {
    Fields::new(if level == Level::Model { "reply generation" } else { "generation" })
        .and(tenant_id)
        .and(principal_id.unwrap_or_default())
        .key()
}
