//! Code that leaves one value.

use super::FREE;
use super::body::Body;
use super::types::Ty;

const INTEGER_COMPARISONS: [&str; 10] = [
    "eq", "ne", "lt_s", "lt_u", "le_s", "le_u", "gt_s", "gt_u", "ge_s", "ge_u",
];
const ARITHMETIC: [&str; 9] = ["add", "add", "add", "sub", "mul", "and", "or", "xor", "xor"];
const SHIFTS: [&str; 8] = [
    "shl", "shl", "shr_u", "shr_u", "shr_s", "shr_s", "rotl", "rotr",
];

impl Body<'_> {
    pub(super) fn value(&mut self, ty: Ty) -> String {
        if self.chance(35) {
            return self.leaf(ty);
        }
        self.node(|body| body.leaf(ty), |body| body.compound(ty))
    }

    pub(super) fn values(&mut self, types: &[Ty]) -> String {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    pub(super) fn leaf(&mut self, ty: Ty) -> String {
        let globals = self.program.globals.iter().enumerate();
        let globals: Vec<_> = globals.filter(|(_, t)| **t == ty).map(|(i, _)| i).collect();
        match (self.rng.u8(..12), self.existing_variable(ty)) {
            (0 | 1, _) if ty == Ty::I32 && !self.counters.is_empty() => {
                format!("(local.get {})", self.pick(&self.counters.clone()))
            }
            (0..8, Some(name)) => format!("(local.get {name})"),
            (0..3 | 8, _) if !globals.is_empty() => {
                format!(
                    "(global.get ${}{})",
                    self.pick(&['g', 'g', 'k']),
                    self.pick(&globals)
                )
            }
            _ => self.constant(ty),
        }
    }

    pub(super) fn constant(&mut self, ty: Ty) -> String {
        format!("({ty}.const {FREE} {})", ty.number(self.rng))
    }

    fn compound(&mut self, ty: Ty) -> String {
        match self.rng.u8(..28) {
            0..3 => self.call_for(&[ty]).unwrap_or_else(|| self.load(ty)),
            3..5 => self.load(ty),
            5 => format!("(local.tee {} {})", self.variable(ty), self.value(ty)),
            6 | 7 => format!(
                "(select {} {} {})",
                self.value(ty),
                self.value(ty),
                self.condition()
            ),
            8 => self.if_else(&[ty]),
            9 => self.block(&[ty]),
            10 if ty == Ty::I32 => self.pick(&["(call $next)", "(memory.size)"]).to_owned(),
            11..14 if ty == Ty::I32 => self.condition(),
            14..16 => self.conversion(ty),
            _ if ty.is_float() => self.float_operation(ty),
            _ => self.integer_operation(ty),
        }
    }

    fn integer_operation(&mut self, ty: Ty) -> String {
        let x = self.value(ty);
        match self.rng.u8(..16) {
            0..4 => format!("({ty}.{} {x} {})", self.pick(&ARITHMETIC), self.value(ty)),
            4..7 => {
                // Two constant steps in a row invite reassociation.
                let inner = self.with_constant(ty, &x);
                self.with_constant(ty, &inner)
            }
            7..10 => self.with_constant(ty, &x),
            10 => format!("({ty}.{} {x} {})", self.pick(&SHIFTS), self.value(ty)),
            11 => {
                let (amount, back) = (self.shift_amount(ty), self.pick(&["shr_s", "shr_u"]));
                format!("({ty}.{back} ({ty}.shl {x} {amount}) {amount})")
            }
            12 => format!(
                "({ty}.{} {} {x})",
                self.pick(&ARITHMETIC),
                self.constant(ty)
            ),
            13 => self.division(ty, &x),
            14 if self.program.features.sign_extension => {
                let width = self.pick(&[8, 16, ty.bits() / 2]);
                format!("({ty}.extend{width}_s {x})")
            }
            _ => format!("({ty}.{} {x})", self.pick(&["clz", "ctz", "popcnt"])),
        }
    }

    fn with_constant(&mut self, ty: Ty, x: &str) -> String {
        match self.rng.u8(..4) {
            0 => format!(
                "({ty}.{} {x} {})",
                self.pick(&SHIFTS),
                self.shift_amount(ty)
            ),
            1 => {
                let mask = self.pick(&[1, 3, 7, 31, 63, 255, 0xff00, 0xffff, -4, -16, 0x7fff_ffff]);
                format!("({ty}.and {x} ({ty}.const {mask}))")
            }
            _ => format!(
                "({ty}.{} {x} {})",
                self.pick(&ARITHMETIC),
                self.constant(ty)
            ),
        }
    }

    fn shift_amount(&mut self, ty: Ty) -> String {
        let bits = ty.bits();
        let any = self.rng.u32(..2 * bits);
        let amount = self.pick(&[1, 2, 8, 16, 24, bits - 8, bits - 1, bits, any, any]);
        format!("({ty}.const {amount})")
    }

    fn division(&mut self, ty: Ty, x: &str) -> String {
        let operator = self.pick(&["div_s", "div_u", "rem_s", "rem_u"]);
        let divisor = if self.takes_risk() || self.takes_risk() {
            self.value(ty)
        } else if self.chance(60) {
            format!(
                "({ty}.const {})",
                self.pick(&[1, 2, 3, 4, 8, 10, 256, -1, -2, i32::MIN])
            )
        } else {
            format!("({ty}.or {} ({ty}.const 1))", self.value(ty))
        };
        format!("({ty}.{operator} {x} {divisor})")
    }

    fn float_operation(&mut self, ty: Ty) -> String {
        const UNARY: [&str; 7] = ["neg", "abs", "sqrt", "ceil", "floor", "trunc", "nearest"];
        const BINARY: [&str; 6] = ["add", "sub", "mul", "div", "min", "max"];
        let x = self.value(ty);
        match self.rng.u8(..8) {
            0 | 1 => format!("({ty}.{} {x})", self.pick(&UNARY)),
            2 => format!("({ty}.copysign {x} {})", self.value_with_fixed_bits(ty)),
            _ => format!("({ty}.{} {x} {})", self.pick(&BINARY), self.value(ty)),
        }
    }

    pub(super) fn value_with_fixed_bits(&mut self, ty: Ty) -> String {
        let value = self.value(ty);
        self.fix_bits(ty, &value)
    }

    /// The sign and payload of a computed NaN are open, so they must not reach an integer.
    pub(super) fn fix_bits(&mut self, ty: Ty, value: &str) -> String {
        if !ty.is_float() {
            return value.to_owned();
        }
        let copy = self.new_local(ty);
        format!(
            "(select (local.tee {copy} {value}) ({ty}.const nan) \
             ({ty}.eq (local.get {copy}) (local.get {copy})))"
        )
    }

    fn conversion(&mut self, to: Ty) -> String {
        let others = self.program.features.types().iter().filter(|&&ty| ty != to);
        let from = self.pick(&others.copied().collect::<Vec<_>>());
        let sign = self.pick(&['s', 'u']);
        if from.bits() == to.bits() && self.chance(40) {
            return format!(
                "({to}.reinterpret_{from} {})",
                self.value_with_fixed_bits(from)
            );
        }
        let x = self.value(from);
        match (from, to) {
            (Ty::I64, Ty::I32) => format!("(i32.wrap_i64 {x})"),
            (Ty::I32, Ty::I64) => format!("(i64.extend_i32_{sign} {x})"),
            (Ty::F32, Ty::F64) => format!("(f64.promote_f32 {x})"),
            (Ty::F64, Ty::F32) => format!("(f32.demote_f64 {x})"),
            _ if to.is_float() => format!("({to}.convert_{from}_{sign} {x})"),
            _ if self.takes_risk() || self.takes_risk() => {
                format!("({to}.trunc_{from}_{sign} {x})")
            }
            _ if self.program.features.saturating => format!("({to}.trunc_sat_{from}_{sign} {x})"),
            _ => format!(
                "({to}.trunc_{from}_{sign} ({from}.const {}.5))",
                self.rng.u8(..)
            ),
        }
    }

    pub(super) fn condition(&mut self) -> String {
        self.node(|body| body.test_of_variable(), Self::compound_condition)
    }

    /// Few variables and few constants, so that one test often decides a later one.
    fn test_of_variable(&mut self) -> String {
        let ty = self.random_integer_type();
        let x = self.leaf(ty);
        match self.rng.u8(..6) {
            0 if ty == Ty::I32 => x,
            0 | 1 => format!("({ty}.eqz {x})"),
            2 => format!(
                "({ty}.eqz ({ty}.and {x} ({ty}.const {})))",
                self.pick(&[1, 2, 4])
            ),
            _ => {
                let operator = self.pick(&INTEGER_COMPARISONS);
                format!("({ty}.{operator} {x} ({ty}.const {}))", self.rng.i8(-1..5))
            }
        }
    }

    fn compound_condition(&mut self) -> String {
        let ty = self.random_type();
        let operator = match ty.is_float() {
            true => self.pick(&["eq", "ne", "lt", "le", "gt", "ge"]),
            false => self.pick(&INTEGER_COMPARISONS),
        };
        match self.rng.u8(..12) {
            0 | 1 => format!("({ty}.{operator} {} {})", self.value(ty), self.constant(ty)),
            2 | 3 => format!("({ty}.{operator} {} {})", self.value(ty), self.value(ty)),
            4 => format!("({ty}.{operator} {} {})", self.constant(ty), self.value(ty)),
            5 => format!("(i32.eqz {})", self.condition()),
            6 => {
                let operator = self.pick(&["and", "or", "xor", "eq"]);
                format!("(i32.{operator} {} {})", self.condition(), self.condition())
            }
            7 => {
                // A range check, the way LLVM writes it.
                let (x, low, span) = (self.value(Ty::I32), self.rng.i8(-4..9), self.rng.u8(1..12));
                format!(
                    "(i32.lt_u (i32.add {x} (i32.const {})) (i32.const {span}))",
                    -low
                )
            }
            8 => format!("(i32.and {} (i32.const 1))", self.value(Ty::I32)),
            _ => self.test_of_variable(),
        }
    }

    /// True about once in `one_in` runs; a power of two.
    pub(super) fn rare_condition(&mut self, one_in: u32) -> String {
        let (x, wanted) = (self.value(Ty::I32), self.rng.u32(..one_in));
        format!(
            "(i32.eq (i32.and (i32.xor {x} (global.get $g0)) (i32.const {})) (i32.const {wanted}))",
            one_in - 1
        )
    }
}
