// What a module must pass before V8 sees it: compiling and instantiating use memory that no cap covers.
import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { InputError, messageOf } from "../base/errors.js";
import { printable } from "../base/log.js";
import { formatBytes, LIMITS } from "./limits.js";
import {
  BoundedReader,
  BinaryReaderState as State,
  ExternalKind,
  OperatorCode,
  SectionCode,
  TypeKind,
  type Wasm,
} from "./parser.js";
import { sectionsOf } from "./sections.js";

export const HOST_FUNCTIONS = new Map([
  ["host.input", "(i32) -> ()"],
  ["host.read", "(i32, i32) -> (i32)"],
  ["host.output", "(i32, i32) -> ()"],
  ["host.log", "(i32, i32, i32) -> ()"],
  ["env.abort", "(i32, i32, i32, i32) -> ()"],
]);
const ENTRY_SIGNATURE = /^\(i32\) -> /;
const COLLECTED_TYPES = "the module defines garbage-collected types, which would escape the memory limit";

const IMPORT_HINTS: [RegExp, string][] = [
  [/^env\.seed$/, "a plugin has no Math.random: ask the host for random bytes"],
  [/^(env\.)?Date\./, "a plugin has no clock: use the request's `now`"],
  [/^env\.(trace$|console\.)/, "log through host.log"],
  [/^wasi/, "there is no WASI: `reconcilium pack` converts a reactor that has a memory of its own"],
];

const OPENS_BLOCK = new Set([
  OperatorCode.block,
  OperatorCode.loop,
  OperatorCode.if,
  OperatorCode.try,
  OperatorCode.try_table,
]);
const CLOSES_BLOCK = new Set([OperatorCode.end, OperatorCode.delegate]);
const BRANCHES = new Set([OperatorCode.br, OperatorCode.br_if, OperatorCode.br_table]);
const BULK = new Set([OperatorCode.memory_fill, OperatorCode.memory_copy, OperatorCode.memory_init]);

export interface ModuleFacts {
  /** The pages that its `env.memory` import asks for. */
  memory: { initial: number; maximum?: number };
  /** The offset just after each `memory.grow`. */
  growSites: number[];
}

const isSkipped = (section: number): boolean => section === SectionCode.Custom || section === SectionCode.Data;

function textOf(bytes: Uint8Array): string {
  return printable(Buffer.from(bytes.subarray(0, 200)).toString());
}

function atMost(count: number, limit: number, what: string): void {
  if (count > limit) throw new InputError(`the module has too many ${what}: the limit is ${limit}`);
}

function signatureOf({ params = [], returns = [] }: Wasm.ITypeEntry): string {
  const list = (types: Wasm.Type[]): string => types.map((type) => TypeKind[type.kind] ?? "ref").join(", ");
  return `(${list(params)}) -> (${list(returns)})`;
}

class Checker {
  private readonly facts: ModuleFacts = { memory: { initial: 0 }, growSites: [] };
  private readonly reader = new BoundedReader();
  private readonly types: Wasm.ITypeEntry[] = [];
  /** The type of each function, imported ones first. */
  private readonly functions: (Wasm.ITypeEntry | undefined)[] = [];
  private readonly imports = new Set<string>();
  private readonly counts = { exports: 0, globals: 0, tables: 0, elements: 0, complexity: 0 };
  private nextBody = 0;
  private hasEntry = false;

  run(bytes: Uint8Array): ModuleFacts {
    const { reader } = this;
    reader.setData(new Uint8Array(bytes).buffer, 0, bytes.length);
    while (this.next() !== State.END_WASM) this.visit();
    if (!this.hasEntry) throw new InputError("the module does not export the function reconcile(length)");
    return this.facts;
  }

  private next(): number {
    const { reader } = this;
    let cause = "it ends too early";
    try {
      if (reader.read() && reader.state !== State.ERROR && reader.position <= reader.length) return reader.state;
      cause = reader.error?.message ?? cause;
    } catch (error) {
      cause = messageOf(error);
    }
    throw new InputError(`the WebAssembly module is damaged near byte ${reader.position}: ${cause}`);
  }

  private visit(): void {
    const { state, result } = this.reader;
    switch (state) {
      case State.BEGIN_SECTION:
        return this.section(result as Wasm.ISectionInformation);
      case State.TYPE_SECTION_ENTRY:
        return this.type(result as Wasm.ITypeEntry);
      case State.BEGIN_REC_GROUP:
        throw new InputError(COLLECTED_TYPES);
      case State.IMPORT_SECTION_ENTRY:
        return this.import(result as Wasm.IImportEntry);
      case State.FUNCTION_SECTION_ENTRY: {
        const count = this.functions.push(this.types[(result as Wasm.IFunctionEntry).typeIndex]);
        return atMost(count, LIMITS.functions, "functions");
      }
      case State.TABLE_SECTION_ENTRY:
        return this.table(result as Wasm.ITableType);
      case State.MEMORY_SECTION_ENTRY:
        throw new InputError("the module defines its own memory: it must import env.memory, which the host caps");
      case State.TAG_SECTION_ENTRY:
        throw new InputError("the module defines exception tags, whose values would escape the memory limit");
      case State.BEGIN_GLOBAL_SECTION_ENTRY:
        return atMost(++this.counts.globals, LIMITS.globals, "globals");
      case State.BEGIN_ELEMENT_SECTION_ENTRY:
      case State.BEGIN_INIT_EXPRESSION_BODY:
        // Each element of a segment is read as an expression, and so is each global's value.
        return atMost(++this.counts.elements - this.counts.globals, 2 * LIMITS.tableEntries, "table elements");
      case State.EXPORT_SECTION_ENTRY:
        return this.export(result as Wasm.IExportEntry);
      case State.BEGIN_FUNCTION_BODY:
        return this.body(result as Wasm.IFunctionInformation);
    }
  }

  private section({ id }: Wasm.ISectionInformation): void {
    if (isSkipped(id)) this.reader.skipSection();
  }

  private type(type: Wasm.ITypeEntry): void {
    if (type.form !== TypeKind.func) throw new InputError(COLLECTED_TYPES);
    atMost(type.params!.length + type.returns!.length, LIMITS.signatureValues, "values in one function type");
    atMost(this.types.push(type), LIMITS.functions, "types");
  }

  private import(entry: Wasm.IImportEntry): void {
    const name = `${textOf(entry.module)}.${textOf(entry.field)}`;
    if (this.imports.has(name)) throw new InputError(`the module imports ${name} twice`);
    this.imports.add(name);
    if (name === "env.memory" && entry.kind === ExternalKind.Memory) {
      const { limits, shared } = entry.type as Wasm.IMemoryType;
      if (shared) throw new InputError("the module imports env.memory as shared: a plugin has no threads");
      this.facts.memory = limits;
      return;
    }
    const wanted = HOST_FUNCTIONS.get(name);
    if (!wanted) {
      const offered = `ABI 1 offers the memory env.memory and the functions ${[...HOST_FUNCTIONS.keys()].join(", ")}`;
      const hint = IMPORT_HINTS.find(([pattern]) => pattern.test(name))?.[1] ?? offered;
      throw new InputError(`the module imports ${name}, which is not allowed (${hint})`);
    }
    const type = entry.kind === ExternalKind.Function ? this.types[entry.funcTypeIndex!] : undefined;
    if (!type || signatureOf(type) !== wanted) throw new InputError(`the module must import ${name} as ${wanted}`);
    this.nextBody = this.functions.push(type);
  }

  private table({ limits: { initial, maximum } }: Wasm.ITableType): void {
    atMost(++this.counts.tables, 1, "tables");
    if (maximum === undefined) {
      throw new InputError(`the module's table has no maximum: declare one of at most ${LIMITS.tableEntries}`);
    }
    atMost(Math.max(initial >>> 0, maximum >>> 0), LIMITS.tableEntries, "table entries");
  }

  private export(entry: Wasm.IExportEntry): void {
    atMost(++this.counts.exports, LIMITS.exports, "exports");
    const name = textOf(entry.field);
    // The loader builds objects out of export names, and reads `.`, `#` and `:` in them as paths.
    if (!/^[A-Za-z_$][\w$]{0,127}$/.test(name) || name in Object.prototype) {
      throw new InputError(`the module exports "${name}", which is not allowed: an export needs a plain name`);
    }
    if (name !== "reconcile") return;
    const type = entry.kind === ExternalKind.Function ? this.functions[entry.index] : undefined;
    if (!type || !ENTRY_SIGNATURE.test(signatureOf(type))) {
      throw new InputError("the module must export reconcile as a function of one i32");
    }
    this.hasEntry = true;
  }

  private body(body: Wasm.IFunctionInformation): void {
    const { reader } = this;
    const index = this.nextBody++;
    const start = reader.position;
    const parameters = this.functions[index]?.params?.length ?? 0;
    const locals = body.locals.reduce((sum, { count }) => sum + (count >>> 0), parameters);
    atMost(locals, LIMITS.functionLocals, `locals in function ${index}`);
    let [depth, deepest, joins, bulk] = [0, 0, 1, 0];
    while (this.next() === State.CODE_OPERATOR) {
      const { code, brTable } = reader.result as Wasm.IOperatorInformation;
      if (OPENS_BLOCK.has(code)) {
        deepest = Math.max(deepest, ++depth);
        joins++;
      } else if (CLOSES_BLOCK.has(code)) depth--;
      else if (BRANCHES.has(code)) joins += brTable ? new Set(brTable).size : 1;
      else if (BULK.has(code)) bulk++;
      else if (code === OperatorCode.memory_grow) this.facts.growSites.push(reader.position);
    }
    atMost(reader.position - start, LIMITS.functionBytes, `bytes in function ${index}`);
    atMost(deepest, LIMITS.nesting, `nested blocks in function ${index}`);
    atMost(bulk, LIMITS.functionBulkOperations, `bulk memory operations in function ${index}`);
    atMost(locals * joins, LIMITS.functionComplexity, `locals times branches in function ${index}`);
    atMost((this.counts.complexity += locals * joins), LIMITS.moduleComplexity, "locals times branches");
  }
}

// Reading an interpreter's code takes a tenth of a second, and many plugins hold the same one.
const passed = new LRUCache<string, ModuleFacts>({ max: 16 });

/** Covers all that the checker reads, and where it lies. */
function digestOfCode(bytes: Uint8Array): string {
  const hash = createHash("sha256");
  for (const { id, start, end } of sectionsOf(bytes)) {
    if (!isSkipped(id)) hash.update(`${start} `).update(bytes.subarray(start, end));
  }
  return hash.digest("base64");
}

/** Throws an InputError that says why the module is refused. */
export function checkModule(bytes: Uint8Array): ModuleFacts {
  if (bytes.length > LIMITS.moduleBytes) {
    throw new InputError(`the module is ${formatBytes(bytes.length)}: the limit is ${formatBytes(LIMITS.moduleBytes)}`);
  }
  const sections = sectionsOf(bytes);
  for (let count = 1; !sections.next().done; count++) atMost(count, LIMITS.sections, "sections");
  const key = digestOfCode(bytes);
  if (!passed.has(key)) passed.set(key, new Checker().run(bytes));
  return passed.get(key)!;
}
