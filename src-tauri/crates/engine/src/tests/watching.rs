//! The service keeps the index in step with the stores.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::world::*;

/// Like the window, it looks again only when it is told that something changed.
pub struct Watcher {
    engine: Engine,
    events: Receiver<Event>,
    service: Service,
}

impl Watcher {
    fn start(world: &World) -> Self {
        world.backup("w/p", &[("a.txt", "first")]);
        Self::begin(world, 1)
    }

    /// Starts watching "w/p", which has that many snapshots already.
    pub fn begin(world: &World, snapshots: usize) -> Self {
        world.engine.add_root(&world.path("w")).unwrap();
        let (sender, events) = mpsc::channel();
        let engine = Engine::open(world.context.clone(), move |event| drop(sender.send(event)));
        let watcher = Self {
            service: engine.start_service(),
            engine,
            events,
        };
        watcher.wait_for(snapshots);
        // Only a change that the watches themselves noticed proves that they are in place.
        let is_watched = (0..300).any(|_| {
            world.write("w/p/a.txt", "touched");
            let mut events =
                std::iter::from_fn(|| watcher.events.recv_timeout(Duration::from_millis(100)).ok());
            events.any(|event| matches!(event, Event::DiskChanged { .. }))
        });
        assert!(is_watched);
        watcher
    }

    /// Gives up before any timer would make up for a missed hint.
    #[track_caller]
    pub fn wait_for(&self, snapshots: usize) {
        loop {
            let event = self
                .events
                .recv_timeout(Duration::from_secs(12))
                .expect("the change was never announced");
            if matches!(event, Event::HistoryChanged)
                && self
                    .engine
                    .snapshots(&Filter::default(), 0, None)
                    .unwrap()
                    .len()
                    == snapshots
            {
                return;
            }
        }
    }
}

#[test]
fn a_new_snapshot_appears_and_a_pruned_one_goes() {
    let world = World::new();
    let watcher = Watcher::start(&world);
    let second = world.backup("w/p", &[("a.txt", "second")]);
    watcher.wait_for(2);
    world.remove(&format!("w/p/.backups/{}", second.id));
    watcher.wait_for(1);
    world.remove("w/p/.backups");
    watcher.wait_for(0);
    for count in 1..=2 {
        world.backup("w/p", &[("a.txt", "again")]);
        watcher.wait_for(count);
    }
}

#[test]
fn a_new_store_anywhere_in_a_known_project_is_picked_up_and_followed() {
    let world = World::new();
    let watcher = Watcher::start(&world);
    for count in 2..=3 {
        world.checkpoint("w/p");
        watcher.wait_for(count);
    }
    world.backup("w/p/packages/brand/new", &[("b.txt", "nested")]);
    watcher.wait_for(4);
}

#[test]
fn a_restore_by_another_process_is_announced_even_though_that_process_indexed_it() {
    let world = World::new();
    let watcher = Watcher::start(&world);
    world.restore(&SnapshotRef::new(
        world.list("w/p").remove(0).id,
        world.abs("w/p"),
    ));
    watcher.wait_for(2);
}

#[test]
fn a_projects_first_snapshot_is_found_when_the_user_comes_back() {
    let world = World::new();
    let watcher = Watcher::start(&world);
    world.backup("w/never-seen", &[("a.txt", "first")]);
    watcher.service.review();
    watcher.wait_for(2);
}
