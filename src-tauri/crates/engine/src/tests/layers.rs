//! Holds the engine's imports to the order of the layers in `lib.rs`, and finds cycles among files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Item, UseTree, Visibility};

/// A path of names from the crate's root, such as `["vault", "blobs"]`.
type Names = Vec<String>;
type Graph = BTreeMap<Names, BTreeSet<Names>>;

/// What one source file says. Paths are as written.
#[derive(Default)]
struct Module {
    /// The modules that it declares, in order.
    children: Vec<String>,
    /// By name, what it hands on with `pub use`. Handing a name on is not using it.
    exports: BTreeMap<String, Names>,
    uses: Vec<Names>,
}

/// Each path that a `use` brings in, with the name that it gets.
fn flatten(tree: &UseTree, prefix: &[String]) -> Vec<(String, Names)> {
    let with = |name: &dyn ToString| [prefix, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &with(&path.ident)),
        UseTree::Name(name) => vec![(name.ident.to_string(), with(&name.ident))],
        UseTree::Rename(rename) => vec![(rename.rename.to_string(), with(&rename.ident))],
        UseTree::Glob(_) => vec![("*".into(), prefix.to_vec())],
        UseTree::Group(group) => group
            .items
            .iter()
            .flat_map(|tree| flatten(tree, prefix))
            .collect(),
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(module) if module.ident == "tests" => {}
            Item::Mod(module) if module.content.is_none() => {
                self.children.push(module.ident.to_string())
            }
            Item::Use(import) if matches!(import.vis, Visibility::Inherited) => {
                self.uses
                    .extend(flatten(&import.tree, &[]).into_iter().map(|(_, path)| path));
            }
            Item::Use(export) => self.exports.extend(flatten(&export.tree, &[])),
            item => visit::visit_item(self, item),
        }
    }

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.uses.push(
                path.segments
                    .iter()
                    .map(|segment| segment.ident.to_string())
                    .collect(),
            );
        }
        visit::visit_path(self, path);
    }
}

struct Crate(BTreeMap<Names, Module>);

impl Crate {
    fn parse(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let parse = |(file, text): (String, String)| {
            let names = file
                .trim_end_matches(".rs")
                .split(['/', '\\'])
                .filter(|name| !["mod", "lib"].contains(name));
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(&text).unwrap());
            (names.map(String::from).collect(), module)
        };
        Self(files.into_iter().map(parse).collect())
    }

    fn engine() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let paths = walkdir::WalkDir::new(&root)
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        let sources = paths.filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
        let files = sources.map(|path| {
            let name = path
                .strip_prefix(&root)
                .unwrap()
                .to_string_lossy()
                .into_owned();
            (name, std::fs::read_to_string(path).unwrap())
        });
        Self::parse(files.filter(|(name, _)| !name.contains("tests")))
    }

    /// The file that defines what `path` names, as seen from the file `from`. `None` if it is another crate's.
    fn resolve(&self, from: &Names, path: &[String]) -> Option<Names> {
        let mut place = from.clone();
        for (step, name) in path.iter().enumerate() {
            let module = self.0.get(&place)?;
            match name.as_str() {
                "crate" => place.clear(),
                "super" => _ = place.pop(),
                "self" => {}
                _ if module.children.contains(name) => place.push(name.clone()),
                _ if step == 0 => return None,
                _ => {
                    return module
                        .exports
                        .get(name)
                        .map_or(Some(place.clone()), |export| self.resolve(&place, export));
                }
            }
        }
        Some(place)
    }

    fn imports(&self) -> Graph {
        let imports_of = |(file, module): (&Names, &Module)| {
            let targets = module
                .uses
                .iter()
                .filter_map(|path| self.resolve(file, path));
            (
                file.clone(),
                targets.filter(|target| target != file).collect(),
            )
        };
        self.0.iter().map(imports_of).collect()
    }

    fn upward_imports(&self) -> Vec<String> {
        let layers = &self.0[&Names::new()].children;
        let depth = |file: &Names| layers.iter().position(|layer| Some(layer) == file.first());
        let imports = self.imports();
        let pairs = imports
            .iter()
            .flat_map(|(file, targets)| targets.iter().map(move |target| (file, target)));
        let upward = pairs.filter(|(file, target)| depth(target) < depth(file));
        upward
            .map(|(file, target)| format!("{} uses {}", file.join("/"), target.join("/")))
            .collect()
    }

    /// Each set of files that reach one another through their imports.
    fn cycles(&self) -> BTreeSet<String> {
        let imports = self.imports();
        let reach = |start: &Names| {
            let mut reached = BTreeSet::new();
            let mut pending = Vec::from_iter(&imports[start]);
            while let Some(file) = pending.pop() {
                if reached.insert(file.clone()) {
                    pending.extend(imports.get(file).into_iter().flatten());
                }
            }
            reached
        };
        let reached: Graph = imports
            .keys()
            .map(|file| (file.clone(), reach(file)))
            .collect();
        let cycle_of = |(file, others): (&Names, &BTreeSet<Names>)| {
            let members = others
                .iter()
                .filter(|other| reached.get(*other).is_some_and(|back| back.contains(file)));
            Vec::from_iter(members.map(|member| member.join("/"))).join(", ")
        };
        reached
            .iter()
            .map(cycle_of)
            .filter(|cycle| !cycle.is_empty())
            .collect()
    }
}

#[test]
fn no_layer_imports_from_one_above_it() {
    assert_eq!(Crate::engine().upward_imports(), [""; 0]);
}

#[test]
fn no_files_import_each_other() {
    let cycles = Crate::engine().cycles();
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn both_faults_are_found_behind_a_reexport() {
    let files = [
        ("lib.rs", "mod high; mod low;"),
        ("high/mod.rs", "mod inner; pub(crate) use inner::Thing;"),
        (
            "high/inner.rs",
            "use crate::{low::helper}; pub struct Thing;",
        ),
        ("low.rs", "pub fn helper() { let _ = crate::high::Thing; }"),
    ];
    let faulty = Crate::parse(files.map(|(name, text)| (name.into(), text.into())));
    assert_eq!(faulty.upward_imports(), ["low uses high/inner"]);
    assert_eq!(Vec::from_iter(faulty.cycles()), ["high/inner, low"]);
}
