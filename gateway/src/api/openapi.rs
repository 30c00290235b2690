//! The OpenAPI document, made from the table that the routes are served from.

use super::{Access, Route, problem, sections, text::Hash};
use actix_web::{HttpResponse, http::Method};
use everzone_world::{Account, EntityId, Tick, ZoneId};
use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};
use std::sync::LazyLock;

const ABOUT: &str = "Everzone's API for operators and game backends. A position is `[x, y, z]` in \
    metres, with y up. A write answers once it is durable. Unknown keys are refused, and every \
    GET also takes HEAD.";

/// What is known so far of one route.
pub(crate) struct Operation<'a> {
    json: Value,
    parameters: Vec<Value>,
    /// Answers share named schemas. What a route takes is written out in place.
    answers: &'a mut SchemaGenerator,
    is_write: bool,
    pub asks_zones: bool,
}

fn taken<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    settings.into_generator().subschema_for::<T>()
}

/// A path parameter means the same in every route, by the word before it.
fn path_parameter(after: &str, name: &str) -> Value {
    let (schema, about) = match after {
        "zones" | "journals" => (taken::<ZoneId>(), "A zone of the open world, or a match"),
        "matches" => (taken::<ZoneId>(), "The match's zone"),
        "players" | "accounts" => (taken::<Account>(), "The player's name, in any letter case"),
        "entities" => (taken::<EntityId>(), "The id of an entity, or of one of its bones"),
        "recordings" => (taken::<EntityId>(), "The recording's id"),
        "undos" => (taken::<EntityId>(), "The id of an undo, a redo or a purge"),
        "sanctions" => (taken::<EntityId>(), "The sanction's id"),
        "tokens" => (taken::<String>(), "The operator's name"),
        "backups" => (taken::<String>(), "The backup's id"),
        "ticks" => (taken::<Tick>(), "A tick that the recording holds"),
        "assets" => (taken::<Hash>(), "The hash of the asset's bytes"),
        _ => (taken::<String>(), "Which one"),
    };
    json!({"name": name, "in": "path", "required": true, "description": about, "schema": schema})
}

/// "Crash a zone" is `crashZone`.
fn operation_id(summary: &str) -> String {
    let words = summary.split([' ', '-']).filter(|word| !["a", "an", "the"].contains(word));
    let letters = words.enumerate().flat_map(|(index, word)| {
        let mut letters = word.trim_end_matches("'s").chars().filter(char::is_ascii_alphanumeric);
        let case = if index == 0 { char::to_ascii_lowercase } else { char::to_ascii_uppercase };
        letters.next().map(|first| case(&first)).into_iter().chain(letters)
    });
    letters.collect()
}

impl Operation<'_> {
    fn describe(route: &Route, tag: &str, answers: &mut SchemaGenerator) -> Value {
        let Route { access, path, summary, .. } = *route;
        let json = json!({"operationId": operation_id(summary), "summary": summary, "tags": [tag]});
        let (is_write, parameters) = (route.method != Method::GET, Vec::new());
        let mut it = Operation { json, parameters, answers, is_write, asks_zones: false };
        it.needs(access);
        for (after, segment) in path.split('/').zip(path.split('/').skip(1)) {
            if let Some(name) = segment.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
                it.parameters.push(path_parameter(after, name));
                it.is_read();
                it.fails(404, "There is no such thing");
            }
        }
        route.remarks.iter().for_each(|remark| remark(&mut it));
        if !it.parameters.is_empty() {
            it.json["parameters"] = it.parameters.into();
        }
        it.json
    }

    fn needs(&mut self, access: Access) {
        if access == Access::Open {
            return self.json["security"] = json!([]);
        }
        self.json["security"] = json!([{"token": [access]}]);
        self.fails(401, "The token is missing or wrong");
        if access > Access::Viewer {
            self.fails(403, "The token's role is too low");
        }
        self.fails(503, "The gateway has just started, and has yet to hear from zone 0");
    }

    pub fn about(&mut self, text: &str) {
        self.json["description"] = text.into();
    }

    pub fn fails(&mut self, status: u16, when: &str) {
        let content =
            json!({problem::MEDIA: {"schema": self.answers.subschema_for::<problem::Body>()}});
        self.json["responses"][status.to_string()] =
            json!({"description": when, "content": content});
    }

    /// The errors that come of asking zones.
    pub fn may_fail(&mut self) {
        if self.asks_zones {
            self.fails(502, "A zone's answer did not fit the question, which is a bug");
            self.fails(503, "A zone is down or busy. Nothing changed, so it is safe to retry");
        }
        if self.asks_zones && self.is_write {
            self.fails(409, "It is at odds with how things stand, or the write is in doubt");
            self.fails(422, "The world or the game refused. Nothing changed");
        }
    }

    fn is_read(&mut self) {
        self.fails(400, "The request is malformed, or names a place outside the world");
    }

    pub fn takes_query<T: JsonSchema>(&mut self) {
        let mut query = taken::<T>().to_value();
        let (required, properties) = (query["required"].take(), query["properties"].take());
        for (name, schema) in properties.as_object().expect("a query is a struct") {
            let mut schema = schema.as_object().expect("a parameter has a type").clone();
            // What is left out of a query is absent, and never null.
            schema.retain(|_, value| !value.is_null());
            if let Some(Value::Array(types)) = schema.get("type") {
                schema["type"] = types[0].clone();
            }
            self.parameters.push(json!({
                "name": name,
                "in": "query",
                "required": required.as_array().is_some_and(|names| names.contains(&json!(name))),
                "description": schema.remove("description").unwrap_or("".into()),
                "schema": schema,
            }));
        }
        self.is_read();
    }

    fn takes(&mut self, body: Value) {
        self.json["requestBody"] = body;
        self.is_read();
        self.fails(413, "The body is too large");
    }

    pub fn takes_json<T: JsonSchema>(&mut self, required: bool) {
        let content = json!({"application/json": {"schema": taken::<T>()}});
        self.takes(json!({"required": required, "content": content}));
    }

    pub fn takes_bytes(&mut self, what: &str) {
        let schema = json!({"type": "string", "format": "binary", "minLength": 1});
        let content = json!({"application/octet-stream": {"schema": schema}});
        self.takes(json!({"required": true, "description": what, "content": content}));
    }

    pub fn gives(&mut self, status: u16, media: Option<&str>, what: &str) {
        let response = &mut self.json["responses"][status.to_string()];
        response["description"] = what.into();
        if let Some(media) = media {
            response["content"][media] = json!({});
        }
    }

    pub fn gives_json<T: JsonSchema>(&mut self) {
        let content = json!({"application/json": {"schema": self.answers.subschema_for::<T>()}});
        self.json["responses"]["200"] = json!({"description": "Success", "content": content});
    }
}

fn document() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let settings = settings.with(|it| it.definitions_path = "/components/schemas".into());
    let (mut answers, mut paths, mut tags) = (settings.into_generator(), json!({}), Vec::new());
    for (tag, routes) in sections() {
        tags.push(json!({"name": tag}));
        for route in routes {
            paths[route.path][route.method.as_str().to_lowercase()] =
                Operation::describe(&route, tag, &mut answers);
        }
    }
    let about = "An operator's token. Each route names the least role that it needs.";
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Everzone", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT},
        "tags": tags,
        "paths": paths,
        "components": {
            "schemas": answers.take_definitions(true),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer", "description": about}},
        },
    })
}

pub(super) async fn serve() -> HttpResponse {
    static DOCUMENT: LazyLock<String> = LazyLock::new(|| document().to_string());
    HttpResponse::Ok().content_type("application/json").body(DOCUMENT.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn every_route_has_a_name_of_its_own_and_says_what_it_answers() {
        let (document, mut names) = (document(), BTreeSet::new());
        for Route { path, method, .. } in sections().into_iter().flat_map(|(_, routes)| routes) {
            let operation = &document["paths"][path][method.as_str().to_lowercase()];
            let name = operation["operationId"].as_str().unwrap();
            assert!(names.insert(name), "{method} {path} has another route's summary");
            let responses = operation["responses"].as_object();
            let success =
                responses.and_then(|it| it.iter().find(|(status, _)| status.as_str() < "400"));
            let (_, success) = success.unwrap_or_else(|| panic!("{method} {path} needs `gives`"));
            let schema = &success["content"]["application/json"]["schema"];
            assert_ne!(schema, true, "{method} {path} needs an answer type, not `Value`");
        }
        assert!(names.contains("crashZone") && names.contains("getZoneDigest"), "{names:?}");
    }
}
