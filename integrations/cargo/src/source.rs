//! The way from a package to the optimizer's input, which every command that builds takes.

use inline_opt_config::Config;
use inline_opt_driver::{
    Console, Failure, Files, Input, OutputFlags, Role, RunFlags, SettingsFlags, shortened, shown,
};

use crate::bindgen::{self, BindgenFlags, Glue};
use crate::build::Module;
use crate::flags::CargoFlags;
use crate::plan::{Member, Plan};
use crate::steered::Builder;

#[derive(Clone, Debug, clap::Args)]
#[command(mut_arg("profile", |arg| arg.help("Build with this cargo profile, and use its table of settings")))]
#[command(mut_arg("timings", |arg| arg.help("Write cargo's report of compile times, and print how long each pass of the optimizer takes")))]
pub(crate) struct Source {
    #[command(flatten)]
    pub run: RunFlags,
    #[command(flatten)]
    pub settings: SettingsFlags,
    #[command(flatten)]
    bindgen: BindgenFlags,
    #[command(flatten)]
    pub cargo: CargoFlags,
}

impl Source {
    pub fn plan(&self, console: &Console) -> Result<Plan, Failure> {
        self.plan_over(&Config::default(), console)
    }

    /// For a command that writes modules.
    pub fn plan_to_write(&self, output: &OutputFlags, console: &Console) -> Result<Plan, Failure> {
        Ok(Plan {
            output: output.clone(),
            ..self.plan_over(&output.defaults(), console)?
        })
    }

    /// `defaults` lie beneath every package's settings.
    pub fn plan_over(&self, defaults: &Config, console: &Console) -> Result<Plan, Failure> {
        Plan::new(&self.cargo, &self.settings, defaults, console)
    }

    /// The files that are read, as far as they are known before the build.
    pub fn files(&self, plan: &Plan) -> Result<Files, Failure> {
        let mut files = Files::default();
        plan.workspace.add_files(&mut files)?;
        let specifications = plan.targets.iter().filter(|it| it.ends_with(".json"));
        files.add_all(Role::Settings, specifications)?;
        for member in &plan.members {
            self.settings.add_files(&member.settings, &mut files)?;
        }
        Ok(files)
    }

    /// Runs cargo. There is at least one module.
    pub fn build<'a>(&self, plan: &'a Plan, console: &Console) -> Result<Vec<Module<'a>>, Failure> {
        self.at_least_one(plan, self.builder(plan, console).build()?, console)
    }

    pub fn builder<'a, 'b>(&'b self, plan: &'a Plan, console: &'b Console) -> Builder<'a, 'b> {
        Builder {
            plan,
            flags: &self.cargo,
            run: &self.run,
            console,
        }
    }

    fn at_least_one<'a>(
        &self,
        plan: &Plan,
        modules: Vec<Module<'a>>,
        console: &Console,
    ) -> Result<Vec<Module<'a>>, Failure> {
        let has_module = |member: &&Member| {
            let id = &member.package.id;
            modules.iter().any(|module| module.member.package.id == *id)
        };
        let without = plan.members.iter().filter(|member| !has_module(member));
        let names: Vec<_> = without.map(|member| member.package.name.as_str()).collect();
        let message = format!(
            "cargo built no .wasm file for `{}`; add `crate-type = [\"cdylib\"]` under `[lib]` in Cargo.toml, or select a binary or an example",
            names.join("`, `")
        );
        if modules.is_empty() {
            return Err(Failure::Job(message));
        }
        // Plain libraries are usual in a workspace, but nobody asks for one by name.
        if !names.is_empty() && !self.cargo.package.is_empty() {
            console.warning(&message);
        }
        Ok(modules)
    }

    /// Reads a module, after wasm-bindgen if it needs that.
    pub fn read(
        &self,
        plan: &Plan,
        module: &Module<'_>,
        console: &Console,
    ) -> Result<(Input, Option<Glue>), Failure> {
        let mut input = Input::read(shortened(&module.path))?;
        if !bindgen::is_needed(&input.wasm) {
            return Ok((input, None));
        }
        let (wasm, glue) = self.bindgen.run(plan, module, &input.wasm, console)?;
        let linked = std::mem::replace(&mut input.wasm, wasm);
        input.attach_relocations(&linked);
        Ok((input, Some(glue)))
    }

    /// Builds for a command that works on one module, and returns that with its package.
    pub fn only_module(&self, plan: &Plan) -> Result<(Input, Member), Failure> {
        let module = self.build_one(plan)?;
        let (input, _) = self.read(plan, &module, &Console::TERMINAL)?;
        Ok((input, module.member))
    }

    pub fn build_one<'a>(&self, plan: &'a Plan) -> Result<Module<'a>, Failure> {
        self.exactly_one(plan, self.builder(plan, &Console::TERMINAL).build()?)
    }

    pub fn exactly_one<'a>(
        &self,
        plan: &Plan,
        modules: Vec<Module<'a>>,
    ) -> Result<Module<'a>, Failure> {
        let mut modules = self.at_least_one(plan, modules, &Console::TERMINAL)?;
        if modules.len() > 1 {
            let paths: Vec<_> = modules.iter().map(|module| shown(&module.path)).collect();
            return Err(Failure::WrongCall(format!(
                "this command takes one module, and cargo built {}: {}; select one with `--package`, `--lib`, `--bin`, `--example` or `--target`",
                paths.len(),
                paths.join(", ")
            )));
        }
        Ok(modules.remove(0))
    }
}
