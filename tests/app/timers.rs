//! Timers, and moving the pointer.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ailurus::prelude::*;

use crate::create_test_app;

type CallLog = Rc<RefCell<String>>;

fn create_callback(log: &CallLog, letter: char) -> impl FnMut(&mut App) -> Result<()> + use<> {
    let log = log.clone();
    move |_| {
        log.borrow_mut().push(letter);
        Ok(())
    }
}

#[test]
fn timers_run_in_deadline_order_and_repeat_without_drift() {
    let mut app = App::new("");
    let log = CallLog::default();
    app.call_after(0.3, create_callback(&log, 'b'));
    app.call_after(0.2, create_callback(&log, 'a'));
    let cancelled_timer = app.call_after(0.1, create_callback(&log, 'x'));
    app.cancel_timer(cancelled_timer);
    app.step(0.5);
    assert_eq!(log.take(), "ab");

    app.call_every(0.25, create_callback(&log, 'r'));
    (0..100).for_each(|_| app.step(0.1));
    assert_eq!(log.take().len(), 40);
    app.step(1e30);
    assert_eq!(log.take(), "r", "a late timer runs once");
}

#[test]
fn late_timer_waits_a_whole_period_before_it_repeats() {
    let mut app = App::new("");
    let log = CallLog::default();
    app.call_every(1.0, create_callback(&log, 'r'));
    let call_counts = [5.5, 0.25, 0.5, 0.25].map(|seconds| {
        app.step(seconds);
        log.take().len()
    });
    assert_eq!(call_counts, [1, 0, 0, 1]);
}

#[test]
fn timer_can_cancel_itself_and_start_one_that_runs_in_the_next_step() {
    let mut app = App::new("");
    let log = CallLog::default();
    let own_id = Rc::new(Cell::new(None));
    let (shared_id, shared_log) = (own_id.clone(), log.clone());
    own_id.set(Some(app.call_every(0.0, move |app| {
        app.cancel_timer(shared_id.get().unwrap());
        app.call_after(0.0, create_callback(&shared_log, 'a'));
        Ok(())
    })));
    app.step(0.1);
    assert_eq!(*log.borrow(), "");
    (0..3).for_each(|_| app.step(0.1));
    assert_eq!((log.take(), Rc::strong_count(&log)), ("a".into(), 1));
}

#[test]
fn odd_delays_run_at_once_or_never_and_errors_are_returned() -> Result<()> {
    let mut app = create_test_app([4, 4]);
    let log = CallLog::default();
    for (seconds, letter) in [(f32::NAN, 'n'), (-1.0, 'm'), (f32::INFINITY, 'i'), (f32::MAX, 'x')] {
        app.call_after(seconds, create_callback(&log, letter));
    }
    app.call_after(0.0, |app| app.loader.load_texture("missing.png").map(drop));
    app.step(1.0);
    assert_eq!(log.take(), "nm");
    assert!(matches!(app.render_frame(), Err(Error::NotFound { .. })));
    app.render_frame()
}

#[test]
fn moving_the_pointer_is_not_mouse_motion() {
    let mut app = create_test_app([100, 50]);
    app.input.push(Event::PointerMoved(Vec2::new(10.0, 10.0)));
    app.move_pointer([50.0, 500.0]);
    app.move_pointer([f32::NAN, 0.0]);
    assert_eq!(app.input.pointer(), Some(Vec2::new(50.0, 49.0)));
    app.input.push(Event::PointerMoved(Vec2::new(53.0, 45.0)));
    assert_eq!(app.input.mouse_delta(), Vec2::new(3.0, -4.0));
}
