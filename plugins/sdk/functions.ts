// Calls the functions that the host lends. They subscribe to nothing.
import { ask } from "./host";
import { Json } from "./json/value";
import { Result } from "./result";

export function callHost(name: string, args: Json): Result<Json> {
  const reply = ask(Json.object().set("function", args.set("name", name)));
  return new Result(reply.get("value"), reply.get("error").asString());
}
