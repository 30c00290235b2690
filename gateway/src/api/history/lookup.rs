//! One page of the whole cluster's history.

use super::{Answer, GLANCE, Problem, check_names, filter::PageKeys, json, now_ms, text::Time};
use crate::{api::world::find, cluster::Cluster, limits::ANSWER_WAIT};
use actix_web::web::{self, Data, Json};
use everzone_protocol::{
    history::{Cursor, Page, Query, Report, Row},
    request::{Reply, Request},
};
use everzone_world::{Account, Author, EntityId, Entry, Filter, Holder, Name, ZoneId};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use tokio::time::timeout;

/// Entries on a page, unless fewer or more are asked for, and at the most.
const PAGE: usize = 100;
const LONGEST_PAGE: usize = 10_000;

/// The pages of the zones that answer, and the zones that do not.
async fn gather(
    cluster: &Cluster,
    cursor: &Cursor,
    limit: usize,
) -> (Vec<(ZoneId, Page)>, Vec<ZoneId>) {
    let ask = async |(zone, inquiry)| {
        let request = Request::History(inquiry);
        // A zone that is busy is waited for, and one that is down is not.
        match cluster.ask_once(zone, request.clone(), ANSWER_WAIT).await {
            Ok(Reply::Unavailable(_)) => (zone, cluster.ask(zone, request).await.ok()),
            reply => (zone, reply.ok()),
        }
    };
    let (mut pages, mut missing) = (Vec::new(), Vec::new());
    for (zone, reply) in join_all(cursor.inquiries(limit).into_iter().map(ask)).await {
        match reply {
            Some(Reply::History(Report::Page(page))) => pages.push((zone, page)),
            _ => missing.push(zone),
        }
    }
    (pages, missing)
}

/// Each zone's empty page, if every zone says that no edit matches.
async fn nowhere(cluster: &Cluster, filter: Filter) -> Option<Vec<(ZoneId, Page)>> {
    let (pages, missing) = gather(cluster, &Cursor::new(filter, 0, cluster.map.count()), 0).await;
    (missing.is_empty() && pages.iter().all(|(_, page)| page.rows.is_empty())).then_some(pages)
}

/// An item is known if the game would mint it, or history has seen it.
pub(super) async fn check_item(cluster: &Cluster, item: Name) -> Result<(), Problem> {
    let pages = nowhere(cluster, Filter { item: Some(item), ..Filter::default() }).await;
    let doubt = pages.into_iter().flatten().find_map(|(_, page)| page.doubt);
    doubt.map_or(Ok(()), |doubt| Err(Problem::bad_request(doubt)))
}

/// A job for a cause, block or operator that history has never seen could do nothing, so it is
/// refused rather than called done.
pub(super) async fn check_words(cluster: &Cluster, filter: &Filter) -> Result<(), Problem> {
    let (&Filter { author, cause, block, .. }, all) = (filter, Filter::default);
    let operator = if let Some(Author::Operator(name)) = author { Some(name) } else { None };
    let words = [
        ("cause", cause, Filter { cause, ..all() }),
        ("block", block, Filter { block, ..all() }),
        ("operator", operator, Filter { author, ..all() }),
    ];
    for (key, word, alone) in words {
        if let Some(word) = word
            && let Some(pages) = nowhere(cluster, alone).await
            && pages.iter().all(|(_, page)| page.horizon_ms.is_none())
        {
            return Err(Problem::refused(format!("no edit has ever had the {key} {word}")));
        }
    }
    Ok(())
}

/// The players among those whose items moved, so that they can be shown by name.
async fn avatars(cluster: &Cluster, rows: &[(ZoneId, Row)]) -> BTreeMap<EntityId, Account> {
    let holders = rows.iter().flat_map(|(_, row)| match row.edit.entry {
        Entry::Items { from, to, .. } => [from, to].map(|slot| Some(slot?.holder)),
        _ => [None, None],
    });
    let entity = |holder| if let Some(Holder::Entity(id)) = holder { Some(id) } else { None };
    let player = async |id| {
        let (entity, ..) = timeout(GLANCE, find(cluster, id)).await.ok()?.ok()?;
        Some((id, entity.avatar?.account))
    };
    let entities: BTreeSet<EntityId> = holders.filter_map(entity).collect();
    join_all(entities.into_iter().map(player)).await.into_iter().flatten().collect()
}

/// Where the page starts, and its length.
fn read(cluster: &Cluster, mut query: Query) -> Result<(Cursor, usize), String> {
    let limit = query.take("limit", |it| {
        let limit = it.as_str().and_then(|text| text.parse().ok()).filter(|&limit| limit > 0);
        limit.ok_or_else(|| "it must be a whole number, from 1 up".into())
    })?;
    let (limit, zones) = (limit.unwrap_or(PAGE).min(LONGEST_PAGE), cluster.map.count());
    let text = query.take("cursor", |it| Ok(it.as_str().unwrap_or_default().to_owned()))?;
    let Some(cursor) = text.map(|text| text.parse::<Cursor>()).transpose()? else {
        let now_ms = now_ms();
        return Ok((Cursor::new(query.filter(&cluster.map, now_ms)?, now_ms, zones), limit));
    };
    let is_alike =
        query.0.is_empty() || query.filter(&cluster.map, cursor.now_ms)? == cursor.filter;
    if !is_alike || cursor.zones() != zones {
        return Err("cursor is from a lookup with another filter".into());
    }
    Ok((cursor, limit))
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(super) struct Pairs(#[schemars(with = "PageKeys")] Vec<(String, String)>);

#[derive(Serialize, JsonSchema)]
pub(super) struct History {
    entries: Vec<json::Edit>,
    /// The `cursor` of the next page, if there is one.
    next: Option<String>,
    /// Some zones did not answer. One that returns joins in at the next page.
    partial: bool,
    missing_zones: Vec<ZoneId>,
    filter: json::Selection,
    /// The time of the newest edit that retention or a purge has removed.
    horizon: Option<Time>,
    /// The filter reaches back to the horizon.
    past_horizon: bool,
}

pub(super) async fn page(
    cluster: Data<Cluster>,
    web::Query(pairs): web::Query<Pairs>,
) -> Answer<History> {
    let query = Query(pairs.0.into_iter().map(|(key, value)| (key, value.into())).collect());
    let (mut cursor, limit) = read(&cluster, query).map_err(Problem::bad_request)?;
    check_names(&cluster, &mut cursor.filter).await?;
    let (pages, missing) = gather(&cluster, &cursor, limit).await;
    let horizon_ms = pages.iter().filter_map(|(_, page)| page.horizon_ms).max();
    let (rows, has_more) = cursor.merge(pages, limit);
    let avatars = avatars(&cluster, &rows).await;
    let entries = rows.iter().map(|(zone, row)| json::entry(*zone, row, &avatars));
    Ok(Json(History {
        entries: entries.collect(),
        next: has_more.then(|| cursor.to_string()),
        partial: !missing.is_empty(),
        missing_zones: missing,
        filter: json::filter(&cursor.filter),
        horizon: horizon_ms.map(Time::at),
        past_horizon: cursor.filter.reaches(horizon_ms),
    }))
}
