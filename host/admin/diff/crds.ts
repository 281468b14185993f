// A preview's engine applies no CRD, so a module's own are tried here.
import { messageOf } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import { crdApplies } from "../../engine/lifecycle/crds.js";
import type { PluginDefinition } from "../../engine/model/plugin.js";
import { contentChanges } from "../../inspector/recorder/changes.js";
import type { Cluster } from "../../kube/cluster.js";
import { hasCode } from "../../kube/errors.js";
import type { KubeObject } from "../../kube/objects.js";
import { asDryRun } from "../../kube/request.js";
import type { Findings } from "./preview.js";

const contentOf = ({ spec, metadata: { labels } }: KubeObject): JsonObject => ({ metadata: { labels }, spec });

export async function previewCrds(home: Cluster, definition: PluginDefinition, into: Findings): Promise<void> {
  const plugin = definition.name;
  for (const apply of crdApplies(definition)) {
    const { resource, name, impersonate, body } = apply;
    const target = { apiVersion: body.apiVersion, kind: body.kind, name: body.metadata.name };
    const onWarning = (message: string): void => void into.warnings.push({ plugin, object: target, message });
    try {
      const live = await home.request({ method: "GET", resource, name, impersonate }).catch((error: unknown) => {
        if (!hasCode(error, 404)) throw error;
      });
      const applied = await home.request({ ...asDryRun(apply), onWarning });
      // A new CRD's schema would fill the screen.
      const changes = live ? contentChanges(contentOf(live), contentOf(applied)) : [];
      if (!live || changes.length > 0)
        into.writes.push({ action: live ? "update" : "create", target, changes, plugin });
    } catch (error) {
      into.errors.push({ plugin, object: target, message: messageOf(error) });
    }
  }
}
