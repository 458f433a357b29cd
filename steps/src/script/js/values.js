// Values on their way to and from the host, which takes only well-formed text.

const { parse, stringify } = JSON;

const toText = (value) => `${value}`.toWellFormed();
const toTextOrNull = (value) => (value == null ? null : toText(value));
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const lines = (text) => text.split("\n").filter(Boolean);

// A whole number that a double would round, such as an ID, is a BigInt, and is written with all its digits.
const exactly = (_, value, { source }) =>
  typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
const fromJson = (json) => (/\d{16}/.test(json) ? parse(json, exactly) : parse(json));
BigInt.prototype.toJSON = function () { return JSON.rawJSON(`${this}`); };

// Half of a character, as `slice` can leave, is written as an escape that few readers of JSON accept.
function toJson(value) {
  const json = stringify(value) ?? "null";
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length === 2 ? escape : "\uFFFD"));
}

const toJsonOrNull = (value) => (value == null ? null : toJson(value));

// An undefined member stays, as null, so that every record has the same columns.
function recordToJson(value) {
  if (isRecord(value) && typeof value.toJSON === "function") value = value.toJSON();
  const record = isRecord(value) ? { ...value } : { value };
  for (const name in record) record[name] ??= null;
  return toJson(record);
}

const lowerCase = (name) => (typeof name === "string" ? name.toLowerCase() : name);

// For a plain object of headers, whose names have no case.
const caseless = {
  get: (headers, name) => headers[name] ?? headers[lowerCase(name)],
  has: (headers, name) => lowerCase(name) in headers,
};

// JSON of the host's that a script may change in place. It is read at first use, and written back only if it changed.
class Draft {
  constructor(json, write) {
    this.value = fromJson(json);
    this.before = write(this.value);
    this.write = write;
  }

  save(set) {
    const after = this.write(this.value);
    if (after !== this.before) set(after);
  }
}

// What belongs to the call in progress. A page, request or element works only while its own is the current one.
let current = null;

function live(call) {
  if (call !== current) throw new TypeError("this belongs to an earlier call; keep its values, not the object");
  return call;
}

let callOf;

// What a hook is given.
class Subject {
  #call;

  static {
    callOf = (subject) => live(subject.#call);
  }

  constructor(call) {
    this.#call = call;
    // Else a misspelt assignment would do nothing, in silence.
    Object.preventExtensions(this);
  }
}

const hostOf = (subject) => callOf(subject) && host;
