import fs from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readManifestFile } from "#host/catalog/manifest.js";
import { parsePluginFile } from "#host/catalog/spec.js";
import { saved } from "../catalog/registry.js";
import { reconcilium } from "../support/host.js";

const page = (name) => fs.readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), "utf8");
const exampleIn = (name) => /```yaml\n(.*?)```/s.exec(page(name))[1];

test("the manifest and the Plugin that the docs show are valid", async () => {
  assert.is((await readManifestFile(saved("plugin.yaml", exampleIn("manifest")))).name, "replicator");
  assert.is(parsePluginFile(Buffer.from(exampleIn("operating")), "example")[0].name, "replicator");
});

test("the docs have every flag of the operator's commands", async () => {
  for (const command of ["run", "rbac", "pull"]) {
    const flags = (await reconcilium([command, "--help"])).stdout.match(/(?<=^ {2}(-\w, )?)--[-\w]+/gm);
    assert.equal(
      flags.filter((flag) => flag !== "--output" && !page("cli").includes(flag)),
      [],
    );
  }
});

test.run();
