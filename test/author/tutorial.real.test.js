import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import { typeErrors } from "../languages/type-errors.js";
import { leaveOutOfUnitRun } from "../support/suite.js";
import { followTutorial } from "./tutorial.js";

leaveOutOfUnitRun();

test("the tutorial leads from an empty folder to an upgraded plugin, which tsc takes", async () => {
  const dir = await followTutorial(fileURLToPath(import.meta.resolve("#host/cli/main.js")));
  assert.deepEqual(typeErrors(dir), []);
});

test.run();
