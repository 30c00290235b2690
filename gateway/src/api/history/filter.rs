//! Describes a filter as an operator writes it. [`Query`] reads it.
//!
//! [`Query`]: everzone_protocol::history::Query

use everzone_world::{Account, Name};
use schemars::JsonSchema;

/// Every key that is given must match.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = never_null)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) struct Keys<At> {
    /// What this player did or set off.
    player: Option<Account>,
    /// What this operator did through the API.
    operator: Option<Name>,
    /// An age such as `90s` or `2h 30m`, or an RFC 3339 time with its offset.
    #[schemars(example = &"2h")]
    since: Option<String>,
    /// The same. It is not included.
    until: Option<String>,
    /// The block that holds this point: `x,y,z` in a query, and `[x, y, z]` in a body.
    at: Option<At>,
    /// Widens `at` to a cube, by this many metres along each axis.
    #[schemars(range(min = 0, max = 65535))]
    radius: Option<f64>,
    /// The mechanism, such as `place`, `take`, `explosion` or `fire`.
    cause: Option<Name>,
    /// Edits that placed or replaced this block.
    block: Option<Name>,
    /// Mints, burns and transfers of this item.
    item: Option<Name>,
    /// Everything. It goes with no other key.
    #[schemars(extend("const" = true))]
    all: Option<bool>,
}

/// A key with a null value is refused, lest a slip select everything.
fn never_null(schema: &mut schemars::Schema) {
    if let Some(serde_json::Value::Object(keys)) = schema.get_mut("properties") {
        keys.values_mut().for_each(|key| key["type"] = key["type"][0].take());
    }
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) struct PageKeys {
    #[serde(flatten)]
    filter: Keys<String>,
    /// Entries on the page: 100 unless given. More than 10,000 counts as 10,000.
    #[schemars(range(min = 1))]
    limit: Option<u64>,
    /// The `next` of the page before.
    cursor: Option<String>,
}
