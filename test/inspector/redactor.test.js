// The engine's side of masking: the text that goes to logs, Events and outcomes.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Redactor } from "#host/engine/report/redactor.js";
import { object, ref } from "./traces.js";

function knowing(name, stringData) {
  const redactor = new Redactor();
  redactor.addSecrets(() => [object(name, { stringData }, "Secret")]);
  return redactor;
}

test("redacting twice puts no mask inside a mask", () => {
  const redactor = knowing("login", { a: "swordfish", b: "dact" });
  assert.is(redactor.redact(redactor.redact("bad swordfish")), "bad [redacted]");
});

test("a value stays where it is part of the Secret's name, or of another that is known", () => {
  const redactor = knowing("postgres-login", { user: "postgres" });
  const text = 'Secret "postgres-login", Service "postgres-db", user postgres';
  assert.is(redactor.redact(text), 'Secret "postgres-login", Service "[redacted]-db", user [redacted]');
  redactor.addNames(() => [ref("postgres-db", "Service")]);
  assert.is(redactor.redact(text), 'Secret "postgres-login", Service "postgres-db", user [redacted]');
});

test("a misspelt Secret inside another object is redacted", () => {
  const redactor = new Redactor();
  redactor.addSecretsIn(JSON.stringify({ manifests: [{ kind: "secret", stringdata: { a: "swordfish" } }] }));
  assert.is(redactor.redact("bad swordfish"), "bad [redacted]");
});

test("long text is cut before it is searched, and never inside a value", () => {
  const start = "x".repeat(16_380);
  assert.is(knowing("login", { a: "swordfish" }).redact(`${start}swordfish${start}`), `${start}[redacted]…`);
});

test.run();
