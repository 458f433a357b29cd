//! Runs JavaScript in a tab, and has Chromium judge the user's selectors and page script.

use std::sync::Mutex;

use hashlink::LruCache;
use serde_json::{Value, json};

use crate::{RenderError, Result, Visit, cdp::text, tab::Target};

const MAX_CAUSE_CHARACTERS: usize = 300;
const MAX_CHECKED_PLANS: usize = 64;

pub struct Thrown {
    pub cause: String,
    /// The first is 1.
    line: usize,
}

pub async fn evaluate(target: &Target, mut params: Value) -> Result<Result<Value, Thrown>> {
    params["awaitPromise"] = true.into();
    params["returnByValue"] = true.into();
    let mut reply = target.call("Runtime.evaluate", params).await?;
    let Some(details) = reply.get("exceptionDetails") else { return Ok(Ok(reply["result"]["value"].take())) };
    let thrown = &details["exception"];
    let cause = thrown["description"].as_str().or(thrown["value"].as_str()).unwrap_or(text(&details["text"]));
    let lines = Vec::from_iter(cause.lines().take(2).map(str::trim).filter(|line| !line.contains("<anonymous>")));
    Ok(Err(Thrown {
        cause: lines.join(" ").chars().take(MAX_CAUSE_CHARACTERS).collect(),
        line: details["lineNumber"].as_u64().unwrap_or_default() as usize + 1,
    }))
}

/// A visit's selectors and page script.
type Plan = [Option<String>; 3];

/// A session's plans that have passed, each with its page script as a function.
pub struct Checked(Mutex<LruCache<Plan, Option<String>>>);

impl Default for Checked {
    fn default() -> Self {
        Self(LruCache::new(MAX_CHECKED_PLANS).into())
    }
}

impl Checked {
    /// The tab must still be blank, so that no page has a say in the verdict.
    pub async fn function_for(&self, target: &Target, visit: &Visit) -> Result<Option<String>> {
        let plan = [&visit.wait_for, &visit.click, &visit.script].map(Clone::clone);
        if let Some(function) = self.0.lock().unwrap().get(&plan) {
            return Ok(function.clone());
        }
        let function = check(target, visit).await?;
        self.0.lock().unwrap().insert(plan, function.clone());
        Ok(function)
    }
}

async fn check(target: &Target, visit: &Visit) -> Result<Option<String>> {
    let attempt = |code: &str| evaluate(target, json!({ "expression": format!("void ({code})") }));
    for (selector, purpose) in [(&visit.wait_for, "wait for"), (&visit.click, "click")] {
        if let Some(selector) = selector.as_deref().map(Value::from)
            && attempt(&format!("document.querySelector({selector})")).await?.is_err()
        {
            return Err(RenderError::Script(format!("cannot {purpose} {selector}; write a CSS selector")));
        }
    }
    let Some(script) = &visit.script else { return Ok(None) };
    for expression in [script.trim_end().trim_end_matches(';')].into_iter().chain(before_last_comments(script)) {
        let function = format!("async () => ({expression}\n)");
        if attempt(&function).await?.is_ok() {
            return Ok(Some(function));
        }
    }
    let as_body = format!("async () => {{ {script}\n}}");
    let Err(Thrown { cause, line }) = attempt(&as_body).await? else { return Ok(Some(as_body)) };
    // What the script leaves open is noticed on the line that we add.
    let line = line.min(script.lines().count());
    Err(RenderError::Script(format!("the page script is malformed at line {line}: {cause}")))
}

/// Up to a semicolon that only comments follow.
fn before_last_comments(script: &str) -> Option<&str> {
    let only_comments = |mut rest: &str| loop {
        rest = match rest.trim_start().split_at_checked(2) {
            Some(("//", comment)) => comment.split_once('\n').map_or("", |(_, after)| after),
            Some(("/*", comment)) => comment.split_once("*/").map_or("", |(_, after)| after),
            _ => return rest.trim().is_empty(),
        }
    };
    script.match_indices(';').find(|&(at, _)| only_comments(&script[at + 1..])).map(|(at, _)| &script[..at])
}
