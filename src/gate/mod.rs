//! The decisions of the gate. Each is a pure step between two pieces of the harness's I/O.
//!
//! A request gets its [`keys`], and [`lookup`] judges the [`snapshot`] that the store has under them. On a miss,
//! [`filter`] and the origin give notes, which add up to the [`receipt`] of an [`answer`], and [`admit`] says what to
//! store.
//!
//! A rule that needs the authorizer is called twice. With no [`permissions`] it gives the ids to ask about, and then its
//! verdict.

pub mod admit;
pub mod answer;
pub mod digests;
pub mod directory;
pub mod entry_id;
pub mod filter;
pub mod keys;
pub mod lookup;
pub mod permissions;
pub mod receipt;
pub mod record;
pub mod snapshot;
pub mod views;

/// The limit on an id, a version, a tenant, a principal, a group or a revision, in code points.
pub const MAX_ID: usize = 1024;
/// The limit on the ids of one receipt, of all the views of one question, and of one `filter` call.
pub const MAX_IDS: usize = 1024;
