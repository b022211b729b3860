//! Replays one Shadertoy or FancyMenu case. `README.md` gives the format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ailurus::asset::TextureKind;
use ailurus::effects::ToyId;
use ailurus::effects::toy::{Channel, ChannelFilter, Code, Feed, KeyAction, Mode, Placement, Profile, Tab, Toy};
use ailurus::image::RgbaImage;
use ailurus::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

/// The keys of a case with their values in one frame.
#[derive(Deserialize)]
struct Case {
    size: [u32; 2],
    clear: [f32; 3],
    panel: Option<[f32; 7]>,
    export: Option<PathBuf>,
    routing: BTreeMap<String, Vec<Route>>,
    resources: Vec<Option<Resource>>,
    profile: String,
    mode: String,
    placement: String,
    area: Option<[f32; 4]>,
    gui_scale: f32,
    opacity: f32,
    blend: bool,
    time_scale: f32,
    freeze: bool,
    input: bool,
    mouse_hold: bool,
    variables: BTreeMap<String, String>,
    clock: String,
    frames: u64,
    dt: f32,
    error: Option<String>,
    events: Vec<Vec<Value>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Route {
    Plain(String),
    Sampled { from: String, filter: Option<String>, wrap: Option<String>, vflip: Option<bool> },
}

#[derive(Deserialize, PartialEq, Clone)]
#[serde(untagged)]
enum Resource {
    Image(PathBuf),
    Cube([PathBuf; 6]),
}

fn create_default_keys() -> Value {
    json!({
        "profile": "fancymenu", "clear": [20, 40, 60], "frames": 1, "dt": 0.125, "mode": "auto",
        "placement": "background", "gui_scale": 1, "opacity": 1, "blend": true, "time_scale": 1, "freeze": false,
        "input": true, "mouse_hold": false, "clock": "2000-01-01T00:00:00+00:00",
        "routing": {}, "resources": [], "variables": {}, "events": [],
    })
}

fn parse_option<T: Copy>(name: &str, options: &[(&str, T)]) -> Result<T> {
    let matching_option = options.iter().find(|option| option.0 == name);
    matching_option.map(|option| option.1).ok_or_else(|| Error::Invalid(format!("`{name}` is not known")))
}

struct Replay<'a> {
    path: &'a Path,
    app: App,
    toy: ToyId,
    panel: NodeId,
    /// Loaded once, so that a route stays the same from frame to frame.
    textures: Vec<(Resource, Texture)>,
    variables: Vec<String>,
}

pub fn render_case(path: &Path, case_json: Value, batching: bool) -> Result<RgbaImage> {
    let mut keys = create_default_keys();
    for (key, value) in case_json.as_object().into_iter().flatten() {
        keys[key] = value.clone();
    }
    let parse_case = |keys: &Value| Case::deserialize(keys).map_err(|cause| Error::io(path, cause));
    let initial_case = parse_case(&keys)?;
    let mut replay = Replay::new(path, &initial_case, batching)?;

    let mut last_error = None;
    for frame in 0..initial_case.frames {
        for event in initial_case.events.iter().filter(|event| event[0] == frame) {
            match (event[1].as_str(), event[2].as_str()) {
                (Some("set"), Some(key)) => keys[key] = event[3].clone(),
                _ => replay.push_event(event, parse_case(&keys)?.gui_scale)?,
            }
        }
        let case = parse_case(&keys)?;
        replay.apply_case(&case, &keys)?;
        replay.app.step(case.dt);
        last_error = replay.app.render_frame().err().or(last_error);
    }
    match (last_error, initial_case.error) {
        (Some(error), Some(pass)) if error.to_string().starts_with(&pass) => replay.app.last_picture(),
        (Some(error), _) => Err(error),
        (None, Some(pass)) => Err(Error::io(path, format!("an error in {pass} was expected"))),
        (None, None) => replay.app.last_picture(),
    }
}

impl<'a> Replay<'a> {
    fn new(path: &'a Path, case: &Case, batching: bool) -> Result<Self> {
        let mut app = App::new("toy");
        app.settings.batching = batching;
        let profile =
            parse_option(&case.profile, &[("fancymenu", Profile::FancyMenu), ("shadertoy", Profile::Shadertoy)])?;
        let toy = match &case.export {
            Some(file) => {
                let export = app.loader.load_code(path.with_file_name(file))?;
                Toy::from_export(&app.loader, &export, path.with_file_name("assets"))?
            }
            None => Toy::new(profile, &Code::from_text("blank", "")),
        };
        let toy = app.effects.add_toy(toy);
        let panel = app.scene.node(app.render).attach(&Mesh::card(1.0, 1.0)).id();
        Ok(Self { path, app, toy, panel, textures: Vec::new(), variables: Vec::new() })
    }

    fn push_event(&mut self, event: &[Value], gui_scale: f32) -> Result<()> {
        let get_float = |index: usize| event.get(2 + index).and_then(Value::as_f64).unwrap_or_default();
        let vector = Vec2::new(get_float(0) as f32, get_float(1) as f32);
        let get_int = |index| get_float(index) as i32;
        let buttons = [MouseButton::Left, MouseButton::Right, MouseButton::Middle, MouseButton::Back];
        let button = buttons.get(get_int(0) as usize).copied().unwrap_or(MouseButton::Other(get_int(0) as u16));
        let input = &mut self.app.input;
        let host = &mut self.app.effects.host;
        match event[1].as_str().unwrap_or_default() {
            "move" => input.push(Event::PointerMoved(vector * gui_scale)),
            "press" => input.push(Event::ButtonDown(button)),
            "release" => input.push(Event::ButtonUp(button)),
            "scroll" => input.push(Event::Wheel(vector)),
            "key" => {
                let action = [KeyAction::Release, KeyAction::Press, KeyAction::Repeat][get_int(3) as usize];
                host.push_key(get_int(0), get_int(1), get_int(2), action);
            }
            "char" => host.push_character(char::from_u32(get_int(0) as u32).unwrap_or_default(), get_int(1)),
            other => return Err(Error::io(self.path, format!("`{other}` is not a kind of event"))),
        }
        Ok(())
    }

    fn apply_case(&mut self, case: &Case, keys: &Value) -> Result<()> {
        self.set_scene(case);
        if case.export.is_none() {
            self.set_sources(case, keys)?;
        }
        let host = &mut self.app.effects.host;
        host.stop_date_at(&case.clock)?;
        for name in self.variables.iter().filter(|name| !case.variables.contains_key(*name)) {
            host.remove_variable(name);
        }
        for (name, text) in &case.variables {
            host.set_variable(name, text);
        }
        self.variables = case.variables.keys().cloned().collect();

        let modes = [("auto", Mode::Auto), ("shadertoy", Mode::Shadertoy), ("direct", Mode::Direct)];
        let placements =
            [("background", Placement::Background), ("element", Placement::Element), ("overlay", Placement::Overlay)];
        self.app.effects[self.toy]
            .set_mode(parse_option(&case.mode, &modes)?)
            .set_placement(parse_option(&case.placement, &placements)?)
            .set_area(case.area)
            .set_gui_scale(case.gui_scale)
            .set_opacity(case.opacity)
            .set_blend(case.blend)
            .set_time_scale(case.time_scale)
            .set_frozen(case.freeze)
            .set_input(case.input)
            .set_mouse_hold(case.mouse_hold);
        Ok(())
    }

    fn set_scene(&mut self, case: &Case) {
        let app = &mut self.app;
        let [window_width, window_height] = case.size.map(|extent| extent as f32);
        app.settings.size = case.size;
        app.set_background_color(case.clear.map(|channel| channel / 255.0));
        app.scene
            .node(app.camera)
            .set_pos([window_width / 2.0, -10.0, -window_height / 2.0])
            .set_lens(Lens::orthographic(window_width, window_height));
        let mut panel = app.scene.node(self.panel);
        match case.panel {
            Some([x, y, width, height, color @ ..]) => (panel.show())
                .set_pos([x + width / 2.0, 0.0, -y - height / 2.0])
                .set_scale([width, 1.0, height])
                .set_color(color.map(|channel| channel / 255.0)),
            None => panel.hide(),
        };
    }

    fn set_sources(&mut self, case: &Case, keys: &Value) -> Result<()> {
        let loader = self.app.loader.clone();
        let path = self.path;
        let load_code = |key: &str| {
            let file = keys[key].as_str().filter(|file| !file.is_empty());
            file.map(|file| loader.load_code(path.with_file_name(file))).transpose()
        };
        self.app.effects[self.toy].set_common(load_code("common")?.as_ref());
        for (tab, key) in Tab::ALL.into_iter().zip(["buffer_a", "buffer_b", "buffer_c", "buffer_d", "cube_a", "image"])
        {
            self.app.effects[self.toy].set_source(tab, load_code(key)?.as_ref());
            for index in 0..4 {
                let route = case.routing.get(key).and_then(|routes| routes.get(index));
                let channel = route.map_or(Ok(Channel::default()), |route| self.create_channel(case, route))?;
                self.app.effects[self.toy].set_channel(tab, index, channel);
            }
        }
        Ok(())
    }

    fn create_channel(&mut self, case: &Case, route: &Route) -> Result<Channel> {
        Ok(match route {
            Route::Plain(from) => self.create_feed(case, from)?.into(),
            Route::Sampled { from, filter, wrap, vflip } => Channel {
                feed: self.create_feed(case, from)?,
                filter: filter.as_deref().and_then(ChannelFilter::from_name),
                wrap: wrap.as_ref().map(|wrap| if wrap == "repeat" { Wrap::Repeat } else { Wrap::Clamp }),
                vflip: *vflip,
                srgb: false,
            },
        })
    }

    fn create_feed(&mut self, case: &Case, feed_name: &str) -> Result<Feed> {
        let Some(index) = feed_name.strip_prefix("resource").and_then(|index| index.parse::<usize>().ok()) else {
            let parse_named_feed =
                || parse_option(feed_name, &[("none", &Feed::None), ("keyboard", &Feed::Keyboard)]).cloned();
            return Tab::from_name(feed_name).map_or_else(parse_named_feed, |tab| Ok(Feed::Buffer(tab)));
        };
        let Some(Some(resource)) = case.resources.get(index) else { return Ok(Feed::None) };
        if let Some((_, texture)) = self.textures.iter().find(|cache_entry| cache_entry.0 == *resource) {
            return Ok(Feed::Texture(texture.clone()));
        }
        let read_file =
            |file: &PathBuf| std::fs::read(self.path.with_file_name(file)).map_err(|cause| Error::io(file, cause));
        let texture = match resource {
            Resource::Image(file) => self.app.loader.texture_from_bytes(file, &read_file(file)?)?,
            Resource::Cube(files) => {
                let faces = files.iter().map(read_file).collect::<Result<Vec<_>>>()?;
                self.app.loader.pages_from_bytes(&files[0], TextureKind::Cube, &faces)?
            }
        };
        self.textures.push((resource.clone(), texture.clone()));
        Ok(Feed::Texture(texture))
    }
}
