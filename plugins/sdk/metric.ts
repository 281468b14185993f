import { Json } from "./json/value";

/** One of a plan's gauges. The host adds the labels `plugin`, `reconciler`, and the object's `namespace` and `name`. */
export class Metric {
  constructor(private entry: Json) {}

  label(name: string, value: string): Metric {
    this.entry.get("labels").set(name, value);
    return this;
  }

  help(text: string): Metric {
    this.entry.set("help", text);
    return this;
  }
}
