//! Chooses where each optimized module goes.

use std::path::{Path, PathBuf};

use inline_opt_driver::{Failure, Files, Role, Workspace, shortened, shown};

use crate::build::Module;
use crate::plan::Plan;

/// One path for each module. They are added to `files`, and so are cargo's own.
pub(crate) fn destinations(
    plan: &Plan,
    modules: &[Module<'_>],
    out_dir: Option<&Path>,
    files: &mut Files,
) -> Result<Vec<PathBuf>, Failure> {
    files.add_all(Role::Built, modules.iter().map(|it| &it.path))?;
    // A plain `cargo build` puts its modules here, also when ours has a folder of its own.
    let own_folder = Workspace::folder_for_override(&plan.target_dir);
    let in_own_folder = modules
        .iter()
        .flat_map(|it| it.path.strip_prefix(&own_folder));
    files.add_all(
        Role::Built,
        in_own_folder.map(|it| plan.target_dir.join(it)),
    )?;
    let mut paths = Vec::new();
    for module in modules {
        let path = destination(plan, module, out_dir);
        if paths.contains(&path) {
            return Err(Failure::Job(format!(
                "two modules would be written to {}; rename one, or build them apart with `--package`, `--lib` or `--bin`",
                shown(&path)
            )));
        }
        files.add(Role::Output, &path)?;
        paths.push(path);
    }
    Ok(paths)
}

/// Mirrors cargo's layout.
pub(crate) fn destination(plan: &Plan, module: &Module<'_>, out_dir: Option<&Path>) -> PathBuf {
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
