//! Runs a script on Wasmtime.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use inline_opt_core::Profile;
use wasmtime::{Instance, Linker, Module, Store, ThrownException, Trap, Val};
use wast::lexer::Lexer;
use wast::parser::{self, ParseBuffer};
use wast::token::Id;
use wast::{QuoteWat, Wast, WastDirective, WastExecute, WastInvoke};

use super::assertions;
use super::modules::{Modules, Subject};
use crate::profile;
use crate::runtime::Budget;

pub(super) fn run(path: &Path, modules: &mut Modules<'_>) -> Result<()> {
    let text = fs::read_to_string(path)?;
    let mut lexer = Lexer::new(&text);
    // names.wast tests such characters.
    lexer.allow_confusing_unicode(true);
    let buffer = ParseBuffer::new_with_lexer(lexer)?;
    let script: Wast<'_> = parser::parse(&buffer)?;

    let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let mut session = Session::new(modules)?;
    for directive in script.directives {
        session.line = 1 + line_ends.partition_point(|&end| end < directive.span().offset());
        session.subject = None;
        if let Err(error) = session.execute(directive) {
            match error.downcast_ref::<NoEngine>() {
                Some(reason) => session.modules.list(session.line, &reason.to_string()),
                None => (session.modules).fail(session.line, session.subject.as_deref(), error),
            }
        }
    }
    session.collect_profiles()
}

/// Wasmtime does not compile the module even as it was written.
#[derive(Clone, Debug)]
struct NoEngine(String);

impl std::fmt::Display for NoEngine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "left out: does not run unoptimized ({})", self.0)
    }
}

impl std::error::Error for NoEngine {}

/// A module or an instance, with where it came from.
type Loaded<T> = Result<(T, Rc<Subject>), NoEngine>;
/// What wasm did; the `Result` around it is for what went wrong before it ran.
type Execution = wasmtime::Result<Vec<Val>>;

struct Session<'a, 'm> {
    modules: &'a mut Modules<'m>,
    store: Store<()>,
    linker: Linker<()>,
    /// In both maps, the latest one is also under `None`.
    definitions: HashMap<Option<String>, Loaded<Module>>,
    instances: HashMap<Option<String>, Loaded<Instance>>,
    /// Every instance so far.
    started: Vec<(Instance, Rc<Subject>)>,
    line: usize,
    /// The module that the current directive is about.
    subject: Option<Rc<Subject>>,
}

impl<'a, 'm> Session<'a, 'm> {
    fn new(modules: &'a mut Modules<'m>) -> Result<Self> {
        let engine = Budget::Ample.engine();
        let mut store = Store::new(engine, ());
        store.set_fuel(Budget::Ample.fuel())?;
        let mut linker = Linker::new(engine);
        linker.allow_shadowing(true);
        let spectest = Module::new(engine, wat::parse_str(include_str!("spectest.wat"))?)?;
        let spectest = linker.instantiate(&mut store, &spectest)?;
        linker.instance(&mut store, "spectest", spectest)?;
        Ok(Self {
            modules,
            store,
            linker,
            definitions: HashMap::new(),
            instances: HashMap::new(),
            started: Vec::new(),
            line: 0,
            subject: None,
        })
    }

    fn collect_profiles(&mut self) -> Result<()> {
        self.store.set_fuel(u64::MAX)?;
        for (instance, subject) in &self.started {
            if (instance.get_func(&mut self.store, Profile::EXPORT)).is_some() {
                let bytes = profile::collect(&mut self.store, *instance)?;
                self.modules.add_profile(subject, &bytes);
            }
        }
        Ok(())
    }

    fn execute(&mut self, directive: WastDirective<'_>) -> Result<()> {
        self.store.set_fuel(Budget::Ample.fuel())?;
        match directive {
            WastDirective::Module(mut module) => {
                let loaded = self.compile(module.encode()?)?;
                self.instantiate(module.name(), loaded)
            }
            WastDirective::ModuleDefinition(mut module) => {
                let loaded = self.compile(module.encode()?)?;
                self.definitions.insert(key(module.name()), loaded.clone());
                self.definitions.insert(None, loaded.clone());
                Ok(loaded.map(drop)?)
            }
            WastDirective::ModuleInstance {
                instance, module, ..
            } => {
                let loaded = self.definitions.get(&key(module));
                self.instantiate(instance, loaded.context("no such module")?.clone())
            }
            WastDirective::Register { name, module, .. } => {
                let instance = self.instance(module)?;
                self.linker.instance(&mut self.store, name, instance)?;
                Ok(())
            }
            WastDirective::Invoke(call) => Ok(self.invoke(&call)?.map(drop)?),
            WastDirective::AssertExhaustion { .. } => {
                self.modules.leave_out_exhaustion(self.line);
                Ok(())
            }
            WastDirective::AssertInvalid {
                module, message, ..
            }
            | WastDirective::AssertMalformed {
                module, message, ..
            } => {
                if let Some(wasm) = self.encode_bad(module) {
                    self.modules.expect_refusal(self.line, wasm, message);
                }
                Ok(())
            }
            // A bad custom section leaves its module valid.
            WastDirective::AssertInvalidCustom { module, .. }
            | WastDirective::AssertMalformedCustom { module, .. } => {
                if let Some(wasm) = self.encode_bad(module) {
                    self.modules.optimize(self.line, wasm);
                }
                Ok(())
            }
            assertion => {
                self.assert(assertion)?;
                self.modules.count_assertion();
                Ok(())
            }
        }
    }

    fn assert(&mut self, assertion: WastDirective<'_>) -> Result<()> {
        match assertion {
            WastDirective::AssertReturn { exec, results, .. } => {
                let values = self.perform(exec)??;
                assertions::check_results(&mut self.store, &values, &results)
            }
            WastDirective::AssertTrap { exec, message, .. } => match self.perform(exec)? {
                Ok(values) => bail!("expected the trap `{message}`, got {values:?}"),
                Err(error) => assertions::check_trap(&error, message),
            },
            WastDirective::AssertException { exec, .. } => match self.perform(exec)? {
                Err(error) if error.is::<ThrownException>() => Ok(()),
                other => bail!("expected an exception, got {other:?}"),
            },
            WastDirective::AssertUnlinkable {
                module, message, ..
            } => {
                let execution = self.perform(WastExecute::Wat(module))?;
                let is_link_error = execution.is_err_and(|error| !error.is::<Trap>());
                ensure!(is_link_error, "expected the link error `{message}`");
                Ok(())
            }
            _ => bail!("this kind of directive is not supported"),
        }
    }

    fn encode_bad(&mut self, mut module: QuoteWat<'_>) -> Option<Vec<u8>> {
        let wasm = module.encode().ok();
        if wasm.is_none() {
            self.modules.count_malformed_text();
        }
        wasm
    }

    fn compile(&mut self, wasm: Vec<u8>) -> Result<Loaded<Module>> {
        let subject = self.modules.optimize(self.line, wasm);
        self.subject = Some(subject.clone());
        let engine = self.store.engine();
        match Module::new(engine, &subject.output) {
            Ok(module) => Ok(Ok((module, subject))),
            Err(error) => match Module::new(engine, &subject.input) {
                Ok(_) => Err(anyhow!("Wasmtime refuses only the output: {error:#}")),
                Err(error) => Ok(Err(NoEngine(error.root_cause().to_string()))),
            },
        }
    }

    fn instantiate(&mut self, name: Option<Id<'_>>, module: Loaded<Module>) -> Result<()> {
        self.instances.remove(&None);
        let loaded = match module {
            Ok((module, subject)) => {
                Ok((self.linker.instantiate(&mut self.store, &module)?, subject))
            }
            Err(reason) => Err(reason),
        };
        self.started.extend(loaded.clone());
        self.instances.insert(key(name), loaded.clone());
        self.instances.insert(None, loaded.clone());
        Ok(loaded.map(drop)?)
    }

    fn instance(&mut self, name: Option<Id<'_>>) -> Result<Instance> {
        let loaded = self.instances.get(&key(name));
        let (instance, subject) = loaded.context("its module did not start")?.clone()?;
        self.subject = Some(subject);
        Ok(instance)
    }

    fn perform(&mut self, action: WastExecute<'_>) -> Result<Execution> {
        let execution = match action {
            WastExecute::Invoke(call) => self.invoke(&call)?,
            WastExecute::Wat(mut module) => {
                let (module, _) = self.compile(module.encode()?)??;
                let instance = self.linker.instantiate(&mut self.store, &module);
                instance.map(|_| Vec::new())
            }
            WastExecute::Get { module, global, .. } => {
                let global = self.instance(module)?.get_global(&mut self.store, global);
                Ok(vec![global.context("no such global")?.get(&mut self.store)])
            }
        };
        self.store.take_pending_exception();
        Ok(execution)
    }

    fn invoke(&mut self, call: &WastInvoke<'_>) -> Result<Execution> {
        let func = (self.instance(call.module)?)
            .get_func(&mut self.store, call.name)
            .context("no such function")?;
        let ty = func.ty(&self.store);
        let args = (call.args.iter().zip(ty.params()))
            .map(|(arg, ty)| assertions::argument(&mut self.store, arg, &ty))
            .collect::<Result<Vec<_>>>()?;
        let mut results = vec![Val::I32(0); ty.results().len()];
        let result = func.call(&mut self.store, &args, &mut results);
        Ok(result.map(|()| results))
    }
}

fn key(id: Option<Id<'_>>) -> Option<String> {
    id.map(|id| id.name().to_owned())
}
