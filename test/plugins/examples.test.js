import fs from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { check } from "#host/base/shape.js";
import { endpointSettings } from "#host/catalog/endpoint-grants.js";
import { createHarness, readFixtures } from "#host/testing.js";
import { debugBuild } from "../sdk/guest.js";
import { reconcilium } from "../support/host.js";

for (const name of fs.readdirSync("plugins/examples")) {
  const { bytes, warnings } = await debugBuild(`plugins/examples/${name}`);
  const harness = await createHarness({ module: bytes });
  test(`${name} builds with no warning`, () => assert.equal(warnings, []));
  for (const fixture of await readFixtures(`plugins/examples/${name}/fixtures`)) {
    test(`${name}: ${fixture.name}`, () => harness.check(fixture));
  }
  const readme = fs.readFileSync(`plugins/examples/${name}/README.md`, "utf8");
  for (const [, text] of readme.matchAll(/^```yaml\n([^]*?)^```$/gm)) {
    const value = parse(text);
    test(`${name}: the host takes the README's example whole`, async () => {
      if (!value.kind) return check({ value, where: () => "README.md" }, endpointSettings);
      const objects = [{ ...value, metadata: { namespace: "default", ...value.metadata } }];
      await harness.check({ objects, expect: { objects } });
    });
  }
}

test("webapp's classes are what generate writes today", async () => {
  const { stdout } = await reconcilium(["generate", "--compact", "plugins/examples/webapp/crd.yaml"]);
  assert.fixture(fs.readFileSync("plugins/examples/webapp/kinds.ts", "utf8"), stdout);
});

test.run();
