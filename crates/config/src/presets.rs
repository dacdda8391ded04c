//! Every default value.

use crate::{
    DebugInfo, Goal, HintConflict, Names, Panics, Preset, Settings, ShadowStack, UnusedImports,
};

impl Settings {
    /// The settings of a preset, with nothing overridden.
    pub fn preset(preset: Preset) -> Self {
        let size = Self {
            preset,
            goal: Goal::Size,
            threshold: 0.0.into(),
            call_penalty: 0.0.into(),
            loop_penalty: 0.0.into(),
            alloc_cost: 0.0.into(),
            prim_cost: 0.0.into(),
            branch_cost: 0.0.into(),
            indirect_cost: 0.0.into(),
            // Each arm is taken half the time.
            branch_factor: 1.0.into(),
            toplevel_threshold: 0.0.into(),
            lifting_benefit: 0.0.into(),
            rounds: 3,
            converge: false,
            max_depth: 12,
            max_unroll: 0,
            bisect: None,
            max_growth: None,
            // Engines compile far larger functions slowly, and with much memory.
            max_function_size: 20_000,
            // Above what compilers emit for real functions, which reaches several hundred.
            max_locals: 2_000,
            host: None,
            features: None,
            max_total_locals: None,
            max_params: None,
            max_functions: None,
            max_data_segments: None,
            zero_filled_memory: false,
            included: Vec::new(),
            pgo: None,
            pgo_bytes: None,
            cold_opt_level: None,
            skip_passes: Vec::new(),
            always: Vec::new(),
            never: Vec::new(),
            rules: Vec::new(),
            hint_conflict: HintConflict::KeepFirst,
            shadow_stack: ShadowStack::Auto,
            built_from_rust: false,
            unused_imports: UnusedImports::Keep,
            names: Names::Keep,
            debug: DebugInfo::Keep,
            panics: Panics::Keep,
            keep_exports: Vec::new(),
            remove_exports: Vec::new(),
            max_size: None,
            max_gzip: None,
            max_brotli: None,
        };
        if preset == Preset::Size {
            return size;
        }
        Self {
            threshold: 5.0.into(),
            // Where the run time stops falling in `cargo xtask sweep`: see docs/benchmarks.md.
            call_penalty: 25.0.into(),
            loop_penalty: 100.0.into(),
            alloc_cost: 7.0.into(),
            prim_cost: 3.0.into(),
            branch_cost: 5.0.into(),
            indirect_cost: 10.0.into(),
            lifting_benefit: 20.0.into(),
            // Under a budget, each round inlines only one level of calls, so more rounds are
            // needed.
            rounds: 8,
            max_growth: (preset == Preset::Balanced).then_some(3.0),
            ..size
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::preset(Preset::default())
    }
}
