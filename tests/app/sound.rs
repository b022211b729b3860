//! Sounds, mixed by kira's mock backend.

use ailurus::prelude::*;

use crate::common::assert_within;

fn create_silent_app() -> App {
    let mut app = App::new("");
    app.audio.disable_device();
    app
}

/// A sound of one second whose sample at each time is half that time.
fn create_ramp() -> Result<Sound> {
    Sound::from_fn(1.0, |time| 0.5 * time)
}

/// Steps `app`, and returns the last left and right samples.
fn mix_samples(app: &mut App, seconds: f32) -> [f32; 2] {
    app.step(seconds);
    *app.audio.copy_mixed_samples().last().unwrap()
}

/// Encodes a stereo WAV file of 16-bit samples.
fn encode_wav(sample_rate: u32, frames: &[[i16; 2]]) -> Vec<u8> {
    let data_length = 4 * frames.len() as u32;
    let format = [16, 1 | 2 << 16, sample_rate, 4 * sample_rate, 4 | 16 << 16].map(u32::to_le_bytes).concat();
    let samples: Vec<u8> = frames.as_flattened().iter().flat_map(|sample| sample.to_le_bytes()).collect();
    let [file_length, data_length] = [36 + data_length, data_length].map(u32::to_le_bytes);
    [b"RIFF", &file_length[..], b"WAVEfmt ", &format, b"data", &data_length, &samples].concat()
}

#[test]
fn sound_pauses_seeks_changes_rate_and_ends() -> Result<()> {
    let mut app = create_silent_app();
    let id = app.audio.play(&create_ramp()?);
    assert_within(mix_samples(&mut app, 0.2), [0.1; 2], 0.002);

    app.audio.pause(id);
    assert_eq!(mix_samples(&mut app, 0.2), [0.0; 2]);
    assert_within([app.audio.get_time(id).unwrap()], [0.2], 0.002);
    app.audio.seek(id, 0.5);
    assert_eq!((app.audio.get_time(id), app.audio.is_playing(id)), (Some(0.5), false));

    app.audio.set_play_rate(id, 2.0);
    app.audio.resume(id);
    assert_within(mix_samples(&mut app, 0.1), [0.35; 2], 0.002);
    app.audio.seek(id, 0.0);
    assert_within(mix_samples(&mut app, 0.1), [0.1; 2], 0.002);

    assert_eq!(mix_samples(&mut app, 0.5), [0.0; 2]);
    assert_eq!((app.audio.get_time(id), app.audio.is_playing(id)), (None, false));
    Ok(())
}

#[test]
fn copied_range_plays_its_samples_with_the_original_settings() -> Result<()> {
    let mut app = create_silent_app();
    let part = create_ramp()?.looped().with_volume(0.5).copy_range(0.5..=0.75)?;
    assert_eq!(part.duration(), 0.25);
    app.audio.play(&part);
    assert_within(mix_samples(&mut app, 0.1), [0.15; 2], 0.002);
    assert_within(mix_samples(&mut app, 0.25), [0.15; 2], 0.002);
    Ok(())
}

#[test]
fn copied_range_is_clamped_and_must_contain_a_sample() -> Result<()> {
    let ramp = create_ramp()?;
    assert_eq!(ramp.copy_range(-1.0..=0.5)?.duration(), 0.5);
    assert_eq!(ramp.copy_range(0.75..=f32::INFINITY)?.duration(), 0.25);
    for (start, end) in [(0.5, 0.5), (0.75, 0.25), (2.0, 3.0), (f32::NAN, 0.5), (0.5, f32::NAN)] {
        let message = ramp.copy_range(start..=end).unwrap_err().to_string();
        assert!(message.contains(&format!("`seconds` is {start}..={end}")), "{message}");
    }
    Ok(())
}

#[test]
fn loop_repeats_with_its_volume_and_balance_until_looping_is_disabled() -> Result<()> {
    let mut app = create_silent_app();
    let id = app.audio.play(&create_ramp()?.looped().with_volume(0.5));
    assert_within(mix_samples(&mut app, 1.4), [0.1; 2], 0.002);
    app.audio.set_volume(id, 2.0);
    app.audio.set_master_volume(0.25);
    assert_within(mix_samples(&mut app, 0.4), [0.2; 2], 0.002);
    app.audio.set_balance(id, 1.0);
    let [left, right] = mix_samples(&mut app, 0.1);
    assert!(left == 0.0 && right > 0.2);

    app.audio.set_looping(id, false);
    app.step(0.2);
    assert!(!app.audio.is_playing(id));
    Ok(())
}

#[test]
fn positioned_sound_follows_its_node_and_the_listener() -> Result<()> {
    let mut app = create_silent_app();
    let hum = Sound::from_fn(0.1, |_| 0.5)?.looped().with_range(5.0, 65.0);
    let node = app.scene.node(app.render).attach_new_node("bee").set_x(5.0).id();
    let id = app.audio.play_at(&app.scene, &hum, node);
    let [left, right] = mix_samples(&mut app, 0.05);
    assert!(right > 0.45 && left < 0.5 * right, "{left}, {right}");

    app.scene.node(app.camera).set_h(180.0).set_scale(3.0);
    assert_within(mix_samples(&mut app, 0.05), [right, left], 0.002);
    // A third of the range is 20 dB.
    app.scene.node(node).set_x(25.0);
    assert_within(mix_samples(&mut app, 0.05), [0.1 * right, 0.1 * left], 0.002);

    app.scene.node(node).remove_node();
    assert_eq!((mix_samples(&mut app, 0.05), app.audio.is_playing(id)), ([0.0; 2], false));
    let id = app.audio.play_at(&app.scene, &hum, node);
    assert!(!app.audio.is_playing(id));
    Ok(())
}

#[test]
fn files_are_found_and_decoded_and_invalid_ones_are_named() -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let file = encode_wav(8000, &[[8192, -16384]; 4000]);
    std::fs::write(directory.path().join("café bell.wav"), &file).unwrap();
    let mut app = create_silent_app();
    app.loader.add_search_path(directory.path());
    let sound = app.loader.load_sound("café bell")?;
    assert_eq!(sound.duration(), 0.5);
    app.audio.play(&sound);
    assert_within(mix_samples(&mut app, 0.1), [0.25, -0.5], 0.002);

    for bytes in [Vec::new(), file[..30].to_vec(), encode_wav(8000, &[]), encode_wav(0, &[[0; 2]])] {
        let message = Sound::from_bytes("bad.wav", bytes).unwrap_err().to_string();
        assert!(message.starts_with("cannot load the sound `bad.wav`: "), "{message}");
    }
    Ok(())
}

#[test]
fn file_that_declares_too_many_samples_is_rejected_before_decoding() {
    let mut file = encode_wav(8000, &[[0; 2]; 4000]);
    let data_length: u32 = 4 * ((1 << 27) + 1);
    file[4..8].copy_from_slice(&(36 + data_length).to_le_bytes());
    file[40..44].copy_from_slice(&data_length.to_le_bytes());
    assert_eq!(
        Sound::from_bytes("long.wav", file).unwrap_err().to_string(),
        "cannot load the sound `long.wav`: it has 134217729 samples per channel; the limit is 134217728"
    );
}

#[test]
fn odd_values_neither_panic_nor_reach_the_output() -> Result<()> {
    assert!(Sound::from_fn(0.1, |_| f32::NAN).is_err() && Sound::from_samples(0, [0.0]).is_err());
    let sound = create_ramp()?.looped();
    for value in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -1.0, -0.0] {
        assert!(Sound::from_fn(value, |_| 0.0).is_err());
        let mut app = create_silent_app();
        let node = app.scene.node(app.render).attach_new_node("source").id();
        let id = app.audio.play_at(&app.scene, &sound.clone().with_range(value, value), node);
        app.scene.node(node).set_x(value);
        app.audio.set_master_volume(value);
        app.audio.fade_volume(id, value, value);
        app.audio.set_play_rate(id, value);
        app.audio.set_balance(id, value);
        app.audio.seek(id, value);
        app.step(0.02);
        assert!(app.audio.copy_mixed_samples().as_flattened().iter().all(|sample| sample.is_finite()), "{value}");
        app.audio.fade_out(id, value);
    }
    Ok(())
}

#[test]
fn sounds_beyond_the_limit_are_skipped_and_ended_ones_free_their_capacity() -> Result<()> {
    let mut app = create_silent_app();
    let click = Sound::from_fn(0.002, |_| 0.001)?;
    for _ in 0..3 {
        let ids: Vec<_> = (0..300).map(|_| app.audio.play_at(&app.scene, &click, app.render)).collect();
        assert_eq!(ids.iter().filter(|&&id| app.audio.is_playing(id)).count(), 256);
        (0..3).for_each(|_| app.step(0.005));
    }
    Ok(())
}
