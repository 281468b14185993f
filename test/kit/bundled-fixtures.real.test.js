import { test } from "uvu";
import { RealStage } from "#host/kit/fixtures/real-stage.js";
import { addBundledFixtures } from "./fixture/bundled.js";
import { addFeatureFixtures } from "./fixture/features.js";

// One set of control planes serves them all, which also shows that each fixture finds it clean.
const stage = new RealStage();
addFeatureFixtures(test, stage);
await addBundledFixtures(test, stage);

test.run();
