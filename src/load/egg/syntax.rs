//! Parses the syntax of an egg file: nested entries of the form `<Tag> name { values entries }`.
//!
//! Entries are stored as byte offsets in one flat array, in file order, so that neither parsing nor dropping them
//! recurses. Names and values are lexed from the text on demand.

use std::str::FromStr;

use crate::load::error::{EggError, LoadResult, ModelError};

macro_rules! define_tags {
    ($($tag:ident = $pattern:pat,)*) => {
        /// The entry types that the reader uses. All others are skipped.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Tag { $($tag,)* Other }

        impl Tag {
            fn from_name(name: &str) -> Self {
                let mut buffer = [0; 20];
                let Some(lowercase_name) = buffer.get_mut(..name.len()) else { return Self::Other };
                lowercase_name.copy_from_slice(name.as_bytes());
                lowercase_name.make_ascii_lowercase();
                match &*lowercase_name { $($pattern => Self::$tag,)* _ => Self::Other }
            }
        }
    };
}

define_tags! {
    Aux = b"aux", BFace = b"bface", Billboard = b"billboard", Binormal = b"binormal", Bundle = b"bundle",
    Collide = b"collide", Component = b"component", CoordinateSystem = b"coordinatesystem", Dart = b"dart",
    DefaultPose = b"defaultpose", Distance = b"distance", File = b"file", Group = b"group", Instance = b"instance",
    Joint = b"joint", Line = b"line", Material = b"material", Matrix3 = b"matrix3", Matrix4 = b"matrix4",
    Morph = b"dxyz" | b"dnormal" | b"duv" | b"drgba", MRef = b"mref", Normal = b"normal",
    NurbsCurve = b"nurbscurve", NurbsSurface = b"nurbssurface", Order = b"order", Knots = b"knots",
    UKnots = b"u-knots" | b"u_knots", VKnots = b"v-knots" | b"v_knots", BillboardCenter = b"billboardcenter",
    Dcs = b"dcs", Model = b"model", Patch = b"patch", Annotation = b"comment" | b"animpreload",
    ObjectType = b"objecttype", Points = b"pointlight", Polygon = b"polygon",
    Ref = b"ref", Rgba = b"rgba", Rotate = b"rotate", RotX = b"rotx", RotY = b"roty", RotZ = b"rotz", SAnim = b"s$anim",
    Scalar = b"scalar" | b"char*", Scale = b"scale", Switch = b"switch", SwitchCondition = b"switchcondition",
    Table = b"table", Tangent = b"tangent", Texture = b"texture", Transform = b"transform", Translate = b"translate",
    TRef = b"tref", TriangleFan = b"trianglefan", TriangleStrip = b"trianglestrip", Label = b"tag", Uv = b"uv",
    V = b"v", Vertex = b"vertex", VertexPool = b"vertexpool", VertexRef = b"vertexref", XfmAnim = b"xfm$anim",
    XfmAnimS = b"xfm$anim_s$",
}

impl Tag {
    pub fn is_primitive(self) -> bool {
        use Tag::{Line, NurbsCurve, NurbsSurface, Patch, Points, Polygon, TriangleFan, TriangleStrip};
        matches!(self, Polygon | TriangleStrip | TriangleFan | Line | Points | Patch | NurbsCurve | NurbsSurface)
    }
}

enum Token<'a> {
    Tag(&'a str),
    Word(&'a str),
    OpenBrace,
    CloseBrace,
    /// A string, a comment or a tag that is open at the end of the file.
    Unterminated(&'static str),
    EndOfFile,
}

#[derive(Clone)]
struct Lexer<'a> {
    text: &'a str,
    /// The byte offset of the last token.
    token_start: usize,
    /// The byte offset after the last token.
    offset: usize,
}

impl<'a> Lexer<'a> {
    /// Consumes an opening delimiter and the text through `terminator`, and returns the text between them.
    fn take_delimited(&mut self, opener_length: usize, terminator: &str) -> Option<&'a str> {
        let content_start = self.offset + opener_length;
        let tail = &self.text.as_bytes()[content_start..];
        let terminator = terminator.as_bytes();
        let length = (0..tail.len()).find(|&i| tail[i] == terminator[0] && tail[i..].starts_with(terminator));
        self.offset = length.map_or(self.text.len(), |length| content_start + length + terminator.len());
        length.map(|length| &self.text[content_start..][..length])
    }

    #[inline]
    fn next_token(&mut self) -> Token<'a> {
        let bytes = self.text.as_bytes();
        loop {
            self.offset += bytes[self.offset..].iter().take_while(|&&byte| byte <= b' ').count();
            self.token_start = self.offset;
            match &bytes[self.offset..] {
                [] => return Token::EndOfFile,
                tail @ [b'/', b'/', ..] => {
                    self.offset += tail.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count()
                }
                [b'/', b'*', ..] => {
                    let Some(_) = self.take_delimited(2, "*/") else { return Token::Unterminated("comment") };
                }
                [b'"', ..] => return self.take_delimited(1, "\"").map_or(Token::Unterminated("string"), Token::Word),
                [b'<', ..] => return self.take_delimited(1, ">").map_or(Token::Unterminated("tag"), Token::Tag),
                [brace @ (b'{' | b'}'), ..] => {
                    self.offset += 1;
                    return if *brace == b'{' { Token::OpenBrace } else { Token::CloseBrace };
                }
                tail => {
                    self.offset +=
                        tail.iter().take_while(|&&byte| byte > b' ' && !matches!(byte, b'{' | b'}' | b'"')).count();
                    return Token::Word(&self.text[self.token_start..self.offset]);
                }
            }
        }
    }

    /// Consumes words, and returns the first token that is not one.
    fn skip_words(&mut self) -> Token<'a> {
        loop {
            match self.next_token() {
                Token::Word(_) => {}
                token => return token,
            }
        }
    }

    fn into_words(mut self) -> impl Iterator<Item = &'a str> + Clone {
        let next_word = move || match self.next_token() {
            Token::Word(word) => Some(word),
            _ => None,
        };
        std::iter::from_fn(next_word).fuse()
    }
}

#[derive(Clone, Copy)]
struct EntryRecord {
    tag: Tag,
    tag_offset: u32,
    /// The byte offset after the opening brace.
    body_offset: u32,
    /// The id of the entry after the last descendant.
    subtree_end: u32,
}

/// A parsed file. Entry 0 is the root, which spans the whole file.
pub struct SyntaxTree<'a> {
    text: &'a str,
    records: Vec<EntryRecord>,
}

impl<'a> SyntaxTree<'a> {
    pub fn parse(text: &'a str) -> LoadResult<Self> {
        let root_record = EntryRecord { tag: Tag::Other, tag_offset: 0, body_offset: 0, subtree_end: 0 };
        let mut syntax = Self { text, records: vec![root_record] };
        let mut lexer = syntax.create_lexer(0);
        let mut open_entries = Vec::new();
        loop {
            let token = lexer.next_token();
            let token_start = lexer.token_start;
            let entry_count = syntax.records.len() as u32;
            let error = match (token, open_entries.last()) {
                (Token::Word(_), Some(_)) => continue,
                (Token::Tag(tag_name), _) => match lexer.skip_words() {
                    Token::OpenBrace => {
                        syntax.records.push(EntryRecord {
                            tag: Tag::from_name(tag_name),
                            tag_offset: token_start as u32,
                            body_offset: lexer.offset as u32,
                            subtree_end: 0,
                        });
                        open_entries.push(entry_count);
                        continue;
                    }
                    _ => EggError::MissingOpenBrace { tag_name: tag_name.into() },
                },
                (Token::CloseBrace, Some(&entry_id)) => {
                    syntax.records[entry_id as usize].subtree_end = entry_count;
                    open_entries.pop();
                    continue;
                }
                (Token::EndOfFile, None) => break,
                (Token::EndOfFile, Some(&entry_id)) => {
                    return Err(syntax.get_entry(entry_id).locate_error(EggError::Unterminated { construct: "entry" }));
                }
                (Token::Unterminated(construct), _) => EggError::Unterminated { construct },
                (Token::Word(word), None) => EggError::ValueOutsideEntry { word: word.into() },
                (Token::OpenBrace, _) => EggError::MissingTag,
                (Token::CloseBrace, None) => EggError::UnmatchedCloseBrace,
            };
            return Err(syntax.locate_error(token_start, error.into()));
        }
        syntax.records[0].subtree_end = syntax.records.len() as u32;
        Ok(syntax)
    }

    fn create_lexer(&self, offset: u32) -> Lexer<'a> {
        Lexer { text: self.text, token_start: offset as usize, offset: offset as usize }
    }

    /// Adds the line and column of a byte offset to `error`.
    #[cold]
    fn locate_error(&self, offset: usize, error: ModelError) -> ModelError {
        let preceding_text = &self.text[..offset];
        let line = preceding_text.matches('\n').count() + 1;
        let column = preceding_text.chars().rev().take_while(|&character| character != '\n').count() + 1;
        ModelError::AtPosition { line, column, source: error.into() }
    }

    pub fn get_entry(&self, id: u32) -> Entry<'_> {
        Entry { syntax: self, id }
    }

    pub fn root(&self) -> Entry<'_> {
        self.get_entry(0)
    }

    /// The entries with `tag`, at any depth.
    pub fn iter_entries(&self, tag: Tag) -> impl Iterator<Item = Entry<'_>> {
        self.root().iter_descendants().filter(move |entry| entry.tag() == tag)
    }

    /// The entries with `tag` that have no ancestor with it.
    pub fn iter_outermost_entries(&self, tag: Tag) -> impl Iterator<Item = Entry<'_>> {
        let mut subtree_end = 0;
        self.iter_entries(tag).filter(move |entry| {
            let is_outermost = entry.id >= subtree_end;
            subtree_end = subtree_end.max(entry.get_record().subtree_end);
            is_outermost
        })
    }
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    syntax: &'a SyntaxTree<'a>,
    /// Ids increase in file order.
    pub id: u32,
}

impl<'a> Entry<'a> {
    fn get_record(self) -> EntryRecord {
        self.syntax.records[self.id as usize]
    }

    pub fn tag(self) -> Tag {
        self.get_record().tag
    }

    /// The tag as the file spells it.
    pub fn tag_name(self) -> &'a str {
        match self.syntax.create_lexer(self.get_record().tag_offset).next_token() {
            Token::Tag(tag_name) => tag_name,
            _ => "",
        }
    }

    /// Empty if the entry has no name.
    pub fn name(self) -> &'a str {
        let mut lexer = self.syntax.create_lexer(self.get_record().tag_offset);
        lexer.next_token();
        lexer.into_words().next().unwrap_or_default()
    }

    /// The words before the first child.
    pub fn iter_values(self) -> impl Iterator<Item = &'a str> + Clone {
        self.syntax.create_lexer(self.get_record().body_offset).into_words()
    }

    /// The first value, or an empty string.
    pub fn value(self) -> &'a str {
        self.iter_values().next().unwrap_or_default()
    }

    pub fn iter_children(self) -> Children<'a> {
        Children { next_child: Entry { id: self.id + 1, ..self }, subtree_end: self.get_record().subtree_end }
    }

    pub fn iter_descendants(self) -> impl Iterator<Item = Self> {
        (self.id + 1..self.get_record().subtree_end).map(move |id| Entry { id, ..self })
    }

    pub fn filter_children(self, tag: Tag) -> impl Iterator<Item = Self> {
        self.iter_children().filter(move |child| child.tag() == tag)
    }

    pub fn find_child(self, tag: Tag) -> Option<Self> {
        self.filter_children(tag).next()
    }

    /// The last `<Scalar>` child called `name`.
    pub fn find_scalar(self, name: &str) -> Option<Self> {
        self.filter_children(Tag::Scalar).filter(|scalar| is_same_keyword(scalar.name(), name)).last()
    }

    /// Parses the value of the `<Scalar>` child called `name`. As in Panda3D, an integer may be written as `2.0`.
    pub fn parse_scalar(self, name: &str) -> LoadResult<Option<f32>> {
        self.find_scalar(name).map(|scalar| scalar.parse_float(scalar.value())).transpose()
    }

    /// The first value in lower case, with `-` replaced by `_`.
    pub fn to_keyword(self) -> String {
        normalize_keyword(self.value())
    }

    /// Whether the first value is anything other than `0`, `off`, `false` or `none`.
    pub fn is_enabled(self) -> bool {
        let value = self.value();
        value.parse::<f32>() != Ok(0.0) && !["off", "false", "none"].iter().any(|word| is_same_keyword(value, word))
    }

    /// Whether a primitive has an enabled `<BFace>`.
    pub fn is_two_sided(self) -> bool {
        self.find_child(Tag::BFace).is_some_and(Self::is_enabled)
    }

    /// Parses the first value as a decimal number, or a hexadecimal or binary one that starts with `0x` or `0b`.
    pub fn parse_mask(self) -> LoadResult<u32> {
        let word = self.value();
        let result = match word.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => i64::from_str_radix(digits, 16),
            Some(("0b" | "0B", digits)) => i64::from_str_radix(digits, 2),
            _ => word.parse(),
        };
        result.map(|mask| mask as u32).map_err(|_| self.locate_error(EggError::InvalidNumber { word: word.into() }))
    }

    pub fn parse_number<T: FromStr>(self, word: &str) -> LoadResult<T> {
        word.parse().map_err(|_| self.locate_error(EggError::InvalidNumber { word: word.into() }))
    }

    /// Also accepts the non-finite values that some C libraries print, such as `1.#QNAN`, as 0.
    pub fn parse_float(self, word: &str) -> LoadResult<f32> {
        word.parse().or_else(|_| if word.contains(".#") { Ok(0.0) } else { self.parse_number(word) })
    }

    /// Parses `words` into the start of `output`. There must be at least `min_count`.
    pub fn parse_floats_into(
        self,
        words: impl Iterator<Item = &'a str>,
        min_count: usize,
        output: &mut [f32],
    ) -> LoadResult<()> {
        let mut actual_count = 0;
        for (component, word) in output.iter_mut().zip(words) {
            *component = self.parse_float(word)?;
            actual_count += 1;
        }
        if actual_count < min_count {
            return Err(self.locate_error(EggError::TooFewValues { min_count, actual_count }));
        }
        Ok(())
    }

    /// Parses at least `min_count` values. The remaining components are those of `defaults`.
    pub fn parse_floats<const N: usize>(self, min_count: usize, mut defaults: [f32; N]) -> LoadResult<[f32; N]> {
        self.parse_floats_into(self.iter_values(), min_count, &mut defaults)?;
        Ok(defaults)
    }

    /// Adds the line and column of this entry to `error`.
    pub fn locate_error(self, error: impl Into<ModelError>) -> ModelError {
        self.syntax.locate_error(self.get_record().tag_offset as usize, error.into())
    }
}

/// An iterator over the direct children of an entry.
pub struct Children<'a> {
    next_child: Entry<'a>,
    subtree_end: u32,
}

impl<'a> Iterator for Children<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        let child = self.next_child;
        if child.id >= self.subtree_end {
            return None;
        }
        self.next_child.id = child.get_record().subtree_end;
        Some(child)
    }
}

/// Converts to lower case, and replaces `-` by `_`.
pub fn normalize_keyword(keyword: &str) -> String {
    keyword.to_ascii_lowercase().replace('-', "_")
}

/// Compares normalized keywords without allocating.
pub fn is_same_keyword(a: &str, b: &str) -> bool {
    let normalize_byte = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    a.len() == b.len() && a.bytes().map(normalize_byte).eq(b.bytes().map(normalize_byte))
}
