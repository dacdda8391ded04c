//! Chooses where each optimized module goes.

use std::fs;
use std::path::{Path, PathBuf};

use inline_opt::Failure;
use inline_opt::adapter::{shortened, shown};

use crate::build::Module;
use crate::plan::Plan;

/// One path for each module. None is another's, or a file of cargo's.
pub(crate) fn destinations(
    plan: &Plan,
    modules: &[Module<'_>],
    out_dir: Option<&Path>,
) -> Result<Vec<PathBuf>, Failure> {
    let mut paths = Vec::new();
    for module in modules {
        let path = destination(plan, module, out_dir);
        if modules.iter().any(|any| is_same_file(&any.path, &path)) {
            return Err(Failure::WrongCall(format!(
                "{} is cargo's own file, and the next build would undo the change; choose another `--out-dir`",
                shown(&path)
            )));
        }
        if paths.contains(&path) {
            return Err(Failure::Job(format!(
                "two modules would be written to {}; rename one, or build them apart with `--package`, `--lib` or `--bin`",
                shown(&path)
            )));
        }
        paths.push(path);
    }
    Ok(paths)
}

/// Mirrors cargo's layout.
fn destination(plan: &Plan, module: &Module<'_>, out_dir: Option<&Path>) -> PathBuf {
    let triple = module.target.trim_end_matches(".json");
    let triple = Path::new(triple).file_name().unwrap_or_default();
    let mut path = match out_dir {
        Some(folder) if plan.targets.len() == 1 => folder.to_owned(),
        Some(folder) => folder.join(triple),
        None => {
            let is_dev = plan.profile == "dev";
            let profile = if is_dev { "debug" } else { &plan.profile };
            let folder = shortened(&plan.target_dir).join("inline-opt");
            folder.join(triple).join(profile)
        }
    };
    if module.is_example {
        path.push("examples");
    }
    path.extend(module.path.file_name());
    path
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((fs::canonicalize(a), fs::canonicalize(b)), (Ok(a), Ok(b)) if a == b)
}
