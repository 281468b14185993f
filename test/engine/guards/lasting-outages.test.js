// An owner is edited while the service that its plan reads is still down.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cm, CONFIG_MAP, obey, siteOf, stopAll, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];

async function withService(reconcile, scopes) {
  const service = { down: () => false, deleted: [] };
  const http = async ({ url, method }) => {
    const code = service.down(url.pathname + url.search);
    if (!code && method === "DELETE") service.deleted.push(url.pathname);
    return { status: code === true ? 503 : code || 200, headers: {}, body: Buffer.from("{}") };
  };
  const endpoints = [{ name: "api", methods: ["GET", "DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
  const site = await siteOf({ endpoints, owns: [CONFIG_MAP], ...scopes }, reconcile, { http });
  return Object.assign(site, { service });
}
const isUp = (read, path = "/state") =>
  read({ http: { endpoint: "api", path, maxAge: 30 }, optional: true }).status === 200;
const pass = async (site, minutes) => {
  for (let i = 0; i < minutes; i++) await site.wait(60_000);
};

both(
  "what only the new version drops is held, while the read that hid it from the rehearsal still fails",
  async (step) => {
    const site = await withService((_, { read }) => (isUp(read), { children: [x, y] }));
    await site.put("a", {});
    site.service.down = () => true;
    await pass(site, 2);
    const next = (it, { read }) => (isUp(read), { children: obey(it).small ? [x] : [x, y] });
    // In the control the call has errors until the edit, so that no whole plan comes between.
    const version = (it, call) => ({ ...next(it, call), ...(!step && !obey(it).small && { errors: ["down"] }) });
    assert.not(await site.upgrade(site.version(version)), "set-up");
    await pass(site, 2);
    await site.put("a", { small: true });
    await pass(site, 2);
    assert.ok(site.has("y"), `y was deleted; held: ${site.held()}`);
  },
);

both("a held DELETE outlasts a plan that waits, where its name is its place in a list", async (step) => {
  const requests = (paths) => paths.map((path, i) => ({ name: `del-${i}`, endpoint: "api", method: "DELETE", path }));
  const site = await withService((it) => ({ requests: requests(obey(it).remove ?? []) }));
  await site.put("first", {});
  const next = (it, { read }) =>
    isUp(read)
      ? { requests: requests([...(obey(it).remove ?? []), `/live/${it.metadata.name}`]) }
      : { requeueAfter: 30 };
  await site.upgradeWithLate(site.version(next), () => site.put("a", { remove: ["/tmp"] }));
  await pass(site, 1);
  assert.equal(site.held()?.length, 1, "set-up");
  site.service.down = () => true;
  await pass(site, 6);
  if (step) await site.put("a", { remove: [] });
  site.service.down = () => false;
  await pass(site, 10);
  assert.not(site.service.deleted.includes("/live/a"), `the held DELETE was sent; held: ${site.held()}`);
});

test.run();
