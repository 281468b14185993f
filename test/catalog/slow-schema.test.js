// A suite of its own, since it has to wait out the deadline.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { NOWHERE } from "#host/base/shape.js";
import { checkConfig } from "#host/catalog/config.js";
import { refused } from "./refused.js";

test("a pattern that never ends is refused, while the host goes on and the next schema is checked", async () => {
  let turns = 0;
  const ticking = setInterval(() => turns++, 10);
  const endless = { properties: { a: { pattern: "^(a+)+$", default: `${"a".repeat(64)}!` } } };
  const [, next] = await Promise.all([
    refused(() => checkConfig(endless, {}, NOWHERE), /takes too much time/),
    checkConfig({ properties: { a: { default: 1 } } }, {}, NOWHERE),
  ]).finally(() => clearInterval(ticking));
  assert.equal(next.config, { a: 1 });
  assert.ok(turns > 1);
});

test.run();
