//! Entries, filters and jobs as the API shows them.

use super::text::{Hash, Time};
use everzone_protocol::history::{JobReport, Row, Stage, Work};
use everzone_world::{
    Account, Author, BlockPos, Data, EntityId, Entry, Filter, Holder, Name, Presence, SlotChange,
    Tick, Totals, ZoneId,
    mend::{self, JobId, job_of},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use std::{collections::BTreeMap, ops::Not};

/// A job's id is written as an entity's is.
fn job_id(id: JobId) -> EntityId {
    EntityId(id.0)
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AuthorKind {
    World,
    Player,
    Operator,
}

fn author(author: Author) -> (Name, AuthorKind) {
    match author {
        Author::World => (Name::new("world"), AuthorKind::World),
        Author::Player(account) => (account.name(), AuthorKind::Player),
        Author::Operator(name) => (name, AuthorKind::Operator),
    }
}

/// A block or an entity.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Subject {
    Block { at: BlockPos },
    Entity { entity: EntityId },
}

fn subject(holder: Holder) -> Subject {
    match holder {
        Holder::Block(at) => Subject::Block { at },
        Holder::Entity(entity) => Subject::Entity { entity },
    }
}

/// A filter as it was read, with its times resolved, so that sending it again selects the same.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Filter")]
pub struct Selection {
    #[serde(skip_serializing_if = "Option::is_none")]
    player: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operator: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<BlockPos>,
    #[serde(skip_serializing_if = "Option::is_none")]
    radius: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    item: Option<Name>,
    #[serde(skip_serializing_if = "Not::not")]
    all: bool,
}

pub fn filter(filter: &Filter) -> Selection {
    let named = |kind| filter.author.map(author).filter(|it| it.1 == kind).map(|(name, _)| name);
    Selection {
        player: named(AuthorKind::Player),
        operator: named(AuthorKind::Operator),
        since: filter.since_ms.map(Time::at),
        until: filter.until_ms.map(Time::at),
        at: filter.near.map(|(at, _)| at),
        radius: filter.near.map(|(_, radius)| radius),
        cause: filter.cause,
        block: filter.block,
        item: filter.item,
        all: *filter == Filter::default(),
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Edit {
    zone: ZoneId,
    tick: Tick,
    /// Its place in its tick.
    seq: u32,
    time: Time,
    /// A player's name is in lower case.
    author: Name,
    author_kind: AuthorKind,
    cause: Name,
    /// The block, or where the entity was.
    at: BlockPos,
    undone: bool,
    /// The id of the player's action that began it.
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<u64>,
    /// It was made later, by a scheduled update or by an entity's own.
    #[serde(skip_serializing_if = "Not::not")]
    consequence: bool,
    /// The undo that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<EntityId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    undone_by: Option<EntityId>,
    /// A rewind took it back.
    #[serde(skip_serializing_if = "Not::not")]
    abandoned: bool,
    #[serde(flatten)]
    change: Change,
}

pub fn entry(zone: ZoneId, row: &Row, avatars: &BTreeMap<EntityId, Account>) -> Edit {
    let (edit, origin) = (&row.edit, row.edit.blame.origin);
    let (author, author_kind) = author(origin.author);
    Edit {
        zone,
        tick: edit.address.tick,
        seq: edit.address.seq,
        time: Time::at(edit.time_ms),
        author,
        author_kind,
        cause: edit.blame.cause,
        at: edit.at,
        undone: row.undone_by.is_some(),
        action: Some(origin.action).filter(|&id| id > 0 && author_kind == AuthorKind::Player),
        consequence: edit.role.is_consequence(),
        job: job_of(&edit.blame).map(job_id),
        undone_by: row.undone_by.map(job_id),
        abandoned: row.abandoned,
        change: change(&edit.entry, avatars),
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Change {
    Block {
        before: Name,
        after: Name,
    },
    BlockEntity {
        added: bool,
    },
    /// A mint has no `from`, and a burn no `to`. In a job's edit, that side is its escrow.
    Items {
        item: Name,
        count: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        from: Option<Slot>,
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<Slot>,
    },
    /// It has no `entity` if it is a block's.
    Field {
        field: Name,
        #[serde(skip_serializing_if = "Option::is_none")]
        entity: Option<EntityId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        before: Option<Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        after: Option<Value>,
    },
    Move {
        entity: EntityId,
        before: [f64; 3],
        after: [f64; 3],
    },
    Spawn(Mover),
    Despawn(Mover),
    /// Over a border.
    Arrive(Mover),
    /// Over a border.
    Depart(Mover),
    /// At a login.
    Wake(Mover),
    /// At a logout.
    Save(Mover),
    Other,
}

/// One inventory's count of an item.
#[derive(Serialize, JsonSchema)]
struct Slot {
    #[serde(flatten)]
    holder: Subject,
    #[serde(skip_serializing_if = "Option::is_none")]
    player: Option<Account>,
    before: u64,
    after: u64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Mover {
    entity: EntityId,
    entity_kind: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    asset: Option<Hash>,
}

fn change(entry: &Entry, avatars: &BTreeMap<EntityId, Account>) -> Change {
    let entity_of = |holder| if let Holder::Entity(id) = holder { Some(id) } else { None };
    let slot = |SlotChange { holder, before, after }| {
        let player = entity_of(holder).and_then(|id| avatars.get(&id).copied());
        Slot { holder: subject(holder), player, before, after }
    };
    match entry {
        &Entry::Block { before, after, .. } => Change::Block { before, after },
        &Entry::BlockEntity { added, .. } => Change::BlockEntity { added },
        &Entry::Items { item, from, to } => {
            let count = from.or(to).map_or(0, |slot| slot.before.abs_diff(slot.after));
            Change::Items { item, count, from: from.map(slot), to: to.map(slot) }
        }
        Entry::Field { holder, name, before, after, .. } => {
            let [before, after] = [before, after].map(|value| value.as_ref().map(Data::json));
            Change::Field { field: *name, entity: entity_of(*holder), before, after }
        }
        Entry::Move { id, before, after, .. } => {
            let [before, after] = [before, after].map(|it| it.position.metres().to_array());
            Change::Move { entity: *id, before, after }
        }
        Entry::Entity { entity, before, after } => {
            let kind = match (before, after) {
                (Presence::Nowhere, _) => Change::Spawn,
                (_, Presence::Nowhere) => Change::Despawn,
                (Presence::Zone(_), _) => Change::Arrive,
                (_, Presence::Zone(_)) => Change::Depart,
                (_, Presence::Live) => Change::Wake,
                (_, Presence::Saved) => Change::Save,
            };
            let asset = entity.asset.as_ref().map(Hash::hex);
            kind(Mover { entity: entity.id, entity_kind: entity.kind, asset })
        }
        _ => Change::Other,
    }
}

/// An undo, a redo or a purge.
#[derive(Serialize, JsonSchema)]
pub struct Job {
    id: EntityId,
    #[schemars(extend("enum" = ["undo", "redo", "purge"]))]
    kind: &'static str,
    dry_run: bool,
    operator: Name,
    started: Time,
    filter: Selection,
    /// It is `pending` while a zone holds it up. It is over at `done`, `cancelled` or `failed`.
    #[schemars(extend("enum" = ["queued", "running", "pending", "done", "cancelled", "failed"]))]
    state: &'static str,
    stage: Stage,
    waiting: Vec<Wait>,
    /// Why it failed.
    error: Option<String>,
    /// Marked or purged so far.
    edits: u64,
    total_edits: u64,
    /// Blocks, entities and inventory slots put right.
    applied: u64,
    /// What it left alone.
    skipped: u64,
    /// The first 100 of those.
    conflicts: Vec<Conflict>,
    places: Places,
    /// Items that went back.
    repaid: Totals,
    /// Items that could not.
    shortfall: Totals,
    /// Items that the job holds.
    escrow: Totals,
    /// The time of the newest edit that retention or a purge has removed.
    horizon: Option<Time>,
    /// The filter reaches back to the horizon.
    past_horizon: bool,
    reverses: Option<EntityId>,
    reversed_by: Option<EntityId>,
}

/// Where blocks were put right; for a dry run, where they would be.
#[derive(Serialize, JsonSchema)]
struct Places {
    /// Of a square, in metres. It doubles until there are at most 1,024.
    side: u32,
    /// Each as its lowest x and z, and its count of blocks.
    squares: Vec<(i32, i32, u64)>,
}

/// A zone that holds a job up.
#[derive(Serialize, JsonSchema)]
struct Wait {
    zone: ZoneId,
    reason: String,
}

#[derive(Serialize, JsonSchema)]
struct Conflict {
    #[serde(flatten)]
    subject: Subject,
    /// Whose later work was spared.
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<Name>,
}

pub fn job(job: &JobReport) -> Job {
    let (kind, reverses) = match job.work {
        Work::Undo(_) => ("undo", None),
        Work::Redo(of) => ("redo", Some(job_id(of))),
        Work::Purge(_) => ("purge", None),
    };
    let state = match job.stage {
        Stage::Done => "done",
        Stage::Cancelled => "cancelled",
        Stage::Failed => "failed",
        _ if !job.waiting.is_empty() => "pending",
        Stage::Queued => "queued",
        _ => "running",
    };
    let conflict = |it: &mend::Conflict| Conflict {
        subject: subject(it.subject),
        by: it.by.map(|by| author(by).0),
    };
    Job {
        id: job_id(job.id),
        kind,
        dry_run: job.dry_run,
        operator: job.operator,
        started: Time::at(job.started_ms),
        filter: filter(&job.filter),
        state,
        stage: job.stage,
        waiting: job.waiting.iter().cloned().map(|(zone, reason)| Wait { zone, reason }).collect(),
        error: job.error.clone(),
        edits: job.tally.edits,
        total_edits: job.total,
        applied: job.tally.applied,
        skipped: job.tally.skipped,
        conflicts: job.tally.conflicts.iter().map(conflict).collect(),
        places: Places {
            side: job.tally.places.side(),
            squares: job.tally.places.squares().map(|([x, z], blocks)| (x, z, blocks)).collect(),
        },
        repaid: job.repaid.clone(),
        shortfall: job.shortfall.clone(),
        escrow: job.escrow.clone(),
        horizon: job.horizon_ms.map(Time::at),
        past_horizon: job.filter.reaches(job.horizon_ms),
        reverses,
        reversed_by: job.reversed_by.map(job_id),
    }
}
