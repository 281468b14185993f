// Builds each recipe from the page itself, and runs the fixture in recipes.yaml that has its heading for a name.
import fs from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parseAllDocuments } from "yaml";
import { createHarness } from "#host/testing.js";
import { copyLibrary } from "../languages/guide.js";
import { debugBuild, folderWith } from "./guest.js";

const read = (file) => fs.readFileSync(new URL(file, import.meta.url), "utf8");
const fixtures = parseAllDocuments(read("recipes.yaml")).map((document) => document.toJS());
const [, ...recipes] = read("../../docs/recipes.md").split(/^## /m);

const FURTHER = {
  async "An allocator"(harness, { objects: [claim] }) {
    const objects = Array.from({ length: 200 }, (_, index) => ({
      ...claim,
      metadata: { namespace: "a", name: `c${index}` },
      status: undefined,
    }));
    const { ok, calls } = await harness.run({ objects, expect: { writes: 200 } });
    const ports = calls.flatMap(({ writes }) => writes).map(({ after }) => JSON.parse(after).status.port);
    assert.equal([ok, new Set(ports).size], [true, 200]);
  },
};

for (const recipe of recipes) {
  const [heading] = recipe.split("\n");
  const block = (language) => new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``).exec(recipe)[1];
  test(heading, async () => {
    const fixture = fixtures.find(({ name }) => name === heading);
    assert.ok(fixture, "the recipe has no fixture");
    const manifest = `abi: 1\nname: recipe\nversion: 1.0.0\nlanguage: typescript\n${block("yaml")}`;
    const folder = folderWith({ "plugin.yaml": manifest, "index.ts": block("ts") });
    for (const [, library] of recipe.matchAll(/`npm install (\S+)`/g)) copyLibrary(library, folder);
    const harness = await createHarness({ module: (await debugBuild(folder)).bytes });
    await harness.check(fixture);
    await FURTHER[heading]?.(harness, fixture);
  });
}

test.run();
