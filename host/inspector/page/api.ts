const TOKEN = "reconcilium-token";

export class RequestError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Removes a parameter from the address, and gives its value. */
export function takeParameter(key: string): string | undefined {
  const route = new URLSearchParams(location.hash.slice(1));
  const value = route.get(key);
  if (value === null) return undefined;
  route.delete(key);
  history.replaceState(null, "", `#${route}`);
  return value;
}

/**
 * Moves a token out of the address, where it would be bookmarked or seen in a screenshot. It stays with this tab until
 * the host accepts it, since an old bookmark's must not replace the one that other tabs use.
 */
export function takeToken(): void {
  const offered = takeParameter("token");
  if (offered !== undefined) sessionStorage.setItem(TOKEN, offered);
}

/** Local storage lets other tabs use the token. A cookie would too, but it would be sent to every port of this machine. */
async function request(path: string, query: URLSearchParams | Record<string, string>): Promise<Response> {
  const tried = sessionStorage.getItem(TOKEN);
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    headers: { authorization: `Bearer ${encodeURIComponent(tried ?? localStorage.getItem(TOKEN) ?? "")}` },
    signal: AbortSignal.timeout(15_000),
  });
  if (tried !== null && response.ok) localStorage.setItem(TOKEN, tried);
  if (tried === sessionStorage.getItem(TOKEN) && (response.ok || response.status === 401))
    sessionStorage.removeItem(TOKEN);
  if (tried !== null && response.status === 401) return request(path, query);
  if (!response.ok) throw new RequestError(response.status, ((await response.json()) as { error: string }).error);
  return response;
}

export async function get<T>(path: string, query: URLSearchParams | Record<string, string> = {}): Promise<T> {
  return (await request(path, query)).json() as Promise<T>;
}

export async function downloadRecording(call: string, title: string): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await request("recording", { call })).blob());
  link.download = `${title.replace(/[^\w.-]+/g, "-").toLowerCase()}-${call}.json`;
  link.click();
  URL.revokeObjectURL(link.href);
}
