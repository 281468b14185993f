import type { EngineContext } from "../context/engine-context.js";
import type { Holds } from "../gate/holds.js";
import { Inventory } from "../state/inventory.js";
import { deleteRequestRecord } from "../state/request-record.js";
import { type Finalizers, whileLeader } from "./finalizers.js";

/** Releases a removed plugin's finalizers, and deletes its records. The inventory goes last, since it lists the finalizers. */
export async function cleanUpAfter(
  plugin: string,
  known: { holds: Holds; inventory?: Inventory },
  engine: EngineContext,
  finalizers: Finalizers,
): Promise<void> {
  const stored = new Inventory(plugin, engine.inventories);
  await stored.load();
  const inventory = stored.content.finalizers.length > 0 ? stored : (known.inventory ?? stored);
  const beforeSend = whileLeader(engine);
  for (const use of inventory.content.finalizers) await finalizers.release(inventory, use, beforeSend);
  await deleteRequestRecord(plugin, engine.inventories, beforeSend);
  await known.holds.delete(beforeSend);
  await stored.delete(beforeSend);
}
