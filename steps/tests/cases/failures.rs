use trawlnet_steps::{Step, StepError};

use crate::{assert_starts, compile, failure, html, run, script};

#[test]
fn a_bad_module_is_refused() {
    for (source, start) in [
        ("\r\nexport function page( {\r\n", "step.js:3: SyntaxError"),
        ("\nlet = ;\n", "step.js:2: SyntaxError"),
        ("\n\nnull.x;\nexport function page() {}", "step.js:3: TypeError"),
        ("\nimport x from './util.js';\nexport function page() {}", "step.js:2: a step cannot import"),
        ("export default function page() {}", "step.js:1: TypeError: the step exports neither"),
        ("", "step.js:1: TypeError: the step exports neither"),
        ("export const page = 1", "step.js:1: TypeError: the export \"page\" must be a function"),
        ("export function* page() {}", "step.js:1: TypeError: \"page\" must not be a generator"),
        ("await new Promise(() => {})", "step.js:1: the step awaits what never comes"),
    ] {
        assert_starts(&compile(source).unwrap_err(), start);
    }
}

#[test]
fn an_exception_has_its_file_and_line() {
    for (body, start) in [
        ("\npage.first('h2').text", "step.js:3: TypeError: cannot read property 'text' of null"),
        ("throw new RangeError('two\\nlines')", "step.js:2: RangeError: two lines"),
        ("\nthrow 'text'", "step.js:3: uncaught text"),
        ("\nthrow { code: 1 }", "step.js:3: uncaught {\"code\":1}"),
        ("\nthrow null", "step.js:3: uncaught null"),
        ("[2, 1].sort(() => {\nthrow null })", "step.js:3: uncaught null"),
        ("Promise.reject(null)", "step.js:1: uncaught null"),
        ("throw new Error('out of memory')", "step.js:2: Error: out of memory"),
        ("throw new TypeError('string too long')", "step.js:2: TypeError: string too long"),
        ("page.json()", "step.js:2: SyntaxError"),
        ("page.css('a[')", "step.js:2: TypeError: cannot use the selector \"a[\""),
        ("page.follow('/a', { id: 1 })", "step.js:2: TypeError: follow has no option \"id\""),
        ("page.field = {}", "step.js:2: TypeError"),
        ("return (async () => { await 0;\nnull.x })()", "step.js:3: TypeError"),
        ("(async () => { await 0;\nnull.x })()", "step.js:3: TypeError"),
        ("return import('fs')", "step.js:1: ReferenceError: could not load module"),
        ("return new Promise(() => {})", "step.js:1: the step awaits what never comes"),
        ("page.fields.self = page.fields", "step.js:1: TypeError: circular"),
        ("let a = []; for (let n = 0; n < 100; n++) a = [a]; page.emit(a)", "step.js:2: TypeError: a value is nested"),
        ("page.follow('/a', { data: 'x'.repeat(1e5) })", "step.js:2: TypeError: a URL's data is longer"),
        ("const h = page.first('h1'); page.body = ''; h.text", "step.js:2: TypeError: this element is of a body"),
    ] {
        assert_starts(&failure(&script(body)), start);
    }
}

#[test]
fn a_script_may_catch_its_own_null() {
    assert!(run("try { throw null } catch { page.drop() }", html("")).is_dropped);
}

#[test]
fn what_is_kept_from_an_earlier_page_throws() {
    for (kept, used) in [("page", "body"), ("page", "fields"), ("page", "drop()"), ("page.first('h1')", "text")] {
        let script = script(&format!("globalThis.kept ??= {kept}; kept.{used}"));
        script.page(&mut html("<h1>First</h1>")).unwrap();
        assert_starts(&failure(&script), "step.js:2: TypeError: this belongs to an earlier call");
    }
}

#[test]
fn a_page_too_complex_is_not_the_scripts_fault() {
    let mut page = html(&"<p>x".repeat(1_000_001));
    assert!(matches!(script("try { page.css('p') } catch {}").page(&mut page), Err(StepError::TooComplex(_))));
}
