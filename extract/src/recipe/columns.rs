//! The columns that a recipe's fields make, and the mistakes that show only in a whole recipe.

use super::{Fields, Recipe};

/// A field's name and type, which is the same wherever the name is used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub is_number: bool,
    pub is_list: bool,
    /// It is a key of a page's fields. Carried fields are.
    pub is_of_pages: bool,
    pub is_of_rows: bool,
}

impl Recipe {
    /// Every field once, in order of first mention.
    pub fn columns(&self) -> Result<Vec<Column>, String> {
        let mut columns = Vec::new();
        add(&mut columns, &self.fields, false)?;
        for (number, rule) in (1..).zip(&self.rule) {
            let in_rule = |mistake| format!("rule {number}: {mistake}");
            if rule.rows.is_some() && rule.fields.is_empty() {
                return Err(in_rule("`rows` needs `fields` to take from each row".to_owned()));
            }
            add(&mut columns, &rule.fields, rule.rows.is_some()).map_err(in_rule)?;
            if let Some(carry) = &rule.carry {
                if carry.fields.is_empty() {
                    return Err(in_rule("`carry` needs `fields` to carry; to only follow links, use `follow`".into()));
                }
                add(&mut columns, &carry.fields, false).map_err(in_rule)?;
            }
        }
        Ok(columns)
    }
}

fn add(columns: &mut Vec<Column>, fields: &Fields, is_of_rows: bool) -> Result<(), String> {
    for (name, field) in fields {
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(format!("a field cannot be named {name:?}; give it a name such as \"price\""));
        }
        let (is_number, is_list) = (field.0.is_number(), field.0.all);
        let new = Column { name: name.clone(), is_number, is_list, is_of_pages: !is_of_rows, is_of_rows };
        match columns.iter_mut().find(|column| column.name == *name) {
            None => columns.push(new),
            Some(old) if old.kind() == new.kind() => {
                old.is_of_pages |= new.is_of_pages;
                old.is_of_rows |= new.is_of_rows;
            }
            Some(old) => {
                let (old, new) = (old.kind(), new.kind());
                return Err(format!(
                    "the field {name:?} is {new} here but {old} before; give both the same `type` and `all`, or rename one"
                ));
            }
        }
    }
    Ok(())
}

impl Column {
    fn kind(&self) -> &'static str {
        match (self.is_list, self.is_number) {
            (false, false) => "text",
            (false, true) => "a number",
            (true, false) => "a list of texts",
            (true, true) => "a list of numbers",
        }
    }
}
