//! The link that signs an operator in to the console.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use std::{
    fmt::Display,
    io::{IsTerminal, stdout},
};

/// The token is in the fragment, which a browser never sends.
pub(crate) fn link(address: impl Display, token: &str) -> String {
    format!("http://{address}/console/#token={}", utf8_percent_encode(token, NON_ALPHANUMERIC))
}

/// What start-up prints. It has no token wherever output may be kept: in a pipe or a file, or
/// from a container's first process, whose terminal is also its log.
pub(crate) fn invitation(address: &str, token: &str, command: &str) -> String {
    match stdout().is_terminal() && std::process::id() != 1 {
        true => link(address, token),
        false => format!("http://{address}/console/ (for a link that signs you in: {command})"),
    }
}
