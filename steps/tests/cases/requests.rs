use trawlnet_steps::{Request, Step, StepError};

use crate::{assert_starts, compile, script};

fn run(body: &str) -> Result<Request, StepError> {
    let mut request = Request::new("https://shop.example/a/b".parse().unwrap());
    request.headers.insert("x-old", "1".parse().unwrap());
    request.data = Some(r#"{"n":1}"#.into());
    let script = compile(&format!("export function request(request) {{\n{body}\n}}")).unwrap();
    assert!(script.has_request_hook() && !script.has_page_hook());
    script.request(&mut request).map(|()| request)
}

#[test]
fn a_request_is_changed() {
    let request = run("request.url = 'c?n=' + request.data.n++; request.method = 'post'; request.body = { q: 1 };
        request.headers['X-New'] = request.headers['X-Old'] + 1; delete request.headers['X-OLD']");
    let request = request.unwrap();
    assert_eq!((request.url.as_str(), request.method.as_str()), ("https://shop.example/a/c?n=1", "POST"));
    assert_eq!(format!("{:?}", request.headers), r#"{"content-type": "application/json", "x-new": "11"}"#);
    assert_eq!((request.body.unwrap(), request.data.unwrap()), (r#"{"q":1}"#.into(), r#"{"n":2}"#.into()));
}

#[test]
fn a_request_is_dropped() {
    assert!(run("request.drop()").unwrap().is_dropped && !run("").unwrap().is_dropped);
    assert!(!script("").has_request_hook());
}

#[test]
fn what_cannot_be_sent_is_refused_at_its_line() {
    for (body, message) in [
        ("request.url = 'ftp://shop.example/'", "cannot request"),
        ("request.url = undefined", "request.url must be"),
        ("request.method = 'GET /'", "cannot use the method"),
        ("request.headers.a = 'b\\r\\nc: d'", "the header a has a control character"),
        ("request.headers = { 'a b': 1 }", "cannot name a header"),
        ("request.headers['Content-Length'] = 1", "the header content-length follows"),
    ] {
        assert_starts(&run(body).unwrap_err().to_string(), &format!("step.js:2: TypeError: {message}"));
    }
}
