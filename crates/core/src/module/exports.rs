//! Applies `keep-exports` and `remove-exports`. What only those exports reached is then unused.

use inline_opt_config::{Glob, Settings};
use rustc_hash::FxHashSet;
use walrus::{Export, ExportItem, ImportKind};

use super::Declarations;
use crate::{Error, Report};

/// How the exports start that wasm-bindgen's JavaScript or a WASI host calls by itself.
const GLUE_PREFIXES: [&str; 4] = [
    "__wbindgen_",
    "__externref_",
    "wasm_bindgen__",
    "_initialize",
];

impl Declarations {
    /// Returns the names of the exports that went.
    pub fn remove_exports(
        &mut self,
        settings: &Settings,
        report: &mut Report,
    ) -> Result<FxHashSet<String>, Error> {
        let exports: Vec<&Export> = self.module.exports.iter().collect();
        let warnings = &mut report.warnings;
        let kept = matching("keep-exports", &settings.keep_exports, &exports, warnings)?;
        let removed = matching(
            "remove-exports",
            &settings.remove_exports,
            &exports,
            warnings,
        )?;
        let calls_host =
            (self.module.imports.iter()).any(|it| matches!(it.kind, ImportKind::Function(_)));
        let (mut gone, mut forgotten) = (Vec::new(), Vec::new());
        for (index, export) in exports.iter().enumerate() {
            let is_unlisted = !settings.keep_exports.is_empty() && !kept[index];
            if removed[index] || is_unlisted {
                gone.push((export.id(), export.name.clone()));
            }
            if is_unlisted && !removed[index] && calls_host && hosts_rely_on(export) {
                forgotten.push(format!("`{}`", export.name));
            }
        }
        if !forgotten.is_empty() {
            warnings.push(format!(
                "`keep-exports` leaves out {}, which WASI or JavaScript glue may need; list each in `keep-exports`, or in `remove-exports` if it is to go",
                forgotten.join(", ")
            ));
        }
        report.exports_removed = gone.len();
        (gone.iter()).for_each(|&(id, _)| self.module.exports.delete(id));
        Ok(gone.into_iter().map(|(_, name)| name).collect())
    }
}

fn hosts_rely_on(export: &Export) -> bool {
    matches!(export.item, ExportItem::Memory(_))
        || GLUE_PREFIXES.iter().any(|it| export.name.starts_with(it))
}

/// For each export, whether any of the globs matches it. Warns of a glob that matches none.
fn matching(
    key: &str,
    globs: &[String],
    exports: &[&Export],
    warnings: &mut Vec<String>,
) -> Result<Vec<bool>, Error> {
    let mut matched = vec![false; exports.len()];
    for glob in globs {
        let parsed = Glob::new(glob).map_err(|error| Error::invalid_glob(glob, &error))?;
        let mut is_used = false;
        for (export, matched) in exports.iter().zip(&mut matched) {
            if parsed.matches(&export.name) {
                (*matched, is_used) = (true, true);
            }
        }
        if !is_used {
            let nearest = Glob::nearest(glob, &mut exports.iter().map(|it| &*it.name), 1).pop();
            let advice = nearest.map(|name| format!("; the nearest name is `{name}`"));
            let advice = advice.unwrap_or_default();
            warnings.push(format!("{key} `{glob}` matches no export{advice}"));
        }
    }
    Ok(matched)
}
