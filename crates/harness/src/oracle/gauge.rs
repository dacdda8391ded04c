//! Reads the stack pointer of a module with a [probe](super::shadow_stack::probe), on Wasmtime.

use anyhow::Result;
use wasmtime::{Global, Instance, Val};

use super::recorder::{Cx, Gauge};
use super::shadow_stack::probe::{LOWEST, POINTER};
use super::trace::Levels;

impl Gauge {
    /// `None` if the module has no probe.
    pub(super) fn of(cx: &mut Cx<'_>, instance: Instance) -> Option<Self> {
        Some(Self {
            pointer: instance.get_global(&mut *cx, POINTER)?,
            lowest: instance.get_global(&mut *cx, LOWEST)?,
            levels: Levels::default(),
        })
    }

    fn read(cx: &mut Cx<'_>, global: Global) -> u32 {
        global.get(cx).unwrap_i32().cast_unsigned()
    }
}

pub(super) fn start_call(cx: &mut Cx<'_>) -> Result<()> {
    let started = with_gauge(cx, |cx, gauge| {
        gauge.levels.start = Gauge::read(cx, gauge.pointer);
        (gauge.lowest).set(cx, Val::I32(gauge.levels.start.cast_signed()))
    });
    Ok(started.unwrap_or(Ok(()))?)
}

pub(super) fn note_import_call(cx: &mut Cx<'_>) {
    with_gauge(cx, |cx, gauge| {
        gauge.levels.at_imports.push(Gauge::read(cx, gauge.pointer));
    });
}

pub(super) fn finish_call(cx: &mut Cx<'_>) -> Option<Levels> {
    with_gauge(cx, |cx, gauge| Levels {
        lowest: Gauge::read(cx, gauge.lowest),
        end: Gauge::read(cx, gauge.pointer),
        ..std::mem::take(&mut gauge.levels)
    })
}

fn with_gauge<T>(cx: &mut Cx<'_>, job: impl FnOnce(&mut Cx<'_>, &mut Gauge) -> T) -> Option<T> {
    let mut gauge = cx.data_mut().watcher.gauge.take()?;
    let result = job(cx, &mut gauge);
    cx.data_mut().watcher.gauge = Some(gauge);
    Some(result)
}
