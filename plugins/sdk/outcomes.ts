import { ask } from "./host";
import { HttpResponse } from "./http";
import { Json } from "./json/value";
import { View } from "./json/view";
import { Resource } from "./resource";

/** What became of this object's last plan. Null until there has been one since the host started: leave status alone. */
export function outcomes(): Outcomes | null {
  const reply = ask(Json.object().set("outcomes", true));
  return reply.get("items").isArray ? new Outcomes(reply) : null;
}

/** What became of each write and request of one plan. */
export class Outcomes {
  /** The generation that the plan was made for. */
  readonly generation: i64;
  /** Every child, patch and delete of that plan, written or not. */
  readonly items: Outcome[];

  constructor(private reply: Json) {
    this.generation = reply.get("generation").asInt();
    this.items = reply
      .get("items")
      .items()
      .map<Outcome>((item: Json): Outcome => new Outcome(item));
  }

  get failures(): Outcome[] {
    return this.items.filter((item: Outcome): bool => !item.ok);
  }

  /** An object with no namespace matches in any, since the host may have given it its owner's. */
  of(object: Resource, cluster: string = ""): Outcome | null {
    const name = object.name;
    const namespace = object.namespace;
    for (let i = 0; i < this.items.length; i++) {
      const item = this.items[i];
      if (!item.get("name").is(name) || item.kind != object.kind || item.apiVersion != object.apiVersion) continue;
      if (item.cluster == cluster && (namespace.length == 0 || item.namespace == namespace)) return item;
    }
    return null;
  }

  /** The response to that plan's request of this name; null if it had none, or none has come yet. */
  request(name: string): HttpResponse | null {
    const requests = this.reply.get("requests");
    for (let i = 0; i < requests.length; i++) {
      if (requests.item(i).get("name").is(name)) return new HttpResponse(requests.item(i));
    }
    return null;
  }
}

/** What became of one child, patch or delete. */
export class Outcome extends View {
  get cluster(): string {
    return this.get("cluster").asString();
  }

  get apiVersion(): string {
    return this.get("apiVersion").asString();
  }

  get kind(): string {
    return this.get("kind").asString();
  }

  get namespace(): string {
    return this.get("namespace").asString();
  }

  get name(): string {
    return this.get("name").asString();
  }

  get ok(): bool {
    return this.get("ok").asBool();
  }

  /** Why it failed, such as Forbidden, Invalid or DisruptionBudget; "" if `ok`. */
  get reason(): string {
    return this.get("reason").asString();
  }

  get message(): string {
    return this.get("message").asString();
  }
}
