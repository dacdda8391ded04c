//! The shapes of generated code, as weighted templates of folded text.
//!
//! A word in capitals is a hole, which `generate.rs` fills. A hole that stands twice in a template
//! is mostly filled with the same text. `.add` is `i32.add` or `i64.add`, and `$a` is `$a32` or
//! `$a64`, by the current width. A hole that ends in 32 or 64 is filled at that width, and
//! any other number only tells two holes of one kind apart.
//!
//! | Hole | Filled with |
//! |---|---|
//! | `X`, `Y`, `Z` | Any [`INTEGER`] |
//! | `N`, `M` | An integer with some known bits: [`NARROW`] |
//! | `V`, `W` | A parameter |
//! | `C`, `D` | A constant. Those of one function are often equal, neighbours or opposites. |
//! | `K`, `L` | A constant that suits a shift |
//! | `P`, `Q` | An i32 [`CONDITION`] |
//! | `G`, `H` | A [`GUARD`], which says something of `$a` |
//! | `BITS` | An integer that depends on each bit that the optimizer thinks `$a` can have |
//! | `RANGE` | An i32 that depends on the range that the optimizer thinks `$a` has |
//! | `A`, `B` | An [`ADDRESS`] |
//! | `F` | An address in the function's frame |
//! | Others | One of the [`WORDS`] |

/// Templates, each with its weight.
pub(super) type Choices = &'static [(u32, &'static str)];

/// A word with a width in it is used only at that width.
#[rustfmt::skip]
pub(super) const WORDS: &[(&str, &str)] = &[
    ("OP", ".add .sub .and .or .xor .shl .shr_s .shr_u .rotl .rotr"),
    ("LOGIC", ".and .or .xor"),
    ("SHIFT", ".shl .shr_s .shr_u .rotl .rotr"),
    ("HARD", ".mul .div_s .div_u .rem_s .rem_u"),
    ("CMP", ".eq .ne .lt_s .lt_u .gt_s .gt_u .le_s .le_u .ge_s .ge_u"),
    ("EQ", ".eq .ne"),
    ("COUNT", ".clz .ctz .popcnt"),
    ("SIGN", ".extend8_s .extend16_s i64.extend32_s"),
    ("WIDEN", "i64.extend_i32_s i64.extend_i32_u"),
    ("FCMP", "f32.eq f32.ne f32.lt f32.ge f32.gt f32.le f64.eq f64.ne f64.lt f64.ge f64.gt f64.le"),
    ("FLOAT", "f32.reinterpret_i32 f64.reinterpret_i64"),
    ("UNFLOAT", "i32.reinterpret_f32 i64.reinterpret_f64"),
    ("FLOAD", "f32.load f64.load"),
    ("FSTORE", "f32.store f64.store"),
    ("LOAD", ".load .load8_s .load8_u .load16_s .load16_u i64.load32_s i64.load32_u"),
    ("STORE", ".store .store8 .store16 i64.store32"),
    ("OFFSET", "offset=0 offset=0 offset=0 offset=1 offset=2 offset=4 offset=8"),
    ("CASE", "0 1 2"),
];

/// Bodies that return an integer of the current width.
#[rustfmt::skip]
pub(super) const INTEGER_BODY: Choices = &[
    (30, "X"),
    (14, "(local.set $a N) BITS"),
    (2, "(local.set $a (HARD (.and V C) (.and W D))) BITS"),
    (3, "(local.set $a N) X"),
    (3, "(if G (then (return X))) Y"),
    (1, "(drop (HARD V C)) (drop (HARD2 W (.const -1))) V"),
    (1, "(if (result .) P (then (HARD V C)) (else W))"),
    (2, "(if P (then (local.set $a N)) (else (local.set $a M))) BITS"),
    (3, "(if (result .) G (then (.and (local.get $a) C)) (else (.and (local.get $a) D)))"),
    (1, "(if (result .) G (then (HARD (local.get $a) C)) (else (.shr_s (local.get $a) K)))"),
    (1, "(drop (HARD V W)) (if P (then unreachable)) (drop (HARD2 W C)) X"),
    (1, "(local.set $a (HARD V C)) (local.set $b (HARD2 W V)) (select (local.get $b) (local.get $a) P)"),
];

/// Bodies that return an i32.
#[rustfmt::skip]
pub(super) const TEST_BODY: Choices = &[
    (20, "P"),
    (4, "(if (result i32) P (then X32) (else Y32))"),
    (4, "(local.set $a N) RANGE"),
    (2, "(if G (then unreachable)) (.eqz (local.get $a))"),
    (2, "(if (CMP (local.get $a) C) (then unreachable)) (if (.eq (local.get $a) C) (then unreachable)) RANGE"),
    (1, "(local.set $a (.and V C)) (if (.eq (local.get $a) C) (then unreachable)) RANGE"),
    (1, "(select V32 W32 (i32.extend8_s N32))"),
    (1, "(select V32 W32 (SIGN32 (i32.shr_u V32 (i32.const 24))))"),
    (1, "(select V32 W32 (SIGN32 (i32.and V32 (i32.const 0x1ff))))"),
    (10, "(if (result i32) G (then RANGE) (else RANGE2))"),
    (5, "(local.set $a N) (if (result i32) G (then RANGE) (else RANGE2))"),
    (6, "(if G (then unreachable)) (if (result i32) H (then RANGE) (else RANGE2))"),
    (5, "(local.set $b N) (if (result i32) (CMP (local.get $a) (local.get $b)) (then RANGE) (else RANGE2))"),
    (2, "(if (CMP (local.get $b) C) (then unreachable)) (if (CMP2 (local.get $a) (local.get $b)) (then unreachable)) RANGE"),
    (3, "(if (result i32) (CMP X Y) (then (CMP2 X Y)) (else (CMP3 X Y)))"),
    (3, "(if (result i32) (CMP X Y) (then (CMP2 Y X)) (else (CMP3 Y X)))"),
    (1, "(local.set $a (HARD V W)) (local.set $b (HARD2 W V)) (CMP (local.get $b) (local.get $a))"),
    (2, "(local.set $a (HARD V W)) (local.set $b (HARD2 W (local.get $a))) (CMP (local.get $b) (local.get $a))"),
    (2, "(local.set $a (HARD V W)) (CMP (HARD2 W C) (local.get $a))"),
    (1, "(local.set $a X) (i32.xor (CMP W (local.get $a)) (CMP2 (local.get $a) C))"),
    (1, "(if P (then (local.set $a C)) (else (drop (HARD V W)))) (if G (then unreachable)) Q"),
    (1, "(local.set $a32 N32) (block (block (br_table 0 1 (local.get $a32))) (return X32)) Y32"),
    (1, "(if G (then (drop (HARD V W)))) (if (result i32) H (then P) (else Q))"),
    (1, "(block (block (block (br_table CASE CASE2 CASE3 CASE4 (local.get $a32))) (return RANGE32)) (return (i32.rotl RANGE32 (i32.const 1)))) (i32.rotr RANGE32 (i32.const 1))"),
    (1, "(if G32 (then unreachable)) (block (block (block (br_table CASE CASE2 CASE3 (local.get $a32))) (return X32)) (return Y32)) Z32"),
    (1, "(block (block (block (br_table CASE CASE2 CASE3 (i32.sub (CMP V W) (CMP2 V W)))) (return X32)) (return Y32)) Z32"),
    (1, "(if P (then (local.set $a C)) (else (local.set $a X) (local.set $b Y))) (if G (then unreachable)) Q"),
];

/// Bodies that use memory, and return an integer of the current width.
#[rustfmt::skip]
pub(super) const MEMORY_BODY: Choices = &[
    (3, "(local.set $a (LOAD OFFSET A)) BITS"),
    (4, "(SIGN (LOAD OFFSET A))"),
    (2, "(i64.extend_i32_u (LOAD32 A))"),
    (2, "(i64.extend_i32_s (LOAD32 A))"),
    (2, "(i32.wrap_i64 (LOAD64 A))"),
    (1, "(UNFLOAT (FLOAD A))"),
    (1, "(FSTORE A (FLOAT (UNFLOAT (FLOAD B)))) V"),
    (1, "(FSTORE A (FLOAT X)) V"),
    (2, "(drop (LOAD OFFSET A)) V"),
    (2, "(drop (LOAD OFFSET A)) (drop (LOAD2 OFFSET2 A)) V"),
    (1, "(.xor (LOAD OFFSET A) (LOAD2 OFFSET2 B))"),
    (4, "(STORE OFFSET A N) (LOAD OFFSET A)"),
    (4, "(STORE OFFSET A N) V"),
    (2, "(STORE A C) V"),
    (1, "(STORE A (SIGN V)) W"),
    (1, "(STORE A (.and V C)) W"),
    (1, "(STORE32 A (i32.wrap_i64 V64)) W"),
    (2, "(STORE A (.and V (.const 0x7f))) (LOAD A)"),
    (2, "(drop (LOAD offset=8 A)) (LOAD2 B)"),
    (1, "(STORE A V) (drop (HARD V W)) (STORE2 OFFSET A W) V"),
];

/// Bodies that use a frame, and return an i32. None depends on where the frame is.
#[rustfmt::skip]
pub(super) const FRAME_BODY: Choices = &[
    (2, "(i32.sub F F2)"),
    (3, "(CMP32 F F2)"),
    (1, "(i32.and F (i32.const 15))"),
    (1, "(select X32 Y32 F)"),
    (3, "(i64.store (local.get $frame) V64) (i32.store8 (i32.add (local.get $frame) (i32.const 2)) X32) (LOAD32 (i32.or (local.get $frame) (i32.const 4)))"),
    (2, "(i64.store (local.get $frame) V64) (STORE (local.get $frame) X) (CMP (LOAD (local.get $frame)) W)"),
];

pub(super) const INTEGER: Choices = &[
    (6, "V"),
    (2, "C"),
    (8, "N"),
    (4, "(OP X Y)"),
    (6, "(OP X C)"),
    (2, "(OP C X)"),
    (2, "(OP C D)"),
    (2, "(OP X X)"),
    (3, "(OP N C)"),
    (4, "(.and N C)"),
    (3, "(SHIFT X K)"),
    (3, "(SHIFT (SHIFT X K) L)"),
    (3, "(.shr_s (.shl X K) K)"),
    (2, "(SHIFT X (.and W K))"),
    (3, "(LOGIC (LOGIC X C) D)"),
    (3, "(HARD V C)"),
    (2, "(HARD N C)"),
    (2, "(HARD C D)"),
    (1, "(HARD V W)"),
    (1, "(.mul (.mul V C) D)"),
    (2, "(.add (.add X C) D)"),
    (2, "(.add (.sub C X) D)"),
    (1, "(.add (.add (.add X C) Y) D)"),
    (1, "(.add (.add Y (.add X C)) D)"),
    (2, "(.add (.add X C) (.add Y D))"),
    (1, "(.add (.sub X Y) Y)"),
    (1, "(.add Y (.sub X Y))"),
    (1, "(.sub (.add X Y) Y)"),
    (1, "(.sub (.add X Y) X)"),
    (1, "(.add (.sub (.const 0) X) Y)"),
    (1, "(.add X (.sub (.const 0) Y))"),
    (1, "(.sub X (.sub (.const 0) Y))"),
    (1, "(COUNT C)"),
    (1, "(SIGN C)"),
    (2, "(SIGN N)"),
    (2, "(SIGN (SIGN2 X))"),
    (2, "(i32.wrap_i64 X64)"),
    (2, "(i32.wrap_i64 (WIDEN X32))"),
    (2, "(WIDEN X32)"),
    (2, "(WIDEN N32)"),
    (3, "(WIDEN (i32.wrap_i64 N))"),
    (1, "(UNFLOAT (FLOAT X))"),
    (3, "(select X Y P)"),
    (1, "(select X X P)"),
    (3, "(if (result .) P (then X) (else Y))"),
    (1, "(local.tee $b X)"),
];

/// The first three have no further expression in them.
pub(super) const NARROW: Choices = &[
    (10, "(.and V C)"),
    (4, "(.shr_u V K)"),
    (3, "(.shl V K)"),
    (2, "(SHIFT N K)"),
    (2, "(SHIFT N W)"),
    (2, "(LOGIC N M)"),
    (1, "(.or N C)"),
    (3, "(.add N M)"),
    (2, "(.add N C)"),
    (1, "(.sub N M)"),
    (2, "(HARD (.and V C) (.and W D))"),
    (2, "(HARD (.and V C) D)"),
    (1, "(COUNT V)"),
    (1, "(SIGN N)"),
    (2, "(select N M W32)"),
    (1, "(select C D P)"),
    (2, "(i32.and P (i32.const 1))"),
    (2, "(i32.wrap_i64 N64)"),
    (2, "(WIDEN N32)"),
    (1, "(WIDEN V32)"),
    (1, "(WIDEN P)"),
];

/// The first two serve where no depth is left.
pub(super) const CONDITION: Choices = &[
    (3, "(CMP X Y)"),
    (8, "(CMP V C)"),
    (3, "(CMP X C)"),
    (1, "(CMP C X)"),
    (1, "(CMP X X)"),
    (1, "(CMP C D)"),
    (3, "(CMP N C)"),
    (2, "(CMP N M)"),
    (5, "(CMP (.add X C) D)"),
    (2, "(.ne X (.const 0))"),
    (2, "(CMP64 (WIDEN X32) C64)"),
    (1, "(FCMP (FLOAT V) (FLOAT W))"),
    (2, "(i32.eqz (FCMP (FLOAT V) (FLOAT W)))"),
    (3, "(.eqz X)"),
    (2, "(.eqz (OP X Y))"),
    (1, "(.eqz (.add X C))"),
    (1, "(i64.eqz (WIDEN X32))"),
    (3, "(i32.eqz P)"),
    (1, "(i32.eqz (i32.eqz (i32.and X32 (i32.const 1))))"),
    (2, "(LOGIC32 P Q)"),
    (1, "(i32.xor P (i32.const 1))"),
    (1, "(EQ32 P (i32.const 0))"),
    (2, "(EQ32 P (i32.const 1))"),
    (2, "X32"),
    (1, "(i32.sub (i32.const 0) X32)"),
    (2, "(SIGN32 N32)"),
    (1, "(select C32 (i32.const 0) P)"),
    (1, "(select (i32.const 0) C32 P)"),
    (1, "(select (i32.const 1) (i32.const 0) X32)"),
    (1, "(select (i32.const 0) (i32.const 1) X32)"),
    (1, "(select X32 (i32.const 0) X32)"),
    (1, "(select P (i32.const 0) Q)"),
    (1, "(select (i32.const 1) P Q)"),
    (1, "(i32.sub (CMP V W) (CMP2 V W))"),
    (
        1,
        "(CMP32 (i32.and (i32.sub (CMP2 V W) (CMP3 W V)) C32) D32)",
    ),
    (
        1,
        "(LOGIC32 (select (i32.const 0) (CMP V W) (CMP2 W V)) (CMP3 V W))",
    ),
];

/// The first serves where no depth is left.
pub(super) const GUARD: Choices = &[
    (12, "(CMP (local.get $a) C)"),
    (2, "(CMP (local.get $a) (.const 0))"),
    (1, "(CMP C (local.get $a))"),
    (2, "(CMP (local.get $a) N)"),
    (2, "(.eqz (local.get $a))"),
    (1, "(local.get $a32)"),
    (1, "(LOGIC32 (local.get $a32) X32)"),
    (1, "(i32.eqz G)"),
    (3, "(LOGIC32 G H)"),
];

/// At the width of the memory's addresses.
pub(super) const ADDRESS: Choices = &[
    (6, "(local.get $a)"),
    (2, "(.add (local.get $a) K)"),
    (1, "(.add (local.get $a) C)"),
    (2, "(.and (local.get $a) (.const 0xffff))"),
    (1, "(.and (local.get $a) (.const 0xfff8))"),
    (2, "(.add (.and (local.get $a) C) K)"),
    (1, "K"),
];
