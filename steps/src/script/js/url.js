// `URL` and `URLSearchParams`, as the URL standard has them.

let attachParams;

class URLSearchParams {
  #pairs;
  #changed;

  static {
    attachParams = (params, search, changed) => {
      params.#pairs = new URLSearchParams(search).#pairs;
      params.#changed = changed;
      return params;
    };
  }

  constructor(init) {
    if (typeof init === "object" && init !== null) {
      const pairs = Symbol.iterator in init ? [...init] : Object.entries(init);
      this.#pairs = pairs.map(([name, value]) => [toText(name), toText(value)]);
    } else {
      this.#pairs = host.parse_form(toText(init ?? "").replace(/^\?/, ""));
    }
  }

  #replace(pairs) {
    this.#pairs = pairs;
    this.#changed?.(this.toString());
  }

  static #matching(name, value) {
    return (pair) => pair[0] === toText(name) && (value === undefined || pair[1] === toText(value));
  }

  get size() { return this.#pairs.length; }
  get(name) { return this.getAll(name)[0] ?? null; }
  getAll(name) { return this.#pairs.filter(URLSearchParams.#matching(name)).map((pair) => pair[1]); }
  has(name, value) { return this.#pairs.some(URLSearchParams.#matching(name, value)); }

  append(name, value) {
    this.#pairs.push([toText(name), toText(value)]);
    this.#replace(this.#pairs);
  }

  delete(name, value) {
    const matches = URLSearchParams.#matching(name, value);
    this.#replace(this.#pairs.filter((pair) => !matches(pair)));
  }

  set(name, value) {
    const first = this.#pairs.find(URLSearchParams.#matching(name));
    if (!first) return this.append(name, value);
    first[1] = toText(value);
    this.#replace(this.#pairs.filter((pair) => pair === first || pair[0] !== first[0]));
  }

  sort() { this.#replace(this.#pairs.sort(([one], [other]) => (one > other) - (one < other))); }
  forEach(visit, self) { for (const [name, value] of this) visit.call(self, value, name, this); }
  keys() { return this.#pairs.map((pair) => pair[0]).values(); }
  values() { return this.#pairs.map((pair) => pair[1]).values(); }
  entries() { return this.#pairs.map((pair) => [...pair]).values(); }
  [Symbol.iterator]() { return this.entries(); }
  toString() { return this.#pairs.map((pair) => pair.map((text) => host.encode_form(text)).join("=")).join("&"); }
}

class URL {
  #href;
  #params;

  static {
    const parts = "origin protocol username password host hostname port pathname search hash".split(" ");
    for (const part of parts) {
      Object.defineProperty(this.prototype, part, {
        get() { return host.url_part(this.#href, part); },
        set(value) { this.href = host.with_url_part(this.#href, part, toText(value)); },
      });
    }
  }

  constructor(reference, base) {
    this.#href = host.parse_url(toText(reference), toTextOrNull(base));
    if (!this.#href) throw new TypeError(`Invalid URL ${stringify(toText(reference))}; a relative one needs a base`);
  }

  static canParse(reference, base) { return host.parse_url(toText(reference), toTextOrNull(base)) !== undefined; }
  static parse(reference, base) { return URL.canParse(reference, base) ? new URL(reference, base) : null; }

  get href() { return this.#href; }
  set href(href) {
    this.#href = new URL(href).#href;
    if (this.#params) this.#attach(this.#params);
  }

  get searchParams() { return (this.#params ??= this.#attach(new URLSearchParams())); }

  #attach(params) {
    return attachParams(params, this.search, (query) => (this.#href = host.with_url_part(this.#href, "search", query)));
  }

  toString() { return this.#href; }
  toJSON() { return this.#href; }
}
