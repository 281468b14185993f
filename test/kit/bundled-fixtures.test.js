import { test } from "uvu";
import { memoryStage } from "#host/kit/fixtures/stage.js";
import { addBundledFixtures } from "./fixture/bundled.js";

await addBundledFixtures(test, memoryStage);

test.run();
