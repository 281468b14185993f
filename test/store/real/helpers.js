import * as assert from "uvu/assert";
import { Store } from "#host/index.js";

export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };

export const configMap = (namespace, name, value = "1", labels) => ({
  ...CONFIG_MAP,
  metadata: { namespace, name, labels },
  data: { value },
});

export const refusal = (promise) =>
  promise.then(
    () => assert.unreachable("it should have been refused"),
    (error) => error,
  );

/** A Store through the proxy, which is stopped after the test. `store.logged` gathers its log. */
export function openStore(real, options) {
  const logged = [];
  const note = (message) => logged.push(message);
  const store = new Store({
    kubeconfig: real.proxy.kubeconfig,
    log: { info: note, warn: note, error: note },
    ...options,
  });
  real.cleanUps.push(() => store.stop());
  return Object.assign(store, { logged });
}

/** Gathers a kind's events, as text. */
export function record(store, kind) {
  const events = [];
  const registration = store.on(kind, ({ type, object, old }) => {
    const values = [old, object].flatMap((each) => each?.data?.value ?? []).join(">");
    events.push(`${type} ${object.metadata.name} ${values}`.trim());
  });
  return Object.defineProperty(events, "registration", { value: registration });
}
