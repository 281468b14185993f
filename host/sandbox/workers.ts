// The piscina pool: sends batches to workers, and answers their reads.
import { Piscina } from "piscina";
import { messageOf } from "../base/errors.js";
import type { Logger } from "../base/log.js";
import { ownTurn } from "../base/own-turn.js";
import type { Attempt, Batch, Progress } from "./batch.js";
import { Channel } from "./channel.js";
import type { ReadRequest, Task } from "./worker.bundle.js";

// A worker ends its own batch on time. One that is this late is stuck where it cannot be interrupted.
const STUCK_AFTER_MS = 10_000;
const GRACE_MS = 1_000;
// Workers that ask without a pause could keep timers waiting, a Lease's among them.
const ANSWERING_SLICE_MS = 20;
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

type Answer = (call: number, progress: Progress) => string | undefined;

interface Slot {
  channel: Channel;
  abandon: AbortController;
}

export class Workers {
  private readonly piscina: Piscina<Task, Attempt[]>;
  private readonly running = new Map<number, { channel: Channel; answer: Answer }>();
  private readonly freeSlots: Slot[] = [];
  private nextTask = 0;
  private answeringMs = 0;

  constructor(threads: number, log: Logger) {
    this.piscina = new Piscina({
      filename: new URL("./worker.bundle.js", import.meta.url).href,
      // A further worker starts when it is first needed, and then stays.
      minThreads: 1,
      maxThreads: threads,
      idleTimeout: Infinity,
      // With its event loop free, an idle worker collects unloaded modules and grown memories.
      atomics: "disabled",
      env: {},
      execArgv: [],
      recordTiming: false,
      // Each call leaves a dead instance behind. Under a larger limit V8 lets the heap grow fourfold between collections.
      resourceLimits: { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: 768 },
    });
    this.piscina.on("error", (error) => log.error("a sandbox worker failed", { error: messageOf(error) }));
    this.piscina.on("message", (request: ReadRequest) => this.reply(request));
  }

  /** Rejects if the worker is lost. The caller runs at most `threads` batches at once. */
  async run(batch: Batch, answer: Answer): Promise<Attempt[]> {
    const id = this.nextTask++;
    const slot = this.freeSlots.pop() ?? { channel: new Channel(), abandon: new AbortController() };
    const { channel, abandon } = slot;
    // Two timers: after a stall of this thread the first fires before the worker's result has been read.
    let timer = setTimeout(
      () => (timer = setTimeout(() => abandon.abort("it could not be interrupted"), GRACE_MS)),
      Math.min(batch.deadlineMs + STUCK_AFTER_MS, MAX_TIMEOUT_MS),
    );
    this.running.set(id, { channel, answer });
    try {
      const attempts = await this.piscina.run({ id, batch, channel: channel.shared }, { signal: abandon.signal });
      this.freeSlots.push(slot);
      return attempts;
    } finally {
      clearTimeout(timer);
      this.running.delete(id);
    }
  }

  close(): Promise<void> {
    return this.piscina.destroy();
  }

  private reply(request: ReadRequest): void {
    if (this.answeringMs < ANSWERING_SLICE_MS) return this.answer(request);
    void ownTurn().then(() => {
      this.answeringMs = 0;
      this.answer(request);
    });
  }

  private answer({ task, call, progress }: ReadRequest): void {
    const start = performance.now();
    // A request can arrive after the result of a batch that its deadline cut off.
    const waiting = this.running.get(task);
    if (progress) waiting?.channel.send(waiting.answer(call, progress));
    else waiting?.channel.sendMore();
    this.answeringMs += performance.now() - start;
  }
}
