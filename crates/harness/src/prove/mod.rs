//! Translation validation: Z3 proves small generated functions equal to their optimized forms.
//!
//! Both forms are translated to SMT-LIB, and Z3 looks for arguments and memory on which they differ in
//! their result, their trap or a byte of memory. Wasmtime checks the translation on two inputs for each
//! function, and confirms each counterexample. Where Z3 gives up, the function counts for no rule.
//!
//! Memory is one page. A function with a frame is proved for every aligned stack pointer with 256 bytes
//! below it, and those bytes are not compared. Floats appear only as bits and in comparisons.

mod execute;
mod generate;
mod grammar;
mod operators;
mod prover;
mod solver;
mod state;
mod tally;
mod terms;
mod translate;

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail, ensure};
use inline_opt_core::{SizedRule, watch};

use crate::{Configuration, assemble, optimize};
pub use execute::{Input, Observation};
use generate::Case;
pub use prover::{Counterexample, Prover, Verdict};
pub use tally::{Evidence, Tally};

/// The search gives up after this many functions in a row that add to no rule's evidence.
const PATIENCE: u64 = 30_000;

/// Proves generated integer functions equal before and after optimization.
#[derive(clap::Parser, Clone, Debug)]
#[group(id = "prove")]
pub struct Args {
    /// Try to prove this many functions, whichever rules fire in them
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    pub cases: u64,
    /// Then search on until each rule has fired in this many proved functions at each width, and
    /// has been caught when broken; 0 asks for neither
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub quota: u64,
    /// The first function's seed; the next ones count up from it [default: random]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Z3's limit on steps for each function
    #[arg(long, value_name = "STEPS", default_value_t = 2_000_000)]
    pub effort: u32,
    /// Break this rule throughout, as in MergeShifts/64: the run must then fail
    #[arg(long = "break", value_name = "RULE/WIDTH", value_parser = parse_rule)]
    pub broken: Option<SizedRule>,
    /// Print each function that goes to the solver
    #[arg(long)]
    pub verbose: bool,
}

fn parse_rule(name: &str) -> Result<SizedRule> {
    let rule = SizedRule::all().find(|rule| rule.to_string() == name);
    rule.context("no such rule at that width: crates/core/src/rules/mod.rs lists them")
}

/// Prints the evidence for each rule. Fails on a counterexample, or if a rule lacks evidence.
pub fn run(args: &Args) -> Result<()> {
    let tally = campaign(args)?;
    println!("{tally}");
    if let Some(refutation) = tally.refuted.first() {
        bail!("the optimizer changed what a function does\n{refutation}");
    }
    let wanting = Vec::from_iter(tally.wanting().iter().map(SizedRule::to_string));
    ensure!(
        args.quota == 0 || wanting.is_empty(),
        "these rules have too few proofs, or were not caught when broken: {}",
        wanting.join(", ")
    );
    Ok(())
}

/// Stops at the first counterexample.
pub fn campaign(args: &Args) -> Result<Tally> {
    let first_seed = args.seed.unwrap_or_else(|| fastrand::u32(..).into());
    println!("Proving from --seed {first_seed}");
    let mut campaign = Campaign {
        args,
        prover: Prover::start(args.effort)?,
        tally: Tally::new(args.quota),
    };
    let mut last_gain = 0;
    for index in 0.. {
        let (seed, tally) = (first_seed.wrapping_add(index), &campaign.tally);
        let is_searching = index >= args.cases;
        let is_over = args.quota == 0 || tally.wanting().is_empty() || index - last_gain > PATIENCE;
        if !tally.refuted.is_empty() || (is_searching && is_over) {
            break;
        }
        let case = generate::case(seed);
        let has_gained = campaign.examine(seed, &case, is_searching);
        if has_gained.with_context(|| describe(seed, &case))? {
            last_gain = index;
        }
    }
    Ok(campaign.tally)
}

fn describe(seed: u64, case: &Case) -> String {
    format!(
        "seed {seed}, under `{}`:\n{}",
        case.configuration, case.text
    )
}

struct Campaign<'a> {
    args: &'a Args,
    prover: Prover,
    tally: Tally,
}

impl Campaign<'_> {
    /// Tells whether a rule got evidence that it lacked. A search skips functions that have none.
    fn examine(&mut self, seed: u64, case: &Case, is_searching: bool) -> Result<bool> {
        self.tally.generated += 1;
        let before = assemble(&case.text)?;
        let settings = Configuration::parse(case.configuration)?.settings;
        let optimize = |broken| watch(broken, || optimize(&before, &settings, 1));
        let (after, fired) = optimize(self.args.broken);
        let after = after.map_err(|failure| anyhow!("{failure}"))?.wasm;
        if let Some(rule) = fired.iter().find(|it| !self.tally.rules.contains_key(it)) {
            bail!("{rule} fired, but the list of rules lacks that width");
        }

        let mut caught = BTreeSet::new();
        let mut lacks_proofs = false;
        for &rule in &fired {
            let evidence = self.tally.rules[&rule];
            lacks_proofs |= evidence.proofs < self.args.quota;
            // A broken rule may also make the optimizer fail, which says nothing of the prover.
            if self.args.quota > 0
                && evidence.caught_by.is_none()
                && let (Ok(wrong), _) = optimize(Some(rule))
                && wrong.wasm != after
                && let Verdict::Differs(_) =
                    self.prover.compare(&before, &wrong.wasm, case.has_stack)?
            {
                caught.insert(rule);
            }
        }
        let is_wanted = lacks_proofs || !caught.is_empty();
        if is_searching && !is_wanted {
            return Ok(false);
        }

        if self.args.verbose {
            println!("{}", describe(seed, case));
        }
        self.prover.check_translation(&before, &case.inputs)?;
        self.prover.check_translation(&after, &case.inputs)?;
        match self.prover.compare(&before, &after, case.has_stack)? {
            Verdict::Proved => {
                self.tally.proved += 1;
                for (rule, evidence) in &mut self.tally.rules {
                    evidence.proofs += u64::from(fired.contains(rule));
                    evidence.caught_by =
                        evidence.caught_by.or(caught.contains(rule).then_some(seed));
                }
                return Ok(is_wanted);
            }
            Verdict::Undecided => self.tally.undecided.push(seed),
            Verdict::Differs(counterexample) => {
                let fired = Vec::from_iter(fired.iter().map(SizedRule::to_string)).join(", ");
                let (input, output) = (describe(seed, case), wasmprinter::print_bytes(&after)?);
                (self.tally.refuted).push(format!(
                    "{input}became\n{output}by {fired}\nand differs, {counterexample}"
                ));
            }
        }
        Ok(false)
    }
}
