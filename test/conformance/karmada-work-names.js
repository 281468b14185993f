import assert from "node:assert/strict";
import { namespaceNamed } from "../plugins/support/karmada.js";
import { Inapplicable } from "./support/inapplicable.js";
import { syncer } from "./support/sync.js";

export default async function (run) {
  const sync = await syncer();
  await run.each(async ({ kind, name }, { workName }) => {
    if (kind !== "Namespace") throw new Inapplicable(`the name is hashed from the kind, ${kind}`);
    assert.equal((await sync(namespaceNamed(name))).work.metadata.name, workName);
  });
}
