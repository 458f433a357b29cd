use std::io::{Read, Seek};

use trawlnet_steps::Step;

use crate::{assert_starts, compile, failure, html, page_of, run, script};

/// The body fails an HTML page although it catches all, and the page after it works.
#[track_caller]
fn assert_stopped(body: &str, message: &str) {
    let script =
        script(&format!("if (page.contentType !== 'text/html') return page.drop();\ntry {{ {body} }} catch {{}}"));
    assert_starts(&failure(&script), &format!("step.js:3: {message}"));
    let mut next = page_of("text/plain", "");
    script.page(&mut next).unwrap();
    assert!(next.is_dropped);
}

macro_rules! stopped {
    ($($name:ident: $body:literal => $message:expr,)*) => {$(
        #[test]
        fn $name() {
            assert_stopped($body, $message);
        }
    )*};
}

const TIME: &str = "the step ran for more than 2 s";
const MEMORY: &str = "the step needs more than 128 MiB";
const STACK: &str = "the step's calls are nested too deeply";

stopped! {
    a_loop: "for (;;) try { while (true) {} } catch {}" => TIME,
    a_regular_expression: "/(a+)+$/.test('a'.repeat(50) + '!')" => TIME,
    a_loop_of_promises: "const again = () => { Promise.resolve().then(again) }; again()" => TIME,
    a_loop_that_awaits: "return (async () => { for (;;) try { await page.status } catch {} })()" => TIME,
    loops_in_promises: "for (;;) new Promise(() => { for (;;); })" => TIME,
    a_loop_of_slow_built_ins: "const text = 'a'.repeat(1e7); while (!text.includes('ab'));" => TIME,
    large_values: "const all = []; for (;;) all.push(new ArrayBuffer(1e7))" => MEMORY,
    a_recursion: "(function again() { again() })()" => STACK,
    an_async_recursion: "(async function again() { await again() })()" => STACK,
    nested_json: "JSON.parse('['.repeat(1e6))" => STACK,
    output: "page.emit({ text: 'a'.repeat(34e6) })" => "the step's output is more than 32 MiB",
}

#[test]
fn a_module_that_loops_is_refused() {
    assert_starts(
        &compile("export function page() {}\n\n// Count.\nlet n = 0;\nwhile (true) {}").unwrap_err(),
        &format!("step.js:5: {TIME}"),
    );
}

#[test]
fn a_heap_with_no_room_for_an_error_fails_at_the_hook() {
    let script = script("const most = new ArrayBuffer(130e6); try { for (let list; ; ) list = { list } } catch {}");
    assert_starts(&failure(&script), &format!("step.js:1: {MEMORY}"));
}

#[test]
fn a_built_in_that_fills_the_heap_is_stopped_although_it_frees_it_again() {
    let script = script("const most = new ArrayBuffer(125e6); try { JSON.parse(`[${'{},'.repeat(5e5)}0]`) } catch {}");
    assert_starts(&failure(&script), &format!("step.js:2: {MEMORY}"));
}

#[test]
fn added_urls_are_bounded() {
    let mut page = run("page.follow('https://a.example/')", html(""));
    page.added = vec![page.added[0].clone(); 100_000];
    let error = script("try { page.follow('https://b.example/') } catch {}").page(&mut page).unwrap_err();
    assert_starts(&error.to_string(), "step.js:2: the step adds more than 100000 URLs");
}

#[test]
fn the_log_is_bounded() {
    let (mut file, mut log) = (tempfile::tempfile().unwrap(), String::new());
    let subscriber = tracing_subscriber::fmt().with_writer(file.try_clone().unwrap()).finish();
    let step = "for (let n = 0; n < 100; n++) console.log('a\\nb', { n }, 'x'.repeat(1e4))";
    tracing::subscriber::with_default(subscriber, || run(step, html("")));
    file.rewind().unwrap();
    file.read_to_string(&mut log).unwrap();
    assert!(log.contains("step.js: a b {\"n\":0} xxx") && log.len() < 25_000, "{log}");
    assert_eq!(log.lines().count(), 21);
}
