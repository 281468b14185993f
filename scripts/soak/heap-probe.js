// Loaded into the host under soak. Without a collection first, the heap's size says nothing of what is kept.
import { isMainThread } from "node:worker_threads";

let sample = 0;
if (isMainThread) {
  process.on("SIGUSR2", () => {
    globalThis.gc();
    const { heapUsed } = process.memoryUsage();
    process.stderr.write(`${JSON.stringify({ heapSample: ++sample, heapUsed })}\n`);
  });
}
