export { ApiError } from "./kube/errors.js";
export type { Handler, Kind, KindState, Registration, StoreEvent, StoreObject } from "./store/kinds.js";
export type { PatchOptions } from "./store/store-patch.js";
export { Store, type StoreOptions } from "./store/store.js";
