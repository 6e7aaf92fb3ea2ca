//! Copying a protected project's history out of other tools' stores, before they expire it or `git clean` takes it.

use std::time::{Duration, Instant};

use crate::capture::Copier;
use crate::error::{Code, Result};
use crate::history::History;
use crate::model::{Problem, ProblemKind};
use crate::vault::{Files, RestoreLock, Vault};

/// A hook or a restore waits no longer than this for its turn, and for one snapshot.
const TURN: Duration = Duration::from_millis(400);
const PAUSE: Duration = Duration::from_millis(10);

/// Goes by the index as it is, for as long as `go_on` says to. Returns how many snapshots were copied.
pub(crate) fn keep(history: &History, go_on: &dyn Fn() -> bool) -> Result<usize> {
    let (projects, fences) = (history.protected(), history.fences()?);
    let (mut wanted, mut turns) = (Vec::new(), Vec::new());
    for project in &projects {
        wanted.extend(history.index.uncopied(project)?);
        turns.extend(history.index.turns_around(project)?);
    }
    let (mut copied, mut problems) = (0, Vec::new());
    let mut wanted = wanted.into_iter().peekable();
    let mut has_work = wanted.peek().is_some() || !turns.is_empty();
    while has_work && go_on() {
        let (lock, started) = (RestoreLock::acquire(&history.vault_path)?, Instant::now());
        let vault = Vault::open_or_create(&history.vault_path, &lock)?;
        let (mut copier, mut kept) = (Copier::new(history, &vault, &fences)?, vault.ever_kept()?);
        vault.durably(|| {
            while let Some(original) = wanted.next_if(|_| started.elapsed() < TURN) {
                if !kept.insert((original.snapshot.project.clone(), original.snapshot.id.clone())) {
                    continue;
                }
                match vault.or_not_at_all(|| copier.copy(&original, &Files::new(), false)) {
                    Ok(()) => copied += vault.mark_kept(&original.snapshot).map(|()| 1)?,
                    Err(error) if error.code == Code::Unavailable => {
                        problems.push(Problem::new(ProblemKind::Unreadable, &original.store.path, error.message));
                    }
                    Err(error) => return Err(error),
                }
            }
            has_work = wanted.peek().is_some();
            turns.iter().filter(|_| !has_work).try_for_each(|(project, turn)| vault.keep_turn(project, turn))
        })?;
        drop((copier, lock));
        std::thread::sleep(if has_work { PAUSE } else { Duration::ZERO });
    }
    history.set_passing_problems("keep", problems);
    if !projects.is_empty() {
        history.refresh_vault()?;
    }
    Ok(copied)
}
