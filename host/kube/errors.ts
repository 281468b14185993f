import { isObject } from "../base/json.js";
import type { ApiResponse } from "./transport.js";

export interface StatusDetails {
  name?: string;
  kind?: string;
  group?: string;
  retryAfterSeconds?: number;
  causes?: { reason?: string; message?: string; field?: string }[];
}

/** A request that the server refused, or that got no answer. */
export class ApiError extends Error {
  override name = "ApiError";

  constructor(
    /** The HTTP status. 0 means no answer: a write may or may not have happened. */
    readonly code: number,
    /** The Status reason, such as `NotFound` or `Conflict`. */
    readonly reason: string,
    message: string,
    readonly details?: StatusDetails,
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

const REASONS: Record<number, string> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  405: "MethodNotAllowed",
  409: "Conflict",
  410: "Expired",
  413: "RequestEntityTooLarge",
  422: "Invalid",
  429: "TooManyRequests",
  500: "InternalError",
  503: "ServiceUnavailable",
  504: "Timeout",
};
const LONGEST_PLAIN_BODY = 300;
// The server quotes the URL of a webhook that it cannot reach, and those of a host end in a token.
const WEBHOOK_TOKEN = /(?<=\/(?:admit\/[-a-z0-9.]+|convert)\/[-a-z0-9.]+\/)[0-9a-f]{32}/g;

export function errorOfStatus(status: unknown, httpCode = 500, retryAfterSeconds?: number): ApiError {
  const fields = isObject(status) ? status : {};
  const code = typeof fields.code === "number" && fields.code > 0 ? fields.code : httpCode;
  const reason = (typeof fields.reason === "string" && fields.reason) || (REASONS[code] ?? "Unknown");
  const message = (typeof fields.message === "string" && fields.message) || `the server answered ${code} (${reason})`;
  const details = isObject(fields.details) ? (fields.details as StatusDetails) : undefined;
  const shown = message.replace(WEBHOOK_TOKEN, "[redacted]");
  return new ApiError(code, reason, shown, retryAfterSeconds ? { ...details, retryAfterSeconds } : details);
}

export function errorOfResponse({ status, body, retryAfterSeconds }: ApiResponse): ApiError {
  let parsed: unknown;
  try {
    parsed = JSON.parse(body);
  } catch {
    // Proxies and broken aggregated APIs answer in plain text.
  }
  if (isObject(parsed) && parsed.kind === "Status") return errorOfStatus(parsed, status, retryAfterSeconds);
  const text = body.trim().slice(0, LONGEST_PLAIN_BODY);
  return errorOfStatus({ message: text && `the server answered ${status}: ${text}` }, status, retryAfterSeconds);
}

/** How a transport says that `beforeSend` threw, and nothing was sent. The cause is what it threw. */
export class Withdrawn extends Error {}

/** For `catch`. */
export function ignoreNotFound(error: unknown): undefined {
  if (!hasCode(error, 404)) throw error;
  return undefined;
}
