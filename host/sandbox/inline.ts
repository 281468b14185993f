import { runBatch } from "./batch.js";
import { keepLongStacks } from "./instance.js";
import { Job, notStarted } from "./job.js";
import { compileProgram, type Program } from "./program.js";
import type { Guest, Sandbox } from "./sandbox.js";

// No read begins after the time limit, and this lets one that has begun finish: cut off, it could leave the
// caller's state half changed.
const READ_MARGIN_MS = 250;

async function runToEnd({ executable }: Program, job: Job): Promise<void> {
  for (let settled = false; !settled;) {
    const calls = [{ request: job.call.request, known: job.known }];
    const deadlineMs = job.fullDeadlineMs + READ_MARGIN_MS;
    const lastRead = performance.now() + job.fullDeadlineMs;
    const [attempt] = await runBatch(
      { executable, calls, speculative: [], startWithinMs: 0, deadlineMs },
      (_call, progress) => {
        const reply = performance.now() < lastRead ? job.answer(progress, []) : undefined;
        return reply === undefined ? undefined : Buffer.from(reply);
      },
    );
    settled = attempt !== undefined && job.conclude(attempt, []);
  }
}

/** Runs calls on the calling thread, which a slow call blocks. For fixtures and replays, not for a running host. */
export function createInlineSandbox(): Sandbox {
  keepLongStacks();
  let closed = false;
  const guestOf = (program: Program | undefined): Guest => ({
    async call(call) {
      // As on the pool, no read is made before `call` has returned.
      await Promise.resolve();
      const loaded = program;
      if (!loaded || closed) return notStarted();
      return new Promise((settle) => {
        const job = new Job(loaded, call, settle);
        runToEnd(loaded, job).catch((error: unknown) => job.lose(error, 0));
      });
    },
    clone: () => guestOf(program),
    unload: () => void (program = undefined),
  });
  return {
    load: async (bytes, limits) => guestOf(await compileProgram(bytes, limits)),
    close: async () => void (closed = true),
  };
}
