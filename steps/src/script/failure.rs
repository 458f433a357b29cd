//! From what a script throws to one line with its file and line.

use rquickjs::atom::PredefinedAtom;
use rquickjs::function::This;
use rquickjs::{ArrayBuffer, Coerced, Ctx, Function, Object, Value};

use super::budget::Halt;
use super::host::Host;

/// The file that our own JavaScript has in a stack.
pub const PRELUDE_FILE: &str = "<trawlnet>";
const MESSAGE_CHARACTERS: usize = 1000;
/// A heap without this many bytes to spare is full.
const ROOM: usize = 256 << 10;

/// A failure without its file.
pub struct Failure {
    pub line: Option<u32>,
    pub message: String,
}

impl Failure {
    pub fn new(message: impl ToString) -> Failure {
        Failure { line: None, message: message.to_string() }
    }

    pub fn of(ctx: &Ctx<'_>, error: rquickjs::Error) -> Failure {
        match error {
            rquickjs::Error::Exception => Failure::thrown(ctx.catch()),
            rquickjs::Error::WouldBlock => Failure::new("the step awaits what never comes; there are no timers or I/O"),
            rquickjs::Error::InvalidString(_) => Failure::new("the file has a NUL character; save it as UTF-8"),
            other => Failure::new(other),
        }
    }

    fn thrown(value: Value<'_>) -> Failure {
        let stack = value.as_exception().and_then(|error| error.stack());
        let line = stack.and_then(|stack| stack.rsplit(':').next()?.parse().ok());
        let text = match value.is_object() && !value.is_error() {
            true => value.ctx().json_stringify(&value).ok().flatten(),
            false => value.get().ok().map(|Coerced(text)| text),
        };
        let text = text.and_then(|text: rquickjs::String| text.to_string_lossy().ok());
        let text = text.unwrap_or_else(|| value.type_name().into());
        Failure { line, message: if value.is_error() { text } else { format!("uncaught {text}") } }
    }
}

/// Becomes `Error.prepareStackTrace`, the one place to learn of a thrown value that is no error, and of a full stack
/// or heap before the script can catch it.
pub fn tracer<'js>(host: Host, file: String) -> impl Fn(Value<'js>, Value<'js>) -> Option<String> {
    move |thrown, sites| {
        let (halt, line) = (halt_of(&thrown, &sites), line_in(&file, &sites));
        let budget = &mut host.state().budget;
        halt.into_iter().for_each(|halt| budget.stop(halt));
        if budget.halt.is_none() || budget.line.is_none() {
            budget.line = line;
        }
        // Given no text, as on a full stack, QuickJS asks again from the caller's frame.
        line.map(|line| format!("    at {file}:{line}"))
    }
}

/// The limit that made QuickJS throw this. A script may throw the like itself.
fn halt_of<'js>(thrown: &Value<'js>, sites: &Value<'js>) -> Option<Halt> {
    // QuickJS throws null when it has no room even for an error. A built-in, which the prelude calls, has by now
    // freed what it had made.
    if thrown.is_null() {
        let is_full = ArrayBuffer::new_copy(thrown.ctx().clone(), vec![0_u8; ROOM]).is_err();
        let is_from_built_in = || each(sites).next().is_some_and(|site| is_in(PRELUDE_FILE, &site));
        return (is_full || is_from_built_in()).then_some(Halt::Memory);
    }
    let error = thrown.as_exception()?;
    let halt = match error.message()?.as_str() {
        "Maximum call stack size exceeded" => Halt::Stack,
        "out of memory" | "out of memory in regexp execution" | "string too long" => Halt::Memory,
        _ => return None,
    };
    let name = error.get::<_, String>(PredefinedAtom::Name);
    matches!(name.as_deref(), Ok("InternalError" | "RangeError") | Err(_)).then_some(halt)
}

fn line_in(file: &str, sites: &Value<'_>) -> Option<u32> {
    ask(&each(sites).find(|site| is_in(file, site))?, "getLineNumber")?.get().ok()
}

/// The innermost call comes first.
fn each<'js>(sites: &Value<'js>) -> impl Iterator<Item = Object<'js>> {
    sites.as_array().into_iter().flat_map(|sites| sites.iter().flatten())
}

fn is_in(file: &str, site: &Object<'_>) -> bool {
    ask(site, "getFileName").and_then(|name| name.get::<String>().ok()).is_some_and(|name| name == file)
}

fn ask<'js>(site: &Object<'js>, method: &str) -> Option<Value<'js>> {
    site.get::<_, Function>(method).ok()?.call((This(site.clone()),)).ok()
}

/// QuickJS puts a jump back to a loop's start at the last statement before it that can throw. If a loop comes next
/// after that line, this is its line.
pub fn line_of_loop(source: &str, line: u32) -> u32 {
    for (number, text) in (1..).zip(source.lines()).skip_while(|&(number, _)| number < line) {
        let words = || text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
        let is_comment = text.trim_start().starts_with(['/', '*']);
        if !is_comment && words().any(|word| matches!(word, "while" | "for" | "do")) {
            return number;
        }
        let cannot_throw = text.trim().is_empty() || matches!(words().next(), Some("let" | "const" | "var" | "try"));
        if number > line && !is_comment && !cannot_throw {
            break;
        }
    }
    line
}

/// Crawled text may be in it, and must not pass for another line of a log or steer a terminal.
pub fn one_line(text: &str) -> String {
    let mut characters = text.chars().map(|character| if character.is_control() { ' ' } else { character });
    let line = String::from_iter(characters.by_ref().take(MESSAGE_CHARACTERS));
    if characters.next().is_some() { line + "…" } else { line }
}
