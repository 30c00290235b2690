//! Who may operate and who may play. Zone 0 keeps it, and each gateway follows a copy.

use everzone_world::{Account, Name, ZoneId};
use ipnet::IpNet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt, net::IpAddr, sync::Arc};

/// The zone that keeps tokens, sanctions and the audit log.
pub const KEEPER: ZoneId = ZoneId(0);

/// Each may do all that the one before it may.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Viewer,
    Moderator,
    Admin,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// An operator's token. Its text is kept nowhere.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub role: Role,
    /// The hash of its text.
    pub proof: [u8; 32],
    pub made_by: Name,
    pub made_ms: u64,
}

/// A kick ends the sessions that there are, and a ban also refuses new ones.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Penalty {
    Kick,
    Mute,
    Ban,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Target {
    Account(Account),
    /// With its host bits cleared.
    Addresses(IpNet),
}

/// A target has at most one sanction of each kind.
pub type Charge = (Penalty, Target);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sanction {
    pub id: u64,
    /// The player is shown it.
    pub reason: Arc<str>,
    pub operator: Name,
    pub since_ms: u64,
    pub until_ms: Option<u64>,
}

/// Orders the audit log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DeedId {
    pub time_ms: u64,
    /// Tells apart those of one millisecond, on any gateway.
    pub serial: u64,
}

/// An entry of the audit log: one request that could change something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deed {
    pub operator: Name,
    pub address: IpAddr,
    pub method: String,
    pub path: String,
    pub body: String,
    /// Of its answer, once there is one.
    pub status: Option<u16>,
}

/// What a gateway asks of the keeper. Each is safe to repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Petition {
    Impose {
        charge: Charge,
        reason: Arc<str>,
        operator: Name,
        lasts_ms: Option<u64>,
    },
    Lift(u64),
    Grant {
        name: Name,
        role: Role,
        proof: [u8; 32],
        operator: Name,
    },
    Revoke(Name),
    Note(Vec<(DeedId, Deed)>),
    /// Newest first.
    Deeds {
        before: Option<DeedId>,
        operator: Option<Name>,
        limit: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ruling {
    Sanction(Charge, Sanction),
    Token(Token),
    Deeds(Vec<(DeedId, Deed)>),
}

/// What has changed, with none for what has gone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Update {
    /// There is nothing else.
    pub is_whole: bool,
    pub sanctions: BTreeMap<Charge, Option<Sanction>>,
    pub tokens: BTreeMap<Name, Option<Token>>,
}
