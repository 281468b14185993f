import { Json } from "./json/value";
import { View } from "./json/view";
import { request } from "./request";
import { Resource } from "./resource";

/** The write that an admission hook is asked about, and the hook's answer. It is allowed unless you `deny` it. */
export class Admission {
  private denials: string[] = [];
  private warnings: string[] = [];

  /** CREATE, UPDATE or DELETE. */
  get operation(): string {
    return request().get("operation").asString();
  }

  /** The object as it is stored; null on CREATE. */
  get oldObject(): Resource | null {
    const old = request().get("oldObject");
    return old.isObject ? new Resource(old) : null;
  }

  get user(): UserInfo {
    return new UserInfo(request().get("userInfo"));
  }

  get dryRun(): bool {
    return request().get("dryRun").asBool();
  }

  /** Refuses the write. Call it for each thing that is wrong: the user sees them all. */
  deny(message: string): void {
    this.denials.push(message.length > 0 ? message : "denied");
  }

  /** kubectl prints it, whether or not the write is allowed. */
  warn(message: string): void {
    this.warnings.push(message);
  }

  /** The answer as the host will get it, less the object. */
  toJson(): Json {
    const answer = Json.object();
    if (this.denials.length > 0) answer.set("deny", this.denials.join("; "));
    if (this.warnings.length > 0) answer.set("warnings", this.warnings);
    return answer;
  }
}

/** Who is making a write. */
export class UserInfo extends View {
  get username(): string {
    return this.get("username").asString();
  }

  get uid(): string {
    return this.get("uid").asString();
  }

  get groups(): string[] {
    return this.get("groups").asStrings();
  }

  extra(key: string): string[] {
    return this.get("extra").get(key).asStrings();
  }
}
