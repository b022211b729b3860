//! Runs a program in a window on a private X server, and sends it real key and mouse events.
//!
//! It requires `Xvfb` and `xdotool`. There is no window manager, so a window is at the top left of the screen.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};

use ailurus::image::RgbaImage;
use tempfile::TempDir;

use super::polling::poll_until_some;

const SCREEN_SIZE: [u32; 2] = [640, 480];

/// Kills the child process on drop.
struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Screen {
    program: Option<ChildGuard>,
    _server: ChildGuard,
    display: String,
    window_id: String,
    /// Physical pixels per logical pixel, for the next program that is launched.
    pub scale_factor: u32,
    /// The program's working directory.
    pub working_directory: TempDir,
}

impl Screen {
    pub fn new() -> Self {
        let working_directory = tempfile::tempdir().unwrap();
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", "-screen", "0"]);
        server.arg(format!("{}x{}x24", SCREEN_SIZE[0], SCREEN_SIZE[1])).arg("-fbdir").arg(working_directory.path());
        let mut server =
            ChildGuard(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb must be installed"));
        let display_number = BufReader::new(server.0.stdout.take().unwrap())
            .lines()
            .next()
            .expect("Xvfb exited before printing its display number")
            .unwrap();
        Self {
            program: None,
            _server: server,
            display: format!(":{display_number}"),
            window_id: String::new(),
            scale_factor: 1,
            working_directory,
        }
    }

    /// Launches `program`, and gives the keyboard focus to its window, whose title contains `title`.
    pub fn launch_program(&mut self, program: &mut Command, title: &str) {
        program.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY").env_remove("AILURUS_SCREENSHOT");
        program.env("WINIT_X11_SCALE_FACTOR", self.scale_factor.to_string());
        self.program = Some(ChildGuard(program.current_dir(&self.working_directory).spawn().unwrap()));
        let find_window = || self.try_xdotool(&["search", "--onlyvisible", "--name", title]);
        self.window_id = poll_until_some(find_window).expect("timed out waiting for the window").trim().into();
        self.send_commands("windowfocus --sync WINDOW");
    }

    fn try_xdotool(&self, arguments: &[&str]) -> Option<String> {
        let output = Command::new("xdotool").args(arguments).env("DISPLAY", &self.display).output();
        let output = output.expect("xdotool must be installed");
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Runs xdotool `commands`, in which `WINDOW` is replaced with the id of the program's window.
    #[track_caller]
    pub fn send_commands(&self, commands: &str) {
        let commands = commands.replace("WINDOW", &self.window_id);
        assert!(self.try_xdotool(&commands.split(' ').collect::<Vec<_>>()).is_some(), "xdotool {commands}");
    }

    /// Returns the position of the pointer on the screen.
    pub fn get_pointer_position(&self) -> [u32; 2] {
        let output = self.try_xdotool(&["getmouselocation"]).unwrap();
        let mut coordinates = output.split([' ', ':']).filter_map(|word| word.parse().ok());
        [(); 2].map(|()| coordinates.next().unwrap())
    }

    /// Reads Xvfb's framebuffer, which is stored as BGRX at the end of a file.
    fn capture_screen(&self) -> RgbaImage {
        let file = std::fs::read(self.working_directory.path().join("Xvfb_screen0")).unwrap();
        let [width, height] = SCREEN_SIZE;
        let (bgrx_pixels, _) = file[file.len() - 4 * (width * height) as usize..].as_chunks();
        let rgba_bytes = bgrx_pixels.iter().flat_map(|&[blue, green, red, _]| [red, green, blue, 255]).collect();
        RgbaImage::from_raw(width, height, rgba_bytes).unwrap()
    }

    /// Waits until two consecutive screenshots are equal and satisfy `predicate`, and returns the screenshot.
    #[track_caller]
    pub fn wait_until(&self, description: &str, predicate: impl Fn(&RgbaImage) -> bool) -> RgbaImage {
        self.wait_for_frame(description, |image| predicate(image) && *image == self.capture_screen())
    }

    /// Waits until a screenshot satisfies `predicate`, even if the screen is still changing, and returns it.
    #[track_caller]
    pub fn wait_for_frame(&self, description: &str, predicate: impl Fn(&RgbaImage) -> bool) -> RgbaImage {
        let Some(image) = poll_until_some(|| Some(self.capture_screen()).filter(&predicate)) else {
            let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("{description}.png"));
            let save_result = self.capture_screen().save(&path);
            panic!("timed out waiting until {description}; see {} ({save_result:?})", path.display());
        };
        image
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        let program = &mut self.program.as_mut().expect("no program was launched").0;
        poll_until_some(|| program.try_wait().unwrap()).expect("timed out waiting for the program to exit")
    }
}
