// The baseline of `admission`: a webhook that allows everything. It prints its clientConfig.
import https from "node:https";
import { json } from "node:stream/consumers";
import { issueCertificate } from "#host/webhooks/certificates.js";

const { ca, cert, key } = await issueCertificate("127.0.0.1", Date.now());
const server = https.createServer({ cert, key, keepAliveTimeout: 120_000 }, async (incoming, outgoing) => {
  const { apiVersion, kind, request } = await json(incoming);
  outgoing.setHeader("content-type", "application/json");
  outgoing.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, allowed: true } }));
});
server.listen(0, "127.0.0.1", () => {
  console.log(JSON.stringify({ url: `https://127.0.0.1:${server.address().port}`, caBundle: btoa(ca) }));
});
