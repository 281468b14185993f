// What the entry that `reconcilium build` generates calls.
import type { Plan } from "../types.js";
import { awaited, serveWith, type AnyRequest } from "./call.js";

type Exported = (object: unknown, request?: unknown) => unknown;

interface Handler {
  name: string;
  role: string;
  /** The exports that may serve it, best first. */
  choices: string[];
}

/** The host refuses a longer wait, and the time until a user's date can be any length. */
const LONGEST_REQUEUE = 365 * 86_400;

function childOf(child: unknown, index: number): unknown {
  if (child instanceof Promise) throw new Error(`children[${index}] is a Promise: use await Promise.all(…)`);
  // Skipping it would delete the child that a forgotten `return` was meant to give.
  if (typeof child !== "object" || !child) throw new Error(`children[${index}] is ${child}, and not an object`);
  return "object" in child && !("kind" in child) ? child : { object: child };
}

function planOf(returned: unknown): unknown {
  if (Array.isArray(returned) || "kind" in Object(returned)) {
    throw new Error("a reconciler returns a plan, such as { children: [object] } or { status }");
  }
  if (typeof returned !== "object" || returned?.constructor !== Object) return returned;
  const { children, requeueAfter } = returned as Plan;
  return {
    ...returned,
    children: Array.isArray(children) ? children.map(childOf) : children,
    requeueAfter: Number.isFinite(requeueAfter) ? Math.min(Math.max(requeueAfter!, 0), LONGEST_REQUEUE) : requeueAfter,
  };
}

function answer(run: Exported, request: AnyRequest): unknown {
  const { object, oldObject, reconciler, to } = request;
  if (to !== undefined && to === object!.apiVersion) return { object };
  // A DELETE has no new object, so the hook gets the one that would go.
  const returned = awaited(reconciler === undefined ? run(object ?? oldObject, request) : run(object));
  if (returned === undefined) return {};
  return reconciler === undefined ? returned : planOf(returned);
}

export function serveHandlers(exported: Record<string, unknown>, handlers: Handler[]): void {
  const functions = new Map<string, Exported>();
  for (const { name, role, choices } of handlers) {
    const found = choices.map((choice) => exported[choice]).find((it) => typeof it === "function");
    if (!found) throw new Error(`index.ts exports no function for "${name}": export one named ${choices.join(" or ")}`);
    functions.set(role === "reconcile" ? name : `hook ${name}`, found as Exported);
  }
  serveWith((request) => {
    const name = request.reconciler ?? `hook ${request.admission ?? request.conversion}`;
    const run = functions.get(name);
    if (!run) throw new Error(`the module was built without "${name}"`);
    return answer(run, request);
  });
}
