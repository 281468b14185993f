export * from "./compute";
export { scene, scene as reconcileRemoteScene } from "./scenes";
