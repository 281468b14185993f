import { suite } from "uvu";
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { WIDGET } from "../engine/setup.js";
import { standInCrds } from "../plugins/support/engine.js";
import { crashTests } from "./crashes.js";
import { mishapHistoryTest } from "./mishap-histories.js";
import { randomHistoryTest } from "./random-histories.js";

const test = suite("recovery in memory");
const crds = await standInCrds();

function environment(definitions) {
  const clock = new ManualClock();
  const kinds = [{ ...WIDGET, namespaced: true, status: true }];
  const clusters = {
    home: new MemoryApiServer({ clock, kinds }),
    hub: new MemoryApiServer({ clock, kinds, name: "hub" }),
  };
  for (const server of Object.values(clusters)) for (const crd of definitions) server.create(crd);
  return { clusters, clock, connect: (name) => clusters[name] };
}

/** The roles that `rbac` prints do not let a host read the UID that tells one hub from another. */
function withNamelessHub() {
  const { clusters, clock } = environment([]);
  const hub = Object.assign(new FaultyTransport(clusters.hub), { denied: [{ resource: "namespaces" }] });
  return { clusters, clock, connect: (name) => ({ ...clusters, hub })[name] };
}

crashTests(test, () => environment(crds));
randomHistoryTest(test, () => environment([]), { histories: 100 });
mishapHistoryTest(test, withNamelessHub, { histories: 50 });
test.run();
