import { Counter, Gauge, Registry } from "prom-client";

export type Labels = Record<string, string>;

/** Values that are read from the engine at each scrape. A metric is made with its first sample. */
export class Families {
  readonly registry = new Registry();

  counter(name: string, help: string, labels: Labels, value: number): void {
    this.metric(Counter, name, help, labels).inc(labels, value);
  }

  gauge(name: string, help: string, labels: Labels, value: number): void {
    this.metric(Gauge, name, help, labels).set(labels, value);
  }

  private metric<M>(Type: new (config: never) => M, name: string, help: string, labels: Labels): M {
    const config = { name, help, labelNames: Object.keys(labels), registers: [this.registry] };
    return (this.registry.getSingleMetric(name) as M | undefined) ?? new Type(config as never);
  }
}
