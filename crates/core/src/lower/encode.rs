//! Numbers the locals and writes the tokens as bytes.

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{Encode, InstructionSink};
use wasmparser::HeapType;

use super::code::{Code, Hole, Mark};
use super::colour::Colours;
use super::token::{Construct, Listing, Opening, Results, Token};
use crate::ir::{Body, Callee, Clause, Env, IntOp, Item, Op, Type, Value, Width, opcode};
use crate::rules::Rule;

/// Local indices below this encode in one byte.
const SHORT_INDICES: usize = 128;

pub struct Encoded {
    pub code: Code,
    /// The index of each colour's local; `None` where no token needs it.
    pub indices: Vec<Option<u32>>,
    /// For each token and the last `end`, its offset and how many holes come before it.
    /// Empty unless `is_traced`.
    pub starts: Vec<(u32, u32)>,
}

pub fn encode(
    env: &Env,
    body: &Body,
    listing: &Listing,
    colours: &Colours,
    results: &[Type],
    is_traced: bool,
) -> Encoded {
    let tokens = &listing.tokens[..];
    let mut encoder = Encoder {
        body,
        listing,
        colours,
        results,
        indices: Vec::new(),
        code: Code::default(),
    };
    encoder.code.bytes.reserve(tokens.len() * 2);
    encoder.declare_locals(tokens);
    encoder.code.locals_size = encoder.code.bytes.len() as u32;
    let mut starts = Vec::new();
    let mut note_start = |code: &Code| {
        if is_traced {
            starts.push((code.bytes.len() as u32, code.holes.len() as u32));
        }
    };
    let mut rest = tokens;
    while let [token, after @ ..] = rest {
        rest = after;
        note_start(&encoder.code);
        match zero_test(body, token, after.first()) {
            // `x != 0` is a byte shorter as `!!x`.
            Some((op, width)) => {
                let op = Rule::ZeroTestToEqz.apply(width, op, |_| IntOp::Eq);
                encoder.code.bytes.push(IntOp::Eqz.opcode(width));
                note_start(&encoder.code);
                encoder
                    .code
                    .bytes
                    .extend((op == IntOp::Ne).then_some(IntOp::Eqz.opcode(Width::W32)));
                rest = &after[1..];
            }
            None => encoder.token(token),
        }
    }
    note_start(&encoder.code);
    encoder.sink().end();
    let mut code = encoder.code;
    code.size = code.bytes.len() as u32
        + code
            .holes
            .iter()
            .map(|(_, hole)| hole.size(env))
            .sum::<u32>();
    code.bytes.shrink_to_fit();
    code.holes.shrink_to_fit();
    Encoded {
        code,
        indices: encoder.indices,
        starts,
    }
}

/// The comparison, if the two tokens compare with zero.
pub fn zero_test(body: &Body, token: &Token, next: Option<&Token>) -> Option<(IntOp, Width)> {
    match (token, next) {
        (&Token::Op(zero), Some(&Token::Op(test)))
            if body.bits(zero) == Some(0)
                && let Op::Int(op @ (IntOp::Ne | IntOp::Eq), width) = body[test].op =>
        {
            Some((op, width))
        }
        _ => None,
    }
}

struct Encoder<'a> {
    body: &'a Body,
    listing: &'a Listing,
    colours: &'a Colours,
    results: &'a [Type],
    indices: Vec<Option<u32>>,
    code: Code,
}

impl Encoder<'_> {
    fn sink(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code.bytes)
    }

    fn byte(&mut self, byte: u8) {
        self.code.bytes.push(byte);
    }

    fn number(&mut self, number: u32) {
        number.encode(&mut self.code.bytes);
    }

    fn hole(&mut self, hole: Hole) {
        self.code.holes.push((self.code.bytes.len() as u32, hole));
    }

    fn with_index(&mut self, opcode: u8, item: Item) {
        self.byte(opcode);
        self.hole(Hole::Index(item));
    }

    /// Marks the instruction that is written next.
    fn mark(&mut self, mark: Option<Mark>) {
        self.code
            .marks
            .extend(mark.map(|mark| (self.code.bytes.len() as u32, mark)));
    }

    /// Numbers and declares the locals. The most used get the one-byte indices. Within the short
    /// and the long indices, locals are grouped by type and then sorted by use count, so that all
    /// functions favour the same indices, which compresses better.
    fn declare_locals(&mut self, tokens: &[Token]) {
        let types = &self.colours.types;
        let params = self.body.params().len();
        let mut counts = vec![0u32; types.len()];
        for token in tokens {
            if let Token::Get(value) | Token::Set(value) | Token::Tee(value) = *token {
                counts[self.colours.of(value)] += 1;
            }
        }
        let fixed = self.colours.fixed;
        let mut locals: Vec<usize> = (fixed..types.len())
            .filter(|&colour| counts[colour] > 0)
            .collect();
        let short = SHORT_INDICES.saturating_sub(fixed).min(locals.len());
        locals.sort_by_key(|&colour| std::cmp::Reverse(counts[colour]));
        let (busy, rest) = locals.split_at_mut(short);
        busy.sort_by_key(|&colour| types[colour]);
        rest.sort_by_key(|&colour| types[colour]);
        locals.splice(..0, params..fixed);

        self.indices = (0..params as u32).map(Some).collect();
        self.indices.resize(types.len(), None);
        for (index, &colour) in (params as u32..).zip(&locals) {
            self.indices[colour] = Some(index);
        }
        self.code.locals = (params + locals.len()) as u32;
        let groups = || locals.chunk_by(|&a, &b| types[a] == types[b]);
        self.number(groups().count() as u32);
        for group in groups() {
            self.number(group.len() as u32);
            self.ty(types[group[0]]);
        }
    }

    fn ty(&mut self, ty: Type) {
        const NULLABLE_REF: u8 = 0x63;
        const REF: u8 = 0x64;
        match ty {
            Type::Ref(reference) if reference.is_concrete_type_ref() => {
                self.byte(if reference.is_nullable() {
                    NULLABLE_REF
                } else {
                    REF
                });
                self.heap_type(reference.heap_type());
            }
            _ => RoundtripReencoder
                .val_type(ty)
                .expect("names no type")
                .encode(&mut self.code.bytes),
        }
    }

    fn heap_type(&mut self, heap: HeapType) {
        match heap {
            HeapType::Concrete(index) => self.hole(Hole::HeapType(
                index.as_module_index().expect("a canonical type"),
            )),
            _ => RoundtripReencoder
                .heap_type(heap)
                .expect("names no type")
                .encode(&mut self.code.bytes),
        }
    }

    fn token(&mut self, token: &Token) {
        let index = |value: Value| self.indices[self.colours.of(value)].expect("a counted local");
        match *token {
            Token::Get(value) | Token::Tee(value) => {
                let index = index(value);
                match token {
                    Token::Get(_) => self.sink().local_get(index),
                    _ => self.sink().local_tee(index),
                };
                // Reference locals are declared nullable, because validation forgets at the end of
                // a block that a non-null local was set.
                if self.colours.types[self.colours.of(value)] != self.body.ty(value) {
                    self.sink().ref_as_non_null();
                }
            }
            Token::Set(value) => {
                let index = index(value);
                self.sink().local_set(index);
            }
            Token::Op(inst) | Token::Exit(inst) => self.inst(inst),
            Token::Open(opening) => self.open(&self.listing.openings[opening as usize]),
            Token::Catch(Some(tag), _) => self.with_index(0x07, Item::Tag(tag)),
            Token::BrIf(depth, test) => {
                self.mark(test.hint().map(Mark::Hint));
                self.sink().br_if(depth);
            }
            Token::BrTable(table, _) => {
                let depths = &self.listing.tables[table as usize];
                let (&default, cases) = depths.split_last().expect("a switch has a default");
                self.sink().br_table(cases.iter().copied(), default);
            }
            Token::Catch(..) => _ = self.sink().catch_all(),
            Token::Drop => _ = self.sink().drop(),
            Token::Else => _ = self.sink().else_(),
            Token::End => _ = self.sink().end(),
            Token::Delegate(depth) => _ = self.sink().delegate(depth),
            Token::Br(depth, _) => _ = self.sink().br(depth),
            Token::Rethrow(depth, _) => _ = self.sink().rethrow(depth),
            Token::Return(_) => _ = self.sink().return_(),
        }
    }

    fn open(&mut self, opening: &Opening) {
        const NO_RESULT: u8 = 0x40;
        if let Construct::If(test) = opening.construct {
            self.mark(test.hint().map(Mark::Hint));
        }
        self.byte(match opening.construct {
            Construct::Block => 0x02,
            Construct::Loop => 0x03,
            Construct::If(_) => 0x04,
            Construct::LegacyTry => 0x06,
            Construct::TryTable(_) => 0x1f,
        });
        let results: smallvec::SmallVec<[Type; 2]> = match &opening.results {
            Results::Like(values) => values.iter().map(|&value| self.body.ty(value)).collect(),
            Results::Function => self.results.into(),
        };
        match results[..] {
            [] => self.byte(NO_RESULT),
            [ty] => self.ty(ty),
            _ => self.hole(Hole::BlockType(results[..].into())),
        }
        if let Construct::TryTable(clauses) = &opening.construct {
            self.number(clauses.len() as u32);
            for &(Clause { tag, with_ref }, depth) in clauses {
                self.byte(u8::from(tag.is_none()) << 1 | u8::from(with_ref));
                if let Some(tag) = tag {
                    self.hole(Hole::Index(Item::Tag(tag)));
                }
                self.number(depth);
            }
        }
    }

    fn inst(&mut self, inst: Value) {
        match (self.body[inst].op, self.body[inst].ty) {
            (Op::Const(bits), Some(ty)) => self.constant(ty, bits),
            (Op::Zero, Some(Type::Ref(reference))) => {
                self.byte(0xd0);
                self.heap_type(reference.heap_type());
            }
            (Op::Zero, _) => _ = self.sink().i32_const(0).i8x16_splat(),
            (Op::RefFunc(func), _) => self.with_index(0xd2, Item::Func(func)),
            (Op::Int(op, width), _) => self.byte(op.opcode(width)),
            (Op::Numeric(code), _) => self.byte(code),
            (Op::Select, Some(ty @ Type::Ref(_))) => {
                self.code.bytes.extend([0x1c, 1]);
                self.ty(ty);
            }
            (Op::Select, _) => _ = self.sink().select(),
            (Op::Load(access) | Op::Store(access), _) => {
                self.code.uses_memory = true;
                self.code.bytes.extend([access.opcode, access.align]);
                self.number(access.offset);
            }
            (op @ (Op::GlobalGet(global) | Op::GlobalSet(global)), _) => {
                self.code.global_accesses.push(inst);
                self.with_index(
                    if op == Op::GlobalGet(global) {
                        0x23
                    } else {
                        0x24
                    },
                    Item::Global(global),
                );
            }
            (Op::Call(callee, _), _) => self.call(inst, callee, [0x10, 0x11, 0x14]),
            (Op::TailCall(callee), _) => self.call(inst, callee, [0x12, 0x13, 0x15]),
            (Op::Rare(id), _) => self.hole(Hole::Rare(id)),
            (Op::Unreachable, _) => _ = self.sink().unreachable(),
            (Op::Throw(tag), _) => self.with_index(0x08, Item::Tag(tag)),
            (Op::ThrowRef, _) => _ = self.sink().throw_ref(),
            (op, _) => unreachable!("{op:?} has a token of its own"),
        }
    }

    fn call(&mut self, inst: Value, callee: Callee, [direct, indirect, by_ref]: [u8; 3]) {
        self.code.calls.push(inst);
        let data = &self.body[inst];
        self.mark(data.note.frequency.map(Mark::Frequency));
        self.mark(
            data.op
                .direct_callee()
                .is_none()
                .then_some(Mark::IndirectCall { loc: data.loc }),
        );
        self.byte(match callee {
            Callee::Direct(_) => direct,
            Callee::Indirect { .. } => indirect,
            Callee::Ref { .. } => by_ref,
        });
        self.hole(Hole::of_call(callee));
    }

    /// A float that a shorter constant converts to exactly is written as that conversion.
    fn constant(&mut self, ty: Type, bits: u64) {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match ty {
            Type::I32 => _ = self.sink().i32_const(bits as i32),
            Type::I64 => _ = self.sink().i64_const(bits as i64),
            Type::F32
                if single.abs() < 8192.0 && (single as i32 as f32).to_bits() == bits as u32 =>
            {
                self.sink().i32_const(single as i32);
                self.byte(opcode::F32_CONVERT_I32_S);
            }
            Type::F32 => {
                _ = self
                    .sink()
                    .f32_const(wasm_encoder::Ieee32::new(bits as u32))
            }
            _ if f64::from(double as i32).to_bits() == bits => {
                self.sink().i32_const(double as i32);
                self.byte(opcode::F64_CONVERT_I32_S);
            }
            _ if !double.is_nan() && f64::from(double as f32).to_bits() == bits => {
                self.sink().f32_const((double as f32).into());
                self.byte(opcode::F64_PROMOTE);
            }
            _ => _ = self.sink().f64_const(wasm_encoder::Ieee64::new(bits)),
        }
    }
}
