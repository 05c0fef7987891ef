//! Which requests and answers the gate may cache.
//!
//! On the way in, [`request`] judges the method, the URL and the headers, and [`question`] the body. On the way out,
//! [`response`] judges the status and the headers, [`parts`] finds a receipt in the body, and [`ending`] judges that body.

mod cache_control;
pub mod ending;
pub mod framing;
mod freshness;
mod headers;
pub mod history;
pub mod keyed;
pub mod model;
mod operations;
pub mod parts;
mod path;
pub mod pins;
pub mod question;
mod replayed;
pub mod request;
pub mod response;
pub mod route;
mod unkeyed;
