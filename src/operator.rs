//! The HTTP API from a terminal. The server reads every filter, so both refuse the same things.

mod access;
mod jobs;
mod remote;
mod show;

pub(crate) use remote::{Absent, Remote};
pub(crate) use show::{list, table, text};

use anyhow::Result;
use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Shows each zone, and the jobs that are under way
    Status(Target),
    /// Looks up edits, newest first
    History {
        #[command(flatten)]
        filter: Filter,
        /// Entries to show
        #[arg(long, default_value_t = 50)]
        limit: u64,
        /// Goes on from an earlier page
        #[arg(long)]
        cursor: Option<String>,
        #[command(flatten)]
        target: Target,
    },
    /// Undoes the edits that a filter selects, and their consequences
    Undo(Order),
    /// Reverses an undo, or a redo
    Redo {
        /// The job to reverse
        id: u64,
        #[command(flatten)]
        manner: Manner,
    },
    /// Lists undos, redos and purges, or shows one
    Undos {
        id: Option<u64>,
        #[command(flatten)]
        target: Target,
    },
    /// Stops a job. What it has undone stays undone, until a redo
    Cancel {
        id: u64,
        #[command(flatten)]
        target: Target,
    },
    /// Erases edits from history for good, leaving the world as it is
    Purge(Order),
    #[command(flatten)]
    Access(access::Command),
}

#[derive(Args)]
pub(crate) struct Target {
    /// A gateway [default: gateway.listen in the config]
    #[arg(long, global = true, env = "EVERZONE_URL")]
    pub url: Option<String>,
    /// Prints the server's JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Args)]
pub(crate) struct Order {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    manner: Manner,
}

#[derive(Args)]
#[command(next_help_heading = "Job options")]
pub(crate) struct Manner {
    /// Shows what would happen, and changes nothing
    #[arg(long)]
    dry_run: bool,
    /// Goes ahead without a preview or a question
    #[arg(long, short)]
    yes: bool,
    /// Starts the job, and leaves it running
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Filter")]
pub(crate) struct Filter {
    /// Edits that this player made or set off
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// Edits made in this operator's name, such as admin
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    /// An age, such as 90s or "2h 30m", or an RFC 3339 time
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// The same, and not included
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// A block, or the centre for --radius
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true)]
    at: Option<String>,
    /// No further than this from --at along any axis
    #[arg(long, value_name = "METRES", allow_hyphen_values = true)]
    radius: Option<String>,
    /// Such as place, break, explosion or fire
    #[arg(long, value_name = "NAME")]
    cause: Option<String>,
    /// Edits that placed or replaced this block
    #[arg(long, value_name = "NAME")]
    block: Option<String>,
    /// Edits that moved this item
    #[arg(long, value_name = "NAME")]
    item: Option<String>,
    /// Everything
    #[arg(long)]
    all: bool,
}

impl Filter {
    /// The parts that were given.
    fn parts(&self) -> Vec<(String, String)> {
        let Value::Object(parts) = json!(self) else { unreachable!("it is a struct") };
        let given = parts.into_iter().filter(|(_, value)| !value.is_null() && *value != false);
        given.map(|(key, value)| (key, show::text(&value))).collect()
    }
}

impl Command {
    pub fn target(&self) -> &Target {
        match self {
            Self::Status(target)
            | Self::History { target, .. }
            | Self::Undos { target, .. }
            | Self::Cancel { target, .. } => target,
            Self::Undo(Order { manner, .. })
            | Self::Purge(Order { manner, .. })
            | Self::Redo { manner, .. } => &manner.target,
            Self::Access(command) => command.target(),
        }
    }

    pub fn run(&self, remote: &Remote) -> Result<()> {
        let print = |value: Value, show: fn(&Value) -> String| self.target().print(&value, show);
        match self {
            Self::Status(_) => {
                let mut status = remote.get("/api/zones", &[])?;
                let mut jobs = show::list(&remote.get("/api/undos", &[])?["undos"]).to_vec();
                jobs.retain(|job| !jobs::is_over(job));
                status["undos"] = jobs.into();
                print(status, show::status)
            }
            Self::History { filter, limit, cursor, .. } => {
                let mut query = filter.parts();
                query.push(("limit".into(), limit.to_string()));
                query.extend(cursor.clone().map(|cursor| ("cursor".into(), cursor)));
                print(remote.get("/api/history", &query)?, show::history)
            }
            Self::Access(command) => command.run(remote),
            Self::Undo(order) => jobs::order(remote, "/api/undos", order),
            Self::Purge(order) => jobs::order(remote, "/api/purges", order),
            Self::Redo { id, manner } => {
                jobs::run(remote, &format!("/api/undos/{id}/redo"), json!({}), manner)
            }
            Self::Undos { id: None, .. } => print(remote.get("/api/undos", &[])?, show::jobs),
            Self::Undos { id: Some(id), .. } => {
                print(remote.get(&format!("/api/undos/{id}"), &[])?, show::job)
            }
            Self::Cancel { id, .. } => {
                print(remote.post(&format!("/api/undos/{id}/cancel"), &json!({}))?, show::job)
            }
        }
    }
}

impl Target {
    fn print(&self, value: &Value, show: fn(&Value) -> String) -> Result<()> {
        use std::io::{ErrorKind, Write, stdout};
        let text = if self.json { value.to_string() } else { show(value) };
        match writeln!(stdout(), "{}", text.trim_end()) {
            // As under `head`.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }
}
