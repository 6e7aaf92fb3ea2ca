//! What goes when the vault is over its cap. Nothing does that automatic pruning spares.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::plan::{OldVersion, PrunePlan, Scheme, Verdict};
use super::planning::plan_for_cap;
use super::step_ends::ends_of_staying;
use super::vault_rules::numbers;
use crate::error::Result;
use crate::history::History;
use crate::model::AbsPath;
use crate::vault::{self, Vault, bytes_freed_by_removing};

/// The next things to take, to free `excess` bytes: expendable versions while there are any, then other versions, and
/// only then whole snapshots. Call it again until the vault fits or the plan is empty.
pub(super) fn plan(history: &History, excess: u64) -> Result<PrunePlan> {
    let mut plan = plan_for_cap(history, Scheme::CapByVersion)?;
    let Some(vault) = Vault::open_existing(&history.context.vault_path())? else {
        return Ok(plan);
    };
    if let Some(store) = plan.stores.first_mut() {
        store.versions = choose_versions(&vault, std::mem::take(&mut store.versions), excess)?;
        if !store.versions.is_empty() {
            return Ok(plan.only(|_| true));
        }
    }
    let mut plan = plan_for_cap(history, Scheme::CapBySnapshot)?;
    if let Some(store) = plan.stores.first_mut() {
        store.remove = choose_snapshots(&vault, std::mem::take(&mut store.remove), excess)?;
    }
    Ok(plan.only(|_| true))
}

fn choose_versions(vault: &Vault, all: Vec<OldVersion>, excess: u64) -> Result<Vec<OldVersion>> {
    let freed = |versions: &[OldVersion]| {
        let hashes = Vec::from_iter(versions.iter().map(|version| version.hash));
        bytes_freed_by_removing(vault, &[], &hashes)
    };
    let (mut expendable, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|version| version.is_expendable);
    if expendable.is_empty() {
        return from_largest_projects(vault, others, |version| &version.project, freed, excess);
    }
    expendable.truncate(fewest(&expendable, freed, excess)?);
    Ok(expendable)
}

fn choose_snapshots(vault: &Vault, mut all: Vec<Verdict>, excess: u64) -> Result<Vec<Verdict>> {
    all.sort_by_key(|verdict| (verdict.ages_from, vault::number_of(&verdict.key)));
    let mut reprieved = HashSet::<i64>::from_iter(numbers(&all));
    let freed = |going: &[Verdict]| bytes_freed_by_removing(vault, &numbers(going), &[]);
    let mut going = from_largest_projects(vault, all, |verdict| &verdict.project, freed, excess)?;
    for number in numbers(&going) {
        reprieved.remove(&number);
    }
    let ends = ends_of_staying(&vault.snapshots()?, |number| reprieved.contains(&number));
    going.retain(|verdict| {
        vault::number_of(&verdict.key).is_none_or(|number| !ends.contains(&number))
    });
    Ok(going)
}

/// Cuts the largest projects down to one size. `all` is in the order in which each project gives things up.
///
/// A smaller project loses something only if that brings the vault under its cap. So a busy project whose recent work
/// alone fills the vault costs the others nothing.
fn from_largest_projects<T>(
    vault: &Vault,
    mut all: Vec<T>,
    project_of: impl Fn(&T) -> &AbsPath,
    freed: impl Fn(&[T]) -> Result<u64> + Copy,
    excess: u64,
) -> Result<Vec<T>> {
    if all.is_empty() {
        return Ok(all);
    }
    let can_fit = freed(&all)? >= excess;
    let mut sizes = vault::project_sizes(vault)?;
    sizes.sort_by_key(|(_, size)| Reverse(*size));
    let level = level(&Vec::from_iter(sizes.iter().map(|(_, size)| *size)), excess);
    let (mut first, mut later) = (Vec::new(), Vec::new());
    for (project, size) in &sizes {
        let mut own = Vec::from_iter(all.extract_if(.., |item| project_of(item) == project));
        later.extend(own.split_off(fewest(&own, freed, size.saturating_sub(level))?));
        first.extend(own);
    }
    if can_fit {
        first.extend(later);
        first.truncate(fewest(&first, freed, excess)?);
    }
    Ok(first)
}

/// The size that the largest of `sizes`, which come first, must be cut down to, to free `excess` between them.
fn level(sizes: &[u64], excess: u64) -> u64 {
    let mut total = 0;
    for (cut, size) in sizes.iter().enumerate() {
        total += size;
        let level = total.saturating_sub(excess) / (cut as u64 + 1);
        if sizes.get(cut + 1).is_none_or(|next| *next <= level) {
            return level;
        }
    }
    0
}

/// How many of `items`, from the first on, it takes to free `wanted` bytes. All of them, if that is not enough.
fn fewest<T>(items: &[T], freed: impl Fn(&[T]) -> Result<u64>, wanted: u64) -> Result<usize> {
    let (mut low, mut high) = (0, if wanted == 0 { 0 } else { items.len() });
    while low < high {
        let middle = low.midpoint(high);
        if freed(&items[..middle])? >= wanted {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Ok(low)
}

#[cfg(test)]
#[test]
fn only_projects_above_the_level_are_cut() {
    let levels = [10, 50, 80, 200].map(|excess| level(&[100, 60, 5], excess));
    assert_eq!(levels, [90, 55, 40, 0]);
}
