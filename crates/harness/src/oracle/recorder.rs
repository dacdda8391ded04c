//! The state that the host keeps while it records a trace on Wasmtime.

use inline_opt_verify::host;
use wasmtime::Global;

use super::trace::Levels;

/// What the host has seen in the present step.
#[derive(Default)]
pub(super) struct Recorder {
    pub events: Vec<String>,
    /// One for each of the host's items.
    pub looks: Vec<Look>,
    pub import_calls_in_step: u64,
    pub gauge: Option<Gauge>,
}

pub(super) type Cx<'a> = host::Cx<'a, Recorder>;

/// How an import or an export looked last.
#[derive(Default)]
pub(super) struct Look {
    pub bytes: Vec<u8>,
    pub values: Vec<String>,
}

pub(super) struct Gauge {
    pub pointer: Global,
    pub lowest: Global,
    pub levels: Levels,
}
