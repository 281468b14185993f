// A schema comes from a stranger, and one pattern or $ref can run for years. So it runs on a thread with a deadline,
// which also gives the validator's memory back once plugins have loaded.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { SchemaAnswer, SchemaQuestion } from "./schema-worker.bundle.js";

const DEADLINE_MS = 5000;
const IDLE_MS = 500;

let worker: Worker | undefined;
let idle: NodeJS.Timeout | undefined;
let queue: Promise<unknown> = Promise.resolve();

function retire(): void {
  void worker?.terminate();
  worker = undefined;
}

async function ask(question: SchemaQuestion): Promise<SchemaAnswer> {
  clearTimeout(idle);
  worker ??= new Worker(new URL("./schema-worker.bundle.js", import.meta.url), {
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: 128, maxYoungGenerationSizeMb: 4 },
  }).on("error", () => {});
  worker.ref();
  worker.postMessage(question);
  try {
    const [answer] = await once(worker, "message", { signal: AbortSignal.timeout(DEADLINE_MS) });
    worker.unref();
    idle = setTimeout(retire, IDLE_MS).unref();
    return answer as SchemaAnswer;
  } catch (error) {
    retire();
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ABORT_ERR" && code !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
    return { invalid: `takes too much ${code === "ABORT_ERR" ? "time" : "memory"} to check`, pointer: "" };
  }
}

export function runSchema(question: SchemaQuestion): Promise<SchemaAnswer> {
  const answer = queue.then(() => ask(question));
  queue = answer.catch(() => {});
  return answer;
}
