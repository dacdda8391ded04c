//! Settings with every layer applied: what the core reads.

use std::path::PathBuf;
use std::sync::Arc;

/// A value for every key. Start from [`Settings::preset`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    pub preset: Preset,
    pub goal: Goal,
    /// Net cost, in bytes, up to which a call is inlined.
    pub threshold: PerRound,
    /// The benefit of removing a call. Also charged for each call in the inlined code.
    pub call_penalty: PerRound,
    /// Charged for each loop in the inlined code.
    pub loop_penalty: PerRound,
    /// Worth of a removed allocation.
    pub alloc_cost: PerRound,
    /// Worth of a removed plain operation.
    pub prim_cost: PerRound,
    /// Worth of a removed branch.
    pub branch_cost: PerRound,
    /// Worth of an indirect call made direct.
    pub indirect_cost: PerRound,
    /// Each enclosing branch scales a benefit by 1 / (1 + factor).
    pub branch_factor: PerRound,
    /// The threshold in code that runs once.
    pub toplevel_threshold: PerRound,
    /// Worth of a result that becomes a constant, in code that runs once.
    pub lifting_benefit: PerRound,
    pub rounds: u32,
    /// Go on past `rounds` until nothing improves.
    pub converge: bool,
    /// The deepest nesting of inlined calls.
    pub max_depth: u32,
    /// How many times a recursive function may be inlined into itself.
    pub max_unroll: u32,
    /// Only this many calls are inlined, in the order of their verdicts.
    pub bisect: Option<u32>,
    /// The names of passes that are not to run.
    pub skip_passes: Vec<String>,
    /// Percent of code allowed above the `size` preset's result.
    pub max_growth: Option<f64>,
    /// No function is grown past this many bytes.
    pub max_function_size: u32,
    /// No function is grown past this many locals, parameters included.
    pub max_locals: u32,
    /// Supplies the features and limits that no other key sets. See [`Settings::limits`].
    pub host: Option<&'static crate::Host>,
    /// See [`Settings::allowed_features`].
    pub features: Option<wasmparser::WasmFeatures>,
    /// Locals of all functions together, not counting parameters.
    pub max_total_locals: Option<u32>,
    pub max_params: Option<u32>,
    pub max_functions: Option<u32>,
    pub max_data_segments: Option<u32>,
    /// The user vouches that an imported memory starts as zeroes.
    pub zero_filled_memory: bool,
    /// Globs on the callee.
    pub always: Vec<String>,
    /// Globs on the callee; they beat `always`.
    pub never: Vec<String>,
    /// The last match wins, and beats the globs.
    pub rules: Vec<Rule>,
    pub hint_conflict: HintConflict,
    /// The files that `include` has read, under any profile. Their keys are merged already.
    pub included: Vec<PathBuf>,
    /// Where a recorded profile is, from the working directory. Naming one without `pgo_bytes` is an error.
    pub pgo: Option<PathBuf>,
    /// The profile itself. Neither this crate nor the core reads files, so the caller puts it here.
    pub pgo_bytes: Option<Arc<[u8]>>,
    /// For the tools that run the compiler. Unset, it is what the profile was trained with.
    pub cold_opt_level: Option<ColdOptLevel>,
    pub shadow_stack: ShadowStack,
    /// The caller ran the build, and linked nothing but Rust. No key sets this. It is the evidence
    /// for [`ShadowStack::Auto`] where the `producers` section was stripped.
    pub built_from_rust: bool,
    pub unused_imports: UnusedImports,
    pub names: Names,
    /// DWARF and source maps.
    pub debug: DebugInfo,
    pub panics: Panics,
    /// Globs on export names. If there are any, all other exports are removed.
    pub keep_exports: Vec<String>,
    /// Globs on export names; they beat `keep_exports`.
    pub remove_exports: Vec<String>,
    /// Bytes that the whole output may have. The caller checks these three, not the core.
    pub max_size: Option<u32>,
    pub max_gzip: Option<u32>,
    pub max_brotli: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    Size,
    #[default]
    Balanced,
    Speed,
}

/// The size that counts: the file's, or what is left of it after compression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    #[default]
    Size,
    Gzip,
    Brotli,
}

impl Goal {
    pub fn is_compressed(self) -> bool {
        self != Self::Size
    }
}

/// One number for each round; the last also applies to all later rounds.
#[derive(Clone, Debug, PartialEq)]
pub struct PerRound(pub(crate) Vec<f64>);

impl PerRound {
    /// The value in `round`, counted from 0.
    pub fn at(&self, round: u32) -> f64 {
        self.0[(round as usize).min(self.0.len() - 1)]
    }

    /// The values as given: at least one.
    pub fn values(&self) -> &[f64] {
        &self.0
    }
}

impl From<f64> for PerRound {
    fn from(value: f64) -> Self {
        Self(vec![value])
    }
}

/// Steers the calls that match every condition given.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rule {
    pub caller: Option<String>,
    pub callee: Option<String>,
    pub in_loop: Option<bool>,
    /// Ordinal among one caller's matching calls, from 0.
    pub site: Option<u32>,
    pub inline: Inline,
    /// Levels of calls that the rule reaches, at least 1.
    pub depth: u32,
    /// Written by `inline-opt tune`: every other setting overrides it, and it may stop matching
    /// after a rebuild.
    pub tuned: bool,
}

impl Rule {
    /// A rule that matches every call.
    pub fn new(inline: Inline) -> Self {
        Self {
            caller: None,
            callee: None,
            in_loop: None,
            site: None,
            inline,
            depth: 1,
            tuned: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inline {
    Always,
    Never,
    Auto,
}

/// What to do with identical code whose branch hints differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HintConflict {
    KeepFirst,
    Drop,
    Separate,
}

/// Whether the assumptions about the stack in linear memory may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShadowStack {
    /// Only on evidence that rustc alone compiled the module, and never under the `size` preset.
    Auto,
    /// The user vouches for the module.
    Assume,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnusedImports {
    Keep,
    Remove,
}

/// How code is compiled that a profile shows to be cold. Hot code is then compiled at opt-level 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColdOptLevel {
    Z,
    S,
    /// The compiler is left alone.
    Off,
}

/// What a Rust panic does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Panics {
    Keep,
    /// It traps at once, with no message.
    Trap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Names {
    Keep,
    Strip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugInfo {
    Keep,
    Strip,
}
