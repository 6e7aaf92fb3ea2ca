//! The tools that write: each shows its plan, and applies it only when it is given that plan's id.

use backtrail_engine::{Basis, Code, Error, Remark, Request, Result};
use serde_json::{Value, json};

use super::scope::Scope;

/// `title` is what the agent may know the change as, if the request undoes one.
pub fn carry_out(
    scope: &Scope,
    request: &Request,
    confirmed: Option<String>,
    title: Option<String>,
) -> Result<Value> {
    let Scope { engine, project } = scope;
    let plan = engine.plan(request)?;
    let mut preview = plan.preview().clone();
    let mut remarks = preview.left.iter().chain(&preview.skipped);
    let is_about_git = remarks.any(|remark| remark.reason.names_a_ref());
    if !preview.refs.is_empty() || is_about_git {
        let message = "This would change git's branches, stashes or index. Ask the user to do it.";
        return Err(Error::new(Code::Refused, message));
    }
    let touched = [
        &preview.write,
        &preview.delete,
        &preview.create_folders,
        &preview.delete_folders,
        &preview.chmod_folders,
    ];
    scope.ensure_inside(touched.into_iter().flatten())?;
    let files = [&preview.write[..], &preview.delete[..]].concat();
    if let Some(path) = engine.withheld_from_agents(project, &files)?.first() {
        let message = format!(
            "This would change {path}, which is ignored or looks secret. Ask the user to do it."
        );
        return Err(Error::new(Code::Refused, message));
    }
    // What lies outside the project is counted, and not named.
    let drop_outside = |[skipped, left, warnings]: [&mut Vec<Remark>; 3]| {
        let all = skipped.len();
        for remarks in [&mut *skipped, left, warnings] {
            remarks.retain(|remark| project.overlaps(&remark.path));
        }
        all - skipped.len()
    };
    if confirmed.as_ref() == Some(&preview.plan) {
        let mut report = engine.apply_then_prune(&plan)?.report;
        let outside = drop_outside([&mut report.skipped, &mut report.left, &mut report.warnings]);
        return Ok(json!({ "applied": true, "report": report, "skipped_outside": outside }));
    }
    let outside = drop_outside([
        &mut preview.skipped,
        &mut preview.left,
        &mut preview.warnings,
    ]);
    if let Some((Basis::Change { title: shown, .. }, title)) = preview.basis.as_mut().zip(title) {
        *shown = title;
    }
    let next = if preview.ensure_settled().is_ok() {
        "Nothing was written. To apply this plan, call again with confirm: true and its id as plan."
    } else {
        "Nothing was written. Later edits conflict with this plan: plan it again with on_conflict, or with other paths."
    };
    Ok(
        json!({ "applied": false, "next": next, "plan": preview.plan, "preview": preview, "skipped_outside": outside }),
    )
}
