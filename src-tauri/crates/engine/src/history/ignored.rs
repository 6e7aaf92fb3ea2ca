//! Which files a project keeps out of version control, and so may hold secrets.

use std::collections::HashMap;

use super::{Contents, History, Side};
use crate::disk::{IgnoreRules, OWN_RULES, Patterns, Selection, Verdict};
use crate::error::Result;
use crate::model::AbsPath;
use crate::vault::Vault;

impl History {
    /// What a checkpoint of `project` would take now.
    pub fn selection(&self, project: &AbsPath) -> Selection {
        // A vault that cannot be read is among the problems already.
        let gone =
            Vault::open_existing(&self.vault_path).ok().flatten().and_then(|vault| vault.gone_rules(project).ok());
        Selection::new(project, &self.context, gone.unwrap_or_default())
    }

    /// Those of `paths` that today's ignore rules match, or that any stored version of those rules did. A rule that was
    /// deleted along with the file must not be what gives it away.
    pub fn ever_ignored(&self, project: &AbsPath, paths: &[AbsPath]) -> Result<Vec<AbsPath>> {
        let (mut rules, selection) = (IgnoreRules::on_disk(project, &self.context)?, self.selection(project));
        let (fences, mut stored, mut ignored) = (self.fences()?, HashMap::<AbsPath, Vec<Patterns>>::new(), Vec::new());
        let mut contents = Contents::new(self, &fences);
        let top = project
            .ancestors()
            .find(|folder| folder.child(".git").to_path().exists())
            .unwrap_or_else(|| project.clone());
        let marked =
            Vault::open_existing(&self.vault_path)?.map(|vault| vault.ignored()).transpose()?.unwrap_or_default();
        for path in paths {
            let mut is_ignored = marked.contains(path)
                || rules.ignores(&top, path, false)?
                || selection.of_file(path, || 0) == Verdict::Excluded;
            for folder in path.ancestors().skip(1).take_while(|folder| top.contains(folder)) {
                if !stored.contains_key(&folder) {
                    let holders = [
                        self.index.holders(&folder.child(".gitignore"))?,
                        self.index.holders(&folder.child(OWN_RULES))?,
                    ];
                    let texts = holders
                        .iter()
                        .flatten()
                        .filter_map(|(holder, entry, _)| contents.load(&mut Side::stored(&holder.store, entry)));
                    let versions = texts.map(|text| {
                        Patterns::new(&folder, String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines())
                    });
                    stored.insert(folder.clone(), versions.collect());
                }
                let is_matched = |patterns: &Patterns| {
                    path.ancestors().any(|part| patterns.verdict(&part, part != *path) == Some(true))
                };
                is_ignored |= stored[&folder].iter().any(is_matched);
            }
            ignored.extend(is_ignored.then(|| path.clone()));
        }
        Ok(ignored)
    }
}
