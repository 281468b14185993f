import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "uvu";
import { startCluster } from "../support/cluster.js";
import { reconcilium } from "../support/host.js";
import { useEveryAccessor } from "./generated.js";

// What "reconcilium/sdk/kinds" holds. Run this suite with UPDATE_KINDS=1 to write that file again.
const SDK_KINDS = Object.entries({
  v1: "ConfigMap LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod ResourceQuota Secret Service ServiceAccount",
  "apps/v1": "DaemonSet Deployment ReplicaSet StatefulSet",
  "autoscaling/v2": "HorizontalPodAutoscaler",
  "batch/v1": "CronJob Job",
  "certificates.k8s.io/v1": "CertificateSigningRequest",
  "discovery.k8s.io/v1": "EndpointSlice",
  "networking.k8s.io/v1": "Ingress NetworkPolicy",
  "policy/v1": "PodDisruptionBudget",
  "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
  "storage.k8s.io/v1": "StorageClass",
}).flatMap(([apiVersion, kinds]) => kinds.split(" ").map((kind) => `${apiVersion}/${kind}`));

let cluster;
const generate = (kinds, ...flags) =>
  reconcilium(["generate", "--kubeconfig", cluster.kubeconfig, ...flags, ...kinds.flatMap((kind) => ["--kind", kind])]);

test.before(async () => void (cluster = await startCluster()));
test.after(() => cluster?.stop());

test("every accessor for a cluster's Deployment and ConfigMap compiles and runs", async () => {
  const { code, stdout, stderr } = await generate(["apps/v1/Deployment", "v1/ConfigMap"]);
  assert.equal(code, 0, stderr);
  for (const getter of ["containers(): ListOf<Container>", "maxSurge(): Json", "data(): MapOf<string>"]) {
    assert.ok(stdout.includes(`get ${getter}`), getter);
  }
  assert.ok((await useEveryAccessor([stdout])) > 400);
});

test("the SDK's kinds are what the generator makes of the server's OpenAPI", async () => {
  if (await cluster.isOlderThan(34)) return;
  const { code, stdout, stderr } = await generate(SDK_KINDS, "--compact");
  assert.equal(code, 0, stderr);
  const file = new URL("../../plugins/sdk/kinds/index.ts", import.meta.url);
  if (process.env.UPDATE_KINDS) fs.writeFileSync(file, stdout);
  assert.ok(fs.readFileSync(file, "utf8") === stdout, "they differ: run this suite with UPDATE_KINDS=1");
});

test("and so are the TypeScript SDK's", async () => {
  if (await cluster.isOlderThan(34)) return;
  const { code, stdout, stderr } = await generate(SDK_KINDS, "--compact", "--language", "typescript");
  assert.equal(code, 0, stderr);
  // They have an interface of their own, so that an author's types for the same kinds can take their place.
  const text = stdout.replace(
    /^declare module .*\n {2}interface Kinds([^]*)\}\n$/m,
    (_all, body) => `export interface BuiltInKinds${body.replace(/^ {2}/gm, "")}`,
  );
  const file = new URL("../../plugins/sdk-typescript/kinds.d.ts", import.meta.url);
  if (process.env.UPDATE_KINDS) fs.writeFileSync(file, text);
  assert.ok(fs.readFileSync(file, "utf8") === text, "they differ: run this suite with UPDATE_KINDS=1");
});

test("a kind or a group that the cluster lacks is bad input", async () => {
  for (const [kind, message] of [
    ["apps/v1/Deploymnt", /did you mean "apps\/v1\/Deployment"/],
    ["no.such/v1/Thing", /does not serve no\.such\/v1/],
  ]) {
    const { code, stderr } = await generate([kind]);
    assert.equal(code, 2, stderr);
    assert.match(stderr, message);
  }
});

test.run();
