//! The names of the integer rewrites, and of the facts about bits and ranges that they rest on.
//!
//! A function that rewrites or infers returns its result with a [`Rule`], so a new case does not
//! compile without one. `cargo xtask prove` then demands a proof for each rule listed here.

#[cfg(debug_assertions)]
pub mod watch;

use crate::ir::{Op, Width};

impl Rule {
    /// Returns `result`. With debug assertions, also records that the rule fired, and returns
    /// `falsify(result)` if a test is injecting a fault into this rule.
    #[inline(always)]
    #[cfg_attr(not(debug_assertions), expect(unused_variables))]
    pub(crate) fn apply<T>(self, width: Width, result: T, falsify: impl FnOnce(T) -> T) -> T {
        #[cfg(debug_assertions)]
        if watch::note_and_ask_if_broken(self, width) {
            return falsify(result);
        }
        result
    }

    /// Like [`Self::apply`], for replacing the operator `old` with `new`. The injected fault keeps
    /// `old`.
    #[inline(always)]
    pub(crate) fn replace(self, old: Op, new: Op) -> Op {
        match old {
            Op::Int(_, width) => self.apply(width, new, |_| old),
            _ => new,
        }
    }
}

/// Each row has a name, the widths at which the rule can fire, and an example.
macro_rules! rules {
    ($($name:ident $widths:tt $example:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rule {
            $(#[doc = concat!("`", $example, "`")] $name,)*
        }

        #[cfg(debug_assertions)]
        const WIDTHS: &[(Rule, &[u32])] = &[$((Rule::$name, &$widths)),*];
    };
}

// `c` and `d` are constants, `p` and `q` are 0 or 1, and `f` is the address of a frame.
rules! {
    // Arithmetic
    FoldUnary          [32, 64] "clz(c) => a constant";
    FoldBinary         [32, 64] "c + d => a constant";
    ConstantToRight    [32, 64] "c < x => x > c";
    ZeroIdentity       [32, 64] "x + 0 => x";
    OneIdentity        [32, 64] "x * 1 => x";
    MulByZero          [32, 64] "x * 0 => 0";
    MaskKeepsBits      [32, 64] "x & c => x, if x has no other bits";
    MaskKeepsRange     [32, 64] "x & 255 => x, if x <= 255";
    OrCoversBits       [32, 64] "x | c => c, if x has no other bits";
    XorToEqz           [32]     "p ^ 1 => !p";
    FrameOrToAdd       [32]     "f | 4 => f + 4";
    SubToAdd           [32, 64] "x - c => x + -c";
    MulToShift         [32, 64] "x * 8 => x << 3";
    DivToShift         [32, 64] "x /u 8 => x >>u 3";
    RemToMask          [32, 64] "x %u 8 => x & 7";
    SignedToUnsigned   [32, 64] "x /s c => x /u c, if neither is negative";
    ReduceCount        [32, 64] "x << 65 => x << 1";
    NarrowMask         [32, 64] "x & c => x & d, where d lacks the bits that x lacks";
    WidenMask          [32, 64] "x & c => x & d, where d has the bits that x lacks";
    MergeConstants     [32, 64] "(x & c) & d => x & (c & d)";
    ShiftsToExtension  [32, 64] "(x << 24) >>s 24 => extend8_s(x)";
    MergeShifts        [32, 64] "(x << c) << d => x << (c + d)";
    MergeAddends       [32, 64] "(x + c) + d => x + (c + d)";
    AddToMinuend       [32, 64] "(c - x) + d => (c + d) - x";
    HoistAddend        [32, 64] "((x + c) + y) + d => (x + y) + (c + d)";
    Idempotent         [32, 64] "x & x => x";
    SelfCancels        [32, 64] "x - x => 0";
    FrameDistance      [32]     "(f + c) - (f + d) => c - d";
    AddCancelsSub      [32, 64] "(x - y) + y => x";
    AddNegation        [32, 64] "x + (0 - y) => x - y";
    GatherAddends      [32, 64] "(x + c) + (y + d) => (x + y) + (c + d)";
    SubCancelsRight    [32, 64] "(x + y) - y => x";
    SubCancelsLeft     [32, 64] "(x + y) - x => y";
    SubNegation        [32, 64] "x - (0 - y) => x + y";
    DropCountMask      [32, 64] "x << (y & 63) => x << y";

    // Comparisons
    EqzKnown           [32, 64] "!x => a constant, if it is known whether x is zero";
    DoubleEqz          [32]     "!!p => p";
    EqzOfExtension     [64]     "!extend(x) => !x";
    EqzOfDifference    [32, 64] "!(x - y) => x == y";
    EqzOfSum           [32, 64] "!(x + c) => x == -c";
    EqzOfComparison    [32, 64] "!(x < y) => x >= y";
    EqzOfFloatEquality [32]     "!(x == y) => x != y, for floats";
    OrderToComparison  [32, 64] "(x > y) - (x < y) == 1 => x > y";
    ComparisonKnown    [32, 64] "x < y => a constant, if the facts decide it";
    FrameComparison    [32]     "f + c <u f + d => c <u d";
    CompareToEqz       [32, 64] "x <u 1 => !x";
    CompareToNonZero   [32, 64] "x >u 0 => x != 0";
    BooleanIsTrue      [32]     "p != 0 => p";
    BooleanIsFalse     [32]     "p != 1 => !p";
    EqualityOfSum      [32, 64] "x + c == d => x == d - c";
    NarrowComparison   [64]     "extend_u(x) <u c => x <u c";

    // Conditions, of which only zero or not zero matters
    IfOrder            [32, 64] "if (x > y) - (x < y) => if x != y";
    IfEqz              [32]     "if !x => unless x";
    IfNonZero          [32, 64] "if x != 0 => if x";
    IfNegation         [32]     "if 0 - x => if x";
    IfExtension        [32]     "if extend8_s(x) => if x, if x <= 255";
    IfSelect           [32]     "if (x ? c : 0) => if x";
    IfInvertedSelect   [32]     "if (x ? 0 : c) => unless x";

    // Selects
    BranchToSelect     [32, 64] "if x { y } else { z } => x ? y : z";
    SelectKnown        [32, 64] "1 ? x : y => x";
    SelectSame         [32, 64] "x ? y : y => y";
    SelectToNonZero    [32]     "x ? 1 : 0 => x != 0";
    SelectToEqz        [32]     "x ? 0 : 1 => !x";
    SelectOfCondition  [32]     "x ? x : 0 => x";
    SelectToAnd        [32]     "p ? q : 0 => p & q";
    SelectToOr         [32]     "p ? 1 : q => p | q";

    // Conversions, by the width of the result
    FoldConversion     [32, 64] "wrap(c) => a constant";
    WrapOfExtension    [32]     "wrap(extend(x)) => x";
    ExtensionOfWrap    [64]     "extend_u(wrap(x)) => x, if x has no high bits";
    ExtendUnsigned     [64]     "extend_s(x) => extend_u(x), if x is not negative";
    ReinterpretTwice   [32, 64] "reinterpret(reinterpret(x)) => x";
    ExtensionOfLoad    [32, 64] "extend16_s(load8_s(x)) => load8_s(x)";
    ExtensionTwice     [32, 64] "extend8_s(extend8_s(x)) => extend8_s(x)";
    ExtensionOfSmall   [32, 64] "extend8_s(x) => x, if x <= 127";

    // Shorter spellings
    AddToSub           [32, 64] "x + 64 => x - -64";
    LtSToLeS           [32, 64] "x <s 64 => x <=s 63";
    LtUToLeU           [32, 64] "x <u 64 => x <=u 63";
    GeSToGtS           [32, 64] "x >=s 64 => x >s 63";
    GeUToGtU           [32, 64] "x >=u 64 => x >u 63";
    LeSToLtS           [32, 64] "x <=s -65 => x <s -64";
    LeUToLtU           [32, 64] "x <=u -65 => x <u -64";
    GtSToGeS           [32, 64] "x >s -65 => x >=s -64";
    GtUToGeU           [32, 64] "x >u -65 => x >=u -64";

    // Branches
    SwitchKnown        [32]     "a switch on x => a jump, if the range of x leaves one edge";
    SwitchOnOrder      [32, 64] "a switch on (x > y) - (x < y) => if x < y, else if x > y";
    SwitchToEq         [32]     "a switch with one case beside its default => if x == c";
    SwitchToLtU        [32]     "a switch whose cases all take one edge => if x <u c";
    ThreadByFolding    [32, 64] "a jump with c to a test of x + d => a jump past the test";

    // Loads and stores
    ForwardFitting     [32, 64] "load8_u after store8(x) => x, if x <= 255";
    ConstantToOffset   [32, 64] "load(c) => load offset=c (0)";
    AccessedToOffset   [32, 64] "load(x + c) => load offset=c (x), if x + c is known to exist";
    BoundedToOffset    [32, 64] "load(x + c) => load offset=c (x), if x + c can't wrap";
    StoreShortConstant [32, 64] "store8(255) => store8(-1)";
    StoreWithoutMask   [32, 64] "store8(x & 255) => store8(x)";
    StoreUnconverted   [32, 64] "store8(wrap(x)) => store8(x)";
    StoreUnextended    [32, 64] "store8(extend8_s(x)) => store8(x)";
    FuseIntoLoad       [32, 64] "extend8_s(load8_u(x)) => load8_s(x)";

    // While lowering
    ZeroTestToEqz      [32, 64] "x != 0 => !!x";
    InvertComparison   [32, 64] "unless x < y => if x >= y";
    SwapToSchedule     [32, 64] "x < y => y > x, if y is computed first";

    // Known bits
    NoBitsIsZero       [32, 64] "x => 0, if it has no possible bit";
    BitsOfJoin         [32, 64] "a block's parameter has only bits of its arguments";
    BitsOfTest         [32, 64] "x < y is 0 or 1";
    BitsOfFloatTest    [32]     "x < y is 0 or 1, for floats";
    BitsOfCount        [32, 64] "clz(x) is below twice the width";
    BitsOfSelect       [32, 64] "x ? y : z has only bits of y or z";
    BitsOfWrap         [32]     "wrap(x) has only bits of x";
    BitsOfExtension    [64]     "extend_u(x) has only bits of x";
    BitsOfLoad         [32, 64] "load8_u(x) has only the low 8 bits";
    BitsOfAnd          [32, 64] "x & y has only bits of both";
    BitsOfOr           [32, 64] "x | y has only bits of either";
    BitsOfDisjointAdd  [32, 64] "x + y has only bits of either, if they share none";
    BitsOfAdd          [32, 64] "x + y is bounded, and keeps the low zeroes that both have";
    BitsOfSub          [32, 64] "x - y keeps the low zeroes that both have";
    BitsOfMul          [32, 64] "x * y is bounded, and has the low zeroes of both together";
    BitsOfShift        [32, 64] "x << c has only the shifted bits of x";
    BitsOfAnyShl       [32, 64] "x << y keeps the low zeroes of x";
    BitsOfQuotient     [32, 64] "x /u c is at most the bound of x, divided by c";
    BitsOfAnyQuotient  [32, 64] "x /u y and x >>u y are at most x";
    BitsOfRemainder    [32, 64] "x %u y is at most x, and below y";

    // What is learnt about ranges
    RangeOfBits        [32, 64] "x is at most the sum of its possible bits";
    RangeOfCase        [32]     "a switch's index lies between the first and last case of its edge";
    RangeIfTrue        [32, 64] "after if x, x >= 1";
    RangeIfFalse       [32, 64] "after unless x, x == 0";
    LearnFromEqz       [32, 64] "after if !x, x is false";
    LearnFromAnd       [32]     "after if x & y, both are true";
    LearnFromOr        [32]     "after unless x | y, both are false";
    LearnRelation      [32, 64] "after if x < y, that comparison holds";
    LearnAsUnsigned    [32, 64] "x <s y bounds x as x <u y does, if neither is negative";
    BoundByEq          [32, 64] "after if x == y, x is in the range of y";
    BoundByNeLowest    [32, 64] "after if x != c, x > c if c was its least value";
    BoundByNeHighest   [32, 64] "after if x != c, x < c if c was its greatest value";
    BoundByLtU         [32, 64] "after if x <u y, x is below the greatest y";
    BoundByLeU         [32, 64] "after if x <=u y, x is at most the greatest y";
    BoundByGtU         [32, 64] "after if x >u y, x is above the least y";
    BoundByGeU         [32, 64] "after if x >=u y, x is at least the least y";
    BoundByGtS         [32, 64] "after if x >s y, x is positive and above the least y >= 0";
    BoundByGeS         [32, 64] "after if x >=s y, x is not negative, and at least the least y >= 0";
    BoundByLtS         [32, 64] "after if x <s 0, x has its sign bit";

    // What the facts decide
    TrueByRange        [32, 64] "x is true, if x >= 1";
    FalseByRange       [32, 64] "x is false, if x <= 0";
    FrameIsTrue        [32]     "f + c is true";
    SignedRange        [32, 64] "a range within one sign is a range in the signed order too";
    SameOperands       [32, 64] "x == x, and not x < x";
    DisjointRanges     [32, 64] "x != y, if their ranges do not meet";
    SameSingleValue    [32, 64] "x == y, if each can have only the same value";
    ImpossibleBit      [32, 64] "x != c, if c has a bit that x lacks";
    RecalledEquality   [32, 64] "x == y is as a branch found it";
    BelowByRange       [32, 64] "x < y, if every x is below every y";
    NotBelowByRange    [32, 64] "not x < y, if no x is below any y";
    RecalledConverse   [32, 64] "not x < y, if a branch found y < x";
    RecalledOrder      [32, 64] "x < y is as a branch found it";
    InBoundsByRange    [32, 64] "the bytes from the greatest x to the memory's least size exist";
    InBoundsByAccess   [32, 64] "the bytes from x to the end of an earlier access exist";
}

/// A start handler for worker threads, so that a test that watches rules on this thread also sees
/// theirs.
pub fn inherit_watch() -> impl Fn(usize) + Send + Sync + 'static {
    #[cfg(debug_assertions)]
    return watch::inherit();
    #[cfg(not(debug_assertions))]
    |_| {}
}
