//! How to make a version again from the records that it came from. A recipe is the locator of a version that no store
//! has a copy of: it has places and hashes, and no text.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::config::Context;
use crate::disk::{OnDisk, Tree};
use crate::git::{Commits, Repository};
use crate::model::{AbsPath, Edit, Page, Spot, Store, Stored};
use crate::sources::{self, OpenStore, Spots};
use crate::text::{Endings, Replayed, replay};

/// No store's own locator starts so.
const MARK: &str = "\u{1}recipe";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub base: Base,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Base {
    Nothing,
    Text(Spot),
    /// In the order of their first lines, and with no gap.
    Pages(Vec<Page>),
    Copy {
        kind: String,
        store: AbsPath,
        stored: Stored,
    },
    /// A blob of the repository whose working folder this is.
    Blob(AbsPath, String),
    /// The file itself, for as long as it stays as it is.
    Disk(AbsPath),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Step {
    Apply(Edit),
    TakeBack(Edit),
    PutOn(Endings),
}

impl Recipe {
    pub fn of(base: Base) -> Self {
        Self {
            base,
            steps: Vec::new(),
        }
    }

    /// For a version in any store.
    pub fn of_stored(store: &Store, stored: &Stored) -> Self {
        Self::in_locator(stored).unwrap_or_else(|| {
            Self::of(Base::Copy {
                kind: store.kind.into(),
                store: store.path.clone(),
                stored: stored.clone(),
            })
        })
    }

    pub fn is_in(stored: &Stored) -> bool {
        stored.locator.starts_with(MARK)
    }

    pub fn in_locator(stored: &Stored) -> Option<Self> {
        serde_json::from_str(stored.locator.strip_prefix(MARK)?).ok()
    }

    pub fn locator(&self) -> String {
        format!("{MARK}{}", serde_json::to_string(self).unwrap_or_default())
    }
}

/// Follows recipes, and keeps open what they read from.
pub(crate) struct Rebuilder<'a> {
    context: &'a Context,
    spots: Spots,
    stores: HashMap<AbsPath, Option<Box<dyn OpenStore>>>,
    repositories: HashMap<AbsPath, Option<Commits>>,
}

impl<'a> Rebuilder<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            spots: Spots::default(),
            stores: HashMap::new(),
            repositories: HashMap::new(),
        }
    }

    pub fn commits(&mut self, top: &AbsPath) -> Option<&Commits> {
        let open = |top: &AbsPath| Commits::of(&Repository::at(top, self.context)?);
        self.repositories
            .entry(top.clone())
            .or_insert_with_key(open)
            .as_ref()
    }

    /// Nothing is written unless it comes out with the hash that it had when it was first made.
    pub fn read(
        &mut self,
        recipe: &Recipe,
        stored: &Stored,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let is_right = |bytes: &Vec<u8>| {
            stored
                .hash
                .map_or(bytes.len() as u64 == stored.size, |hash| {
                    hash == blake3::hash(bytes)
                })
        };
        let bytes = self.build(recipe).filter(is_right);
        out.write_all(&bytes.ok_or_else(|| {
            io::Error::other("the records that it was found in have since changed or gone")
        })?)
    }

    pub fn build(&mut self, Recipe { base, steps }: &Recipe) -> Option<Vec<u8>> {
        let base = self.base(base)?;
        if steps.is_empty() {
            return Some(base);
        }
        let text = String::from_utf8(base).ok()?;
        steps
            .iter()
            .try_fold(text, |text, step| Some(self.step(&text, step)?.text))
            .map(String::into_bytes)
    }

    pub fn step(&mut self, text: &str, step: &Step) -> Option<Replayed> {
        match step {
            Step::Apply(edit) | Step::TakeBack(edit) => replay(
                text,
                &edit.form,
                &self.spots.value(&edit.spot)?,
                matches!(step, Step::TakeBack(_)),
            ),
            Step::PutOn(endings) => Some(Replayed {
                text: endings.put_on(text),
                is_sure: !endings.is_mixed,
            }),
        }
    }

    fn base(&mut self, base: &Base) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        match base {
            Base::Nothing => {}
            Base::Text(spot) => return self.spots.bytes(spot),
            Base::Pages(pages) => return self.joined(pages).map(String::into_bytes),
            Base::Blob(top, id) => return self.commits(top)?.blob(id.parse().ok()?),
            Base::Copy {
                kind,
                store,
                stored,
            } => {
                let open = match self.stores.entry(store.clone()) {
                    Slot::Occupied(slot) => slot.into_mut(),
                    Slot::Vacant(slot) => {
                        let source = sources::by_kind(kind)?;
                        let usual = Store {
                            kind: source.kind(),
                            path: store.clone(),
                            project: None,
                            trusted: true,
                        };
                        let store = sources::store_named(&store.to_path()).unwrap_or(usual);
                        slot.insert(source.open(&store, self.context).ok())
                    }
                };
                open.as_mut()?.read(stored, &mut bytes).ok()?;
            }
            Base::Disk(path) => {
                let found = Tree::open(&path.parent()?)
                    .ok()?
                    .read(&path.last_part()?, &mut bytes)
                    .ok()?;
                matches!(found, OnDisk::Is(crate::model::State::File { .. })).then_some(())?;
            }
        }
        Some(bytes)
    }

    pub fn lines(&mut self, page: &Page) -> Option<Vec<String>> {
        Some(lines_of(
            self.spots.value(&page.spot)?.as_str()?,
            page.is_verbatim,
        ))
    }

    /// `None` where two pages disagree, or leave a gap.
    fn joined(&mut self, pages: &[Page]) -> Option<String> {
        let mut all = Vec::<String>::new();
        for page in pages {
            let lines = self.lines(page)?;
            let overlap = all.get(page.first.checked_sub(1)?..)?;
            overlap
                .iter()
                .zip(&lines)
                .all(|(known, line)| known == line)
                .then_some(())?;
            let known = overlap.len();
            all.extend(lines.into_iter().skip(known));
        }
        Some(all.join(if pages.first()?.is_verbatim { "" } else { "\n" }))
    }
}

/// A text's lines, as a [`Page`] has them.
pub(crate) fn lines_of(text: &str, is_verbatim: bool) -> Vec<String> {
    if is_verbatim {
        text.split_inclusive('\n').map(String::from).collect()
    } else {
        crate::text::plain(text)
            .split('\n')
            .map(String::from)
            .collect()
    }
}
