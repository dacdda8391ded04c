//! Records a trace on Wasmtime.

use anyhow::{Context, Result, ensure};
use inline_opt_core::Profile;
use inline_opt_verify::host::{Host, stubs, values};
use wasmtime::{AsContextMut, Func, Instance, Module, Store, Val};

use super::recorder::{Gauge, Recorder};
use super::shadow_stack::probe::{LOWEST, POINTER};
use super::{Budget, Call, Outcome, Step, Trace, gauge, watch};
use crate::counts;
use crate::runtime::on_large_stack;

const MAX_MEMORY_BYTES: usize = 16 << 20;
const MAX_TABLE_ELEMENTS: usize = 10_000;
/// How many of the functions that leave the module by reference are called.
const MAX_PROBES: usize = 12;

pub(super) fn trace(
    wasm: &[u8],
    calls: &[Call],
    budget: Budget,
    max_steps: usize,
) -> Result<Trace> {
    on_large_stack(|| {
        let module = Module::new(budget.engine(), wasm)?;
        let mut run = Run::new(budget, max_steps);
        let Some(instance) = run.instantiate(&module)? else {
            return Ok(run.trace);
        };
        for call in calls {
            let func = instance
                .get_func(&mut run.store, &call.export)
                .with_context(|| format!("no function is exported as `{}`", call.export))?;
            run.call(call.to_string(), func, &call.args)?;
        }
        run.probe_references()?;
        if module.get_export(Profile::EXPORT).is_some() {
            run.store.set_fuel(u64::MAX)?;
            run.trace.profile = Some(counts::collect(&mut run.store, instance)?);
        }
        Ok(run.trace)
    })
}

struct Run {
    store: Store<Host<Recorder>>,
    budget: Budget,
    max_steps: usize,
    trace: Trace,
}

impl Run {
    fn new(budget: Budget, max_steps: usize) -> Self {
        let (engine, recorder) = (budget.engine(), Recorder::default());
        let store = Host::store(engine, recorder, MAX_MEMORY_BYTES, MAX_TABLE_ELEMENTS);
        Self {
            store,
            budget,
            max_steps,
            trace: Trace::default(),
        }
    }

    fn instantiate(&mut self, module: &Module) -> Result<Option<Instance>> {
        let imports = stubs::create_imports(&mut self.store.as_context_mut(), module)?;
        // How the imports start out is not the module's doing.
        watch::note_changes(&mut self.store.as_context_mut())?;
        self.store.data_mut().watcher.events.clear();

        self.store.set_fuel(self.budget.fuel())?;
        let result = Instance::new(&mut self.store, module, &imports);
        let instance = result.as_ref().ok().copied();
        if let Some(instance) = instance {
            let exports: Vec<_> = (instance.exports(&mut self.store))
                .filter(|export| ![POINTER, LOWEST].contains(&export.name()))
                .map(|export| (export.name().to_owned(), export.into_extern()))
                .collect();
            for (name, item) in exports {
                watch::add_export(&mut self.store.as_context_mut(), name, item);
            }
        }
        self.finish_step("start".to_owned(), result.map(|_| Vec::new()))?;
        let cx = &mut self.store.as_context_mut();
        cx.data_mut().watcher.gauge = instance.and_then(|instance| Gauge::of(cx, instance));
        Ok(instance)
    }

    fn call(&mut self, label: String, func: Func, args: &[String]) -> Result<()> {
        let last_outcome = self.trace.steps.last().map(|step| &step.outcome);
        if matches!(last_outcome, Some(Outcome::Exhausted(_)))
            || self.trace.steps.len() >= self.max_steps
        {
            return Ok(());
        }
        let ty = func.ty(&self.store);
        let arity = ty.params().len();
        ensure!(arity == args.len(), "`{label}` needs {arity} arguments");
        let args = (ty.params().zip(args))
            .map(|(ty, text)| values::parse(&mut self.store.as_context_mut(), &ty, text))
            .collect::<Result<Vec<_>>>()
            .with_context(|| format!("in the arguments of `{label}`"))?;
        let mut results = vec![Val::I32(0); ty.results().len()];
        self.store.set_fuel(self.budget.fuel())?;
        gauge::start_call(&mut self.store.as_context_mut())?;
        let result = func.call(&mut self.store, &args, &mut results);
        self.finish_step(label, result.map(|()| results))
    }

    /// Calls the functions that reached the host through a table, a global or a call.
    fn probe_references(&mut self) -> Result<()> {
        let references = self.store.data().identities.unnamed_functions();
        for (label, func) in references.into_iter().take(MAX_PROBES) {
            let ty = func.ty(&self.store);
            if ty.params().all(|ty| values::can_make(&ty)) {
                let args: Vec<_> = (0..ty.params().len())
                    .map(|i| (i + 2).to_string())
                    .collect();
                self.call(format!("{label} {}", args.join(" ")), func, &args)?;
            }
        }
        Ok(())
    }

    fn finish_step(&mut self, label: String, result: wasmtime::Result<Vec<Val>>) -> Result<()> {
        let cx = &mut self.store.as_context_mut();
        let outcome = Outcome::of(cx, result)?;
        watch::note_changes(cx)?;
        cx.data_mut().watcher.import_calls_in_step = 0;
        self.trace.steps.push(Step {
            label,
            events: std::mem::take(&mut cx.data_mut().watcher.events),
            outcome,
            fuel_used: Some(self.budget.fuel() - cx.get_fuel()?),
            levels: gauge::finish_call(cx),
        });
        Ok(())
    }
}
