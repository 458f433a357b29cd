//! One test, on SQLite in one process and on a PostgreSQL cluster.

use rusqlite::types::Value;
use trawlnet_testkit::Postgres;

use super::{Cluster, User};

/// The test also gets a way to query the store, which gives a line for each row, with `|` between columns.
pub fn on_both_stores(test: impl Fn(&User, &dyn Fn(&str) -> String)) {
    let mut user = User::new();
    user.environment.push(("TRAWLNET_DB", "store.db".into()));
    test(&user, &|sql| query_sqlite(&user, sql));
    println!("on a cluster");
    let cluster = Cluster::start(2);
    test(&cluster.user, &|sql| {
        Postgres::shared().sql(&cluster.db, &format!("SET search_path = trawlnet; {sql}")).unwrap()
    });
}

fn query_sqlite(user: &User, sql: &str) -> String {
    let connection = rusqlite::Connection::open(user.path("store.db")).unwrap();
    let mut statement = connection.prepare(sql).unwrap();
    let (width, cell) = (statement.column_count(), |value| match value {
        Value::Text(text) => text,
        Value::Integer(number) => number.to_string(),
        _ => String::new(),
    });
    let lines =
        statement.query_map([], |row| Ok(Vec::from_iter((0..width).map(|at| cell(row.get_unwrap(at)))).join("|")));
    lines.unwrap().map(Result::unwrap).collect::<Vec<_>>().join("\n")
}
