//! Logs, on stderr, for people or for a collector.

use clap::ValueEnum;
use std::io::{IsTerminal, stderr};
use tracing_subscriber::EnvFilter;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    Text,
    /// One object a line
    Json,
}

impl Format {
    pub fn start(self) {
        let filter = EnvFilter::try_from_env("EVERZONE_LOG");
        let filter = filter.unwrap_or_else(|_| "warn,everzone=info".into());
        // It logs an error for each malformed request, so anyone could fill the log.
        let filter = filter.add_directive("actix_http::h1=off".parse().expect("it is a directive"));
        let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr);
        match self {
            Self::Text => logs.with_target(false).with_ansi(stderr().is_terminal()).init(),
            Self::Json => logs.json().flatten_event(true).init(),
        }
        // A panic is survived and reported like any other fault. Its text may hold a player's.
        std::panic::set_hook(Box::new(|panic| {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            tracing::error!("panic at {place}: {:?}", panic.payload_as_str().unwrap_or_default());
        }));
    }

    /// Says why the process ends.
    pub fn last_words(self, error: &anyhow::Error) {
        let text = format!("{error:#}");
        match self {
            Self::Text => eprintln!("error: {}", text.trim_end()),
            Self::Json => tracing::error!("{}", text.trim_end()),
        }
    }
}
