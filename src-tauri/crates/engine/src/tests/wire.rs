//! What passes between the engine and the window: the generated TypeScript, the plans, and the shared wording.
//!
//! `UPDATE_WIRE=1 cargo test wire` writes `ui/src/lib/wire.ts` from the app's table of calls and the Rust types.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use ts_rs::{Config, TS, TypeVisitor};

use super::world::{World, failure};
use crate::*;
use messages::*;

#[path = "../../../../src/messages.rs"]
#[expect(dead_code, reason = "only their shapes are needed here")]
mod messages;

/// Collects the TypeScript for each call, and for every type that a call mentions.
struct Generator {
    config: Config,
    declarations: BTreeMap<String, String>,
    functions: String,
}

impl TypeVisitor for Generator {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() && !self.declarations.contains_key(&T::ident(&self.config)) {
            let text = format!(
                "{}export {}\n",
                T::docs().unwrap_or_default(),
                T::decl(&self.config)
            );
            let trimmed = text
                .lines()
                .map(|line| format!("{}\n", line.trim_end()))
                .collect();
            self.declarations.insert(T::ident(&self.config), trimmed);
            T::visit_dependencies(self);
        }
    }
}

impl Generator {
    /// Declares `T` and whatever it is made of. Returns its name in TypeScript.
    fn declare<T: TS + 'static>(&mut self) -> String {
        <(T,)>::visit_generics(self);
        T::name(&self.config)
    }

    fn add_call(&mut self, docs: &[&str], name: &str, arguments: &[(&str, String)], result: &str) {
        if !docs.is_empty() {
            self.functions += &format!("  /**{} */\n", docs.concat());
        }
        let mut words = name.split('_');
        let first = words.next().unwrap();
        let rest: String = words
            .map(|word| word[..1].to_uppercase() + &word[1..])
            .collect();
        let typed = Vec::from_iter(
            arguments
                .iter()
                .map(|(name, kind)| format!("{name}: {kind}")),
        )
        .join(", ");
        let names = Vec::from_iter(arguments.iter().map(|(name, _)| *name)).join(", ");
        self.functions +=
            &format!("  {first}{rest}: ({typed}) => send<{result}>(\"{name}\", {{{names}}}),\n");
    }
}

/// Reads the same table as the app's macro of this name, and ignores the calls' bodies.
macro_rules! calls {
    (
        given $($part:ident),*;
        $($(#[doc = $doc:literal])* $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*
    ) => {
        fn add_calls(generator: &mut Generator) {
            $(
                let arguments = [$((stringify!($argument), generator.declare::<$type>())),*];
                let result = generator.declare::<$result>();
                generator.add_call(&[$($doc),*], stringify!($name), &arguments, &result);
            )*
        }
    };
}

include!("../../../../src/calls/table.rs");

#[test]
fn the_pages_types_and_calls_are_current() {
    let config = Config::new().with_large_int("number");
    let mut generator = Generator {
        config,
        declarations: BTreeMap::new(),
        functions: String::new(),
    };
    add_calls(&mut generator);
    generator.declare::<(AppEvent, Event, Error)>();
    let generated = format!(
        "// Generated from the Rust types by `UPDATE_WIRE=1 cargo test wire`. Do not edit.\n\n{}\n\
         /** One function for each call in src-tauri/src/calls/table.rs. */\n\
         export const callsThrough = (send: <T>(name: string, args: object) => Promise<T>) => ({{\n{}}});\n",
        Vec::from_iter(generator.declarations.into_values()).join("\n"),
        generator.functions
    );

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/lib/wire.ts");
    if std::env::var_os("UPDATE_WIRE").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == generated,
        "stale: run `UPDATE_WIRE=1 cargo test wire`"
    );
}

#[test]
fn a_request_from_the_page_cannot_name_a_destination() {
    let snapshot = json!({ "id": "abcd", "project": "/p" });
    let requests = [
        (
            "restore",
            json!({ "snapshot": snapshot, "paths": [], "purge": false, "shown": null }),
        ),
        (
            "at",
            json!({ "paths": ["/p"], "time": null, "purge": false }),
        ),
    ];
    for (kind, mut details) in requests {
        let parse = |details: &serde_json::Value| {
            serde_json::from_value::<Request>(json!({ "type": kind, "details": details }))
        };
        assert_eq!(
            parse(&details).unwrap().destination_mut(),
            Some(&mut Destination::InPlace)
        );
        details["destination"] = json!({ "Folder": "/etc" });
        assert!(
            parse(&details)
                .unwrap_err()
                .to_string()
                .contains("unknown field `destination`")
        );
    }
}

/// A project whose two files have changed since its one snapshot.
fn damaged_project() -> (World, SnapshotRef, PlanStore) {
    let world = World::new();
    let snapshot = world.backup("p", &[("a.txt", "old"), ("b.txt", "old")]);
    world.write("p/a.txt", "new");
    world.write("p/b.txt", "new");
    world.list("p");
    let plans = PlanStore::new(world.engine.clone());
    (world, snapshot, plans)
}

/// A request for one file, made while the user is looking at its diff.
fn request_from_diff(world: &World, snapshot: &SnapshotRef, file: &str) -> Request {
    let path = world.abs(file);
    let shown = world
        .engine
        .file_diff(&path, Some(snapshot), None)
        .unwrap()
        .disk;
    Request::Restore(RestoreRequest {
        paths: vec![path],
        shown,
        ..RestoreRequest::new(snapshot.clone())
    })
}

#[test]
fn only_a_file_that_is_still_as_the_user_saw_it_is_restored_without_review() {
    let (world, snapshot, plans) = damaged_project();
    let at_once = |request: &Request| {
        plans
            .plan_restore(request.clone(), Control::Window)
            .unwrap()
            .applies_at_once
    };
    let seen = request_from_diff(&world, &snapshot, "p/a.txt");
    assert!(at_once(&seen));
    assert!(!at_once(&Request::Restore(RestoreRequest::new(snapshot))));
    world.write("p/a.txt", "newer");
    assert!(!at_once(&seen));
}

#[test]
fn an_undo_skips_review_only_if_the_user_can_be_expected_to_remember_the_restore() {
    let (world, snapshot, plans) = damaged_project();
    let restore = |file, control| {
        let offer = plans
            .plan_restore(request_from_diff(&world, &snapshot, file), control)
            .unwrap();
        plans
            .apply_restore(&offer.preview.plan, control)
            .unwrap()
            .restore
            .unwrap()
    };
    let at_once = |number| {
        [Control::Notice, Control::Window, Control::Tray].map(|control| {
            plans
                .plan_restore(Request::Reverse(number), control)
                .unwrap()
                .applies_at_once
        })
    };
    let first = restore("p/a.txt", Control::Window);
    assert_eq!(at_once(first), [true, true, true]);
    let second = restore("p/b.txt", Control::Tray);
    assert_eq!(at_once(first), [true, true, false]);
    assert_eq!(at_once(second), [true, false, true]);
    plans.start_new_window();
    assert_eq!(at_once(first), [true, false, false]);
}

#[test]
fn a_plan_is_applied_only_by_its_own_id_and_forgetting_refuses_a_version_that_was_not_shown() {
    let (world, snapshot, plans) = damaged_project();
    let restore = plans
        .plan_restore(
            Request::Restore(RestoreRequest::new(snapshot)),
            Control::Window,
        )
        .unwrap();
    assert_eq!(
        plans
            .apply_restore("unknown", Control::Window)
            .unwrap_err()
            .code,
        Code::NotFound
    );
    assert_eq!(
        failure(plans.apply_forget(&restore.preview.plan)).code,
        Code::NotFound
    );
    assert_eq!(world.read("p/a.txt"), "new");

    let forget = plans.plan_forget(&world.abs("p/a.txt")).unwrap();
    plans
        .apply_restore(&restore.preview.plan, Control::Window)
        .unwrap();
    assert_eq!(
        failure(plans.apply_forget(&forget.plan)).code,
        Code::Changed
    );
}

#[test]
fn a_narrowed_plan_writes_only_the_ticked_files_and_only_as_they_were_shown() {
    let (world, snapshot, plans) = damaged_project();
    let show = || {
        let request = Request::Restore(RestoreRequest::new(snapshot.clone()));
        let offer = plans.plan_restore(request, Control::Window).unwrap();
        offer.preview.plan
    };
    let narrow = |plan: &str, name| plans.narrow(plan, vec![world.abs(name)]);
    let shown = show();
    assert_eq!(
        failure(plans.narrow(&shown, Vec::new())).code,
        Code::NothingToDo
    );
    assert_eq!(failure(narrow(&shown, "p")).code, Code::Refused);
    world.write("p/a.txt", "newer");
    assert_eq!(failure(narrow(&shown, "p/a.txt")).code, Code::Changed);

    let part = narrow(&show(), "p/a.txt").unwrap();
    plans.apply_restore(&part.plan, Control::Window).unwrap();
    assert_eq!(world.read("p/a.txt"), "old");
    assert_eq!(world.read("p/b.txt"), "new");
}

#[test]
fn the_engine_words_things_as_the_page_does() {
    #[derive(serde::Deserialize)]
    struct Cases {
        count: Vec<(usize, String)>,
        size: Vec<(u64, String)>,
        ago: Vec<(i64, String)>,
        visible: Vec<(String, String)>,
    }
    let cases: Cases =
        serde_json::from_str(include_str!("../../../../../ui/src/lib/format.cases.json")).unwrap();
    for (number, expected) in cases.count {
        assert_eq!(words::count(number, "file"), expected);
    }
    for (bytes, expected) in cases.size {
        assert_eq!(words::size(bytes), expected);
    }
    for (seconds, expected) in cases.ago {
        let time = Timestamp::UNIX_EPOCH;
        assert_eq!(
            words::ago(time, time + SignedDuration::from_secs(seconds)),
            expected
        );
    }
    for (text, expected) in cases.visible {
        assert_eq!(words::visible(&text), expected);
    }
}

#[test]
fn typed_times_are_read_in_every_spelling() {
    let mut context = World::new().context.clone();
    context.time_zone = std::sync::Arc::new(std::sync::LazyLock::new(|| {
        jiff::tz::TimeZone::fixed(jiff::tz::offset(2))
    }));
    context.clock = std::sync::Arc::new(|| "2026-12-25T07:30:00Z".parse().unwrap());
    let local = |typed| {
        Some(
            context
                .time_zone
                .to_datetime(words::parse_past_time(typed, &context)?)
                .to_string(),
        )
    };
    for (typed, expected) in [
        ("now", "2026-12-25T09:30:00"),
        ("10m", "2026-12-25T09:20:00"),
        ("10 mins", "2026-12-25T09:20:00"),
        ("1h30m", "2026-12-25T08:00:00"),
        ("PT1H", "2026-12-25T08:30:00"),
        (" 2 Hours ago", "2026-12-25T07:30:00"),
        ("1.5d", "2026-12-23T21:30:00"),
        ("0.5 weeks ago", "2026-12-21T21:30:00"),
        ("3 months", "2026-09-25T09:30:00"),
        ("9:05", "2026-12-25T09:05:00"),
        ("14:30", "2026-12-24T14:30:00"),
        ("2026-12-24", "2026-12-24T00:00:00"),
        ("2026-12-24 9:05", "2026-12-24T09:05:00"),
        ("2026-12-24T9:05:07", "2026-12-24T09:05:07"),
        ("2026-12-01 08:00:07", "2026-12-01T08:00:07"),
        ("2026-12-01T08:00:07Z", "2026-12-01T10:00:07"),
    ] {
        assert_eq!(local(typed).as_deref(), Some(expected), "{typed}");
    }
    for typed in [
        "",
        "soon",
        "25:00",
        "1.5",
        "1.5d 2h",
        "2026-02-31 10:00",
        "2027-01-01 00:00",
        "99999999999d",
    ] {
        assert_eq!(local(typed), None, "{typed}");
    }
}
