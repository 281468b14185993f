import assert from "node:assert/strict";
import { namespaceNamed } from "../plugins/support/karmada.js";
import { Inapplicable } from "./support/inapplicable.js";
import { syncer } from "./support/sync.js";

export default async function (run) {
  const sync = await syncer();
  await run.each(async ({ text }, { suffix }) => {
    const name = /^(.+)-namespace$/.exec(text)?.[1];
    if (!name) throw new Inapplicable("no Namespace's Work name is hashed from this text");
    assert.equal((await sync(namespaceNamed(name))).work.metadata.name, `${name}-${suffix}`);
  });
}
