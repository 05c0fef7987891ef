//! The rules behind the functions of `mayread/core`. `docs/core.md` gives their limits.

pub mod cache;
pub mod key;
pub mod retrieval;
