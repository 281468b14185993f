import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { saved } from "../../catalog/registry.js";
import { openssl, request, verifyChain } from "../../sandbox/functions/openssl.js";
import { until } from "../../support/until.js";

const KEYS = [["rsa:2048"], ["ec", "-pkeyopt", "ec_paramgen_curve:P-384"], ["ed25519"]];
const CA = ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign", "subjectKeyIdentifier=hash"];

/** A CA from OpenSSL, under `parent` if there is one. */
function authority(name, type, parent) {
  const signer = parent ? ["-CA", saved("ca.pem", parent.crt), "-CAkey", saved("ca.key", parent.key)] : [];
  const extensions = [...CA, "authorityKeyIdentifier=keyid"].flatMap((extension) => ["-addext", extension]);
  const flags = ["-config", "/dev/null", "-nodes", "-keyout", "-", "-days", "30", "-subj", `/CN=${name}`];
  const [key, crt] = openssl(["req", "-x509", "-newkey", ...type, ...flags, ...extensions, ...signer]).split(
    /(?=-----BEGIN CERT)/,
  );
  return { key, crt };
}

export default function (test) {
  test("issuer signs what is approved, under each CA that its Secret comes to hold", async (context) => {
    const { cluster, host, installExample } = context;
    await cluster.installCrds([parse(fs.readFileSync("plugins/examples/issuer/fixtures/_requests-crd.yaml", "utf8"))]);
    await installExample("issuer");
    const namespace = await cluster.namespace();
    const named = (name) => ({ metadata: { namespace, name } });
    await cluster.create({
      apiVersion: "example.com/v1",
      kind: "CAIssuer",
      ...named("main"),
      spec: { secretName: "ca" },
    });
    const secret = { apiVersion: "v1", kind: "Secret", ...named("ca"), type: "kubernetes.io/tls" };
    const root = authority("root", KEYS[1]);

    for (const [index, type] of KEYS.entries()) {
      const spec = {
        issuerRef: { group: "example.com", kind: "CAIssuer", name: "main" },
        request: btoa(request({ key: KEYS.at(index - 1), extensions: ["subjectAltName=DNS:web.example"] })),
        usages: ["signing", "server auth"],
      };
      const object = await cluster.create({
        apiVersion: "cert-manager.io/v1",
        kind: "CertificateRequest",
        ...named(`r${index}`),
        spec,
      });
      const statusWith = (reason) =>
        until(`the request is ${reason}`, async () => {
          const { status } = await cluster.get(object);
          return status.conditions.some((condition) => condition.reason === reason) && status;
        });
      await cluster.patch(
        object,
        { status: { conditions: [{ type: "Approved", status: "True" }] } },
        { subresource: "status" },
      );
      await statusWith("Pending");

      const ca = authority(`ca-${index}`, type, root);
      await cluster.apply({ ...secret, data: { "tls.key": btoa(ca.key), "tls.crt": btoa(ca.crt + root.crt) } });
      const status = await statusWith("Issued");
      const chain = atob(status.certificate);
      assert.is(atob(status.ca), root.crt);
      assert.match(verifyChain(chain, root.crt, ["-purpose", "sslserver", "-verify_hostname", "web.example"]), "OK");
      assert.is(new X509Certificate(chain).validTo, new X509Certificate(ca.crt).validTo);
      assert.not.match(host.stderr, ca.key.split("\n")[1]);

      await cluster.apply({ ...secret, data: { "tls.key": btoa(root.key), "tls.crt": btoa(ca.crt) } });
      await until("the issuer is not ready", async () => {
        const { status } = await cluster.get({
          apiVersion: "example.com/v1",
          kind: "CAIssuer",
          namespace,
          name: "main",
        });
        return status.conditions[0].message.includes("does not belong to the issuer's certificate");
      });
    }
  });
}
