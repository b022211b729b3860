//! Shortens the names of uniforms. glium truncates a long name when it lists a program's uniforms, and then loses a
//! value or panics on an array.

use crate::interface::PerStage;
use crate::interface::names::prologue::SHORT_NAME_PREFIX;

/// glium reads 62 bytes of a name, and the driver appends `[0]` to that of an array.
const MAX_NAME_LENGTH: usize = 59;

fn is_identifier_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Renames identifiers in all `names` and `sources`, the longest of each name first, until every name fits. A name is
/// an identifier or a path such as `lights[1].color`.
pub(super) fn shorten_uniform_names(names: &mut [&mut String], sources: &mut PerStage<Option<String>>) {
    let mut rename_count = 0;
    for name_index in 0..names.len() {
        while names[name_index].len() > MAX_NAME_LENGTH {
            let short_name = format!("{SHORT_NAME_PREFIX}{rename_count}");
            let identifiers = names[name_index].split(|character| !is_identifier_character(character));
            let longest = identifiers.max_by_key(|identifier| identifier.len());
            let Some(long_name) = longest.filter(|name| name.len() > short_name.len()).map(str::to_owned) else {
                log::warn!("the uniform `{}` is nested too deeply to be set", names[name_index]);
                break;
            };
            rename_count += 1;
            for text in names.iter_mut().map(|name| &mut **name).chain(sources.iter_present_mut()) {
                *text = replace_identifier(text, &long_name, &short_name);
            }
        }
    }
}

fn replace_identifier(text: &str, old_name: &str, new_name: &str) -> String {
    let mut output = String::with_capacity(text.len());
    let mut copied_end = 0;
    for (start, _) in text.match_indices(old_name) {
        let end = start + old_name.len();
        if !text[..start].ends_with(is_identifier_character) && !text[end..].starts_with(is_identifier_character) {
            output.extend([&text[copied_end..start], new_name]);
            copied_end = end;
        }
    }
    output + &text[copied_end..]
}
