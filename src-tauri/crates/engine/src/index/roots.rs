//! The folders that are searched for stores, and the stores that are known without a search.

use serde::Serialize;

use super::discover;
use crate::config::{Context, Settings};
use crate::model::{AbsPath, Problem, ProblemKind};
use crate::sources::Places;

/// A folder that is searched for stores.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Root {
    pub path: AbsPath,
    pub origin: RootOrigin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum RootOrigin {
    /// Backtrail's own settings.
    Settings,
    /// Another tool's, such as the `.backups` plugin's `rootDir`.
    Tool,
}

/// The roots, and the stores that are known without a search. Unreadable settings are a problem to show, and no reason to stop.
pub(crate) fn known_places(context: &Context) -> (Vec<Root>, Places) {
    let loaded = Settings::load(context);
    let fallback = Settings::default();
    let settings = loaded.as_ref().unwrap_or(&fallback);
    let mut places = discover::usual_places(context, settings);
    let emptied =
        "This file is empty, so nothing is protected or pruned. Put back a copy, or choose again.";
    let fault = loaded
        .as_ref()
        .err()
        .map(|error| error.message.as_str())
        .or(settings.is_blank.then_some(emptied));
    if let Some(message) = fault {
        let path = AbsPath::new(&Settings::path(context));
        places
            .problems
            .push(Problem::new(ProblemKind::Unreadable, &path, message));
    }
    let ours = settings
        .roots
        .iter()
        .map(|root| (context.real_folder(root), RootOrigin::Settings));
    let mut roots: Vec<Root> = Vec::new();
    for (path, origin) in ours.chain(
        places
            .roots
            .iter()
            .map(|root| (root.clone(), RootOrigin::Tool)),
    ) {
        if roots.iter().all(|root| root.path != path) {
            roots.push(Root { path, origin });
        }
    }
    (roots, places)
}
