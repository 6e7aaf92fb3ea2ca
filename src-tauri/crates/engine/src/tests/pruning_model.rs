//! Random histories in the vault and a journal, pruned in rounds: going back to a time never becomes wrong.

use std::collections::BTreeSet;
use std::time::{Duration, UNIX_EPOCH};

use jiff::Timestamp;
use proptest::collection::vec;
use proptest::prelude::*;

use super::agent::Stage;
use super::random_damage::seeded;
use super::world::*;

const DAY: i64 = 86_400;
const DAYS_APART: usize = 3;
const FILES: usize = 40;
const STEPS: usize = 7;
/// Snapshots after those that are asked for, so that no version is kept for being a file's last.
const TAIL: usize = 4;

/// What each file held, where `None` is no file.
type Texts = Vec<Option<&'static str>>;

fn name(file: usize) -> String {
    format!("p/{file}")
}

/// Saves `texts` in the vault, or else in the journal. Gives a time just after.
fn save(stage: &Stage, texts: &Texts, is_in_vault: bool) -> Timestamp {
    for (file, text) in texts.iter().enumerate() {
        let name = name(file);
        match text {
            None if stage.exists(&name) => stage.remove(&name),
            Some(text) if !stage.exists(&name) || stage.read(&name) != *text => {
                stage.write(&name, text);
                let since = Duration::from_millis(stage.context.now().as_millisecond() as u64);
                stage.set_modified(&name, UNIX_EPOCH + since);
            }
            _ => {}
        }
    }
    stage.pass(600);
    if is_in_vault {
        stage.save_all("p");
    } else {
        stage.go_back(0);
        stage.checkpoint("p");
    }
    stage.pass(600);
    let time = stage.context.now();
    stage.pass(DAYS_APART as i64 * DAY - 1200);
    time
}

/// Each step and file for which a restore would write or delete the wrong thing, or leave the file out in silence.
fn mistakes(stage: &Stage, history: &[(Timestamp, Texts)]) -> BTreeSet<(usize, usize)> {
    stage.list("p");
    let mut found = BTreeSet::new();
    for (step, (time, texts)) in history.iter().enumerate().take(STEPS) {
        let request = TimeRequest {
            purge: true,
            ..TimeRequest::new(vec![stage.abs("p")], Some(*time))
        };
        let plan = stage.engine.plan(&Request::At(request)).unwrap();
        let preview = plan.preview();
        for (file, text) in texts.iter().enumerate() {
            let path = stage.abs(&name(file));
            let origin = preview.origins.iter().find(|origin| origin.path == path);
            let is_right = match origin.filter(|_| preview.write.contains(&path)) {
                Some(origin) => {
                    let from = history.partition_point(|(time, _)| *time < origin.time);
                    history[from].1[file] == *text
                }
                None if preview.delete.contains(&path) => text.is_none(),
                None => text.is_none() || preview.skipped.iter().any(|left| left.path == path),
            };
            found.extend((!is_right).then_some((step, file)));
        }
    }
    found
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(12) })]

    #[test]
    fn pruning_makes_no_restore_to_a_time_wrong(
        steps in vec((any::<bool>(), vec(prop::sample::select(&[None, Some("a"), Some("b")][..]), FILES)), STEPS),
        rounds in vec((any::<bool>(), 1..=STEPS), 4),
    ) {
        let stage = Stage::new(&[]);
        stage.pass(-100 * DAY);
        let tail = (0..TAIL).map(|step| (step % 2 == 0, vec![Some(["y", "z"][step / 2]); FILES]));
        let steps = Vec::from_iter(steps.into_iter().chain(tail));
        let history = Vec::from_iter(steps.iter().map(|(is_in_vault, texts)| {
            (save(&stage, texts, *is_in_vault), texts.clone())
        }));
        let before = mistakes(&stage, &history);
        let mut removed = 0;
        for (is_of_vault, oldest_kept) in rounds {
            let days = (history.len() - oldest_kept) * DAYS_APART + 1;
            let mut plan = stage.plan_prune(days as u32, 0);
            plan.stores.retain(|store| store.own == is_of_vault);
            removed += stage.engine.prune(&plan).unwrap().removed.len();
            if let Some((step, file)) = mistakes(&stage, &history).difference(&before).next() {
                let story = Vec::from_iter(steps.iter().map(|(is_in_vault, texts)| (is_in_vault, texts[*file])));
                prop_assert!(false, "step {step} of {story:?}, keeping {oldest_kept} on, vault: {is_of_vault}");
            }
        }
        prop_assume!(removed > 0);
    }
}
