// A page and its elements. Nothing is asked of the host until the script wants it.

const ROOT = 0;

function select(call, index, selector, isFirst) {
  const found = host.select(index, toText(selector), isFirst);
  return found.map((match) => (typeof match === "object" ? new Element(call, match[0]) : match));
}

class Element {
  #call;
  #version;
  #index;

  constructor(call, index) {
    this.#call = call;
    this.#version = call.version;
    this.#index = index;
  }

  get #at() {
    if (live(this.#call).version === this.#version) return this.#index;
    throw new TypeError("this element is of a body that has been replaced; select it again");
  }

  get name() { return host.name(this.#at); }
  get text() { return host.text(this.#at); }
  get html() { return host.html(this.#at); }
  attr(name) { return host.attribute(this.#at, toText(name)) ?? null; }
  css(selector) { return select(this.#call, this.#at, selector, false); }
  first(selector) { return select(this.#call, this.#at, selector, true)[0] ?? null; }
  xpath(expression) { return this.css(`xpath:${expression}`); }
  toString() { return this.text; }
  toJSON() { return this.text; }
}

const rowsToJson = (rows) => `[${Array.from(rows, recordToJson).join(",")}]`;
const fieldsOf = (page) => (callOf(page).fields ??= new Draft(host.fields() ?? "{}", recordToJson));
const rowsOf = (page) => (callOf(page).rows ??= new Draft(host.rows() ?? "[]", rowsToJson));

function forgetBody(call) {
  call.body = undefined;
  call.version = {};
}

class Page extends Subject {
  get url() { return hostOf(this).page_url(); }
  get status() { return hostOf(this).status(); }
  get title() { return hostOf(this).title() ?? null; }
  get headers() { return (callOf(this).headers ??= new Proxy(Object.freeze(Object.fromEntries(host.page_headers())), caseless)); }
  get data() { return (callOf(this).data ??= fromJson(host.page_data() ?? "null")); }
  get links() { return (callOf(this).links ??= Object.freeze(lines(host.links()))); }

  get contentType() { return hostOf(this).content_type() ?? null; }
  set contentType(media) {
    hostOf(this).set_content_type(toTextOrNull(media));
    forgetBody(callOf(this));
  }

  get body() { return (callOf(this).body ??= host.page_body()); }
  set body(text) {
    if (typeof text !== "string") throw new TypeError("page.body must be a string");
    hostOf(this).set_page_body(toText(text));
    forgetBody(callOf(this));
  }

  json() { return fromJson(this.body); }
  css(selector) { return select(callOf(this), ROOT, selector, false); }
  first(selector) { return select(callOf(this), ROOT, selector, true)[0] ?? null; }
  xpath(expression) { return this.css(`xpath:${expression}`); }

  get fields() { return fieldsOf(this).value; }
  set fields(fields) {
    if (!isRecord(fields)) throw new TypeError("page.fields must be an object");
    fieldsOf(this).value = fields;
  }

  get rows() { return rowsOf(this).value; }
  set rows(rows) {
    if (!Array.isArray(rows)) throw new TypeError("page.rows must be an array");
    rowsOf(this).value = rows;
  }

  emit(row) {
    const json = recordToJson(row);
    if (!callOf(this).rows) return host.emit(json);
    this.rows.push(fromJson(json));
  }

  follow(url, { data, next = false, ...others } = {}) {
    for (const name in others) throw new TypeError(`follow has no option "${name}"; write { data: …, next: true }`);
    if (url instanceof Element) url = url.attr("href") ?? url.attr("src");
    if (typeof url === "object" && url !== null && !(url instanceof URL)) {
      throw new TypeError("follow takes one URL; call it for each");
    }
    return callOf(this) && url != null && host.follow(toText(url), toJsonOrNull(data), Boolean(next));
  }

  dropLinks(predicate) {
    if (typeof predicate !== "function") throw new TypeError("dropLinks takes a function of a URL");
    host.drop_links(lines(hostOf(this).followed_links()).filter((url) => predicate(url)).join("\n"));
  }

  stopFollowing() { hostOf(this).stop_following(); }
  drop() { hostOf(this).drop_page(); }
}

function savePage(call) {
  call.fields?.save(host.set_fields);
  call.rows?.save(host.set_rows);
}
