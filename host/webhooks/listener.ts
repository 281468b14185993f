import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { Failure, messageOf } from "../base/errors.js";
import { type Json, parseJson, stringifyJson } from "../base/json.js";
import type { KeyPair } from "./credentials.js";
import { nameOfRoute, parseRoute, type Route } from "./names.js";
import type { WebhookContext, WebhookSettings } from "./options.js";
import { Refusal } from "./reviews.js";

const MIB = 1024 * 1024;
/** An admission has two objects, of at most 3 MiB as they were sent. A conversion has a whole list. */
const LARGEST_REVIEW = { admission: 16 * MIB, conversion: 128 * MIB };
// Longer than Go keeps an idle connection, so that we never close one that the API server is about to use.
const KEEP_ALIVE_MS = 120_000;
const CLOSE_GRACE_MS = 10_000;

export interface ReviewHandler {
  accepts(route: Route, path: string): boolean;
  /** May throw a Refusal. `timeoutMs` is what the API server says that it will wait. */
  review(route: Route, review: Json, timeoutMs: number | undefined): Promise<Json>;
  /** The API server has stopped waiting for an answer. Its error quotes the path. */
  hungUp(): void;
}

function readBody(request: IncomingMessage, limit: number): Promise<Json> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => reject(new Refusal(413, `the review is larger than the limit of ${limit / MIB} MiB`));
    if (Number(request.headers["content-length"]) > limit) return refuse();
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => ((size += chunk.length) > limit ? refuse() : chunks.push(chunk)));
    request.on("error", () => reject(new Refusal(400, "the review was cut short")));
    request.on("end", () => {
      try {
        resolve(parseJson(Buffer.concat(chunks).toString()));
      } catch {
        // The parser's message would quote the review, which may hold a Secret.
        reject(new Refusal(400, "the review is not valid JSON"));
      }
    });
  });
}

/** The HTTPS server that the API server calls. A caller without a path's token learns nothing, and its body is not read. */
export class Listener {
  /** Each answer closes its connection, so that the API server moves to another replica. */
  draining = false;
  private readonly server = https.createServer({
    keepAliveTimeout: KEEP_ALIVE_MS,
    requestTimeout: 30_000,
    handshakeTimeout: 10_000,
  });
  private cert: string | undefined;

  constructor(
    private readonly handler: ReviewHandler,
    private readonly context: Pick<WebhookContext, "onRequest" | "log">,
  ) {
    this.server.on("request", (request, response) => void this.respond(request, response));
  }

  /** Gives its URL. No handshake succeeds before `serve`. */
  async listen({ host, port }: WebhookSettings["listen"]): Promise<string> {
    try {
      await once(this.server.listen(port, host || undefined), "listening");
    } catch (error) {
      const cause = (error as NodeJS.ErrnoException).code === "EADDRINUSE" ? "the address is in use" : messageOf(error);
      throw new Failure(`cannot listen on ${host}:${port}: ${cause}; --webhook-listen chooses another`);
    }
    const bound = this.server.address() as AddressInfo;
    return `https://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}`;
  }

  /** Open connections go on under the certificate that they began with. */
  serve({ cert, key }: KeyPair): void {
    if (cert !== this.cert) this.server.setSecureContext({ cert, key });
    this.cert = cert;
  }

  /** Finishes the requests that have begun. */
  async close(): Promise<void> {
    this.draining = true;
    const giveUp = setTimeout(() => this.server.closeAllConnections(), CLOSE_GRACE_MS);
    await new Promise((resolve) => this.server.close(resolve));
    clearTimeout(giveUp);
  }

  private async respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = "", query] = request.url!.split("?");
    const found = parseRoute(path);
    let done: ((code: number) => void) | undefined;
    let [code, body] = [200, ""];
    try {
      if (!found || !this.handler.accepts(found.route, found.path)) throw new Refusal(404, "there is no such webhook");
      const { route } = found;
      response.once("close", () => response.writableEnded || this.handler.hungUp());
      done = this.context.onRequest?.(nameOfRoute(route));
      if (request.method !== "POST") throw new Refusal(405, "a review must be sent with POST");
      const review = await readBody(request, LARGEST_REVIEW[route.hook === undefined ? "conversion" : "admission"]);
      const seconds = /^timeout=([1-9]\d?)s$/.exec(query ?? "")?.[1];
      body = stringifyJson(await this.handler.review(route, review, seconds ? Number(seconds) * 1000 : undefined));
    } catch (error) {
      if (!(error instanceof Refusal)) this.context.log.error("a review failed", { stack: (error as Error).stack });
      const refusal =
        error instanceof Refusal ? error : new Refusal(500, `the host failed for plugin "${found?.route.plugin}"`);
      code = refusal.code;
      // The API server passes on the message of a Status.
      body = stringifyJson({ apiVersion: "v1", kind: "Status", status: "Failure", code, message: refusal.message });
    }
    if (this.draining || !request.complete) response.setHeader("connection", "close");
    response
      .writeHead(code, { "content-type": "application/json", "content-length": Buffer.byteLength(body) })
      .end(body);
    done?.(code);
  }
}
