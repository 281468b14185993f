// The host's own types for ABI 1, so that what is added there arrives here.
export type { Admission, AdmissionOutput, AdmissionRequest, ConversionRequest } from "../../host/engine/model/hooks.js";
export type { OwnerReference } from "../../host/kube/objects.js";
export type * from "../../host/engine/model/abi.js";
