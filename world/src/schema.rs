//! How names, ids and counts are described where they appear in JSON.

use crate::{Account, BlockPos, EntityId, Name, Tick, Totals, ZoneId};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use std::borrow::Cow;

macro_rules! schemas {
    ($($type:ident as $name:literal $schema:tt)*) => {$(
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                $name.into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

schemas! {
    Name as "Name" {
        "description": "The name of a block, item, kind, field or cause: 1 to 32 bytes of UTF-8.",
        "type": "string", "minLength": 1, "maxLength": Name::MAX_BYTES, "examples": ["gold"],
    }
    Account as "Account" {
        "description": "A player's name. Letter case does not matter.",
        "type": "string", "minLength": 1, "maxLength": Name::MAX_BYTES, "examples": ["ada"],
    }
    EntityId as "Id" {
        "description": "Decimal digits, in a string because JavaScript cannot hold 64 bits.",
        "type": "string", "pattern": "^[0-9]{1,20}$", "examples": ["7"],
    }
    ZoneId as "ZoneId" {
        "description": "The open world's zones count from 0, and matches are from 256 up.",
        "type": "integer", "minimum": 0, "maximum": ZoneId::LAST_MATCH, "examples": [0],
    }
    Tick as "Tick" {
        "description": "A zone's tick number. It only grows, and a restart skips ahead.",
        "type": "integer", "minimum": 0,
    }
    BlockPos as "BlockPos" {
        "description": "A block, as `[x, y, z]`. y is up.",
        "type": "array", "items": {"type": "integer"}, "minItems": 3, "maxItems": 3,
        "examples": [[8, 0, 8]],
    }
    Totals as "Totals" {
        "description": "A count for each item.",
        "type": "object", "additionalProperties": {"type": "integer", "minimum": 0},
        "examples": [{"gold": 5}],
    }
}
