// It is not type-checked, since it makes the mistakes that types would catch.
import * as sdk from "reconcilium/plugin";
import { parse } from "yaml";

const { callHost, get, list } = sdk;
let count = await Promise.resolve(10);

function thrownBy(action): string | undefined {
  try {
    action();
  } catch (error) {
    return error.message;
  }
}

const update = (type, status, message): object => ({ type, status, reason: "New", message });

const SCENES = {
  count: () => ({ status: { count: ++count } }),
  nothing() {},
  childless: () => ({ children: [] }),
  echo: ({ spec }) => ({ status: { own: spec, read: list("v1", "ConfigMap")[0].spec } }),
  time() {
    console.log("hello", 1);
    return { status: { now: new Date().getTime() } };
  },
  random: () => ({ status: { numbers: [Math.random(), Math.random()] } }),
  reads() {
    const name = get("v1", "ConfigMap", "a").metadata.name;
    const unset = [
      { name: "" },
      { namespace: undefined },
      { labelSelector: undefined },
      { where: { ".a": undefined } },
    ];
    const counts = unset.map((query) => list("v1", "ConfigMap", query).length);
    const query = { cluster: "hub", labelSelector: "a=b", where: { ".data.x": "y" }, select: [".data"], owned: true };
    return { status: { name, unset: counts, narrowed: list("v1", "ConfigMap", query).length } };
  },
  optional: () => ({ status: { known: !!sdk.tryList("v1", "ConfigMap").items } }),
  host: () => ({
    status: {
      body: sdk.httpGet("vault", "a", { maxAge: 5 }).body,
      hasOutcomes: !!sdk.outcomes(),
      hour: callHost("time.local", { time: Date.now(), timeZone: "Europe/Berlin" }).hour,
      refused: !!thrownBy(() => callHost("regex.compile", { pattern: "(" })),
    },
  }),
  durations({ spec }) {
    const read = (text: string): number | null => {
      try {
        return sdk.parseDuration(text);
      } catch {
        return null;
      }
    };
    return { status: { found: spec.map(read) } };
  },
  conditions(object) {
    const updates = [update("Same", true), update("Changed", false), update("Long", "Unknown", "€".repeat(20_000))];
    return { status: { conditions: sdk.conditions(object, ...updates) } };
  },
  later: (object) => ({ deletes: [{ target: sdk.targetOf(object) }], requeueAfter: 1e12 }),
  hog() {
    const kept = [];
    thrownBy(() => {
      for (;;) kept.push(new Uint8Array(1 << 20));
    });
  },
  spin() {
    for (;;);
  },

  children: (object) => ({
    children: [
      { ...object, object: 1 },
      { object, adopt: true },
    ],
  }),
  web: () => ({
    status: {
      url: new URL("../a?q=ü", "https://Bücher.de/b/c").href,
      text: new TextDecoder().decode(new TextEncoder().encode("ü😀\ud800")),
      strict: thrownBy(() => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(255))),
      cloned: [...structuredClone(new Map([[1n, new Date(0)]]))],
      isDate: new Date().constructor === Date,
      base64: [sdk.encodeBase64("ü"), sdk.decodeBase64("w7w=")],
      digest: sdk.sha256("abc"),
      parsed: sdk.parseJson("[9007199254740993]"),
      yaml: parse("a: [1]"),
    },
  }),
  uuid: () => ({ status: { uuid: crypto.randomUUID() } }),
  async awaiting() {
    const events = [];
    ["A", "B"].forEach(async (reason) => events.push({ reason: await reason }));
    await Promise.reject(new Error("handled")).catch(() => {});
    return { events };
  },

  missing: (object) => ({
    status: {
      replicas: object.spec.replicas, // missing
    },
  }),
  destructuring(object) {
    console.log(`
  const { text } = "as it was"`);
    const { replicas } = object.spec; // destructuring
    return replicas;
  },
  library: () => parse("a: [1"), // library
  unawaited() {
    [1].forEach(async () => {
      await null;
      throw new Error("late"); // unawaited
    });
    return { children: [] };
  },
  recursion: (object) => [SCENES.recursion(object)], // recursion
  evaluated: () => (0, eval)("fetch('/')"), // evaluated
  stuck: () => new Promise(() => {}),
  text: () => Promise.reject("words"),
  nan: () => ({ status: { replicas: Number("two") } }),
  map: () => ({ status: { labels: new Map([["a", "b"]]) } }),
  forgotten: () => ({ children: [1].map(() => {}) }),
  promised: (object) => ({ children: [1].map(async () => object) }),
  unwrapped: (object) => [object],
};

export const reconcile = (object): unknown => SCENES[object.metadata.name](object);

export function validate({ metadata }, { operation, userInfo }): unknown {
  if (operation === "DELETE") return { deny: `${userInfo.username} may not delete ${metadata.name}` };
}

export const mutate = async (object, { userInfo }): unknown => ({
  object: { ...object, data: { by: userInfo.username } },
});

export const convert = (object, { to }): unknown =>
  to === "v2" ? { object: { ...object, moved: true } } : { error: `no ${to}` };
