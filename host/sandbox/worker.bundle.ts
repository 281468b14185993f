// A worker needs nothing from earlier tasks, so any worker can take any task and an unload needs no message.
import { parentPort } from "node:worker_threads";
import { type Attempt, type Batch, type Progress, runBatch } from "./batch.js";
import { Channel } from "./channel.js";
import { keepLongStacks } from "./instance.js";

export interface Task {
  id: number;
  batch: Batch;
  channel: SharedArrayBuffer;
}

/** Without `progress`, it asks for the next chunk of a long reply. */
export interface ReadRequest {
  task: number;
  call: number;
  progress?: Progress;
}

function post(request: ReadRequest): void {
  parentPort!.postMessage(request);
}

keepLongStacks();

export default function runTask({ id, batch, channel: shared }: Task): Promise<Attempt[]> {
  const channel = new Channel(shared);
  return runBatch(batch, (call, progress) =>
    channel.receive(
      () => post({ task: id, call, progress }),
      () => post({ task: id, call }),
    ),
  );
}
