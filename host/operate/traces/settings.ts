import type { Logger } from "../../base/log.js";

const PROTOCOLS = ["http/protobuf", "http/json"] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** How to send traces, if OpenTelemetry's variables ask for them. A wrong setting must not stop the operator. */
export function tracesProtocol(env: NodeJS.ProcessEnv, log: Logger): Protocol | undefined {
  const setting = (name: string): string | undefined =>
    env[`OTEL_EXPORTER_OTLP_TRACES_${name}`]?.trim() || env[`OTEL_EXPORTER_OTLP_${name}`]?.trim();
  const endpoint = setting("ENDPOINT");
  if (!endpoint || /^true$/i.test(env.OTEL_SDK_DISABLED ?? "") || env.OTEL_TRACES_EXPORTER === "none") return undefined;
  // The library would send them to localhost instead. The address may hold a token, so it is not quoted.
  if (!/^https?:$/.test(URL.parse(endpoint)?.protocol ?? "")) {
    return void log.warn("traces are off: OTEL_EXPORTER_OTLP_ENDPOINT must be a URL, such as http://collector:4318");
  }
  const protocol = PROTOCOLS.find((it) => it === (setting("PROTOCOL") || PROTOCOLS[0]));
  if (!protocol) log.warn(`traces are off: OTEL_EXPORTER_OTLP_PROTOCOL must be ${PROTOCOLS.join(" or ")}`);
  return protocol;
}
