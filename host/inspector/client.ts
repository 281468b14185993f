import { Failure, InputError, messageOf } from "../base/errors.js";
import { writeOutput } from "../base/files.js";
import { member } from "../base/json.js";
import { NO_RECORD, subjectOf, whereToAsk } from "./page/words.js";
import type { Recording } from "./recorder/recording.js";
import type { CallView, Explanation } from "./views.js";

const TIMEOUT_MS = 30_000;

export interface WhyQuery {
  /** The address that the host printed. */
  inspector: string;
  /** KIND/NAME */
  object: string;
  namespace?: string;
  cluster?: string;
}

function parseAddress(address: string): { url: URL; token: string } {
  const url = URL.parse(address);
  const token = new URLSearchParams(url?.hash.slice(1)).get("token");
  if (url?.protocol === "http:" && token && /^[\w-]+$/.test(token)) return { url, token };
  throw new InputError("--inspector needs the whole address that the host printed: http://127.0.0.1:PORT/#token=…");
}

/** `key` is one that the right answer has. */
async function get<T>(address: string, path: string, query: object, key: keyof T & string): Promise<T> {
  const { url, token } = parseAddress(address);
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const response = await fetch(`${url.origin}/api/${path}?${new URLSearchParams(given)}`, {
    headers: { authorization: `Bearer ${token}` },
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    const cause = messageOf(error.cause ?? error);
    throw new Failure(`no inspector answers at ${url.origin} (${cause}); is the host running with --inspect?`);
  });
  const body: unknown = await response.json().catch(() => undefined);
  const error = member(body, "error");
  if (typeof error === "string") throw new Failure(error);
  if (!member(body, key)) throw new Failure(`${url.origin} is not an inspector: it answered ${response.status}`);
  return body as T;
}

export async function askWhy({ inspector, object, namespace, cluster }: WhyQuery): Promise<Explanation> {
  const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(object) ?? [];
  if (!kind || !name) throw new InputError(`expected KIND/NAME, found "${object}"; a namespace goes after -n`);
  const explanation = await get<Explanation>(inspector, "why", { kind, name, namespace, cluster }, "reconciled");
  if (!explanation.held) throw new Failure("this host is of an earlier release; use that release's `reconcilium why`");
  if (subjectOf(explanation)) return explanation;
  const needsNamespace = explanation.assignment?.sharded && namespace === undefined;
  const lines = [
    `this host has no record of ${object}${namespace ? ` in namespace "${namespace}"` : ""}: ${NO_RECORD}`,
    whereToAsk(explanation),
    needsNamespace && "That takes it to have no namespace. If it has one, give it with -n.",
  ];
  throw new Failure(lines.filter(Boolean).join("\n"));
}

/** The calls that an explanation shows, and among them the one that best explains each object that it names. */
function callsIn({ reconciled, written, hooks }: Explanation): { all: CallView[]; best: CallView[] } {
  const own = reconciled.flatMap(({ calls }) => calls);
  const ownBest = own.filter(({ id }) => reconciled.some(({ keyCall }) => keyCall === id));
  const owners = written.flatMap(({ failure, lastWrite }) => [failure ?? [], lastWrite ?? []].flat());
  const ownersBest = written.flatMap(({ failure, lastWrite }) => failure ?? lastWrite ?? []);
  const best = [ownBest, ownersBest, hooks.slice(0, 1)].find((calls) => calls.length > 0) ?? [];
  return { all: [...own, ...owners, ...hooks], best };
}

function chooseCall(explanation: Explanation, { object }: WhyQuery, id: number | undefined): CallView {
  const { all, best } = callsIn(explanation);
  const chosen = id === undefined ? best : all.filter((call) => call.id === id).slice(0, 1);
  const ids = (calls: CallView[]): string => [...new Set(calls.map((call) => call.id))].join(", ");
  if (all.length === 0) throw new Failure(`no call for ${object} is on record; ask about its owner or a reader`);
  if (chosen.length === 0) throw new Failure(`${object} has no such call on record; --call takes one of ${ids(all)}`);
  if (chosen.length > 1) {
    throw new InputError(
      `${object} matches several objects or plugins; narrow it with -n, or --call one of ${ids(best)}`,
    );
  }
  if (chosen[0]!.recorded) return chosen[0]!;
  const cause =
    chosen[0]!.result === "gone" ? "the object was gone, so no plugin ran" : "it was dropped to save memory";
  throw new Failure(`call ${chosen[0]!.id} has no recording: ${cause}; --call chooses another`);
}

/** Gives the number of the call that it saved. */
export async function saveRecording(
  query: WhyQuery,
  explanation: Explanation,
  file: string,
  id?: number,
): Promise<number> {
  const call = chooseCall(explanation, query, id).id;
  const recording = await get<Recording>(query.inspector, "recording", { call }, "request");
  await writeOutput(file, `${JSON.stringify(recording, null, 2)}\n`);
  return call;
}
