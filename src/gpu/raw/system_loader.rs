//! Finds the OpenGL functions of a context that the embedding program created. glium does not share its own.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use libloading::Library;

type GetCurrentContext = unsafe extern "system" fn() -> *const c_void;
type GetProcAddress = unsafe extern "system" fn(name: *const c_char) -> *const c_void;

/// An interface between OpenGL and a window system.
struct PlatformApi {
    library: &'static str,
    get_current_context: &'static CStr,
    /// `None` if the library exports every function.
    get_proc_address: Option<&'static CStr>,
}

impl PlatformApi {
    const fn from_egl_library(library: &'static str) -> Self {
        Self { library, get_current_context: c"eglGetCurrentContext", get_proc_address: Some(c"eglGetProcAddress") }
    }
}

const PLATFORM_APIS: &[PlatformApi] = if cfg!(windows) {
    &[
        PlatformApi {
            library: "opengl32.dll",
            get_current_context: c"wglGetCurrentContext",
            get_proc_address: Some(c"wglGetProcAddress"),
        },
        PlatformApi::from_egl_library("libEGL.dll"),
    ]
} else if cfg!(target_vendor = "apple") {
    &[PlatformApi {
        library: "/System/Library/Frameworks/OpenGL.framework/OpenGL",
        get_current_context: c"CGLGetCurrentContext",
        get_proc_address: None,
    }]
} else {
    &[
        PlatformApi::from_egl_library("libEGL.so.1"),
        PlatformApi {
            library: "libGL.so.1",
            get_current_context: c"glXGetCurrentContext",
            get_proc_address: Some(c"glXGetProcAddressARB"),
        },
    ]
};

/// The library of one platform API. It is never unloaded, so its functions stay valid.
pub(super) struct SystemLoader {
    library: Library,
    get_current_context: GetCurrentContext,
    get_proc_address: Option<GetProcAddress>,
}

impl SystemLoader {
    fn open(api: &PlatformApi) -> Option<Self> {
        // SAFETY: these are the system's OpenGL libraries, whose specifications give the functions these signatures.
        unsafe {
            let library = Library::new(api.library).ok()?;
            let get_current_context = *library.get(api.get_current_context).ok()?;
            let get_proc_address = api.get_proc_address.map(|name| library.get(name).map(|symbol| *symbol));
            Some(Self { get_current_context, get_proc_address: get_proc_address.transpose().ok()?, library })
        }
    }

    /// Returns the loader of the API that has a current context on this thread.
    pub fn find_current() -> Option<&'static Self> {
        static LOADERS: [OnceLock<Option<SystemLoader>>; PLATFORM_APIS.len()] = [const { OnceLock::new() }; _];
        let cells = LOADERS.iter().zip(PLATFORM_APIS);
        let mut loaders = cells.filter_map(|(cell, api)| cell.get_or_init(|| Self::open(api)).as_ref());
        // SAFETY: the function has no preconditions.
        loaders.find(|loader| unsafe { !(loader.get_current_context)().is_null() })
    }

    /// Returns the function `name` of the current context, or null.
    pub fn load_function(&self, name: &CStr) -> *const c_void {
        // SAFETY: `name` is terminated, and the symbol is read only as an address.
        unsafe {
            let address = self.get_proc_address.map(|get_proc_address| get_proc_address(name.as_ptr()));
            // WGL has no address for the functions of OpenGL 1.1, and some drivers report that as -1 to 3.
            address
                .filter(|address| !(-1..=3).contains(&address.addr().cast_signed()))
                .unwrap_or_else(|| self.library.get(name).map_or(std::ptr::null(), |symbol| *symbol))
        }
    }
}
