// Servers' side of each sign-in. They share no code with the host, and so can judge it.
import { createHash, randomUUID } from "node:crypto";
import aws4 from "aws4";
import { serve } from "./setup.js";

export const json = (value, status = 200) => ({
  status,
  headers: { "content-type": "application/json" },
  body: JSON.stringify(value),
});

/** `refuse(form, headers)` gives the description of a refusal, if there is one. */
export async function startIssuer(refuse, seconds = 3600) {
  const valid = new Set();
  const server = await serve(async ({ method, headers, body }) => {
    if (method !== "POST" || !headers["content-type"].startsWith("application/x-www-form-urlencoded"))
      return { status: 415 };
    const refusal = await refuse(Object.fromEntries(new URLSearchParams(body)), headers);
    if (refusal) return json({ error: "invalid_client", error_description: refusal }, 401);
    const token = randomUUID();
    valid.add(token);
    return json({ access_token: token, token_type: "Bearer", expires_in: seconds });
  });
  const api = ({ headers }) =>
    valid.has(headers.authorization?.replace("Bearer ", "")) ? { body: "ok" } : { status: 401 };
  return { ...server, valid, api, tokenUrl: `${server.origin}/token` };
}

/** Signs what arrived with another library, and answers as AWS does where the signatures differ. */
export function checkSignature({ method, url: path, headers, body }, { region, service }, keys) {
  const refuse = (code) => ({
    status: 403,
    body: `<Error><Code>${code}</Code><Sent>${headers["x-amz-security-token"]}</Sent></Error>`,
  });
  const [, id, names] = /Credential=(\w+)\/.*SignedHeaders=([^,]+)/.exec(headers.authorization) ?? [];
  if (id !== keys.accessKeyId || headers["x-amz-security-token"] !== keys.sessionToken)
    return refuse("InvalidAccessKeyId");
  const signed = Object.fromEntries(names.split(";").map((name) => [name, headers[name]]));
  const { "x-amz-content-sha256": claimed, "x-amz-date": date } = signed;
  const signer = new aws4.RequestSigner(
    { method, path, headers: signed, body, region, service, doNotModifyHeaders: true },
    keys,
  );
  signer.datetime = date;
  const isRight =
    signer.authHeader() === headers.authorization && claimed === createHash("sha256").update(body).digest("hex");
  return isRight && signed.host ? { body: "ok" } : refuse("SignatureDoesNotMatch");
}
