//! Checks what the framework promises a reader, with a parser that does nothing for itself.

use jiff::Timestamp;
use parking_lot::Mutex;

use super::*;
use crate::model::{AbsPath, Snapshot};
use crate::sources::{IndexedRecord, Record};

/// Each part is a name and a text, which is also its stamp and the label of its one snapshot.
struct Toy {
    parts: Vec<(&'static str, &'static str)>,
    parsed: Mutex<Vec<&'static str>>,
}

impl Parser for Toy {
    type Part = (&'static str, &'static str);

    fn list(&self, _: &Input<'_>) -> Result<Inventory<Self::Part>, Problem> {
        let mut inventory = Inventory::default();
        for &(name, text) in &self.parts {
            inventory.add(name, Stamp::Text(text.into()), (name, text));
        }
        Ok(inventory)
    }

    fn parse(
        &self,
        input: &Input<'_>,
        (name, text): Self::Part,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        self.parsed.lock().push(name);
        assert_ne!(text, "crash");
        if text == "locked" {
            return Err(Problem::new(
                ProblemKind::Unreadable,
                &input.store.path,
                "Locked.",
            ));
        }
        let snapshot = Snapshot::new(
            name.into(),
            "toy",
            name.into(),
            input.store.path.clone(),
            Timestamp::UNIX_EPOCH,
        );
        let snapshot = Snapshot {
            label: Some(text.into()),
            title: format!("Before {text}"),
            ..snapshot
        };
        output.add(Record {
            is_trusted: true,
            ..Record::with_entries(snapshot, Vec::new())
        });
        Ok(())
    }
}

/// An index that has the parts "a", "b" and "c", each with the stamp "old" and one snapshot of the same name.
struct ThreeParts;

impl IndexView for ThreeParts {
    fn indexed(&self) -> Result<Indexed> {
        let names = ["a", "b", "c"].map(String::from);
        let snapshots = names.clone().map(|name| {
            (
                name.clone(),
                IndexedRecord {
                    part: name,
                    stamp: String::new(),
                },
            )
        });
        Ok(Indexed {
            parts: names.map(|name| (name, "old".into())).into(),
            snapshots: snapshots.into(),
        })
    }

    fn memo(&self, _: &str) -> Option<String> {
        None
    }

    fn named_projects(&self) -> Vec<AbsPath> {
        Vec::new()
    }

    fn files(&self) -> Vec<AbsPath> {
        Vec::new()
    }
}

/// The update, and the names of the parts that were parsed.
fn read_toy(
    parts: &[(&'static str, &'static str)],
    recheck: Recheck<'_>,
) -> (Update, Vec<&'static str>) {
    let home = tempfile::tempdir().unwrap();
    let context = Context::within(home.path());
    let toy = Toy {
        parts: parts.into(),
        parsed: Mutex::default(),
    };
    let store = Store {
        kind: "toy",
        path: AbsPath::new(home.path()),
        project: None,
        trusted: false,
    };
    let request = ReadRequest {
        store: &store,
        context: &context,
        index: &ThreeParts,
        cursor: None,
        recheck,
        is_link: false,
        is_masked: false,
        earlier: &super::Batches::default(),
    };
    let Ok(ReadOutcome::Changed(mut update)) = toy.read_changes(&request) else {
        panic!("no update")
    };
    update.removed_snapshots.sort();
    let mut parsed = toy.parsed.into_inner();
    parsed.sort();
    (update, parsed)
}

#[test]
fn only_new_and_changed_parts_are_parsed_and_missing_ones_are_removed() {
    let (update, parsed) = read_toy(&[("a", "old"), ("b", "new"), ("d", "new")], Recheck::None);
    assert_eq!(parsed, ["b", "d"]);
    assert_eq!(update.removed_snapshots, ["b", "c"]);
    assert_eq!(update.removed_parts, ["c"]);
    assert!(update.cursor.is_some());
    assert_eq!(
        read_toy(&[("a", "old"), ("b", "old")], Recheck::One("b")).1,
        ["b"]
    );
    assert_eq!(
        read_toy(&[("a", "old"), ("b", "old")], Recheck::All).1,
        ["a", "b"]
    );
}

#[test]
fn a_part_that_fails_or_crashes_keeps_its_snapshots_and_is_tried_again() {
    for fault in ["locked", "crash"] {
        let (update, _) = read_toy(&[("a", "old"), ("b", fault), ("c", "old")], Recheck::None);
        assert!(update.removed_snapshots.is_empty() && update.removed_parts.is_empty());
        assert_eq!((update.problems.len(), update.cursor), (1, None));
        let (update, _) = read_toy(&[("b", fault), ("d", "new")], Recheck::None);
        assert_eq!(
            update.parts[0].records[0].snapshot.id, "d",
            "it hides no other part"
        );
    }
}

#[test]
fn labels_are_masked_and_an_untrusted_store_cannot_claim_trust() {
    let (update, _) = read_toy(&[("d", "API_TOKEN=hunter2hunter2")], Recheck::None);
    let record = &update.parts[0].records[0];
    assert_eq!(record.snapshot.label.as_deref(), Some("API_TOKEN=***"));
    assert_eq!(record.snapshot.title, "Before API_TOKEN=***");
    assert!(!record.is_trusted);
}
