// Sends spans over OTLP. The libraries are large, so import this only where traces are on. They read their own
// variables: the address, headers, sampler and resource.
import { hostname } from "node:os";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { Logger } from "../../base/log.js";
import { VERSION } from "../../base/version.js";
import type { Tracer } from "../../engine/model/tracing.js";
import type { Protocol } from "./settings.js";
import { tracerOf } from "./tracer.js";

/** Says when the collector stops taking spans, and when it takes them again. The library says nothing. */
function logging(exporter: SpanExporter, log: Logger): SpanExporter {
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        // Only the code, since a message may quote the address.
        const { code = "no answer" } = (result.error ?? {}) as { code?: string | number };
        if (result.error && !isFailing)
          log.warn("traces are being dropped: the collector does not take them", { code });
        if (!result.error && isFailing) log.info("the collector takes traces again");
        isFailing = result.error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

export async function startTraces(protocol: Protocol, log: Logger): Promise<{ tracer: Tracer; stop(): Promise<void> }> {
  const { OTLPTraceExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-trace-otlp-http")
    : import("@opentelemetry/exporter-trace-otlp-proto"));
  const resource = defaultResource()
    .merge(
      resourceFromAttributes({ "service.name": "reconcilium", "service.version": VERSION, "host.name": hostname() }),
    )
    .merge(detectResources({ detectors: [envDetector] }));
  const spanProcessors = [new BatchSpanProcessor(logging(new OTLPTraceExporter(), log))];
  const provider = new BasicTracerProvider({ resource, spanProcessors });
  // A failure of the last export has been logged.
  const stop = (): Promise<void> => provider.shutdown().catch(() => {});
  return { tracer: tracerOf(provider.getTracer("reconcilium", VERSION)), stop };
}
