//! `--render`, in a real Chromium.

use std::{collections::HashSet, fs, sync::Mutex, time::Duration};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::json;

use crate::support::{Cluster, Living, Proxy, Reply, Site, User, wait_until};

fn app(script: &str) -> Reply {
    Reply::html(format!("<!doctype html><body><div id=app></div><script>{script}</script>"))
}

fn with_browser() -> User {
    User::new().with_browser()
}

#[test]
fn an_app_with_its_own_routes_gives_links_fields_text_and_downloads() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/robots.txt" => Reply::text("User-agent: *\nDisallow: /private"),
        "/app.js" => Reply::of(
            "text/javascript",
            "if (location.pathname == '/') history.replaceState(null, '', '/shop/');
             if (location.pathname == '/shop/away') location = '/private';
             fetch('/api?' + location.pathname).then(answer => answer.json()).then(name => {
                 document.title = name;
                 app.innerHTML = `<h1>${name}</h1><a href=item>i</a><a href=away>a</a><img src=/cover.png>`;
             })",
        ),
        "/cover.png" => Reply::of("image/png", b"\x89PNG"),
        "/sitemap.xml" => Reply::status(404),
        path => match path.strip_prefix("/api?") {
            Some(route) => Reply::of("application/json", format!("\"Caf\u{e9} {route}\"")),
            None => Reply::html(
                "<!doctype html><head></head><noscript>Enable JavaScript</noscript><div id=app></div><script src=/app.js></script>",
            ),
        },
    });
    let user = with_browser();
    let crawled =
        user.ok(&format!("crawl {} --name x --render --field h=h1 --with text --download images", site.url("/")));
    assert_eq!(crawled.paths(), ["/", "/cover.png", "/shop/away", "/shop/item"]);
    let item = crawled.record(&site.url("/shop/item"));
    assert_eq!([&item["title"], &item["fields"]["h"]], ["Caf\u{e9} /shop/item"; 2]);
    assert!(
        item["text"].as_str().is_some_and(|text| text.contains("/shop/item") && !text.contains("Enable")),
        "{item}"
    );
    let count = |path: &str| site.fetched().iter().filter(|fetched| *fetched == path).count();
    assert_eq!(["/", "/shop/item", "/cover.png", "/private"].map(count), [1, 1, 1, 0]);
    assert_eq!(user.ok(&format!("why x {} --json", site.url("/private"))).json()["reason"], "robots");
    assert_eq!(user.ok("extract x --field a=a").record(&site.url("/shop/item"))["fields"]["a"], "i");
}

#[test]
fn rules_scroll_click_and_wait_within_their_caps() {
    let add = "const add = () => app.insertAdjacentHTML('beforeend', '<p style=height:2000px>row</p>');";
    let site = Site::of([
        ("/", Reply::links(["/scroll", "/more", "/late", "/never", "/plain"])),
        (
            "/scroll",
            app(&format!(
                "{add} add(); onscroll = () => innerHeight + scrollY > app.offsetHeight - 99 && setTimeout(add, 20)"
            )),
        ),
        (
            "/more",
            app(&format!("{add} add(); document.body.appendChild(document.createElement('button')).onclick = add")),
        ),
        ("/late", app(&format!("{add} let ticks = 0; setInterval(() => ++ticks == 30 && add(), 100)"))),
        ("/never", app("")),
        ("/plain", app(&format!("{add} add()"))),
    ]);
    let user = with_browser();
    let rules = "[[rule]]\nmatch = '/scroll'\nscroll = 3\n[[rule]]\nmatch = '/more'\nclick = 'button'\nmax_clicks = 2\n[[rule]]\nmatch = ['/late', '/never']\nwait_for = 'p'";
    user.write(
        "p.toml",
        format!("timeout = 10\nper_domain = 4\nfields = {{ rows = {{ css = 'p', all = true }} }}\n{rules}"),
    );
    let crawled = user.ok(&format!("crawl {} --project p.toml", site.url("/")));
    let rows = |path| crawled.record(&site.url(path))["fields"]["rows"].as_array().map_or(0, Vec::len);
    assert_eq!(["/scroll", "/more", "/late", "/plain"].map(rows), [4, 3, 1, 0]);
    assert!(crawled.record(&site.url("/never"))["error"].as_str().unwrap().starts_with("render: "));
}

#[test]
fn the_automatic_mode_renders_only_shells_and_a_shell_is_never_taken_for_unchanged() {
    let prose = "<p>A page with enough of its own to say, whatever its scripts may add to it.</p><script>fetch('/ran')</script>";
    let shell = app("fetch('/price').then(answer => answer.text()).then(price => app.textContent = price)");
    let site =
        Living::of([("/", Reply::links(["/prose", "/shell"])), ("/prose", Reply::html(prose)), ("/shell", shell)]);
    let (user, crawl) = (with_browser(), format!("crawl {} --name x --render=auto --field price=#app", site.url("/")));
    site.put("/price", Reply::text("5"));
    assert_eq!(user.ok(&crawl).record(&site.url("/shell"))["fields"]["price"], "5");
    assert_eq!(site.answers(), ["/ 200", "/price 200", "/prose 200", "/shell 200"]);
    site.put("/price", Reply::text("6"));
    assert_eq!(user.ok(&crawl).changes(), ["/ unchanged", "/prose unchanged", "/shell changed"]);
    assert_eq!(site.answers(), ["/ 304", "/price 200", "/prose 304", "/shell 200"]);
    assert_eq!(
        user.ok(&format!("{crawl} --max-age 1h --with text")).record(&site.url("/shell"))["fields"]["price"],
        "6"
    );
    assert_eq!(site.answers(), [""; 0]);
}

#[test]
fn a_page_reaches_no_server_that_no_seed_names() {
    let other = Site::serve(|_| Reply::text("secret").header("Access-Control-Allow-Origin", "*"));
    let target = other.url("/x");
    let script = format!(
        "const url = '{target}', named = url.replace('127.0.0.1', 'localhost');
         app.innerHTML = `<iframe src=${{url}}></iframe><img src=${{url}}><link rel=stylesheet href=${{url}}><object data=${{url}}></object>`;
         navigator.sendBeacon(url); new EventSource(url); open(url);
         new Worker(URL.createObjectURL(new Blob([`fetch('${{url}}')`])));
         const socket = new Promise(done => Object.assign(new WebSocket(url.replace('http', 'ws')), {{ onerror: done, onopen: done }}));
         const tries = [url, named, '/bounce'].map(url => fetch(url).then(() => 'open', () => 'shut'));
         Promise.all([...tries, socket]).then(ends => document.body.append(Object.assign(document.createElement('h1'), {{ textContent: ends.slice(0, 3) }})))"
    );
    let site = Site::of([("/", app(&script)), ("/bounce", Reply::redirect(302, &target))]);
    let (user, crawl) =
        (with_browser(), format!("crawl {} --follow none --wait-for h1 --screenshot --field h=h1", site.url("/")));
    assert_eq!(user.ok(&crawl).records()[0]["fields"]["h"], "shut,shut,shut");
    assert_eq!(other.hits().len(), 0);
    let allowed = user.ok(&format!("{crawl} --allow-private 127.0.0.1 --header 'X-Key: secret'"));
    assert_eq!(allowed.records()[0]["fields"]["h"], "open,open,open");
    assert!(other.hits().iter().any(|hit| hit.header("upgrade") == Some("websocket")));
    assert!(other.hits().iter().all(|hit| hit.header("x-key").is_none()));
}

#[test]
fn the_browser_has_the_crawls_cookies_headers_certificates_and_proxy() {
    let (site, certificate) = Site::serve_tls("site.test", |hit| match hit.path.as_str() {
        "/" => app("document.cookie = 'by=script'; fetch('/api').then(() => app.innerHTML = '<a href=/next>n</a>')")
            .header("Set-Cookie", "by-page=1"),
        "/api" => Reply::text("ok").header("Set-Cookie", "by-api=1; HttpOnly"),
        "/next" => app("app.textContent = document.cookie"),
        _ => Reply::status(404),
    });
    let (user, proxy) = (with_browser(), Proxy::start(false));
    user.write("ca.pem", certificate);
    let crawl = format!(
        "crawl https://site.test:{}/ --render --delay 0 --retries 0 --resolve site.test=127.0.0.1 --field c=#app",
        site.port
    );
    user.run(&crawl).expect(1, "tls: ");
    let crawled = user.ok(&format!(
        "{crawl} --ca-file ca.pem --header 'X-Key: k' --user-agent probe --proxy 127.0.0.1:{}",
        proxy.port
    ));
    assert!(!proxy.targets().is_empty());
    let hit = |path: &str| site.hits().into_iter().find(|hit| hit.path == path).unwrap();
    let cookies = |path| crate::support::sorted(hit(path).header("cookie").unwrap().split("; ").map(String::from));
    assert_eq!([hit("/api").header("x-key"), hit("/api").header("user-agent")], [Some("k"), Some("probe")]);
    assert_eq!(cookies("/api"), ["by-page=1", "by=script"]);
    assert_eq!(cookies("/next"), ["by-api=1", "by-page=1", "by=script"]);
    assert!(!crawled.records()[1]["fields"]["c"].as_str().unwrap().contains("by-api"));
}

#[test]
fn a_page_script_gives_fields_and_a_screenshot_is_kept() {
    let (site, user) = (Site::of([("/", app("window.state = { items: 3 }"))]), with_browser());
    user.write("s.js", "return { items: await Promise.resolve(state.items) }");
    user.ok(&format!("crawl {} --name x --page-script s.js --screenshot -o out.csv -o site/", site.url("/")));
    assert!(user.read("out.csv").lines().next().unwrap().contains(",items,") && user.read("out.csv").contains(",3,"));
    assert!(fs::read(user.path(&format!("site/127.0.0.1_{}/index.png", site.port))).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(user.ok("extract x").records()[0]["fields"], json!({"items": 3}));
    user.write("s.js", "throw new Error('no luck')");
    user.run(&format!("crawl {} --page-script s.js", site.url("/"))).expect(1, "no luck");
}

#[test]
fn a_mistyped_selector_or_page_script_is_named() {
    let (site, user) = (Site::of([("/", app("app.innerHTML = '<p lang=en>yes</p>'"))]), with_browser());
    user.write("s.js", "const a = 1;\nreturn a +* 2;\n");
    let crawl = format!("crawl {} --name x --fresh --field p=p", site.url("/"));
    user.run(&format!("{crawl} --wait-for p:frist-child")).expect(1, "cannot wait for \"p:frist-child\"");
    user.run(&format!("{crawl} --page-script s.js")).expect(1, "malformed at line 2: SyntaxError");
    // Chromium closes the bracket by itself.
    assert_eq!(user.ok(&format!("{crawl} --wait-for 'p[lang'")).record(&site.url("/"))["fields"]["p"], "yes");
}

/// The living processes that have this in their command line.
fn processes_with(mark: &str) -> Vec<Pid> {
    let is_marked = |pid: &i32| {
        fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|line| String::from_utf8_lossy(&line).contains(mark))
    };
    let pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.filter(is_marked).map(Pid::from_raw).collect()
}

#[test]
fn a_hung_page_fails_alone_a_crashed_browser_loses_nothing_and_none_outlives_the_crawl() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/" => Reply::links(["/hung", "/slow", "/last"]),
        "/hung" => app("for (;;);"),
        "/slow" => app("fetch('/api').then(() => app.textContent = 'done')"),
        "/api" => Reply::text("").after_ms(1000),
        "/last" => app("app.textContent = 'done'"),
        _ => Reply::status(404),
    });
    let mut user = with_browser();
    // Its profile is then in the user's folder, which tells this Chromium from the other tests'.
    let folder = user.path("").display().to_string();
    user.environment.push(("TMPDIR", folder.clone()));
    let line = format!("crawl {} --render --timeout 8s --field text=#app", site.url("/"));
    let crawl = user.start(&line);
    wait_until("a page is in the browser", || site.fetched().contains(&"/api".into()));
    let browser = processes_with(&folder);
    assert!(!browser.is_empty());
    browser.into_iter().for_each(|pid| _ = kill(pid, Signal::SIGKILL));
    let crawled = crawl.wait().expect(0, "render: 1");
    assert_eq!(["/slow", "/last"].map(|path| crawled.record(&site.url(path))["fields"]["text"].clone()), ["done"; 2]);
    wait_until("the browser has ended", || processes_with(&folder).is_empty());

    let (hung, mut crawl) = (site.fetched().len() + 2, user.start(&line));
    wait_until("it hangs again", || site.fetched().len() >= hung);
    std::thread::sleep(Duration::from_secs(1));
    assert!(!processes_with(&folder).is_empty());
    crawl.kill();
    wait_until("the browser has ended", || processes_with(&folder).is_empty());
}

#[test]
fn on_a_cluster_pages_wait_for_a_worker_that_has_a_browser() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/" => Reply::links((0..6).map(|n| format!("/{n}"))),
        _ => app("app.textContent = localStorage.mark ?? 'clean'; localStorage.mark = location.search"),
    });
    let mut cluster = Cluster::start(1);
    cluster.user.run(&format!("inspect {} --render", site.url("/"))).expect(2, "--chromium");
    let crawl =
        cluster.user.start(&format!("crawl {} --name x --render --per-domain 4 --field text=#app", site.url("/")));
    wait_until("status says so", || {
        cluster.user.run("status x").stdout.contains("waiting for a worker that has a browser")
    });
    assert_eq!(cluster.user.ok(&format!("crawl {} --name plain", site.url("/"))).records().len(), 7);
    cluster.user = cluster.user.with_browser();
    let _worker = cluster.user.start_worker("");
    crawl.wait().expect(0, "rendered            7");
    for name in ["a", "b"] {
        let crawled =
            cluster.user.ok(&format!("crawl {}?{name} --render --follow none --field text=#app", site.url("/0")));
        assert_eq!(crawled.records()[0]["fields"]["text"], "clean");
    }
}

#[test]
fn routes_in_fragments_are_pages_only_in_a_crawl_that_renders() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/" => app(
            "app.innerHTML = `<h1>at ${location.hash}</h1><a href=#/a></a><a href='#!/b?c=/d'></a><a href=#top></a><a href=#/></a>`",
        ),
        _ => Reply::status(404),
    });
    let (user, seed) = (with_browser(), site.url("/#/start/here"));
    let crawled = user.ok(&format!("crawl '{seed}' --name x --render=auto --field h=h1"));
    assert_eq!(crawled.paths(), ["/#!/b?c=/d", "/#/a", "/#/start/here"]);
    assert_eq!(crawled.record(&site.url("/#/a"))["fields"]["h"], "at #/a");
    assert_eq!(user.ok(&format!("why x '{seed}' --json")).json()["state"], "fetched");
    assert_eq!(user.ok(&format!("crawl '{seed}' --name y")).paths(), ["/"]);
    assert_eq!(user.ok(&format!("why y '{}' --json", site.url("/#top"))).json()["state"], "fetched");
}

#[test]
fn a_page_is_read_as_a_visitor_sees_it() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/" => Reply::links(["/fallback", "/slot", "/reload", "/form"]),
        "/fallback" => {
            Reply::html("<meta charset=latin1><body><noscript><h1>no</h1><a href=/plain></a></noscript><h1>yes</h1>")
        }
        "/slot" => {
            app("app.textContent = 'es'; app.attachShadow({mode: 'open'}).innerHTML = '<h1>y<slot></slot></h1>'")
        }
        "/reload" if hit.header("cookie").is_some() => Reply::html("<h1>yes</h1>"),
        "/reload" => app("document.cookie = 'ok=1; path=/reload'; location.reload()"),
        "/form" => {
            app("app.innerHTML = '<h1>yes</h1><form method=post action=/posted></form>'; document.forms[0].submit()")
        }
        _ => Reply::status(404),
    });
    let user = with_browser();
    user.write("title.js", "({ path: location.pathname });\n");
    let crawled = user.ok(&format!("crawl {} --name x --page-script title.js --field h=h1", site.url("/")));
    assert_eq!(crawled.paths(), ["/", "/fallback", "/form", "/reload", "/slot"]);
    for path in &crawled.paths()[1..] {
        assert_eq!(crawled.record(&site.url(path))["fields"], json!({"h": "yes", "path": path}));
    }
    assert!(
        user.ok(&format!("get x {}", site.url("/fallback"))).stdout.contains("<head><meta charset=\"utf-8\"></head>")
    );
}

#[test]
fn a_page_whose_own_request_fails_is_retried_and_never_a_success_while_empty() {
    let load = |request: &str| {
        format!(
            "fetch({request}).then(answer => answer.ok && app.append(Object.assign(new Option, {{ text: 'yes' }})))"
        )
    };
    let asked = Mutex::new(HashSet::new());
    let site = Site::serve(move |hit| match hit.path.as_str() {
        "/" => Reply::links(["/gets", "/posts", "/empty", "/full", "/menu"]),
        "/gets" => app(&load("'/flaky/get'")),
        "/posts" => app(&load("'/flaky/post', { method: 'POST' }")),
        "/empty" => app(&load("'/down?key=hunter'")),
        "/menu" => app(&format!("app.innerHTML = '<nav><a href=/full>Full</a></nav>'; {}", load("'/down'"))),
        "/full" => app(&format!("app.textContent = 'Little'; {}", load("'/down?key=hunter'"))),
        path if path.starts_with("/flaky") && !asked.lock().unwrap().insert(path.to_owned()) => Reply::text(""),
        _ => Reply::status(503),
    });
    let crawled = with_browser().ok(&format!(
        "crawl {} --render=auto --retries 1 --ignore-robots --follow links --field got=option",
        site.url("/")
    ));
    let record = |path| crawled.record(&site.url(path));
    assert_eq!(["/gets", "/posts"].map(|path| record(path)["fields"]["got"].clone()), ["yes"; 2]);
    let count = |path: &str| site.fetched().iter().filter(|fetched| *fetched == path).count();
    assert_eq!(["/gets", "/posts", "/flaky/post", "/empty", "/full"].map(count), [1, 2, 2, 2, 1]);
    let error =
        format!("protocol: the page stayed empty, without 127.0.0.1:{}/down: 503 Service Unavailable", site.port);
    assert_eq!(record("/empty")["error"], error);
    assert_eq!(["/full", "/menu"].map(|path| record(path)["status"].clone()), [200; 2]);
    assert!(crawled.stderr.contains("/down: 503") && !crawled.stderr.contains("hunter"), "{}", crawled.stderr);
}

#[test]
fn scrolling_goes_on_past_the_timeout_and_beside_a_ticker() {
    let site = Site::of([(
        "/",
        app("const add = () => app.children.length < 15 && app.insertAdjacentHTML('beforeend', '<p style=height:2000px>');
             add(); setInterval(() => {}, 1000);
             new IntersectionObserver(([end]) => end.isIntersecting && setTimeout(add, 500)).observe(document.body.appendChild(document.createElement('hr')))"),
    )]);
    let user = with_browser();
    user.write("count.js", "return app.children.length");
    let crawled = user.ok(&format!("crawl {} --scroll 30 --timeout 8s --page-script count.js", site.url("/")));
    assert_eq!(crawled.records()[0]["fields"]["result"], 15);
}
