/** Like `Promise.all`, but waits for the rest before it rejects, so that no work outlives the caller. */
export async function allDone<T>(work: Promise<T>[]): Promise<T[]> {
  if (work.length === 1) return [await work[0]!];
  return (await Promise.allSettled(work)).map((result) => {
    if (result.status === "rejected") throw result.reason;
    return result.value;
  });
}

/** Works on so many items at a time. */
export async function inParallel<T>(
  items: Iterable<T>,
  limit: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const rest = [...items].values();
  const worker = async (): Promise<void> => {
    for (const item of rest) await work(item);
  };
  await allDone(Array.from({ length: limit }, worker));
}
