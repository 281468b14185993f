// Outside services. A plugin names an endpoint and a path; the operator holds the address and the credentials.
import { decodeBase64, toBytes, toText } from "./bytes";
import { ask } from "./host";
import { parseJson } from "./json/parse";
import { Json } from "./json/value";
import { Result } from "./result";

/** Starts a GET. The object is reconciled again when the answer changes. */
export function httpGet(endpoint: string, path: string): HttpQuery {
  return new HttpQuery(Json.object().set("endpoint", endpoint).set("path", path));
}

/** Percent-encodes a user's text as one segment of a path, or as a value in its query. */
export function escapeSegment(text: string): string {
  // By way of UTF-8, since `encodeURIComponent` aborts on half of a surrogate pair.
  return encodeURIComponent(toText(toBytes(text)));
}

/** A GET, which `httpGet` starts. End it with `response` or `optional`. */
export class HttpQuery {
  constructor(private http: Json) {}

  header(name: string, value: string): HttpQuery {
    this.http.get("headers").set(name, value);
    return this;
  }

  /** For an endpoint that the operator grants as `pods`. */
  pod(namespace: string, name: string): HttpQuery {
    this.http.get("pod").set("namespace", namespace).set("name", name);
    return this;
  }

  /** The host fetches it again after this long. The default is 300. */
  maxAge(seconds: i64): HttpQuery {
    this.http.set("maxAge", seconds);
    return this;
  }

  /** With no answer, a 429 or a 5xx, the call ends here and is made again when there is an answer. */
  response(): HttpResponse {
    return new HttpResponse(ask(Json.object().set("http", this.http)));
  }

  /** Goes on in those cases too, with an `error`. */
  optional(): HttpResponse {
    return new HttpResponse(ask(Json.object().set("http", this.http).set("optional", true)));
  }
}

/** An outside service's answer to a GET, or to a plan's request. */
export class HttpResponse {
  constructor(private reply: Json) {}

  /** 0 if there was no answer. */
  get status(): i32 {
    return <i32>this.reply.get("status").asInt();
  }

  /** Whether the status is 2xx. A DELETE has also succeeded with 404 or 410. */
  get ok(): bool {
    return this.reply.get("ok").asBool() || (this.status >= 200 && this.status < 300);
  }

  /** The request succeeded before the host restarted, so its headers and body are no longer known. */
  get recorded(): bool {
    return this.reply.get("recorded").asBool();
  }

  /** Why there was no answer, or "". */
  get error(): string {
    return this.reply.get("error").asString();
  }

  /** In any letter case; "" if absent. */
  header(name: string): string {
    // Header names are ASCII, and `toLowerCase` would bring Unicode's tables into the module.
    const letters = toBytes(name).map((code: u8): u8 => (code >= 0x41 && code <= 0x5a ? code | 0x20 : code));
    return this.reply.get("headers").get(toText(letters)).asString();
  }

  /** "" if the body is not text. */
  get text(): string {
    return this.reply.get("body").asString();
  }

  get bytes(): Uint8Array {
    return this.reply.has("base64") ? decodeBase64(this.reply.get("base64").asString()).value : toBytes(this.text);
  }

  json(): Result<Json> {
    return parseJson(this.text);
  }
}

/** A request in a plan. */
export class HttpRequest {
  constructor(/** Its entry in the plan, as the host will get it. */ readonly json: Json) {}

  header(name: string, value: string): HttpRequest {
    this.json.get("headers").set(name, value);
    return this;
  }

  /** For an endpoint that the operator grants as `pods`. */
  pod(namespace: string, name: string): HttpRequest {
    this.json.get("pod").set("namespace", namespace).set("name", name);
    return this;
  }

  body(text: string): HttpRequest {
    this.json.set("body", text);
    return this;
  }

  /** It neither waits for the requests before it to succeed, nor makes those after it wait. */
  independent(): HttpRequest {
    this.json.set("independent", true);
    return this;
  }

  /** Sends it again this long after each success, for as long as it is planned. */
  repeatAfter(seconds: i64): HttpRequest {
    this.json.set("repeatAfter", seconds);
    return this;
  }

  /** Sets the body and its content type. */
  jsonBody(value: Json): HttpRequest {
    return this.header("content-type", "application/json").body(value.toString());
  }
}
