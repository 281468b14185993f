// The engine's spans, in OpenTelemetry's terms.
import * as otel from "@opentelemetry/api";
import type { ObjectRef } from "../../engine/model/abi.js";
import type { Cause } from "../../engine/model/observer.js";
import { describe } from "../../engine/model/scopes.js";
import type { RequestSpan, Tracer } from "../../engine/model/tracing.js";

const FAILED = { code: otel.SpanStatusCode.ERROR };

function attributesOf({ cluster, apiVersion, kind, namespace, name }: ObjectRef): otel.Attributes {
  return {
    "reconcilium.cluster": cluster || undefined,
    "k8s.object.api_version": apiVersion,
    "k8s.object.kind": kind,
    "k8s.namespace.name": namespace,
    "k8s.object.name": name,
  };
}

const inWords = ({ type, object, change = "changed" }: Cause): string =>
  object ? `${type}: ${describe(object)} ${change}` : type;

function requestSpan(span: otel.Span): RequestSpan {
  const { traceId, spanId, traceFlags } = span.spanContext();
  return {
    traceparent: `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`,
    end(ok, code) {
      if (code) span.setAttribute("http.response.status_code", code);
      if (!ok) span.setStatus(FAILED).setAttribute("error.type", String(code || "no answer"));
      span.end();
    },
  };
}

export function tracerOf(tracer: otel.Tracer): Tracer {
  return (plugin, reconciler, causes) => {
    const attributes = {
      "reconcilium.plugin": plugin,
      "reconcilium.reconciler": reconciler,
      "reconcilium.causes": [...new Set(causes.map(inWords))],
    };
    const root = tracer.startSpan(`reconcile ${plugin}/${reconciler}`, { attributes, root: true });
    const context = otel.trace.setSpan(otel.ROOT_CONTEXT, root);
    const request = (name: string, method: string, more: otel.Attributes): RequestSpan => {
      const options = { kind: otel.SpanKind.CLIENT, attributes: { "http.request.method": method, ...more } };
      return requestSpan(tracer.startSpan(name, options, context));
    };
    return {
      call() {
        const span = tracer.startSpan("call", {}, context);
        return (result) => {
          if (result === "failed") span.setStatus(FAILED);
          span.setAttribute("reconcilium.result", result).end();
        };
      },
      write: (action, method, target) => request(`${action} ${target.kind}`, method, attributesOf(target)),
      exchange: (endpoint, method) => request(`${method} ${endpoint}`, method, { "reconcilium.endpoint": endpoint }),
      end(trace, failed) {
        root.setAttributes({
          ...(trace && attributesOf(trace.object)),
          "reconcilium.result": trace?.result ?? "cancelled",
          "reconcilium.queued_ms": trace?.queuedMs,
          "reconcilium.sandbox_ms": trace?.callMs,
          "reconcilium.skipped_writes": trace?.skippedWrites,
          "error.type": trace?.failure,
        });
        if (failed) root.setStatus(FAILED);
        root.end();
      },
    };
  };
}
