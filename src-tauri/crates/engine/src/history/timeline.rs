//! Summarises the timeline: how much happened when, and where.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Span, Timestamp, ToSpan, ZonedDateTime};
use serde::Serialize;

use super::History;
use crate::config::protected_or_none;
use crate::error::Result;
use crate::index::{Filter, ProjectSummary, Root, StoreSummary, known_places};
use crate::model::Trigger;
use crate::model::{AbsPath, Problem, Snapshot};
use crate::sources::{Colour, SOURCES};

const FEWEST_BARS: usize = 30;
const MOST_BARS: i64 = 120;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Overview {
    pub home: AbsPath,
    pub roots: Vec<Root>,
    pub projects: Vec<ProjectSummary>,
    pub stores: Vec<StoreSummary>,
    /// Every kind that Backtrail reads, found or not.
    pub kinds: Vec<StoreKind>,
    /// The actions that snapshots were taken for.
    pub tools: Vec<String>,
    /// How many snapshots are pinned.
    pub pinned: usize,
    pub problems: Vec<Problem>,
    /// The projects that are recorded.
    pub protected: Vec<AbsPath>,
}

/// All that a host needs in order to show a kind of store without knowing which kind it is.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StoreKind {
    pub kind: String,
    pub title: String,
    /// One sentence that says what such a store holds.
    pub description: String,
    #[cfg_attr(test, ts(inline))]
    pub colour: Colour,
    /// Titles by agent. A snapshot whose `agent` is a key here is shown under that title instead of `title`.
    pub agent_titles: BTreeMap<String, String>,
    /// Whether Backtrail can remove snapshots from such a store.
    pub prunable: bool,
}

impl StoreKind {
    pub fn all() -> Vec<Self> {
        let kinds = SOURCES.iter().map(|source| {
            let info = source.info();
            let agent_titles = info
                .agent_titles
                .iter()
                .map(|&(agent, title)| (agent.into(), title.into()));
            Self {
                kind: info.kind.into(),
                title: info.title.into(),
                description: info.description.into(),
                colour: info.colour,
                agent_titles: agent_titles.collect(),
                prunable: source.pruner().is_some(),
            }
        });
        kinds.collect()
    }
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TimelineRow {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// The path that the search found it by, if nothing else about it says why it is listed.
    pub found_by: Option<AbsPath>,
    /// Why Backtrail took it. `None` for another tool's snapshot.
    pub trigger: Option<Trigger>,
}

/// A local day on which there are snapshots.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Day {
    #[cfg_attr(test, ts(type = "string"))]
    pub start: Timestamp,
    pub snapshots: usize,
    /// Where each run of one prompt's snapshots starts, counting from the day's newest.
    pub prompts: Vec<usize>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Activity {
    /// Whether each bar is an hour, and not one or more days.
    pub hourly: bool,
    /// Oldest first, with no gaps, across the filter's time or else up to now.
    pub bars: Vec<Bar>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Bar {
    #[cfg_attr(test, ts(type = "string"))]
    pub start: Timestamp,
    #[cfg_attr(test, ts(type = "string"))]
    pub end: Timestamp,
    /// Snapshots, by kind of store.
    pub counts: BTreeMap<String, usize>,
}

pub(crate) fn overview_of(history: &History) -> Result<Overview> {
    let mut stores = history.index.store_summaries()?;
    stores.retain(|store| store.snapshots + store.problems > 0);
    let mut projects = history.index.projects()?;
    for project in &mut projects {
        // A store lists the files of another machine beneath its own path.
        let is_in_store = stores
            .iter()
            .any(|store| store.path.contains(&project.path));
        project.missing = !is_in_store && !project.path.to_path().is_dir();
    }
    Ok(Overview {
        home: AbsPath::new(&history.context.home),
        roots: known_places(&history.context).0,
        projects,
        stores,
        kinds: StoreKind::all(),
        tools: history.index.tools()?,
        pinned: history.index.pinned_count()?,
        problems: store_problems(history, None)?,
        protected: protected_or_none(&history.context),
    })
}

pub(crate) fn store_problems(history: &History, around: Option<&AbsPath>) -> Result<Vec<Problem>> {
    let mut problems = history.index.problems()?;
    if let Some(path) = around {
        let mut stores = history.index.stores()?;
        stores.retain(|store| {
            store
                .project
                .as_ref()
                .is_none_or(|project| project.overlaps(path))
        });
        problems.retain(|problem| {
            path.contains(&problem.path)
                || stores
                    .iter()
                    .any(|store| store.path.contains(&problem.path))
        });
    }
    Ok([known_places(&history.context).1.problems, problems].concat())
}

pub(crate) fn timeline_rows(
    history: &History,
    filter: &Filter,
    offset: usize,
    limit: usize,
) -> Result<Vec<TimelineRow>> {
    let row = |indexed| {
        let found_by = filter
            .search
            .as_ref()
            .map(|search| history.index.matching_path(&indexed, search));
        Ok(TimelineRow {
            trigger: indexed.snapshot.trigger(),
            found_by: found_by.transpose()?.flatten(),
            snapshot: indexed.snapshot,
        })
    };
    history
        .index
        .page(filter, offset, Some(limit))?
        .into_iter()
        .map(row)
        .collect()
}

fn local_time(history: &History, millis: i64) -> ZonedDateTime {
    Timestamp::from_millisecond(millis)
        .unwrap_or_default()
        .to_zoned_datetime(history.context.time_zone().clone())
}

/// The days that have snapshots, newest first.
pub(crate) fn timeline_days(history: &History, filter: &Filter) -> Result<Vec<Day>> {
    let mut days = Vec::<Day>::new();
    let mut day_end = i64::MIN;
    let mut last_prompt = None::<String>;
    history.index.for_each_time(filter, |time, _, prompt| {
        if time >= day_end {
            let local = local_time(history, time);
            let next = local
                .tomorrow()
                .and_then(|tomorrow| tomorrow.start_of_day());
            day_end = next.map_or(i64::MAX, |next| next.timestamp().as_millisecond());
            days.push(Day {
                start: local.start_of_day().unwrap_or(local).timestamp(),
                snapshots: 0,
                prompts: Vec::new(),
            });
            last_prompt = None;
        }
        let Some(day) = days.last_mut() else { return };
        // Snapshots arrive oldest first, and a run starts at its newest, so each snapshot replaces the run's start.
        if prompt != last_prompt.as_deref() {
            last_prompt = prompt.map(String::from);
        } else if prompt.is_some() {
            day.prompts.pop();
        }
        if prompt.is_some() {
            day.prompts.push(day.snapshots);
        }
        day.snapshots += 1;
    })?;
    for day in &mut days {
        day.prompts = day
            .prompts
            .iter()
            .rev()
            .map(|position| day.snapshots - 1 - position)
            .collect();
    }
    days.reverse();
    Ok(days)
}

pub(crate) fn activity_of(history: &History, filter: &Filter) -> Result<Activity> {
    let mut moments = Vec::new();
    history
        .index
        .for_each_time(filter, |time, kind, _| moments.push((time, kind)))?;
    let now = history.context.now().as_millisecond();
    let last = filter
        .until
        .map_or(now, |until| now.min(until.as_millisecond() - 1));
    let first = filter
        .since
        .map(Timestamp::as_millisecond)
        .or(moments.first().map(|(time, _)| *time));
    let fewest = if filter.since.is_some() {
        1
    } else {
        FEWEST_BARS
    };
    let bars = empty_bars(
        history,
        first.map_or(last, |first| first.min(last)),
        last,
        fewest,
    );
    let mut activity = bars.unwrap_or(Activity {
        hourly: false,
        bars: Vec::new(),
    });
    let mut rest = &moments[..];
    let last = activity.bars.len().saturating_sub(1);
    for (position, bar) in activity.bars.iter_mut().enumerate() {
        // A clock that ran ahead must not stretch the chart, so whatever lies in the future joins the last bar.
        let count = if position == last {
            rest.len()
        } else {
            rest.partition_point(|(time, _)| *time < bar.end.as_millisecond())
        };
        let mut counts = BTreeMap::<&str, usize>::new();
        for (_, kind) in rest.split_off(..count).into_iter().flatten() {
            *counts.entry(kind).or_default() += 1;
        }
        bar.counts = counts
            .into_iter()
            .map(|(kind, count)| (kind.into(), count))
            .collect();
    }
    Ok(activity)
}

fn empty_bars(
    history: &History,
    first: i64,
    last: i64,
    fewest: usize,
) -> Result<Activity, jiff::Error> {
    let hours = SignedDuration::from_millis(last - first).as_hours();
    let last = local_time(history, last);
    let hourly = hours < 72;
    let (mut end, step): (ZonedDateTime, Span) = if hourly {
        (
            last.with()
                .minute(0)
                .second(0)
                .subsec_nanosecond(0)
                .build()?
                .checked_add(1.hour())?,
            1.hour(),
        )
    } else {
        (
            last.tomorrow()?.start_of_day()?,
            Span::new().try_days(hours / 24 / MOST_BARS + 1)?,
        )
    };
    let mut bars = Vec::new();
    while end.timestamp().as_millisecond() > first || bars.len() < fewest {
        let start = end.checked_sub(step)?;
        bars.push(Bar {
            start: start.timestamp(),
            end: end.timestamp(),
            counts: BTreeMap::new(),
        });
        end = start;
    }
    bars.reverse();
    Ok(Activity { hourly, bars })
}
