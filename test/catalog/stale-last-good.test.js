import { test } from "uvu";
import * as assert from "uvu/assert";
import { digestOf } from "#host/catalog/digest.js";
import { MODULES, setUp, sharedStore, spec } from "./rig.js";

const deletes = () => [
  {
    id: "u",
    action: "delete",
    target: { apiVersion: "v1", kind: "Pod", name: "p" },
    reconciler: "main",
    key: "w",
    why: "upgrade",
  },
];

for (const [what, desired] of [
  ["a rollback", spec("one")],
  ["a typing error", spec("broken")],
  ["a held upgrade", spec("one", { config: { a: 1 } })],
])
  test(`after a failed write of the last good version, a restart with ${what} does not run the old one unrehearsed`, async () => {
    const shared = sharedStore();
    const store = shared.of(() => true);
    const rig = setUp(store);
    await rig.catalog.set(spec("one"));
    shared.failures = Infinity;
    await rig.catalog.set(spec("two"));
    assert.is(rig.running.digest, digestOf(MODULES.two), "set-up");
    const again = Object.assign(setUp(store), { plan: deletes });
    const started = [];
    again.started = ({ digest }) => started.push(digest === digestOf(MODULES.one) ? "one" : "two");
    await again.catalog.set(desired);
    await again.pass(0);
    assert.equal(started, []);
  });
test.run();
