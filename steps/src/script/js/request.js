// A request.

// A bad header throws at the line that sets it.
const headerTraps = {
  ...caseless,
  deleteProperty: (headers, name) => delete headers[lowerCase(name)],
  set(headers, name, value) {
    if (value == null) return delete headers[lowerCase(name)];
    host.check_header(toText(name), toText(value));
    headers[lowerCase(name)] = toText(value);
    return true;
  },
};

const dataOf = (request) => (callOf(request).data ??= new Draft(host.request_data() ?? "null", toJsonOrNull));
const headersOf = (request) =>
  (callOf(request).headers ??= new Draft(stringify(Object.fromEntries(host.request_headers())), stringify));

class Request extends Subject {
  get url() { return hostOf(this).request_url(); }
  set url(url) {
    if (typeof url !== "string" && !(url instanceof URL)) throw new TypeError("request.url must be a string or a URL");
    hostOf(this).set_request_url(toText(url));
  }

  get method() { return hostOf(this).method(); }
  set method(method) { hostOf(this).set_method(toText(method ?? "")); }

  get headers() { return new Proxy(headersOf(this).value, headerTraps); }
  set headers(headers) {
    if (!isRecord(headers)) throw new TypeError("request.headers must be an object");
    headersOf(this).value = {};
    Object.assign(this.headers, headers);
  }

  get body() { return hostOf(this).request_body() ?? null; }
  set body(body) {
    if (typeof body === "object" && body !== null) {
      const isForm = body instanceof URLSearchParams;
      this.headers["content-type"] ??= isForm ? "application/x-www-form-urlencoded" : "application/json";
      if (!isForm) body = toJson(body);
    }
    hostOf(this).set_request_body(toTextOrNull(body));
  }

  get data() { return dataOf(this).value; }
  set data(data) { dataOf(this).value = data; }

  drop() { hostOf(this).drop_request(); }
}

function saveRequest(call) {
  call.headers?.save((json) => host.set_request_headers(Object.entries(parse(json))));
  call.data?.save(host.set_request_data);
}
