//! The features and limits that the settings demand of the output, by their host and their own keys.

use wasmparser::WasmFeatures;

use crate::{Limit, Settings};

impl Settings {
    /// What the output may use: `features`, else the host's. `None` if neither is set.
    pub fn allowed_features(&self) -> Option<WasmFeatures> {
        let of_host = self.host.map(|host| host.features);
        // Every `features` list implies floats, so it must not override a host that refuses them.
        let refused = of_host.map_or(WasmFeatures::empty(), |it| WasmFeatures::FLOATS - it);
        self.features.map(|it| it - refused).or(of_host)
    }

    /// What the output must stay within: the host's limits, each replaced by its key if that is set.
    pub fn limits(&self) -> Vec<(Limit, u32)> {
        let mut limits = self.host.map_or(Vec::new(), |host| host.limits.to_vec());
        let host_counts = |limit| limits.iter().any(|it| it.0 == limit);
        let functions = match host_counts(Limit::FunctionsWithImports) {
            true => Limit::FunctionsWithImports,
            false => Limit::Functions,
        };
        // `max-locals` is a hard limit only if the host limits locals; otherwise it just stops
        // growth.
        let locals = self
            .chosen_max_locals()
            .filter(|_| host_counts(Limit::Locals));
        for (limit, value) in [
            (Limit::Locals, locals),
            (Limit::TotalLocals, self.max_total_locals),
            (Limit::Params, self.max_params),
            (functions, self.max_functions),
            (Limit::DataSegments, self.max_data_segments),
        ] {
            if let Some(value) = value {
                limits.retain(|it| it.0 != limit);
                limits.push((limit, value));
            }
        }
        limits
    }

    /// One of [`Self::limits`].
    pub fn limit(&self, limit: Limit) -> Option<u32> {
        let found = self.limits().into_iter().find(|it| it.0 == limit);
        found.map(|it| it.1)
    }

    /// `max-locals`, unless it is the preset's.
    pub fn chosen_max_locals(&self) -> Option<u32> {
        Some(self.max_locals).filter(|&it| it != Self::preset(self.preset).max_locals)
    }
}
