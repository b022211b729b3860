//! Operator spellings, precedence and integer semantics, which Cg, GLSL and `#if` share with C.

use super::symbol::{Symbol, sym};

/// A unary operator without side effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
}

impl UnaryOp {
    pub fn from_symbol(symbol: Symbol) -> Option<Self> {
        match symbol {
            sym::PLUS => Some(Self::Plus),
            sym::MINUS => Some(Self::Negate),
            sym::NOT => Some(Self::Not),
            sym::TILDE => Some(Self::Complement),
            _ => None,
        }
    }

    pub fn as_str(self) -> &'static str {
        ["+", "-", "!", "~"][self as usize]
    }

    /// Applies the operator to `operand` with wrapping arithmetic.
    pub fn evaluate_integer(self, operand: i64) -> i64 {
        match self {
            Self::Plus => operand,
            Self::Negate => operand.wrapping_neg(),
            Self::Not => i64::from(operand == 0),
            Self::Complement => !operand,
        }
    }
}

/// A binary operator without side effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BinaryOp {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

use BinaryOp::*;

struct OperatorInfo {
    op: BinaryOp,
    spelling: &'static str,
    symbol: Symbol,
    /// The symbol of the compound assignment, such as `+=` for `+`.
    assignment_symbol: Option<Symbol>,
    precedence: u8,
}

impl OperatorInfo {
    const fn new(
        op: BinaryOp,
        spelling: &'static str,
        symbol: Symbol,
        assignment_symbol: Option<Symbol>,
        precedence: u8,
    ) -> Self {
        Self { op, spelling, symbol, assignment_symbol, precedence }
    }
}

/// The precedence table, indexed by [`BinaryOp`].
const BINARY_OPERATORS: [OperatorInfo; 18] = [
    OperatorInfo::new(Or, "||", sym::OR, None, 3),
    OperatorInfo::new(And, "&&", sym::AND, None, 4),
    OperatorInfo::new(BitOr, "|", sym::BAR, Some(sym::BAR_ASSIGN), 5),
    OperatorInfo::new(BitXor, "^", sym::CARET, Some(sym::CARET_ASSIGN), 6),
    OperatorInfo::new(BitAnd, "&", sym::AMPERSAND, Some(sym::AMPERSAND_ASSIGN), 7),
    OperatorInfo::new(Equal, "==", sym::EQUAL, None, 8),
    OperatorInfo::new(NotEqual, "!=", sym::NOT_EQUAL, None, 8),
    OperatorInfo::new(Less, "<", sym::LESS, None, 9),
    OperatorInfo::new(Greater, ">", sym::GREATER, None, 9),
    OperatorInfo::new(LessEqual, "<=", sym::LESS_EQUAL, None, 9),
    OperatorInfo::new(GreaterEqual, ">=", sym::GREATER_EQUAL, None, 9),
    OperatorInfo::new(ShiftLeft, "<<", sym::SHIFT_LEFT, Some(sym::SHIFT_LEFT_ASSIGN), 10),
    OperatorInfo::new(ShiftRight, ">>", sym::SHIFT_RIGHT, Some(sym::SHIFT_RIGHT_ASSIGN), 10),
    OperatorInfo::new(Add, "+", sym::PLUS, Some(sym::PLUS_ASSIGN), 11),
    OperatorInfo::new(Subtract, "-", sym::MINUS, Some(sym::MINUS_ASSIGN), 11),
    OperatorInfo::new(Multiply, "*", sym::STAR, Some(sym::STAR_ASSIGN), 12),
    OperatorInfo::new(Divide, "/", sym::SLASH, Some(sym::SLASH_ASSIGN), 12),
    OperatorInfo::new(Remainder, "%", sym::PERCENT, Some(sym::PERCENT_ASSIGN), 12),
];

impl BinaryOp {
    pub fn from_symbol(symbol: Symbol) -> Option<Self> {
        BINARY_OPERATORS.iter().find(|info| info.symbol == symbol).map(|info| info.op)
    }

    /// Returns the operator of a compound assignment such as `+=`.
    pub fn from_assignment(symbol: Symbol) -> Option<Self> {
        BINARY_OPERATORS.iter().find(|info| info.assignment_symbol == Some(symbol)).map(|info| info.op)
    }

    pub fn as_str(self) -> &'static str {
        BINARY_OPERATORS[self as usize].spelling
    }

    /// A higher value binds more tightly. Levels 0, 1 and 2 are reserved for the comma, assignment and `?:`.
    pub fn precedence(self) -> u8 {
        BINARY_OPERATORS[self as usize].precedence
    }

    pub fn is_logical(self) -> bool {
        matches!(self, And | Or)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Equal | NotEqual | Less | Greater | LessEqual | GreaterEqual)
    }

    pub fn is_arithmetic(self) -> bool {
        matches!(self, Add | Subtract | Multiply | Divide)
    }

    /// Applies the operator to `left` and `right` with wrapping arithmetic. Returns `None` for a division by zero.
    pub fn evaluate_integers(self, left: i64, right: i64) -> Option<i64> {
        Some(match self {
            Or => i64::from(left != 0 || right != 0),
            And => i64::from(left != 0 && right != 0),
            BitOr => left | right,
            BitXor => left ^ right,
            BitAnd => left & right,
            Equal => i64::from(left == right),
            NotEqual => i64::from(left != right),
            Less => i64::from(left < right),
            Greater => i64::from(left > right),
            LessEqual => i64::from(left <= right),
            GreaterEqual => i64::from(left >= right),
            ShiftLeft => left.wrapping_shl(right as u32),
            ShiftRight => left.wrapping_shr(right as u32),
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Multiply => left.wrapping_mul(right),
            Divide => left.checked_div(right)?,
            Remainder => left.checked_rem(right)?,
        })
    }
}
