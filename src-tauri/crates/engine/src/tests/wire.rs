//! The page's types are generated from the engine's and the app's. `UPDATE_WIRE=1 cargo test wire` writes them.

use std::collections::BTreeMap;
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

use crate::*;

#[path = "../../../../src/messages.rs"]
#[expect(dead_code, reason = "only their shapes are needed here")]
mod app;

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() && !self.by_name.contains_key(&T::ident(&self.config)) {
            let text = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            self.by_name
                .insert(T::ident(&self.config), text.lines().map(|line| format!("{}\n", line.trim_end())).collect());
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_pages_types_are_current() {
    let mut declarations = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    <(Overview, Day, Activity, Comparison, Version, FileDiff, Preview, Report, UndoState)>::visit_generics(
        &mut declarations,
    );
    <(FileSummary, Lookup, PinReport, PrunePlan, PruneReport, ToolRetention, Preferences)>::visit_generics(
        &mut declarations,
    );
    <(app::Visit, app::AppEvent, app::Geometry, app::FilePage, app::Outlook, app::SettingsView)>::visit_generics(
        &mut declarations,
    );
    <(CheckpointReport, ProtectReport, Protection, Loss, HookPlan, ForgetPlan, VaultUse)>::visit_generics(
        &mut declarations,
    );
    <(Note, StoreDetail, TimelineRow, Filter, SnapshotRef, Event, Error)>::visit_generics(&mut declarations);
    <(DatabaseDiff, TablePage, TableScope, Match, GrepReport)>::visit_generics(&mut declarations);
    let body = declarations.by_name.into_values().collect::<Vec<_>>().join("\n");
    let generated =
        format!("// Generated from the Rust types by `UPDATE_WIRE=1 cargo test wire`. Do not edit.\n\n{body}");

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/lib/wire.ts");
    if std::env::var_os("UPDATE_WIRE").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == generated, "stale: run `UPDATE_WIRE=1 cargo test wire`");
}
