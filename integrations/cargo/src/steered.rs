//! Builds each module that has a trained profile as that profile directs.

use std::path::{Path, PathBuf};
use std::slice;

use cargo_metadata::Target;
use inline_opt_driver::compiler::{Compiler, Overrides};
use inline_opt_driver::{Console, Failure, Input, RunFlags, profile, shortened};

use crate::build::{Module, build};
use crate::flags::CargoFlags;
use crate::plan::{Member, Plan};

pub(crate) struct Builder<'a, 'b> {
    pub plan: &'a Plan,
    pub flags: &'b CargoFlags,
    pub run: &'b RunFlags,
    pub console: &'b Console,
}

impl<'a: 'b, 'b> Builder<'a, 'b> {
    /// Each module's settings name its profile, if it has one.
    pub fn build(&self) -> Result<Vec<Module<'a>>, Failure> {
        // With one module, a plain build is needed only if the profile doesn't steer.
        let only = match (&self.plan.members[..], &self.plan.targets[..]) {
            ([member], [target]) => {
                (self.flags.only_unit(&member.package)).map(|it| (member, it, target))
            }
            _ => None,
        };
        let mut modules = match only {
            Some((member, unit, target)) => match self.steered(member, unit, target)? {
                Some(module) => vec![module],
                None => self.plain()?,
            },
            None => self.plain()?,
        };
        for module in &mut modules {
            let Some(unit) = &module.unit.clone() else {
                continue;
            };
            if only.is_none()
                && let Some(steered) = self.steered(&module.member, unit, module.target)?
            {
                *module = steered;
            }
            module.member = self.with_profile(&module.member, unit, module.target);
        }
        Ok(modules)
    }

    pub fn plain(&self) -> Result<Vec<Module<'a>>, Failure> {
        build(
            self.plan,
            &self.plan.targets,
            self.flags,
            None,
            self.run,
            self.console,
        )
    }

    /// Builds one module alone, since rustc's flags hold for a whole build.
    pub fn one(
        &self,
        member: &Member,
        unit: &Target,
        target: &str,
        overrides: &Overrides<'_>,
    ) -> Result<Module<'a>, Failure> {
        let plan = self.plan;
        let flags = (self.flags).narrowed(&member.package, unit, plan.members.len() > 1);
        let targets =
            (plan.targets.iter().find(|it| *it == target)).map_or(&[][..], slice::from_ref);
        let modules = build(
            plan,
            targets,
            &flags,
            Some(overrides),
            self.run,
            self.console,
        )?;
        let is_it = |it: &Module<'_>| {
            it.member.package.id == member.package.id && it.unit.as_ref() == Some(unit)
        };
        let missing = || Failure::Job(format!("cargo built no .wasm file for `{}`", unit.name));
        modules.into_iter().find(is_it).ok_or_else(missing)
    }

    pub fn compiler(&self, target: &'b str) -> Compiler<'b> {
        Compiler {
            workspace: &self.plan.workspace,
            here: Path::new("."),
            target,
            cargo_profile: &self.plan.profile,
            target_dir: self.plan.target_dir.clone(),
            console: self.console,
        }
    }

    pub fn default_profile(&self, member: &Member, unit: &Target, target: &str) -> PathBuf {
        profile::default_path(&member.package, unit, target, &self.plan.profile)
    }

    fn steered(
        &self,
        member: &Member,
        unit: &Target,
        target: &'b str,
    ) -> Result<Option<Module<'a>>, Failure> {
        let settings = self.with_profile(member, unit, target).settings;
        let build = |overrides: &Overrides<'_>| self.one(member, unit, target, overrides);
        let count =
            |overrides: &Overrides<'_>| Ok(Input::read(shortened(&build(overrides)?.path))?.wasm);
        self.compiler(target).build(&settings, count, build)
    }

    fn with_profile(&self, member: &Member, unit: &Target, target: &str) -> Member {
        let (mut member, path) = (member.clone(), self.default_profile(member, unit, target));
        if path.is_file() {
            member.config.default_pgo(path);
            member.settings = member.config.settings(Some(&self.plan.profile));
        }
        member
    }
}
