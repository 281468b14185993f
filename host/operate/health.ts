// The listener for probes and scrapes.
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { Failure, messageOf } from "../base/errors.js";
import { printable } from "../base/log.js";

export interface Address {
  /** Empty for every interface. */
  host: string;
  port: number;
}

export interface Probes {
  readiness(): { ready: boolean; lines: string[] };
  /** Prometheus's text format. */
  metrics(): Promise<string>;
}

async function answer(path: string | undefined, probes: Probes): Promise<[number, string]> {
  if (path === "/healthz") return [200, "ok\n"];
  if (path === "/metrics") return [200, await probes.metrics()];
  if (path !== "/readyz") return [404, "there are /healthz, /readyz and /metrics\n"];
  const { ready, lines } = probes.readiness();
  return [ready ? 200 : 503, `${[ready ? "ok" : "not ready", ...lines.map(printable)].join("\n")}\n`];
}

export async function serveHealth(
  { host, port }: Address,
  probes: Probes,
): Promise<{ url: string; close(): Promise<void> }> {
  const server = http.createServer(async (request, response) => {
    const path = request.url?.split("?")[0];
    if (request.method !== "GET" && request.method !== "HEAD")
      return void response.writeHead(405, { allow: "GET, HEAD" }).end();
    const [status, body] = await answer(path, probes).catch((error): [number, string] => [
      500,
      `${messageOf(error)}\n`,
    ]);
    const type = `text/plain; ${path === "/metrics" ? "version=0.0.4; " : ""}charset=utf-8`;
    response.writeHead(status, { "content-type": type, "x-content-type-options": "nosniff" }).end(body);
  });
  try {
    await once(server.listen(port, host || undefined), "listening");
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code === "EADDRINUSE" ? "the address is in use" : messageOf(error);
    throw new Failure(`cannot listen on ${host}:${port}: ${cause}; --listen chooses another`);
  }
  const bound = server.address() as AddressInfo;
  return {
    url: `http://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
