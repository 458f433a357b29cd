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

class Page {
  #call;

  constructor(call) {
    this.#call = call;
    // Else a misspelt assignment would do nothing, in silence.
    Object.preventExtensions(this);
  }

  get #live() { return live(this.#call); }
  get #host() { return this.#live && host; }
  get #fields() { return (this.#live.fields ??= new Draft(host.fields() ?? "{}", recordToJson)); }
  get #rows() { return (this.#live.rows ??= new Draft(host.rows() ?? "[]", rowsToJson)); }

  #forgetBody() {
    this.#call.body = undefined;
    this.#call.version = {};
  }

  get url() { return this.#host.page_url(); }
  get status() { return this.#host.status(); }
  get title() { return this.#host.title() ?? null; }
  get headers() { return (this.#live.headers ??= Object.freeze(Object.fromEntries(host.page_headers()))); }
  get data() { return (this.#live.data ??= parse(host.page_data() ?? "null")); }
  get links() { return (this.#live.links ??= Object.freeze(lines(host.links()))); }

  get contentType() { return this.#host.content_type() ?? null; }
  set contentType(media) {
    this.#host.set_content_type(toTextOrNull(media));
    this.#forgetBody();
  }

  get body() { return (this.#live.body ??= host.page_body()); }
  set body(text) {
    if (typeof text !== "string") throw new TypeError("page.body must be a string");
    this.#host.set_page_body(toText(text));
    this.#forgetBody();
  }

  json() { return JSON.parse(this.body); }
  css(selector) { return select(this.#live, ROOT, selector, false); }
  first(selector) { return select(this.#live, ROOT, selector, true)[0] ?? null; }
  xpath(expression) { return this.css(`xpath:${expression}`); }

  get fields() { return this.#fields.value; }
  set fields(fields) {
    if (!isRecord(fields)) throw new TypeError("page.fields must be an object");
    this.#fields.value = fields;
  }

  get rows() { return this.#rows.value; }
  set rows(rows) {
    if (!Array.isArray(rows)) throw new TypeError("page.rows must be an array");
    this.#rows.value = rows;
  }

  emit(row) {
    const json = recordToJson(row);
    if (!this.#live.rows) return host.emit(json);
    this.rows.push(parse(json));
  }

  follow(url, { data, next = false, ...others } = {}) {
    for (const name in others) throw new TypeError(`follow has no option "${name}"; write { data: …, next: true }`);
    if (url instanceof Element) url = url.attr("href") ?? url.attr("src");
    if (typeof url === "object" && url !== null && !(url instanceof URL)) {
      throw new TypeError("follow takes one URL; call it for each");
    }
    return this.#live && url != null && host.follow(toText(url), toJsonOrNull(data), Boolean(next));
  }

  dropLinks(predicate) {
    if (typeof predicate !== "function") throw new TypeError("dropLinks takes a function of a URL");
    host.drop_links(lines(this.#host.followed_links()).filter((url) => predicate(url)).join("\n"));
  }

  stopFollowing() { this.#host.stop_following(); }
  drop() { this.#host.drop_page(); }
}

function savePage(call) {
  call.fields?.save(host.set_fields);
  call.rows?.save(host.set_rows);
}
