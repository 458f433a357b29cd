//! Steps in JavaScript.

/// A step in JavaScript.
pub struct Script;

impl Script {
    /// Loads a module.
    pub fn compile(name: &str, _source: &str, _args: &serde_json::Value) -> Result<Script, String> {
        Err(format!("{name}: this build cannot run scripts"))
    }
}

impl crate::Step for Script {}
