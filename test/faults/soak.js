import { once } from "node:events";
import net from "node:net";
import { Agent, request } from "undici";
import * as assert from "uvu/assert";
import { formatReport, problemsIn } from "../../scripts/soak/report.js";
import { Soak } from "../../scripts/soak/soak.js";
import { SECRET } from "../engine/setup.js";
import { HOST_USER } from "../support/cluster.js";

const HOARD = "globalThis.hoard = []; process.on('SIGUSR2', () => hoard.push(new Array(2e6).fill(0)))";

/** Deletes through the proxy, where it is taken for the host's doing. */
async function deleteAsHost({ cluster: { plane }, proxy }, { metadata: { namespace, name } }) {
  const dispatcher = new Agent({ connect: { ca: plane.certificate } });
  const headers = { authorization: `Bearer ${plane.token(HOST_USER)}` };
  const url = `${proxy.server}/api/v1/namespaces/${namespace}/configmaps/${name}`;
  await (await request(url, { method: "DELETE", headers, dispatcher })).body.dump();
  await dispatcher.close();
}

export default (test) => {
  test("a short soak loses nothing, wrongly deletes nothing and leaks nothing", async ({ cluster, later }) => {
    const soak = new Soak(cluster, { seed: 6, pauseMs: 10 });
    later(() => soak.stop());
    await soak.start();
    for (let round = 0; round < 4; round++) await soak.round({ kills: round === 0 });
    const { faults, deletes } = soak.report;
    assert.equal(problemsIn(soak.report), [], formatReport(soak.report));
    for (const fault of [
      "SIGKILL",
      "upgrade",
      "restore",
      "renamed Plugin",
      "another kind",
      "mistyped config",
      "early return",
      "refused rename",
    ])
      assert.ok(faults[fault], fault);
    assert.ok(deletes > 0);
  });

  test("each of the soak's checks fails when its fault is planted", async ({ cluster, later }) => {
    const nodeArgs = ["--import", `data:text/javascript,${HOARD}`];
    const soak = new Soak(cluster, { seed: 6, nodeArgs });
    later(() => soak.stop());
    await soak.start();
    await soak.check();
    const { workload, databases, proxy } = soak;
    await deleteAsHost(soak, await cluster.create(workload.child("bystander", "")));
    await cluster.create(workload.child("stray", ""));
    proxy.freeze();
    await workload.edit({ work: 0, slots: ["a", "b"] });
    await workload.reconfigure({ deployment: 0 });
    await databases.change(0, "early return");
    await cluster.patch(
      { ...SECRET, metadata: { namespace: databases.namespace, name: "database-1-login" } },
      { stringData: { password: "new" } },
    );
    const idle = Array.from({ length: 200 }, () => net.connect(new URL(proxy.server).port, "127.0.0.1"));
    later(() => idle.forEach((socket) => socket.destroy()));
    await Promise.all(idle.map((socket) => once(socket, "connect")));
    soak.patienceMs = 0;
    await soak.check();

    const problems = problemsIn(soak.report).join("\n");
    for (const expected of [
      /lost changes: .*-a does not hold/,
      /lost changes: the status of/,
      /lost changes: app-0 was not rolled/,
      /lost data: database-1-login/,
      /unreported leftovers: database-1-settings/,
      /wrong deletes: bystander/,
      /leaked children: stray/,
      /heap grew/,
      /sockets grew/,
    ]) {
      assert.match(problems, expected);
    }
  });
};
