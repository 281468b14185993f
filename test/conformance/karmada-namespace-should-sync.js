import assert from "node:assert/strict";
import { Inapplicable } from "./support/inapplicable.js";
import { syncer } from "./support/sync.js";

export default async function (run) {
  await run.each(async ({ namespace, skippedNamespaces }, { today }) => {
    const skipNamespaces = skippedNamespaces.map((entry) => entry.replaceAll(".*", "*"));
    if (skipNamespaces.some((entry) => /[|()[\]+?]/.test(entry))) {
      await assert.rejects(syncer({ skipNamespaces }), /skipNamespaces/);
      throw new Inapplicable("skipNamespaces holds globs, and a regular expression is refused at load");
    }
    const { plan, work } = await (await syncer({ skipNamespaces }))(namespace);
    assert.equal(work !== undefined, today);
    if (!today) assert.equal(plan.children, undefined, "existing Works must stay");
  });
}
