//! Commands about who may play and who may operate.

use super::{
    Remote, Target,
    show::{list, table, text},
};
use anyhow::Result;
use clap::{Args, Subcommand};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Closes a player's socket. They may come back
    Kick(Sanction),
    /// Keeps a player from speaking
    Mute(Lasting),
    /// Closes a player's socket, and keeps them out
    Ban(Lasting),
    /// Lists the mutes and bans that are in force
    Sanctions(Target),
    /// Ends a mute or a ban
    Lift {
        /// As `sanctions` lists it
        id: u64,
        #[command(flatten)]
        target: Target,
    },
    /// Shows a player's name and last address
    Account {
        player: String,
        #[command(flatten)]
        target: Target,
    },
    /// Lists operators' tokens, or makes or revokes one
    Tokens {
        #[command(subcommand)]
        change: Option<Change>,
        #[command(flatten)]
        target: Target,
    },
    /// Shows what operators have done, newest first
    Audit {
        #[arg(long, value_name = "NAME")]
        operator: Option<String>,
        /// Entries to show
        #[arg(long, default_value_t = 50)]
        limit: u64,
        /// Goes on from an earlier page
        #[arg(long)]
        cursor: Option<String>,
        #[command(flatten)]
        target: Target,
    },
}

#[derive(Subcommand)]
pub(crate) enum Change {
    /// Makes a token, and prints it. It cannot be shown again
    Add {
        name: String,
        #[arg(long, value_parser = ["viewer", "moderator", "admin"])]
        role: String,
    },
    /// Stops a token from working, on every gateway
    Revoke { name: String },
}

#[derive(Args)]
pub(crate) struct Sanction {
    /// A name, or sub:ID
    #[arg(required_unless_present = "address", conflicts_with = "address")]
    player: Option<String>,
    /// Everyone at this address or range instead, such as 192.0.2.0/24
    #[arg(long)]
    address: Option<String>,
    /// Shown to a player who is kicked or banned
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub(crate) struct Lasting {
    #[command(flatten)]
    sanction: Sanction,
    /// Such as 2h or 30d [default: until it is lifted]
    #[arg(long = "for", value_name = "TIME")]
    duration: Option<String>,
}

impl Sanction {
    fn impose(&self, remote: &Remote, kind: &str, duration: Option<&str>) -> Result<Value> {
        let Self { player, address, reason, .. } = self;
        let body = json!({
            "kind": kind, "player": player, "address": address, "reason": reason, "duration": duration,
        });
        remote.post("/api/sanctions", &body)
    }
}

fn path(folder: &str, name: &str) -> String {
    format!("/api/{folder}/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

/// The things under `key`, or else the answer itself, with a column for each of `keys`.
fn rows<const N: usize>(answer: &Value, key: &str, keys: [&str; N]) -> String {
    let things = answer.get(key).map_or(std::slice::from_ref(answer), list);
    table(keys, things.iter().map(|thing| keys.map(|key| text(&thing[key]))))
}

fn sanctions(answer: &Value) -> String {
    rows(answer, "sanctions", ["id", "kind", "player", "address", "until", "operator", "reason"])
}

fn tokens(answer: &Value) -> String {
    rows(answer, "tokens", ["name", "role", "made_by", "made"])
}

fn audit(page: &Value) -> String {
    let keys = ["time", "operator", "address", "status", "method", "path", "body"];
    let more = page["next"].as_str().map(|next| format!("For older entries, add --cursor {next}"));
    let mut page = page.clone();
    for entry in page["entries"].as_array_mut().into_iter().flatten() {
        let words = entry["body"].as_str().unwrap_or_default().split_whitespace();
        entry["body"] = Vec::from_iter(words).join(" ").into();
    }
    rows(&page, "entries", keys) + &more.unwrap_or_default()
}

impl Command {
    pub fn target(&self) -> &Target {
        match self {
            Self::Kick(sanction)
            | Self::Mute(Lasting { sanction, .. })
            | Self::Ban(Lasting { sanction, .. }) => &sanction.target,
            Self::Sanctions(target)
            | Self::Lift { target, .. }
            | Self::Account { target, .. }
            | Self::Tokens { target, .. }
            | Self::Audit { target, .. } => target,
        }
    }

    pub fn run(&self, remote: &Remote) -> Result<()> {
        let print = |value: Value, show: fn(&Value) -> String| self.target().print(&value, show);
        match self {
            Self::Kick(sanction) => print(sanction.impose(remote, "kick", None)?, sanctions),
            Self::Mute(Lasting { sanction, duration }) => {
                print(sanction.impose(remote, "mute", duration.as_deref())?, sanctions)
            }
            Self::Ban(Lasting { sanction, duration }) => {
                print(sanction.impose(remote, "ban", duration.as_deref())?, sanctions)
            }
            Self::Sanctions(_) => print(remote.get("/api/sanctions", &[])?, sanctions),
            Self::Lift { id, .. } => print(remote.delete(&format!("/api/sanctions/{id}"))?, |it| {
                format!(
                    "Lifted the {} on {}{}",
                    text(&it["kind"]),
                    text(&it["player"]),
                    text(&it["address"])
                )
            }),
            Self::Account { player, .. } => {
                print(remote.get(&path("accounts", player), &[])?, |it| {
                    rows(it, "accounts", ["account", "name", "address"])
                })
            }
            Self::Tokens { change: None, .. } => print(remote.get("/api/tokens", &[])?, tokens),
            Self::Tokens { change: Some(Change::Add { name, role }), .. } => {
                let made = remote.post("/api/tokens", &json!({"name": name, "role": role}))?;
                print(made, |it| text(&it["token"]))
            }
            Self::Tokens { change: Some(Change::Revoke { name }), .. } => {
                print(remote.delete(&path("tokens", name))?, |it| {
                    format!("Revoked the token of {}", text(&it["name"]))
                })
            }
            Self::Audit { operator, limit, cursor, .. } => {
                let query = [
                    ("operator", operator),
                    ("limit", &Some(limit.to_string())),
                    ("cursor", cursor),
                ];
                let given =
                    query.into_iter().filter_map(|(key, it)| Some((key.into(), it.clone()?)));
                print(remote.get("/api/audit", &Vec::from_iter(given))?, audit)
            }
        }
    }
}
