//! String interning and lexical scopes. Two tokens have the same spelling exactly when their [`Symbol`]s are equal.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

/// An interned spelling. Punctuators and keywords are predefined in [`sym`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

impl Symbol {
    /// A dense index, suitable for array lookup.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether this is a Cg keyword, which cannot be used as an identifier.
    pub fn is_keyword(self) -> bool {
        (sym::BREAK.0..=sym::WHILE.0).contains(&self.0)
    }

    /// Whether this punctuator is an operator rather than a delimiter or separator.
    pub fn is_operator(self) -> bool {
        (sym::PLUS.0..=sym::SHIFT_RIGHT_ASSIGN.0).contains(&self.0)
    }

    /// Whether this is `=` or a compound assignment operator.
    pub fn is_assignment(self) -> bool {
        (sym::ASSIGN.0..=sym::SHIFT_RIGHT_ASSIGN.0).contains(&self.0)
    }
}

macro_rules! define_symbols {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum PredefinedIndex { $($name),* }

        /// The predefined symbols.
        pub(crate) mod sym {
            $(pub const $name: super::Symbol = super::Symbol(super::PredefinedIndex::$name as u32);)*
        }

        const PREDEFINED_SPELLINGS: &[&str] = &[$($text),*];

        impl Symbol {
            /// Returns the predefined symbol whose spelling is `text`.
            pub fn from_predefined(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(sym::$name),)*
                    _ => None,
                }
            }
        }
    };
}

define_symbols! {
    EMPTY ""
    OPEN_PAREN "(" CLOSE_PAREN ")" OPEN_BRACKET "[" CLOSE_BRACKET "]" OPEN_BRACE "{" CLOSE_BRACE "}"
    COMMA "," SEMICOLON ";" COLON ":" DOT "." QUESTION "?" HASH "#" PASTE "##"

    // Operators. `is_operator` and `is_assignment` test ranges of this order.
    PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%" INCREMENT "++" DECREMENT "--"
    AMPERSAND "&" BAR "|" CARET "^" TILDE "~" SHIFT_LEFT "<<" SHIFT_RIGHT ">>"
    AND "&&" OR "||" XOR "^^" NOT "!"
    LESS "<" GREATER ">" LESS_EQUAL "<=" GREATER_EQUAL ">=" EQUAL "==" NOT_EQUAL "!="
    ASSIGN "=" PLUS_ASSIGN "+=" MINUS_ASSIGN "-=" STAR_ASSIGN "*=" SLASH_ASSIGN "/=" PERCENT_ASSIGN "%="
    AMPERSAND_ASSIGN "&=" BAR_ASSIGN "|=" CARET_ASSIGN "^=" SHIFT_LEFT_ASSIGN "<<=" SHIFT_RIGHT_ASSIGN ">>="

    // Keywords. `is_keyword` tests the range from the first to the last.
    BREAK "break" CASE "case" CLASS "class" COLUMN_MAJOR "column_major" COMPILE "compile" CONST "const"
    CONTINUE "continue" DEFAULT "default" DISCARD "discard" DO "do" ELSE "else" ENUM "enum" EXTERN "extern"
    FALSE "false" FOR "for" GOTO "goto" IF "if" IN "in" INLINE "inline" INOUT "inout" INTERFACE "interface"
    OUT "out" PACKED "packed" PASS "pass" REGISTER "register" RETURN "return" ROW_MAJOR "row_major"
    SAMPLER_STATE "sampler_state" STATIC "static" STRUCT "struct" SWITCH "switch" TECHNIQUE "technique"
    THIS "this" TRUE "true" TYPEDEF "typedef" UNIFORM "uniform" VARYING "varying" WHILE "while"

    // Contextual keywords and built-in names.
    ATTRIB_ARRAY "AttribArray" DEFINED "defined" FILE "__FILE__" LENGTH "length" LINE "__LINE__"
    PRECISE "precise" SHARED "shared" SIGNED "signed" UNSIGNED "unsigned" VOID "void" VOLATILE "volatile"
}

/// The string interner of one compilation.
#[derive(Clone, Debug, Default)]
pub(crate) struct NameTable {
    symbols: FxHashMap<SmolStr, Symbol>,
    spellings: Vec<SmolStr>,
}

impl NameTable {
    /// Returns the symbol for `text`, allocating one on first use.
    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(&symbol) = self.symbols.get(text) {
            return symbol;
        }
        let symbol = Symbol::from_predefined(text).unwrap_or_else(|| {
            self.spellings.push(text.into());
            Symbol(self.symbol_count() as u32 - 1)
        });
        self.symbols.insert(text.into(), symbol);
        symbol
    }

    /// Returns the symbol for `text`, if it has been interned.
    pub fn find_symbol(&self, text: &str) -> Option<Symbol> {
        self.symbols.get(text).copied()
    }

    /// Returns the text of `symbol`.
    pub fn get_spelling(&self, symbol: Symbol) -> &str {
        match PREDEFINED_SPELLINGS.get(symbol.index()) {
            Some(spelling) => spelling,
            None => &self.spellings[symbol.index() - PREDEFINED_SPELLINGS.len()],
        }
    }

    /// One more than the highest [`Symbol::index`].
    pub fn symbol_count(&self) -> usize {
        PREDEFINED_SPELLINGS.len() + self.spellings.len()
    }
}

#[derive(Debug)]
struct Binding<T> {
    name: Symbol,
    value: T,
    /// The 1-based position of the binding that this one shadows, or 0.
    shadowed_position: u32,
}

/// Binds names to values in nested lexical scopes. Declaration and lookup take constant time.
#[derive(Debug)]
pub(crate) struct ScopeStack<T> {
    /// For each symbol, the 1-based position of its innermost binding in `bindings`, or 0 if it is unbound.
    innermost_bindings: Vec<u32>,
    bindings: Vec<Binding<T>>,
    /// The length of `bindings` at the start of each open scope.
    scope_starts: Vec<usize>,
}

impl<T> ScopeStack<T> {
    /// Creates an empty file scope for the symbols of `names`.
    pub fn new(names: &NameTable) -> Self {
        Self { innermost_bindings: vec![0; names.symbol_count()], bindings: Vec::new(), scope_starts: Vec::new() }
    }

    /// Opens a scope.
    pub fn push_scope(&mut self) {
        self.scope_starts.push(self.bindings.len());
    }

    /// Closes the innermost scope and restores the bindings that it shadowed.
    pub fn pop_scope(&mut self) {
        let scope_start = self.scope_starts.pop().unwrap_or_default();
        for binding in self.bindings.drain(scope_start..).rev() {
            self.innermost_bindings[binding.name.index()] = binding.shadowed_position;
        }
    }

    /// The number of open scopes inside the file scope.
    pub fn depth(&self) -> usize {
        self.scope_starts.len()
    }

    /// Binds `name` to `value` in the innermost scope.
    pub fn declare(&mut self, name: Symbol, value: T) {
        self.bindings.push(Binding { name, value, shadowed_position: self.innermost_bindings[name.index()] });
        self.innermost_bindings[name.index()] = self.bindings.len() as u32;
    }

    /// Returns the innermost binding of `name`.
    pub fn get(&self, name: Symbol) -> Option<&T> {
        self.iter_bindings(name).next()
    }

    /// Iterates over the bindings of `name`, innermost first.
    pub fn iter_bindings(&self, name: Symbol) -> impl Iterator<Item = &T> {
        let get_binding = |position: u32| Some(&self.bindings[position.checked_sub(1)? as usize]);
        let innermost = get_binding(self.innermost_bindings[name.index()]);
        std::iter::successors(innermost, move |binding| get_binding(binding.shadowed_position))
            .map(|binding| &binding.value)
    }

    /// Returns the binding of `name`, if it was declared in the innermost scope.
    pub fn get_local(&self, name: Symbol) -> Option<&T> {
        let scope_start = self.scope_starts.last().copied().unwrap_or_default();
        self.get(name).filter(|_| self.innermost_bindings[name.index()] as usize > scope_start)
    }

    /// Iterates over all bindings of the open scopes, including shadowed ones.
    pub fn iter(&self) -> impl Iterator<Item = (Symbol, &T)> {
        self.bindings.iter().map(|binding| (binding.name, &binding.value))
    }
}
