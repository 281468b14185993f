// The API server's Status errors, with its exact messages: clients can tell some apart by nothing else.
import { stringifyJson, type JsonObject } from "../../base/json.js";
import type { ApiResponse } from "../../kube/transport.js";
import type { Kind } from "../../kube/kinds.js";
import type { Cause } from "../../kube/schema.js";

const REASONS: Record<number, string> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  409: "Conflict",
  410: "Expired",
  415: "UnsupportedMediaType",
  422: "Invalid",
  429: "TooManyRequests",
  503: "ServiceUnavailable",
  504: "Timeout",
};

export function jsonResponse(status: number, body: unknown): ApiResponse {
  return { status, contentType: "application/json", body: stringifyJson(body) };
}

export class StatusError extends Error {
  override name = "StatusError";

  constructor(
    readonly code: number,
    message: string,
    readonly details: JsonObject = {},
    readonly reason: string | undefined = REASONS[code],
  ) {
    super(message);
  }

  get status(): JsonObject {
    const { message, reason, details, code } = this;
    return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure", message, reason, details, code };
  }

  get response(): ApiResponse {
    const retryAfterSeconds = this.details.retryAfterSeconds as number | undefined;
    return { ...jsonResponse(this.code, this.status), retryAfterSeconds };
  }
}

const qualified = (noun: string, group: string): string => (group ? `${noun}.${group}` : noun);
const subject = (kind: Kind, name: string): string => `${qualified(kind.plural, kind.group)} "${name}"`;
const about = (kind: Kind, name: string): JsonObject => ({ name, group: kind.group || undefined, kind: kind.plural });

export const noSuchPath = (): StatusError => new StatusError(404, "the server could not find the requested resource");

export const unreadableObject = (why: string): StatusError =>
  new StatusError(400, `the object cannot be handled: ${why}`);

export const unreadablePatch = (why: string): StatusError =>
  new StatusError(500, `failed to create typed patch object: ${why}`);

export const notFound = (kind: Kind, name: string): StatusError =>
  new StatusError(404, `${subject(kind, name)} not found`, about(kind, name));

export const alreadyExists = (kind: Kind, name: string): StatusError =>
  new StatusError(409, `${subject(kind, name)} already exists`, about(kind, name), "AlreadyExists");

export const conflict = (kind: Kind, name: string, why: string): StatusError =>
  new StatusError(409, `Operation cannot be fulfilled on ${subject(kind, name)}: ${why}`, about(kind, name));

export const forbidden = (kind: Kind, name: string, cause: Cause): StatusError =>
  new StatusError(403, `${subject(kind, name)} is forbidden: ${cause.message}`, {
    ...about(kind, name),
    causes: [cause],
  });

export function invalid(kind: Kind, name: string, causes: Cause[]): StatusError {
  const problems = causes.map(({ field, message }) => `${field}: ${message}`);
  const list = problems.length > 1 ? `[${problems.join(", ")}]` : problems[0];
  const details = { ...about(kind, name), kind: kind.kind, causes };
  return new StatusError(422, `${qualified(kind.kind, kind.group)} "${name}" is invalid: ${list}`, details);
}

export function forbiddenValue(field: string, why: string): Cause {
  return { reason: "FieldValueForbidden", field, message: `Forbidden: ${why}` };
}
