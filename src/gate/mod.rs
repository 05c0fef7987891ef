//! The decisions of the gate. Each is a pure step between two pieces of the harness's I/O.

pub mod admit;
pub mod candidates;
pub mod fresh;
pub mod ids;
pub mod keys;
pub mod lookup;
pub mod nesting;
pub mod overflow;
pub mod receipt;
pub mod record;
pub mod reply;
pub mod snapshot;
pub mod storing;
pub mod views;

/// The limit on an id, a version, a tenant, a principal, a group or a revision, in code points.
pub const MAX_ID: usize = 1024;
/// The limit on the ids of one receipt, of all the views of one question, and of one `filter` call.
pub const MAX_IDS: usize = 1024;
