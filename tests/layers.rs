//! The shape of `src/`: which file may import which.
//!
//! A file imports another if one of its `use` items, or a path in its code, leads to something
//! that the other defines. Re-exports are followed to the definition, and are not imports
//! themselves. Test code may import anything. A method call names no path, so it is not seen.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use syn::buffer::{Cursor, TokenBuffer};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, ItemMod, ItemUse, Macro, UseTree, Visibility};

/// The top-level modules, from the top layer down. Those in one layer may import one another.
const LAYERS: [&[&str]; 9] = [
    &["front"],
    &["ops"],
    &["engine"],
    &["document", "evidence", "harness"],
    &["sync"],
    &["store"],
    &["error", "warning"],
    &["git", "yaml"],
    &["model", "os"],
];
const FRONT_ENDS: [&str; 4] = ["cli", "mcp", "board", "hooks"];
const ALLOWED_GLOB: &str = "proptest::prelude";

#[test]
fn no_files_form_a_circle() {
    let imports = Crate::read().imports();
    let mut circles = BTreeSet::new();
    for file in imports.keys() {
        if let Some(mut circle) = shortest_circle(&imports, file) {
            // Each circle is listed once, from its first file in the alphabet.
            let first = (0..circle.len()).min_by_key(|at| circle[*at]).unwrap();
            circle.rotate_left(first);
            circle.push(circle[0]);
            let names: Vec<_> = circle
                .iter()
                .map(|file| file.display().to_string())
                .collect();
            circles.insert(names.join(" -> "));
        }
    }
    assert_none("these files import one another", circles);
}

#[test]
fn layers_import_only_downward() {
    let mut offenders = BTreeSet::new();
    for (file, imported) in &Crate::read().imports() {
        let Some(own) = layer(file) else {
            offenders.insert(format!("{} is in none of the LAYERS", file.display()));
            continue;
        };
        for other in imported {
            if layer(other).is_some_and(|layer| layer < own) {
                offenders.insert(describe_import(file, other));
            }
        }
    }
    assert_none("these imports lead upward", offenders);
}

#[test]
fn front_ends_do_not_import_one_another() {
    let mut offenders = BTreeSet::new();
    for (file, imported) in &Crate::read().imports() {
        // The files directly in src/front are the ones that start a front end.
        if !file.starts_with("src/front") || file.parent() == Some(Path::new("src/front")) {
            continue;
        }
        for other in imported {
            if front_end(other).is_some() && front_end(other) != front_end(file) {
                offenders.insert(describe_import(file, other));
            }
        }
    }
    assert_none("these imports reach into a front end", offenders);
}

#[test]
fn every_import_is_named() {
    let mut offenders = BTreeSet::new();
    for file in rust_files(Path::new("src")) {
        let mut globs = Globs::default();
        globs.visit_file(&parse(&file));
        for module in globs.0.iter().filter(|module| *module != ALLOWED_GLOB) {
            offenders.insert(format!("{}: use {module}::*", file.display()));
        }
    }
    assert_none("these imports are globs", offenders);
}

fn assert_none(complaint: &str, offenders: BTreeSet<String>) {
    let lines = Vec::from_iter(offenders);
    assert!(lines.is_empty(), "{complaint}:\n  {}\n", lines.join("\n  "));
}

fn describe_import(file: &Path, other: &Path) -> String {
    format!("{} imports {}", file.display(), other.display())
}

/// Counted from the top, where lib.rs stands alone at 0.
fn layer(file: &Path) -> Option<usize> {
    let module = module_of(file);
    let Some(top) = module.first() else {
        return Some(0);
    };
    LAYERS
        .iter()
        .position(|layer| layer.contains(&top.as_str()))
        .map(|at| at + 1)
}

fn front_end(file: &Path) -> Option<&'static str> {
    FRONT_ENDS
        .into_iter()
        .find(|name| file.starts_with(Path::new("src/front").join(name)))
}

/// For each file, the files that it imports.
type Imports = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

/// The files on the shortest way from `start` back to itself.
fn shortest_circle<'a>(imports: &'a Imports, start: &'a Path) -> Option<Vec<&'a Path>> {
    let mut ways = VecDeque::from([vec![start]]);
    let mut seen = BTreeSet::new();
    while let Some(way) = ways.pop_front() {
        for next in &imports[way[way.len() - 1]] {
            if next == start {
                return Some(way);
            }
            if seen.insert(next) {
                ways.push_back([&way[..], &[next.as_path()]].concat());
            }
        }
    }
    None
}

/// The names in a path such as `crate::git::Repo`. A module goes by its path without the `crate`.
type Segments = Vec<String>;

/// The library's modules, without its tests.
struct Crate(BTreeMap<Segments, Module>);

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// What its `use` items bring into scope, by name.
    used: BTreeMap<String, Segments>,
    /// The paths in its code, and those in its `use` items that are not re-exports.
    mentions: Vec<Segments>,
}

impl Crate {
    fn read() -> Self {
        let mut library = Self(BTreeMap::new());
        for file in rust_files(Path::new("src")) {
            let name = module_of(&file);
            if file != Path::new("src/main.rs") && !name.iter().any(|part| part == "tests") {
                library.add_module(name, &file, &parse(&file).items);
            }
        }
        library
    }

    fn add_module(&mut self, name: Segments, file: &Path, items: &[Item]) {
        let mut module = Module {
            file: file.to_owned(),
            ..Module::default()
        };
        for item in items {
            match item {
                Item::Mod(ItemMod { attrs, .. }) if is_test_only(attrs) => {}
                Item::Mod(ItemMod {
                    ident,
                    content: Some((_, items)),
                    ..
                }) => {
                    self.add_module(joined(&name, ident), file, items);
                }
                item => module.visit_item(item),
            }
        }
        self.0.insert(name, module);
    }

    fn imports(&self) -> Imports {
        let mut imports = Imports::new();
        for (name, module) in &self.0 {
            let imported = imports.entry(module.file.clone()).or_default();
            for path in &module.mentions {
                // To name a module is not yet to use anything in it.
                if let Some(Definition::ItemIn(other)) = self.resolve(name, path)
                    && self.0[&other].file != module.file
                {
                    imported.insert(self.0[&other].file.clone());
                }
            }
        }
        imports
    }

    /// What `path` means within the module `from`, unless it leads to another crate.
    fn resolve(&self, from: &Segments, path: &[String]) -> Option<Definition> {
        let mut module = from.clone();
        for (at, name) in path.iter().enumerate() {
            let child = joined(&module, name);
            let is_child = self.0.contains_key(&child);
            let used = self.0[&module].used.get(name);
            match (name.as_str(), used) {
                ("crate", _) => module.clear(),
                ("self", _) => {}
                ("super", _) => module.truncate(module.len() - 1),
                // After `use read::read`, the name is a function at the end of a path, and a module
                // elsewhere.
                _ if is_child && (used.is_none() || at + 1 < path.len()) => module = child,
                // In `use thing::thing`, the first is a crate, and not the name that it binds.
                (_, Some(used)) if !is_child && used[0] == *name => return None,
                (_, Some(used)) => match self.resolve(&module, used)? {
                    Definition::Module(found) => module = found,
                    item => return Some(item),
                },
                // Another crate, or a name of this module's own.
                (_, None) if at == 0 => return None,
                (_, None) => return Some(Definition::ItemIn(module)),
            }
        }
        Some(Definition::Module(module))
    }
}

enum Definition {
    Module(Segments),
    ItemIn(Segments),
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        if is_test_only(&item.attrs) {
            return;
        }
        for Use { name, path } in flatten(&item.tree, &[]) {
            if matches!(item.vis, Visibility::Inherited) {
                self.mentions.push(path.clone());
            }
            // `use my_macro;` only gives a macro of this module a path.
            if let Some(name) = name
                && path.len() > 1
            {
                self.used.insert(name, path);
            }
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments: Segments = path
            .segments
            .iter()
            .map(|part| part.ident.to_string())
            .collect();
        // A lone name in lower case may be a variable, whatever else is in scope under that name.
        if segments.len() > 1 || segments[0].starts_with(char::is_uppercase) {
            self.mentions.push(segments);
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &Macro) {
        self.visit_path(&call.path);
        collect_paths(
            TokenBuffer::new2(call.tokens.clone()).begin(),
            &mut self.mentions,
        );
    }

    /// The path in `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

/// Adds each `a::b` among the tokens of a macro, which syn does not parse.
fn collect_paths(mut cursor: Cursor<'_>, paths: &mut Vec<Segments>) {
    while let Some((_, mut rest)) = cursor.token_tree() {
        if let Some((inside, ..)) = cursor.any_group() {
            collect_paths(inside, paths);
        } else if let Some((first, _)) = cursor.ident() {
            let mut path = vec![first.to_string()];
            while let Some((name, after)) = skip_colon(rest)
                .and_then(skip_colon)
                .and_then(Cursor::ident)
            {
                path.push(name.to_string());
                rest = after;
            }
            if path.len() > 1 {
                paths.push(path);
            }
        }
        cursor = rest;
    }
}

fn skip_colon(cursor: Cursor<'_>) -> Option<Cursor<'_>> {
    let (punct, rest) = cursor.punct()?;
    (punct.as_char() == ':').then_some(rest)
}

/// The modules from which a file imports `*`.
#[derive(Default)]
struct Globs(Vec<String>);

impl Visit<'_> for Globs {
    fn visit_item_use(&mut self, item: &ItemUse) {
        for Use { name, path } in flatten(&item.tree, &[]) {
            if name.is_none() {
                self.0.push(path.join("::"));
            }
        }
    }
}

/// One leaf of a `use` item.
struct Use {
    /// The name that it brings into scope. A glob has none.
    name: Option<String>,
    path: Segments,
}

fn flatten(tree: &UseTree, prefix: &[String]) -> Vec<Use> {
    let (name, path) = match tree {
        UseTree::Path(branch) => return flatten(&branch.tree, &joined(prefix, &branch.ident)),
        UseTree::Group(group) => {
            return group
                .items
                .iter()
                .flat_map(|tree| flatten(tree, prefix))
                .collect();
        }
        UseTree::Name(leaf) if leaf.ident == "self" => (prefix.last().cloned(), prefix.to_vec()),
        UseTree::Name(leaf) => (Some(leaf.ident.to_string()), joined(prefix, &leaf.ident)),
        UseTree::Rename(leaf) => (Some(leaf.rename.to_string()), joined(prefix, &leaf.ident)),
        UseTree::Glob(_) => (None, prefix.to_vec()),
    };
    vec![Use { name, path }]
}

fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        attribute.path().is_ident("cfg")
            && attribute
                .parse_args::<syn::Ident>()
                .is_ok_and(|word| word == "test")
    })
}

fn joined(path: &[String], name: &impl ToString) -> Segments {
    [path, &[name.to_string()]].concat()
}

/// `src/git/mod.rs` is `git`, and `src/git/refs.rs` is `git::refs`.
fn module_of(file: &Path) -> Segments {
    let below_src = file.strip_prefix("src").unwrap().with_extension("");
    let mut module: Segments = below_src
        .iter()
        .map(|part| part.display().to_string())
        .collect();
    if file.ends_with("mod.rs") || file == Path::new("src/lib.rs") {
        module.pop();
    }
    module
}

fn parse(file: &Path) -> syn::File {
    let text = std::fs::read_to_string(file).unwrap();
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

/// Cargo runs a test at the top of the package, so `folder` may be relative to that.
fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}
