//! Replacements for OpenGL functions, which glium and glow load in our own contexts in place of the driver's.
//!
//! | Function | Reason |
//! |---|---|
//! | `glGetIntegerv` | glium queries `GL_MAX_CLIP_DISTANCES` in every draw, which may stall a threaded driver |
//! | `glDrawBuffers` | Without `GL_ARB_ES2_compatibility`, a depth-only framebuffer is incomplete until its read buffer is `GL_NONE` |
//! | `glGetTexLevelParameteriv` | Without direct state access, glium queries a whole cube map, which is an error |
//! | `glGetActiveUniform` | glium panics on an array with one active element, which the linker's padding cannot always prevent |
//! | `glGetStringi` | `AILURUS_EXTENSIONS` hides extensions |

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

/// If it is set, the driver appears to have only the extensions that it lists.
const EXTENSIONS_VARIABLE: &str = "AILURUS_EXTENSIONS";

type GetIntegers = unsafe extern "system" fn(name: u32, values: *mut i32);
type GetIndexedString = unsafe extern "system" fn(name: u32, index: u32) -> *const u8;
type GetLevelParameter = unsafe extern "system" fn(target: u32, level: i32, name: u32, value: *mut i32);
type GetActiveUniform = unsafe extern "system" fn(
    program: u32,
    index: u32,
    capacity: i32,
    length: *mut i32,
    size: *mut i32,
    ty: *mut u32,
    name: *mut u8,
);
type DrawBuffers = unsafe extern "system" fn(count: i32, buffers: *const u32);
type NamedDrawBuffers = unsafe extern "system" fn(framebuffer: u32, count: i32, buffers: *const u32);

/// The driver's own functions for one context. Each is `None` if the driver lacks it.
#[derive(Clone, Copy, Default)]
pub(super) struct DriverFunctions {
    get_integers: Option<GetIntegers>,
    get_indexed_string: Option<GetIndexedString>,
    get_level_parameter: Option<GetLevelParameter>,
    get_active_uniform: Option<GetActiveUniform>,
    draw_buffers: Option<DrawBuffers>,
    named_draw_buffers: Option<NamedDrawBuffers>,
    bind_framebuffer: Option<unsafe extern "system" fn(target: u32, framebuffer: u32)>,
    read_buffer: Option<unsafe extern "system" fn(buffer: u32)>,
    pub get_string: Option<unsafe extern "system" fn(name: u32) -> *const u8>,
    pub get_error: Option<unsafe extern "system" fn() -> u32>,
}

thread_local! {
    /// Those of the current context.
    static DRIVER_FUNCTIONS: Cell<DriverFunctions> = Cell::default();
    static MAX_CLIP_DISTANCES: Cell<Option<i32>> = const { Cell::new(None) };
}

impl DriverFunctions {
    /// # Safety
    /// `get_proc_address` must return null or the OpenGL function of that name.
    #[expect(clippy::missing_transmute_annotations, reason = "each field has its function's signature")]
    pub unsafe fn load(get_proc_address: impl Fn(&CStr) -> *const c_void) -> Self {
        use std::mem::transmute;
        // SAFETY: the caller vouches for the signatures, and null becomes `None`.
        unsafe {
            Self {
                get_integers: transmute(get_proc_address(c"glGetIntegerv")),
                get_indexed_string: transmute(get_proc_address(c"glGetStringi")),
                get_level_parameter: transmute(get_proc_address(c"glGetTexLevelParameteriv")),
                get_active_uniform: transmute(get_proc_address(c"glGetActiveUniform")),
                draw_buffers: transmute(get_proc_address(c"glDrawBuffers")),
                named_draw_buffers: transmute(get_proc_address(c"glNamedFramebufferDrawBuffers")),
                bind_framebuffer: transmute(get_proc_address(c"glBindFramebuffer")),
                read_buffer: transmute(get_proc_address(c"glReadBuffer")),
                get_string: transmute(get_proc_address(c"glGetString")),
                get_error: transmute(get_proc_address(c"glGetError")),
            }
        }
    }

    /// Makes the replacements forward to these functions, whose context has just become current on this thread.
    pub fn install(self) {
        DRIVER_FUNCTIONS.set(self);
        MAX_CLIP_DISTANCES.set(None);
    }
}

/// Returns the replacement for the OpenGL function `name`, if it has one.
pub(super) fn find_replacement(name: &CStr) -> Option<*const c_void> {
    Some(match name.to_bytes() {
        b"glGetIntegerv" => get_integers as *const c_void,
        b"glGetStringi" => get_indexed_string as *const c_void,
        b"glGetTexLevelParameteriv" => get_level_parameter as *const c_void,
        b"glGetActiveUniform" => get_active_uniform as *const c_void,
        b"glDrawBuffers" => set_draw_buffers as *const c_void,
        b"glNamedFramebufferDrawBuffers" => set_named_draw_buffers as *const c_void,
        _ => return None,
    })
}

/// # Safety
/// As for `glGetIntegerv`: `values` must have space for all the values of `name`.
unsafe extern "system" fn get_integers(name: u32, values: *mut i32) {
    let is_cacheable = name == glow::MAX_CLIP_DISTANCES;
    // SAFETY: the caller vouches for `values`, and the installed function is that of the current context.
    unsafe {
        if let Some(count) = MAX_CLIP_DISTANCES.get().filter(|_| is_cacheable) {
            values.write(count);
        } else if let Some(query_driver) = DRIVER_FUNCTIONS.get().get_integers {
            query_driver(name, values);
            if is_cacheable {
                MAX_CLIP_DISTANCES.set(Some(values.read()));
            }
        }
    }
}

/// A hidden extension keeps its index, with an empty name.
unsafe extern "system" fn get_indexed_string(name: u32, index: u32) -> *const u8 {
    static VISIBLE_EXTENSIONS: LazyLock<Option<String>> = LazyLock::new(|| std::env::var(EXTENSIONS_VARIABLE).ok());
    // SAFETY: the installed function is that of the current context.
    let string = DRIVER_FUNCTIONS.get().get_indexed_string.map_or(std::ptr::null(), |get| unsafe { get(name, index) });
    if let Some(visible_extensions) = VISIBLE_EXTENSIONS.as_deref()
        && name == glow::EXTENSIONS
        && !string.is_null()
    {
        // SAFETY: the driver returns a static, terminated string.
        let extension = unsafe { CStr::from_ptr(string.cast()) }.to_bytes();
        if !visible_extensions.split([',', ' ', '\n']).any(|visible| visible.as_bytes() == extension) {
            return c"".as_ptr().cast();
        }
    }
    string
}

/// # Safety
/// As for `glGetTexLevelParameteriv`: `value` must be valid for a write.
unsafe extern "system" fn get_level_parameter(target: u32, level: i32, name: u32, value: *mut i32) {
    let target = if target == glow::TEXTURE_CUBE_MAP { glow::TEXTURE_CUBE_MAP_POSITIVE_X } else { target };
    if let Some(query_driver) = DRIVER_FUNCTIONS.get().get_level_parameter {
        // SAFETY: the caller vouches for `value`, and the installed function is that of the current context.
        unsafe { query_driver(target, level, name, value) }
    }
}

/// Reports an array with one active element as a plain uniform, without the subscript in its name.
///
/// # Safety
/// As for `glGetActiveUniform`, except that no pointer may be null.
unsafe extern "system" fn get_active_uniform(
    program: u32,
    index: u32,
    capacity: i32,
    length: *mut i32,
    size: *mut i32,
    ty: *mut u32,
    name: *mut u8,
) {
    let Some(query_driver) = DRIVER_FUNCTIONS.get().get_active_uniform else { return };
    // SAFETY: the caller vouches for the pointers, and the driver has written `length` bytes of the name.
    unsafe {
        query_driver(program, index, capacity, length, size, ty, name);
        let base_name = std::slice::from_raw_parts(name, length.read() as usize).strip_suffix(b"[0]");
        if let Some(base_length) = base_name.map(<[u8]>::len).filter(|_| size.read() == 1) {
            length.write(base_length as i32);
            name.add(base_length).write(0);
        }
    }
}

/// # Safety
/// As for `glDrawBuffers`: `buffers` must have `count` elements.
unsafe extern "system" fn set_draw_buffers(count: i32, buffers: *const u32) {
    let Some(draw_buffers) = DRIVER_FUNCTIONS.get().draw_buffers else { return };
    // SAFETY: the caller vouches for `buffers`, and the installed function is that of the current context.
    unsafe {
        if count == 0 {
            draw_buffers(1, &glow::NONE);
            disable_read_buffer(query_integer(glow::DRAW_FRAMEBUFFER_BINDING));
        } else {
            draw_buffers(count, buffers);
        }
    }
}

/// # Safety
/// As for `glNamedFramebufferDrawBuffers`: `buffers` must have `count` elements.
unsafe extern "system" fn set_named_draw_buffers(framebuffer: u32, count: i32, buffers: *const u32) {
    let Some(named_draw_buffers) = DRIVER_FUNCTIONS.get().named_draw_buffers else { return };
    // SAFETY: the caller vouches for `buffers`, and the installed function is that of the current context.
    unsafe { named_draw_buffers(framebuffer, count, buffers) };
    if count == 0 {
        disable_read_buffer(framebuffer);
    }
}

fn query_integer(name: u32) -> u32 {
    let mut object = 0;
    // SAFETY: callers pass only names that have one value.
    unsafe { get_integers(name, &raw mut object) };
    object.cast_unsigned()
}

fn disable_read_buffer(framebuffer: u32) {
    let DriverFunctions { bind_framebuffer: Some(bind), read_buffer: Some(read_buffer), .. } = DRIVER_FUNCTIONS.get()
    else {
        return;
    };
    let previous_framebuffer = query_integer(glow::READ_FRAMEBUFFER_BINDING);
    // SAFETY: the functions are those of the current context, and the binding that glium caches is restored.
    unsafe {
        bind(glow::READ_FRAMEBUFFER, framebuffer);
        read_buffer(glow::NONE);
        bind(glow::READ_FRAMEBUFFER, previous_framebuffer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_clip_distance_limit_is_cached() {
        thread_local!(static QUERY_COUNT: Cell<i32> = const { Cell::new(0) });
        unsafe extern "system" fn count_query(_: u32, values: *mut i32) {
            QUERY_COUNT.set(QUERY_COUNT.get() + 1);
            // SAFETY: the test passes a pointer to one integer.
            unsafe { values.write(QUERY_COUNT.get()) };
        }
        DriverFunctions { get_integers: Some(count_query), ..DriverFunctions::default() }.install();
        let names = [glow::MAX_CLIP_DISTANCES, glow::MAX_CLIP_DISTANCES, glow::MAX_SAMPLES, glow::MAX_SAMPLES];
        assert_eq!(names.map(query_integer), [1, 1, 2, 3]);
    }
}
