// Each part of the page, from the coordinator's answers.

const TONES = { running: "good", finished: "calm", crawled: "calm", paused: "warn", interrupted: "warn", cancelled: "dim" };
const LIMIT_TONES = { no_workers: "bad", no_browser: "bad", database: "warn", workers: "warn", retries: "warn" };

const toneOf = status => (status == null || status >= 500 ? "bad" : status >= 400 ? "warn" : status >= 300 ? "calm" : "good");
const done = crawl => (["finished", "crawled"].includes(crawl.state) ? 1 : crawl.records / (crawl.records + crawl.remaining || 1));
const bar = (share, tone = "accent") => h(`span.bar.${tone}`, { share });
const pill = (text, tone) => h(`span.pill.${tone}`, {}, text);
const or = (rows, nothing) => (rows.length ? rows : h("p.dim", {}, nothing));
const sentence = text => `${text[0].toUpperCase()}${text.slice(1)}.`;

function showAll({ version, is_leading, crawls, workers, crawl }) {
  const ifKnown = nothing => (is_leading ? nothing : "Only the leader knows");
  show("version", version);
  show("crawls", crawls.map(each => entry(each, each.name === crawl?.name)));
  if (!crawl) return;
  const started = `${day(crawl.started_at)}, ${clock(crawl.started_at).slice(0, 5)}`;
  show("heading", h("h1", {}, h("span", {}, crawl.name), pill(crawl.state, TONES[crawl.state])), h("p.dim", {}, `Run ${crawl.run}, started ${started}`));
  show("limit", limit(crawl));
  show("figures", figures(crawl));
  show("chart", chart(crawl.history));
  show("statuses", or(tally(crawl.statuses, toneOf), "No answers yet"));
  show("errors", or(tally(crawl.errors, () => "bad"), "None"));
  show("skips", or(tally(crawl.skips, () => "dim"), "None"));
  const fastest = crawl.busiest[0]?.per_second;
  show("busiest", or(crawl.busiest.map(each => line(each.domain, bar(each.per_second / fastest), `${rate(each.per_second)}/s`)), ifKnown("None at work")));
  show("throttled", or(crawl.throttled.map(each => h("div.pair", {}, name(each.domain), h("span.dim", {}, each.pace))), ifKnown("No site has asked for a slower pace")));
  show("workers", or(workers.map(worker), ifKnown("None connected")));
  show("pages", or(crawl.pages.map(page), "None yet"));
}

function entry(crawl, isChosen) {
  const link = { href: `#${encodeURIComponent(crawl.name)}`, "aria-current": isChosen ? "page" : null };
  const words = h("span.pair", {}, h(`span.${TONES[crawl.state]}`, {}, crawl.state), h("span.dim", {}, count(crawl.records)));
  return h("a", link, name(crawl.name), words, bar(done(crawl), TONES[crawl.state]));
}

function limit(crawl) {
  if (crawl.stopped_by) return h("p.notice.bad", {}, h("b", {}, "It has paused "), `${crawl.stopped_by}.`);
  if (crawl.state === "interrupted") return h("p.notice.warn", {}, "Nothing is at work on it. Its crawl command resumes it.");
  return crawl.limit && h(`p.notice.${LIMIT_TONES[crawl.limit] ?? "calm"}`, {}, h("b", {}, "Limited by "), `${crawl.limited_by}.`);
}

function figures(crawl) {
  const figure = (label, value, remark, tone = "plain") => h("div.card", {}, h("h2", {}, label), h(`strong.${tone}`, {}, value), h("p.dim", {}, remark));
  const failed = crawl.failed / (crawl.records || 1), [, bound, left] = crawl.time_left?.match(/^(\D+) (.+)$/) ?? [];
  return [
    figure("Records", count(crawl.records), size(crawl.bytes)),
    figure("Queued", count(crawl.queued), [bar(done(crawl)), `${Math.floor(100 * done(crawl))}% done`]),
    figure("Pages a second", crawl.per_second == null ? "–" : rate(crawl.per_second), crawl.per_second == null ? "not running" : "lately"),
    crawl.ended_at
      ? figure("Ended", clock(crawl.ended_at), day(crawl.ended_at))
      : figure("Time left", left ?? "–", left ? `${bound}, at this rate` : "not known"),
    figure("Failed", count(crawl.failed), `${rate(100 * failed)}% of records${crawl.retried ? `, ${count(crawl.retried)} retried` : ""}`, failed > 0.2 ? "bad" : "plain"),
  ];
}

const name = text => h("span.name", { title: text }, text);
const line = (label, middle, value) => h("div.line", {}, name(label), middle, h("span.value", {}, value));

function tally(counts, tone) {
  const rows = Object.entries(counts).filter(([, number]) => number > 0).sort((one, other) => other[1] - one[1]);
  return rows.map(([label, number]) => line(label, bar(number / rows[0][1], tone(label)), count(number)));
}

function worker({ id, host, slots, has_browser, per_second, usage }) {
  const row = line(`${host} ${id.slice(0, 4)}`, bar(usage, usage < 1 ? "good" : "warn"), `${rate(per_second)}/s`);
  row.firstChild.title = `${host}: ${count(slots)} slots, ${Math.round(100 * usage)}% used${has_browser ? ", with a browser" : ""}`;
  return row;
}

function chart(history) {
  // Rates over a few points each, since workers report in batches.
  const points = history.slice(1).map(([time, records, failed], at) => {
    const [then, recordsThen, failedThen] = history[Math.max(at - 2, 0)], seconds = Math.max(time - then, 1) / 1000;
    return { time, all: Math.max(records - recordsThen, 0) / seconds, failed: Math.max(failed - failedThen, 0) / seconds };
  });
  if (points.length < 2) return h("p.dim", {}, "The chart fills in while this coordinator crawls.");
  const peak = Math.max(...points.map(point => point.all), 0.1), unit = 10 ** Math.floor(Math.log10(peak));
  const top = unit * [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find(step => step * unit >= peak);
  const [first, last] = [points[0].time, points.at(-1).time];
  const series = (key, tone) => {
    const path = points.map(point => `${((100 * (point.time - first)) / (last - first || 1)).toFixed(2)},${(100 - (100 * point[key]) / top).toFixed(2)}`).join(" ");
    return svg("g", { class: tone }, svg("polygon", { points: `0,100 ${path} 100,100` }), svg("polyline", { points: path }));
  };
  const hasFailures = points.some(point => point.failed > 0);
  const drawing = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `Up to ${rate(peak)} pages a second` },
    svg("path", { d: "M0 0H100M0 50H100M0 100H100" }), series("all", "accent"), hasFailures && series("failed", "bad"));
  const labels = (kind, texts) => h(`div.${kind}.dim`, {}, texts.map(text => h("span", {}, text)));
  const legend = [h("span.key.accent", {}, "all"), hasFailures && h("span.key.bad", {}, "failed")];
  return h("div.plot", {}, labels("y", [top, top / 2, 0].map(rate)), drawing, labels("x", [clock(first), legend, clock(last)]));
}

function page({ url, status, error, title, fields }) {
  const chips = Object.entries(fields).map(([field, value]) => h("span.chip", { title: value }, h("span.dim", {}, `${field} `), value));
  const address = h("a.name.dim", { href: /^https?:/.test(url) ? url : null, target: "_blank", rel: "noreferrer" }, url);
  return h("div.page", {}, pill(status ?? "error", toneOf(status)), h("div", {}, (error ?? title) && name(error ?? title), address), h("div.chips", {}, chips));
}

function answer({ url, state, because, attempts, path }) {
  const tone = { fetched: "good", failed: "bad", queued: "calm", skipped: "warn" }[state] ?? "dim";
  const list = (label, items) => items.length > 0 && [h("h2", {}, label), h("ol", {}, items.map(item => h("li", {}, item)))];
  const tries = attempts.length > 1 || state === "queued" ? attempts.map(({ at, outcome }) => `${clock(at)}  ${outcome}`) : [];
  return [h("p", {}, pill(state.replace("_", " "), tone), ` ${url}`), h("p", {}, sentence(because)), list("Attempts", tries), list("Reached by way of", path)].flat();
}
