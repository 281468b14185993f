// The build adds this only to a bundle that uses one of these names.
export {
  URL,
  URLSearchParams,
  URL as "globalThis.URL",
  URLSearchParams as "globalThis.URLSearchParams",
} from "whatwg-url-minimum";
