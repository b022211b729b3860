//! Allocates GLSL identifiers. A user's identifier is preserved if it is valid in GLSL and not already in
//! scope. Nothing is ever shadowed, so the scoping rules of the two languages need not agree.

use crate::interface::names::RESERVED_PREFIX;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

/// Keywords, reserved words and built-in functions of GLSL, up to 4.60, since drivers often
/// reserve later words in 330 too. Names that share a prefix are in [`RESERVED_PREFIXES`].
const RESERVED_WORDS: &str = "\
    main defined attribute const uniform varying buffer shared coherent volatile restrict readonly writeonly \
    atomic_uint layout centroid flat smooth noperspective patch sample break continue do for while switch case \
    default if else subroutine in out inout float double int void bool true false invariant precise discard return \
    uint lowp mediump highp precision struct common partition active asm class union enum typedef template this \
    packed resource goto inline noinline public static extern external interface long short half fixed unsigned \
    superp input output filter sizeof cast namespace using row_major column_major sampler texture image demote \
    nonuniformEXT radians degrees sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh pow exp log exp2 log2 \
    sqrt inversesqrt abs sign floor trunc round roundEven ceil fract mod modf min max clamp mix step smoothstep \
    isnan isinf fma frexp ldexp floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat length distance dot \
    cross normalize ftransform faceforward reflect refract matrixCompMult outerProduct transpose determinant inverse \
    lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual any all not uaddCarry usubBorrow umulExtended \
    imulExtended bitCount bitfieldExtract bitfieldInsert bitfieldReverse findLSB findMSB fwidth fwidthFine \
    fwidthCoarse EmitVertex EndPrimitive EmitStreamVertex EndStreamPrimitive barrier groupMemoryBarrier \
    anyInvocation allInvocations allInvocationsEqual min3 max3 mid3 debugPrintfEXT";

/// Prefixes that are reserved when a digit or a capital follows, as in `vec3` and `textureLod`.
const RESERVED_PREFIXES: &str = "\
    vec ivec uvec bvec dvec hvec fvec mat dmat sampler isampler usampler image iimage uimage texture itexture \
    utexture texel shadow noise atomic pack unpack interpolate memory subpass isubpass usubpass int uint float";

const MAX_IDENTIFIER_LENGTH: usize = 200;

fn is_reserved(name: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| RESERVED_WORDS.split(' ').collect());
    static PREFIXES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| RESERVED_PREFIXES.split(' ').collect());
    let prefix_length = name.find(|character: char| character.is_ascii_digit() || character.is_ascii_uppercase());
    WORDS.contains(name)
        || name.starts_with("dFd")
        || prefix_length.is_some_and(|length| PREFIXES.contains(&name[..length]))
}

/// Returns `name`, modified if GLSL or the host reserves it.
pub(super) fn sanitize_identifier(name: &str) -> SmolStr {
    let mut name = SmolStr::new(&name[..name.len().min(MAX_IDENTIFIER_LENGTH)]);
    while name.contains("__") {
        name = name.replace("__", "_").into();
    }
    if name.is_empty() || ["gl_", "GL_", RESERVED_PREFIX, "AIL_", "cg_"].iter().any(|prefix| name.starts_with(prefix)) {
        format_smolstr!("_{name}")
    } else if is_reserved(&name) && !name.ends_with('_') {
        format_smolstr!("{name}_")
    } else {
        name
    }
}

/// The variables that the caller declares in a standalone shader, under names that it chooses.
#[derive(Clone, Debug, Default)]
pub(crate) struct ExternalNames {
    /// The identifiers that the caller declares.
    pub reserved: Vec<String>,
    /// The GLSL variable or member that replaces a uniform, by its index in the module. It has the uniform's type.
    pub uniforms: FxHashMap<usize, String>,
    /// Likewise for the varying inputs.
    pub inputs: FxHashMap<usize, String>,
    /// Likewise for the varying outputs.
    pub outputs: FxHashMap<usize, String>,
}

/// Allocates identifiers that differ from all those in scope.
#[derive(Debug, Default)]
pub(in crate::cg) struct Namer {
    used_names: FxHashSet<SmolStr>,
    /// The last numeric suffix that was appended to each name.
    last_suffixes: FxHashMap<SmolStr, u32>,
    /// The names of the open scopes, innermost last.
    local_names: Vec<SmolStr>,
}

impl Namer {
    /// A namer that never allocates one of `names`.
    pub fn with_reserved<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        Self { used_names: names.into_iter().map(SmolStr::new).collect(), ..Self::default() }
    }

    /// Allocates `name`, with a numeric suffix if it is in use. `name` must be a valid identifier.
    pub fn allocate_unique(&mut self, name: &str) -> SmolStr {
        let mut candidate = SmolStr::new(name);
        while !self.used_names.insert(candidate.clone()) {
            let suffix = self.last_suffixes.entry(name.into()).or_insert(1);
            *suffix += 1;
            // Appending `_2` to `gl` would form a reserved prefix.
            let stem = name.trim_end_matches('_');
            let separator = if ["gl", "GL", "ail", "AIL", "cg"].contains(&stem) { "" } else { "_" };
            candidate = format_smolstr!("{stem}{separator}{suffix}");
        }
        candidate
    }

    /// Allocates a name for the user's identifier `name` that is never released.
    pub fn allocate_global(&mut self, name: &str) -> SmolStr {
        self.allocate_unique(&sanitize_identifier(name))
    }

    /// Allocates a name for the user's identifier `name` that is released when the current scope closes.
    pub fn allocate_local(&mut self, name: &str) -> SmolStr {
        let name = self.allocate_global(name);
        self.local_names.push(name.clone());
        name
    }

    /// Opens a scope, and returns the marker to pass to [`Self::close_scope`].
    pub fn open_scope(&self) -> usize {
        self.local_names.len()
    }

    pub fn close_scope(&mut self, scope: usize) {
        for name in self.local_names.drain(scope..) {
            self.used_names.remove(&name);
        }
    }
}
