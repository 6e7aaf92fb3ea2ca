//! `retention`, `prune`, `pin` and `unpin`.

use std::collections::BTreeSet;

use backtrail_engine::{Code, Error, Limits, PrunePlan, Result, StoreKind, ToolRetention, Verdict};
use serde_json::json;

use crate::args::{Prune, Retention};
use crate::output::{BOLD, DIM, GREEN, Line, PLAIN, RED, YELLOW};
use crate::session::Session;
use crate::words::{count, size};
use crate::{Done, consent};

fn span(days: u32) -> String {
    if days == 0 {
        "for ever".into()
    } else {
        format!("for {}", count(days as usize, "day"))
    }
}

pub fn retention(session: &Session<'_>, args: &Retention) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let project = session.project();
    let saved = engine.limits()?;
    let limits = Limits::new(
        args.days.unwrap_or(saved.days),
        args.keep.unwrap_or(saved.keep),
    );
    engine.refresh(project, args.plugin)?;
    if args.plugin {
        write_to_tools(session, limits.days, args.yes)?;
    }
    if args.days.or(args.keep).is_some() {
        engine.set_limits(limits)?;
    }
    if let Some(mebibytes) = args.cap {
        engine.set_vault_cap(u64::from(mebibytes) << 20)?;
    }

    let tools = engine.tool_retention(limits.days)?;
    let vault = engine.vault_use()?;
    // A vault that cannot be read is reported by the commands that need it.
    let cuts = engine.cap_cuts().unwrap_or_default();
    if output.is_json {
        output.json(
            &json!({ "days": limits.days, "keep": limits.keep, "vault": vault, "cut_short": cuts, "tools": tools }),
        );
    } else {
        let versions = format!(
            ", and at most {} of each file",
            count(limits.keep as usize, "version")
        );
        let versions = if limits.keep > 0 {
            versions.as_str()
        } else {
            ""
        };
        output.line(Line::new(
            BOLD,
            format!("Backtrail keeps snapshots {}{versions}.", span(limits.days)),
        ));
        let cap = if vault.cap == 0 {
            "no cap".into()
        } else {
            format!("a cap of {}", size(vault.cap))
        };
        output.line(Line::new(
            PLAIN,
            format!("The vault takes {}, and has {cap}.", size(vault.bytes)),
        ));
        for cut in &cuts {
            let (project, until) = (
                session.shown_from_home(&cut.project),
                session.time(cut.until),
            );
            let text = format!(
                "The cap has cut that short in {project}: some versions up to {until} are gone."
            );
            output.line(Line::new(YELLOW, text));
        }
        for ToolRetention { title, days, .. } in &tools {
            output.line(Line::new(
                PLAIN,
                format!("The {title} plugin keeps its own {}.", span(*days)),
            ));
        }
        if limits != Limits::new(0, 0) {
            output.note("The vault is pruned to that automatically. Other stores need `backtrail prune --store KIND`.");
        }
    }
    for tool in tools.iter().filter(|tool| tool.sooner) {
        let remedy = match &tool.overridden_by {
            Some(setter) => format!("Change it in {setter}."),
            None => "`backtrail retention --plugin` gives it Backtrail's limit.".into(),
        };
        output.warn(format!(
            "The {} plugin deletes its snapshots sooner than Backtrail would. {remedy}",
            tool.title
        ));
    }
    Ok(Done::Fully)
}

fn write_to_tools(session: &Session<'_>, days: u32, is_agreed: bool) -> Result<()> {
    let tools = session.engine.tool_retention(days)?;
    if tools.is_empty() {
        return Err(Error::new(
            Code::NotFound,
            "The .backups plugin has no settings or stores here. Leave out --plugin.",
        ));
    }
    for ToolRetention {
        kind,
        title,
        file,
        overridden_by,
        would_delete,
        ..
    } in tools
    {
        if let Some(setter) = overridden_by {
            let message = format!(
                "The {title} plugin takes its retention from {setter}, not from {file}. Change it there."
            );
            return Err(Error::new(Code::Refused, message));
        }
        let effect = match days {
            0 => "It will then delete nothing.".into(),
            _ => format!(
                "In every project it will then delete each folder in .backups that is over {} old, even a file's only copy: {} today.",
                count(days as usize, "day"),
                count(would_delete, "known snapshot")
            ),
        };
        session.output.note(format!(
            "This sets retentionDays to {days} in {}. {effect}",
            session.shown_from_home(&file)
        ));
        if !is_agreed {
            consent::ask(session.output, "Go ahead?")?;
        }
        session.engine.set_tool_retention(&kind, days)?;
    }
    Ok(())
}

pub fn prune(session: &Session<'_>, args: &Prune) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let project = session.project();
    // A limit that is not given must not remove what the one that is given would keep.
    let limits = match (args.days, args.keep) {
        (None, None) => engine.limits()?,
        (days, keep) => Limits::new(days.unwrap_or(0), keep.unwrap_or(0)),
    };
    if let Some(kind) = StoreKind::all()
        .into_iter()
        .find(|kind| !kind.prunable && args.stores.contains(&kind.kind))
    {
        let message = format!(
            "Backtrail never prunes {} stores. `backtrail stores` says when their own tool does.",
            kind.kind
        );
        return Err(Error::new(Code::Refused, message));
    }
    engine.refresh(project, true)?;
    let is_chosen = |own: bool, kind: &String| {
        if args.stores.is_empty() {
            own
        } else {
            args.stores.contains(kind)
        }
    };
    let plan = engine.plan_prune(limits)?;
    let others = plan
        .stores
        .iter()
        .filter(|store| !is_chosen(store.own, &store.kind) && !store.is_empty());
    for kind in others.map(|store| &store.kind).collect::<BTreeSet<_>>() {
        output.note(format!(
            "There are old snapshots in {kind} too. They go only with `--store {kind}`."
        ));
    }
    let plan = plan.only(|store| is_chosen(store.own, &store.kind));

    let consent = &args.consent;
    let is_empty = plan.is_empty();
    if consent.dry_run {
        if output.is_json {
            output.json(&plan);
        } else {
            describe(session, &plan)
                .into_iter()
                .for_each(|line| output.line(line));
            if !is_empty {
                output.note(format!(
                    "Nothing was removed. `--plan {}` applies exactly this plan.",
                    plan.plan
                ));
            }
        }
        return Ok(Done::Fully);
    }
    if !output.is_json || consent.is_lacking(&plan.plan, is_empty) {
        describe(session, &plan)
            .into_iter()
            .for_each(|line| output.message(line));
    }
    consent.obtain(
        output,
        &plan.plan,
        is_empty,
        "This cannot be undone. Go ahead?",
    )?;

    let report = engine.prune(&plan)?;
    if output.is_json {
        output.json(&report);
    } else if !is_empty {
        report
            .skipped
            .iter()
            .for_each(|verdict| output.line(row(session, verdict)));
        let removed = amount(report.removed.len(), report.versions.len());
        output.line(Line::new(
            BOLD,
            format!("{removed} removed, {} freed.", size(report.bytes)),
        ));
    }
    for remark in &report.warnings {
        output.warn(format!(
            "{}: {}",
            session.shown_from_home(&remark.path),
            remark.reason
        ));
    }
    Ok(if report.warnings.is_empty() {
        Done::unless_any(&report.skipped)
    } else {
        Done::InPart
    })
}

/// "3 snapshots", "3 snapshots and 1 old version".
fn amount(snapshots: usize, versions: usize) -> String {
    let both = [count(snapshots, "snapshot"), count(versions, "old version")];
    match (snapshots, versions) {
        (_, 0) => both[0].clone(),
        (0, _) => both[1].clone(),
        _ => both.join(" and "),
    }
}

fn row(
    session: &Session<'_>,
    Verdict {
        id,
        time,
        title,
        reason,
        ..
    }: &Verdict,
) -> Line {
    let line = if reason.is_some() {
        Line::new(GREEN, "  spare   ")
    } else {
        Line::new(RED, "  remove  ")
    };
    let line = line
        .and(YELLOW, id)
        .and(PLAIN, format!("  {}  {title}", session.time(*time)));
    line.and(
        DIM,
        reason
            .as_ref()
            .map(|reason| format!("  ({reason})"))
            .unwrap_or_default(),
    )
}

fn describe(session: &Session<'_>, plan: &PrunePlan) -> Vec<Line> {
    let mut lines = Vec::new();
    for store in &plan.stores {
        lines.push(
            Line::new(BOLD, session.shown_from_home(&store.path))
                .and(DIM, format!("  {}", store.kind)),
        );
        lines.extend(
            store
                .remove
                .iter()
                .chain(&store.spared)
                .map(|verdict| row(session, verdict)),
        );
        lines.extend(store.versions.iter().map(|version| {
            let about = format!(
                "  (a version of {}, from the snapshots that stay)",
                size(version.size)
            );
            let name = session.shown_from_home(&version.path);
            Line::new(RED, "  remove  ")
                .and(PLAIN, format!("{}  {name}", session.time(version.time)))
                .and(DIM, about)
        }));
    }
    let total = if plan.is_empty() {
        "There is nothing to remove.".into()
    } else {
        let going = amount(plan.snapshots, plan.versions);
        format!("To remove: {going}, which frees {}.", size(plan.bytes))
    };
    lines.push(Line::new(PLAIN, total));
    if plan
        .stores
        .iter()
        .any(|store| store.own && !store.remove.is_empty())
    {
        lines.push(Line::new(
            DIM,
            "A restore can no longer be undone once its pre-restore snapshot is removed.",
        ));
    }
    lines
}

pub fn pin(session: &Session<'_>, name: &str, pinned: bool) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let report = engine.set_pinned(&session.snapshot(name, &session.paths(&[])?), pinned)?;
    if output.is_json {
        output.json(&report);
    } else {
        let state = match (pinned, report.in_vault) {
            (true, _) => "is pinned: the vault has its files, and will never prune them",
            (false, true) => {
                "is not pinned. Only the vault has it, and prunes it once it is past the limits"
            }
            (false, false) => "is not pinned",
        };
        output.line(
            Line::new(YELLOW, &report.snapshot.id)
                .and(PLAIN, format!(" ({}) {state}.", report.snapshot.title)),
        );
    }
    for remark in &report.skipped {
        output.warn(format!(
            "{} is not in the pin: {}. Pinning again tries it again.",
            session.shown(&remark.path),
            remark.reason
        ));
    }
    Ok(Done::unless_any(&report.skipped))
}
