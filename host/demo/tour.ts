// The demo's script is data, so that the host's code knows nothing of what the bundled plugins are for.
import { fileURLToPath } from "node:url";
import { readDocument, readDocuments } from "../base/documents.js";
import type { KubeObject } from "../kube/objects.js";

/** What `install` is given for one plugin. */
export interface TourPlugin {
  /** Of a bundled plugin, or with `example`, of a folder that the demo compiles. */
  name: string;
  example?: boolean;
  set?: string[];
}

export interface TourCluster {
  name: string;
  /** Files in crds/. The cluster's objects are in the file of its name. */
  crds: string[];
  /** The other clusters that its host connects to. */
  connections?: string[];
  plugins: TourPlugin[];
}

/** One plugin's part of the demo: a table of what it did, and kubectl lines that each start with a cluster's name. */
export interface Stop {
  title: string;
  /** What is done first, once `plugin` is ready: an upgrade of it, a write that it must deny, and one that it allows. */
  first?: { plugin: string; upgrade?: Omit<TourPlugin, "name">; denied?: KubeObject; allowed?: KubeObject };
  from: { cluster: string; apiVersion: string; plural: string };
  items: string;
  rows: number;
  columns: Record<string, string>;
  suggestion: string;
  /** `<COLUMN>` stands for that cell of the first row. */
  commands: string[];
}

export interface Tour {
  clusters: TourCluster[];
  stops: Stop[];
}

const fileNamed = (name: string): string => fileURLToPath(new URL(`./${name}.yaml`, import.meta.url));

export async function readTour(): Promise<Tour> {
  return (await readDocument(fileNamed("tour"))).value as unknown as Tour;
}

export async function readObjects(name: string): Promise<KubeObject[]> {
  return (await readDocuments(fileNamed(name))).map(({ value }) => value as KubeObject);
}
