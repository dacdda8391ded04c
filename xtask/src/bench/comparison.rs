//! One module through both optimizers.

use std::fs;

use anyhow::Result;

use super::subject::{Group, Subject};
use super::usage::Usage;
use super::wasm_opt::{NativeBinaryen, NewestBinaryen};
use crate::optimizer::Optimizer;
use crate::sizes::{Sizes, brotli_size};
use crate::statistics::geometric_mean;

pub struct Comparison {
    pub name: String,
    pub group: Group,
    pub input: Sizes,
    /// Ours, then wasm-opt's.
    sizes: [Sizes; 2],
    brotli: [usize; 2],
    usage: Option<[Usage; 2]>,
}

/// Something measured of both optimizers. Less is better.
#[derive(Clone, Copy)]
pub enum Figure {
    Code,
    Whole,
    Gzip,
    Brotli,
    CpuSeconds,
    PeakMebibytes,
}

impl Comparison {
    /// Measures only sizes when there is no `native`.
    pub fn measure(
        subject: &Subject,
        ours: &Optimizer,
        newest: &NewestBinaryen,
        native: Option<&NativeBinaryen>,
    ) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let [input, our_output, their_output] =
            ["input.wasm", "ours.wasm", "theirs.wasm"].map(|name| scratch.path().join(name));
        fs::write(&input, &subject.wasm)?;

        let usage = match native {
            Some(native) => Some(Usage::measure([
                ours.command(&input, &our_output),
                native.command(subject, &input, &their_output),
            ])?),
            None => {
                ours.run(&input, &our_output)?;
                None
            }
        };
        let peer = newest.optimize(subject)?;
        let brotli = rayon::join(|| brotli_size(&our_output), || brotli_size(&peer));
        Ok(Self {
            name: subject.name.clone(),
            group: subject.group,
            input: Sizes::of_file(&input)?,
            sizes: [Sizes::of_file(&our_output)?, Sizes::of_file(&peer)?],
            brotli: [brotli.0?, brotli.1?],
            usage,
        })
    }

    /// Ours, then wasm-opt's; `None` if the figure was not measured.
    pub fn values(&self, figure: Figure) -> Option<[f64; 2]> {
        Some(match figure {
            Figure::Code => self.sizes.map(|sizes| sizes.code as f64),
            Figure::Whole => self.sizes.map(|sizes| sizes.whole as f64),
            Figure::Gzip => self.sizes.map(|sizes| sizes.gzip as f64),
            Figure::Brotli => self.brotli.map(|size| size as f64),
            Figure::CpuSeconds => self.usage?.map(|usage| usage.cpu_seconds),
            Figure::PeakMebibytes => self.usage?.map(Usage::peak_mebibytes),
        })
    }

    pub fn ratio(&self, figure: Figure) -> Option<f64> {
        self.values(figure).map(|[ours, theirs]| ours / theirs)
    }
}

/// Splits comparisons that are in order of group.
pub fn by_group(comparisons: &[Comparison]) -> impl Iterator<Item = &[Comparison]> {
    comparisons.chunk_by(|a, b| a.group == b.group)
}

/// The geometric mean of ours over wasm-opt's.
pub fn mean_ratio(group: &[Comparison], figure: Figure) -> Option<f64> {
    let ratios: Option<Vec<_>> = group.iter().map(|one| one.ratio(figure)).collect();
    ratios.map(geometric_mean)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_code(code: [usize; 2]) -> Comparison {
        let sizes = code.map(|code| Sizes {
            code,
            whole: 1,
            gzip: 1,
        });
        Comparison {
            name: String::new(),
            group: Group::Z,
            input: sizes[0],
            sizes,
            brotli: [1; 2],
            usage: None,
        }
    }

    #[test]
    fn the_mean_is_geometric_and_ours_over_theirs() {
        let group = [with_code([800, 100]), with_code([1, 2])];
        assert!((mean_ratio(&group, Figure::Code).unwrap() - 2.0).abs() < 1e-9);
        assert_eq!(mean_ratio(&group, Figure::CpuSeconds), None);
    }
}
