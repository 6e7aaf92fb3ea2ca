//! Sorting a damaged file's pages into the trees that they belong to, or into the parts that those have broken into.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::pages::{Node, PAGE, Pages, u32_at};

/// Page 2, and each page that many further on, is a map of what the pages after it are for.
const MAP_EVERY: u32 = PAGE as u32 / 5 + 1;
/// No tree is this deep, so damage has made a loop.
const DEEPEST: usize = 20;

/// The nodes that lie beneath one page. That is a table's or an index's root, unless the way up to it is lost.
#[derive(Default)]
pub(super) struct Tree {
    pub nodes: Vec<u32>,
    /// Its top, or a node that one of its nodes points to, cannot be read.
    pub has_holes: bool,
}

enum Use {
    Node {
        parent: Option<u32>,
    },
    /// It is free, or holds a part of a long record. A free page can look like a node, with rows that were deleted.
    Other,
}

/// What a map says of the page that lies `distance` after it.
fn use_of(map: &[u8], distance: u32, pages: &Pages) -> Option<Use> {
    let place = 5 * (distance as usize - 1);
    match (map[place], u32_at(map, place + 1)) {
        (1, 0) => Some(Use::Node { parent: None }),
        (2, 0) => Some(Use::Other),
        // A parent may lie in the part that has been cut off.
        (_, parent) if parent == 0 || parent / 1024 > pages.count => None,
        (3 | 4, _) => Some(Use::Other),
        (5, parent) => Some(Use::Node {
            parent: Some(parent),
        }),
        _ => None,
    }
}

/// The free pages that this one lists, if it looks like a part of that list.
fn listed_as_free(page: &[u8], pages: &Pages) -> Option<HashSet<u32>> {
    let length = Some(u32_at(page, 4) as usize).filter(|length| *length <= PAGE / 4 - 2)?;
    let listed = HashSet::from_iter((0..length).map(|place| u32_at(page, 8 + 4 * place)));
    let is_page = |number: &u32| *number > 2 && number / 1024 <= pages.count;
    (listed.len() == length && listed.iter().all(is_page)).then_some(listed)
}

/// By the page at the top of each.
pub(super) fn find_trees(pages: &Pages) -> BTreeMap<u32, Tree> {
    let mut children = BTreeMap::new();
    let mut parents = HashMap::new();
    let (mut map, mut unmapped, mut free) = (None, Vec::new(), HashSet::new());
    for number in 1..=pages.count {
        let distance = (number + MAP_EVERY - 2) % MAP_EVERY;
        let page = pages.read(number);
        if distance == 0 {
            map = page;
            continue;
        }
        let found = map
            .as_ref()
            .and_then(|map| use_of(&map[..], distance, pages));
        match found {
            Some(Use::Other) => continue,
            Some(Use::Node { parent }) => parents.extend(parent.map(|parent| (number, parent))),
            None => unmapped.push(number),
        }
        let Some(page) = page else { continue };
        free.extend(listed_as_free(&page[..], pages).into_iter().flatten());
        children.extend(Node::parse(number, page).map(|node| (number, node.children())));
    }
    // A list of free pages that a map vouches for was passed over above.
    let mapped_lists =
        std::iter::successors(pages.read(1).map(|first| u32_at(&first[..], 32)), |list| {
            pages.read(*list).map(|page| u32_at(&page[..], 0))
        });
    for list in mapped_lists
        .take(pages.count as usize)
        .filter_map(|list| pages.read(list))
    {
        free.extend(listed_as_free(&list[..], pages).into_iter().flatten());
    }
    for number in unmapped.iter().filter(|number| free.contains(number)) {
        children.remove(number);
    }
    for (parent, below) in &children {
        parents.extend(below.iter().map(|child| (*child, *parent)));
    }

    let mut trees = BTreeMap::<u32, Tree>::new();
    for (number, below) in &children {
        let way_up = std::iter::successors(Some(number), |page| parents.get(page));
        let top = way_up.take(DEEPEST).last().unwrap_or(number);
        let tree = trees.entry(*top).or_default();
        tree.nodes.push(*number);
        tree.has_holes |= below
            .iter()
            .chain([top])
            .any(|page| !children.contains_key(page));
    }
    trees
}
