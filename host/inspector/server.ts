// The inspector's listener: a page that holds no data, and a read-only API behind a token.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs/promises";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { InputError, messageOf } from "../base/errors.js";
import { stringifyJson } from "../base/json.js";
import type { Logger } from "../base/log.js";
import { recordingOf } from "./recorder/recording.js";
import { explain } from "./explain.js";
import { listObjects } from "./lists.js";
import { listPlugins, presentOf, type PluginSources } from "./plugin-list.js";

// Any port, since `kubectl port-forward` may choose another. A foreign name means DNS rebinding.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const ASSET = /^\/([a-z-]+\.(html|css|js|svg))$/;
const TYPES: Record<string, string> = {
  html: "text/html",
  css: "text/css",
  js: "text/javascript",
  svg: "image/svg+xml",
  json: "application/json",
};
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};
const DEFAULT_ROWS = 100;
const MOST_ROWS = 1_000;

export interface InspectorOptions extends PluginSources {
  /** On 127.0.0.1. 0 takes a free one. */
  port: number;
  log: Logger;
}

export interface Inspector {
  /** Holds the token. */
  url: string;
  close(): Promise<void>;
}

type HttpResponse = [status: number, type: string, body: string | Buffer];

function json(value: unknown, indent?: number): HttpResponse {
  return [200, "json", stringifyJson(value, indent)];
}

function errorResponse(status: number, error: string): HttpResponse {
  return [status, "json", stringifyJson({ error })];
}

function answerApi({ pathname, searchParams }: URL, options: InspectorOptions): HttpResponse {
  const { recorder } = options;
  const [search, limit, kind, name, namespace, cluster, call] = "search limit kind name namespace cluster call"
    .split(" ")
    .map((key) => searchParams.get(key) ?? undefined);
  switch (pathname) {
    case "/api/plugins":
      return json(listPlugins(options, searchParams));
    case "/api/objects": {
      const rows = Math.min(Math.abs(Number(limit)) || DEFAULT_ROWS, MOST_ROWS);
      return json(listObjects(recorder, search ?? "", rows, presentOf(options)));
    }
    case "/api/why":
      // A hook may have denied an object whose name was yet to be generated.
      if (!kind || name === undefined) return errorResponse(400, "kind and name are needed");
      return json(explain(recorder, { kind, name, namespace, cluster }, presentOf(options)));
    case "/api/recording": {
      const found = recorder.find(Number(call));
      if (found?.trace.request === undefined) return errorResponse(404, "the recorder no longer holds that call");
      return json(recordingOf(recorder, found), 2);
    }
    default:
      return errorResponse(404, "no such path");
  }
}

function sameText(left: string, right: string): boolean {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(left), hash(right));
}

async function answer(request: http.IncomingMessage, token: string, options: InspectorOptions): Promise<HttpResponse> {
  const { host = "", authorization = "" } = request.headers;
  if (!LOOPBACK_HOST.test(host)) return errorResponse(403, "the inspector answers only to localhost and 127.0.0.1");
  if (request.method !== "GET" && request.method !== "HEAD") return errorResponse(405, "the inspector is read-only");
  const url = URL.parse(request.url ?? "", "http://localhost");
  if (!url) return errorResponse(400, "not a path");
  const [, file, type] = ASSET.exec(url.pathname === "/" ? "/index.html" : url.pathname) ?? [];
  if (file) {
    const body = await fs.readFile(new URL(`page/${file}`, import.meta.url)).catch(() => undefined);
    return body ? [200, type!, body] : errorResponse(404, "no such file");
  }
  if (!sameText(authorization, `Bearer ${token}`)) {
    return errorResponse(
      401,
      "the token is missing or wrong: use the address that the host printed when it last started",
    );
  }
  return answerApi(url, options);
}

export async function startInspector(options: InspectorOptions): Promise<Inspector> {
  const token = randomBytes(24).toString("base64url");
  const server = http.createServer(async (request, response) => {
    const [status, type, body] = await answer(request, token, options).catch((error: unknown) => {
      options.log.error("the inspector could not answer", { error: messageOf(error) });
      return errorResponse(500, "the inspector failed: see the host's log");
    });
    response.writeHead(status, { ...HEADERS, "content-type": `${TYPES[type]}; charset=utf-8` }).end(body);
  });
  try {
    await once(server.listen(options.port, "127.0.0.1"), "listening");
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code === "EADDRINUSE" ? "it is in use" : messageOf(error);
    throw new InputError(
      `the inspector cannot listen on port ${options.port}: ${cause}; --inspect PORT chooses another`,
    );
  }
  return {
    // A browser never sends the part after `#`, so the token stays out of proxies' logs.
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/#token=${token}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
