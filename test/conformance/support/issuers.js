/** Brings an issuer to this state on the server, which alone may set its generation and resourceVersion. */
export async function putIssuer(cluster, { metadata: { namespace, name }, status, ...issuer }) {
  const live = await cluster.apply({ ...issuer, metadata: { namespace, name } });
  return status ? cluster.replace({ ...live, status }, { subresource: "status" }) : live;
}

/** The keys of the requests that are reconciled because of `change`, once for each call. */
export async function wokenBy(host, change) {
  await host.settle();
  const since = host.calls.length;
  await change();
  await host.settle();
  return host.calls
    .slice(since)
    .map(({ object }) => `${object.namespace}/${object.name}`)
    .sort();
}
