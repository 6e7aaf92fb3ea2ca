//! What the window's pages are made from: lost files, versions' lines, safeguards and the first start.

use super::agent::Stage;
use super::world::{failure, *};
use crate::*;

fn lost(stage: &Stage) -> Vec<(Option<String>, Vec<String>)> {
    let groups = stage.engine.lost(&Filter::default(), 10).unwrap();
    let describe = |group: LostGroup| {
        let names = group.files.into_iter().map(|file| file.name).collect();
        (group.change.map(|change| change.title), names)
    };
    groups.into_iter().map(describe).collect()
}

#[test]
fn lost_files_are_grouped_by_what_took_them_and_a_renamed_file_is_not_lost() {
    let stage = Stage::new(&[
        ("old/a", "a"),
        ("old/b", "b"),
        ("c", "moved text"),
        ("d", "d"),
        ("e", "e"),
    ]);
    let agent = stage.session("s");
    agent.prompt("Tidy");
    agent.run("rm -r old; touch e", || {
        stage.remove("p/old");
        stage.write("p/e", "edited");
    });
    agent.run("mv c z", || {
        std::fs::rename(stage.path("p/c"), stage.path("p/z")).unwrap();
    });
    agent.stop();
    stage.remove("p/d");
    stage.changes();

    let mut groups = lost(&stage);
    groups.sort();
    let taken = (
        Some("rm -r old; touch e".into()),
        vec!["old/a".into(), "old/b".into()],
    );
    assert_eq!(groups, [(None, vec!["d".into()]), taken]);

    let engine = &stage.engine;
    let request = engine.request_for_deleted_by(&stage.change("rm -r old; touch e").id);
    stage.apply(&engine.plan(&request.unwrap()).unwrap());
    assert_eq!([stage.read("p/old/b"), stage.read("p/e")], ["b", "edited"]);
    let request = engine.request_for_lost(Filter::default(), false);
    stage.apply(&engine.plan(&request.unwrap()).unwrap());
    assert_eq!(
        (stage.read("p/d"), stage.exists("p/c")),
        ("d".into(), false)
    );
    assert_eq!(lost(&stage), []);
}

#[test]
fn a_deleted_file_that_was_made_anew_is_a_conflict_that_is_settled_by_the_plans_id() {
    let stage = Stage::new(&[("old/a", "a\n"), ("old/b", "the real thing\n")]);
    let agent = stage.session("s");
    agent.prompt("Tidy");
    agent.run("rm -r old", || stage.remove("p/old"));
    agent.edit("old/b", "stub\n");
    agent.stop();

    let plans = PlanStore::new(stage.engine.clone());
    let request = stage
        .engine
        .request_for_deleted_by(&stage.change("rm -r old").id);
    let offer = plans
        .plan_restore(request.unwrap(), Control::Window)
        .unwrap();
    assert!(!offer.applies_at_once);
    let conflict = offer.preview.conflicts[0].id.clone();
    let settled = plans
        .choose(&offer.preview.plan, conflict, Choice::Old)
        .unwrap();
    plans.apply_restore(&settled.plan, Control::Window).unwrap();
    assert_eq!(
        [stage.read("p/old/a"), stage.read("p/old/b")],
        ["a\n", "the real thing\n"]
    );
}

#[test]
fn each_version_is_counted_against_the_one_before() {
    let stage = Stage::new(&[("a", "1\n")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.edit("a", "1\n2\n3\n");
    agent.edit("a", "3\n");
    stage.changes();
    let counted = stage.engine.version_lines(&stage.abs("p/a")).unwrap();
    let counted = Vec::from_iter(counted.iter().map(|it| (it.lines.added, it.lines.removed)));
    assert_eq!(counted, [(0, 2), (2, 0)]);
}

#[test]
fn protecting_everything_covers_the_agents_that_are_found_and_their_projects() {
    let stage = Stage::new(&[("a", "1\n")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.edit("a", "2\n");
    stage.write("mine/notes", "no agent works here");
    stage.checkpoint("mine");
    stage.write("bin/backtrail", "");
    stage.changes();

    let engine = &stage.engine;
    let plan = engine
        .plan_setup(Some(&stage.path("bin/backtrail")))
        .unwrap()
        .without_login();
    let agents = Vec::from_iter(plan.hooks.iter().map(|hook| hook.agent));
    assert_eq!(
        (agents, &plan.projects),
        (vec![Agent::ClaudeCode], &vec![stage.abs("p")])
    );
    assert_eq!(engine.protected().unwrap(), []);

    assert_eq!(engine.apply_setup(&plan).failures, [""; 0]);
    let state = engine.safeguards().unwrap();
    assert!(state.open_agents.is_empty() && state.open_projects.is_empty());
    assert!(state.agents[0].installed);
    assert_eq!(engine.protected().unwrap(), [stage.abs("p")]);

    std::fs::write(engine.context().config_dir().join("settings.json"), "{").unwrap();
    assert_eq!(failure(engine.safeguards()).code, Code::Settings);
}

#[test]
fn the_home_is_added_at_the_first_start_only_and_dismissals_last() {
    let mut world = World::new();
    assert!(world.engine.add_home_at_first_start().unwrap());
    world
        .engine
        .remove_root(world.engine.context().home())
        .unwrap();
    for (card, is_dismissed) in [("a", true), ("b", true), ("a", false)] {
        world
            .engine
            .set_dismissed(card.into(), is_dismissed)
            .unwrap();
    }
    world.restart();
    assert!(!world.engine.add_home_at_first_start().unwrap());
    assert_eq!(world.engine.roots().unwrap(), []);
    assert_eq!(world.engine.dismissed(), ["b"]);
}
