// Asks the coordinator every two seconds, and carries out the buttons.

/** Longer than the coordinator waits for its database, which it then says itself. */
const PATIENCE_MS = 6000;
const part = id => document.getElementById(id);
/** The crawl that is on the screen, which is the one that the buttons act on. */
let shown;
let timer, asking;

async function call(method, path, query, signal) {
  const token = sessionStorage.getItem("token");
  const headers = { "x-trawlnet": "1", ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { method, headers, signal }).catch(() => {
    throw new Error("no answer: the crawl has ended, or the coordinator is down. This is the last that was heard");
  });
  if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), { status: response.status });
  return response.json();
}

function warn(id, message) {
  part(id).hidden = !message;
  part(id).textContent = message ? `${message[0].toUpperCase()}${message.slice(1)}.` : "";
}

function turnTo(screen) {
  for (const id of ["login", "welcome", "crawl"]) part(id).hidden = id !== screen;
}

function render(overview) {
  const { crawl } = overview;
  const isOther = crawl?.name !== shown;
  if (isOther) show("answer");
  shown = crawl?.name;
  document.title = crawl ? `${crawl.name}: ${crawl.state} · trawlnet` : "trawlnet";
  warn("trouble", !overview.is_leading && "this coordinator is standing by, or waiting for its database. The one that leads shows more");
  turnTo(crawl ? "crawl" : "welcome");
  part("nothing").textContent = overview.crawls.length ? "There is no such crawl" : "No crawls yet";
  part("first-command").textContent = `trawlnet crawl https://docs.example/ --coordinator ${location.origin}`;
  part("pause").hidden = crawl?.state !== "running";
  part("resume").hidden = crawl?.state !== "paused";
  part("cancel").hidden = !["running", "paused", "interrupted"].includes(crawl?.state);
  showAll(overview);
  // The first is in view already, and scrolling lays the page out.
  if (isOther) document.querySelector("a + [aria-current]")?.scrollIntoView({ block: "nearest" });
}

async function refresh() {
  clearTimeout(timer);
  asking?.abort();
  const { signal } = (asking = new AbortController());
  try {
    const named = new URLSearchParams(`name=${location.hash.slice(1)}`).get("name");
    const patience = AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]);
    render(await call("GET", "overview", { crawl: named || shown || "" }, patience));
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401 || (error.status === 403 && sessionStorage.getItem("token"))) {
      part("login-answer").textContent = sessionStorage.getItem("token") ? "That is not the operators' token." : "";
      sessionStorage.removeItem("token");
      turnTo("login");
      return part("token").focus();
    }
    warn("trouble", error.message);
  }
  if (!document.hidden) timer = setTimeout(refresh, 2000);
}

function onClick(id, act) {
  part(id).addEventListener("click", async () => {
    part(id).disabled = true;
    warn("refusal");
    await act().catch(error => warn("refusal", error.message));
    part(id).disabled = false;
    refresh();
  });
}

function onSubmit(id, act) {
  part(id).addEventListener("submit", event => {
    event.preventDefault();
    act();
  });
}

const change = (action, crawl = shown) => call("POST", "change", { crawl, action });
let doomed;

onClick("pause", () => change("pause"));
onClick("resume", () => change("resume"));
onClick("cancel", async () => {
  doomed = shown;
  part("confirm").showModal();
});
onClick("keep", async () => part("confirm").close());
onClick("confirm-cancel", async () => {
  part("confirm").close();
  await change("cancel", doomed);
});
onClick("download", async () => {
  const ticket = await call("POST", "export", { crawl: shown, format: part("format").value });
  h("a", { href: `download?ticket=${ticket}`, download: "" }).click();
});
onSubmit("why", async () => {
  const asked = call("GET", "why", { crawl: shown, url: part("url").value });
  show("answer", await asked.then(answer, error => h("p.bad", {}, error.message)));
});
onSubmit("login", () => {
  // No header can hold other characters, and so no token does.
  sessionStorage.setItem("token", part("token").value.trim().replace(/[^ -~]/g, "?"));
  part("login").reset();
  refresh();
});
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
