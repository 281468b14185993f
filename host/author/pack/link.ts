// Joins a module with a library of ours, and writes the result.
import { InputError } from "../../base/errors.js";
import { readInput } from "../../base/files.js";
import { fileURLToPath } from "node:url";
import { varint } from "../../sandbox/sections.js";
import { I32, readModule, type Func, type Global, type Module, type Piece, type Signature } from "./module.js";

const [I64, FUNCTION_TYPE, FUNCREF, I32_CONST, I64_CONST, END] = [0x7e, 0x60, 0x70, 0x41, 0x42, 0x0b];
const [FUNCTION, MEMORY, GLOBAL] = [0, 2, 3];

const typeOf = ({ params, results }: Signature): number[] => [
  FUNCTION_TYPE,
  ...varint(params.length),
  ...params,
  ...varint(results.length),
  ...results,
];

/**
 * The library's export "a.b" replaces the module's import a.b, and its import module.c is the module's export c. Its
 * other exports become the only ones. It has no table, and names no type in its code.
 */
export async function link(module: Module, file: URL): Promise<Module> {
  const library = readModule(await readInput(fileURLToPath(file)), { ownsPages: true });
  const resolve = (wanted: Func, given: Func | undefined): boolean => {
    if (!given) return false;
    if (String(typeOf(given)) !== String(typeOf(wanted))) {
      throw new InputError(
        `the module's ${wanted.imported!.replace(/^module\./, "")} has the wrong parameters or result`,
      );
    }
    wanted.code = [[0], ...wanted.params.map((_type, index) => [0x20, index]), [0x10], given, [END]];
    return true;
  };
  const imports = [
    ...module.imports.filter((wanted) => !resolve(wanted, library.exports.get(wanted.imported!))),
    ...library.imports.filter(
      (wanted) => !resolve(wanted, module.exports.get(wanted.imported!.replace(/^module\./, ""))),
    ),
  ];
  return {
    ...module,
    imports,
    exports: new Map([...library.exports].filter(([name]) => !name.includes("."))),
    globals: [...module.globals, ...library.globals],
    data: [...module.data, ...library.data],
  };
}

function signed(value: bigint): number[] {
  const [low, rest] = [Number(value & 0x7fn), value >> 7n];
  return rest === (low & 0x40 ? -1n : 0n) ? [low] : [low | 0x80, ...signed(rest)];
}

function join(parts: ArrayLike<number>[]): Uint8Array {
  const bytes = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((at, part) => (bytes.set(part, at), at + part.length), 0);
  return bytes;
}

const sized = (bytes: ArrayLike<number>): Uint8Array => join([varint(bytes.length), bytes]);
const vector = (items: ArrayLike<number>[]): Uint8Array => join([varint(items.length), ...items]);
const section = (id: number, items: ArrayLike<number>[]): Uint8Array => join([[id], sized(vector(items))]);
const named = (name: string): Uint8Array => sized(Buffer.from(name));
const constant = (value: number | bigint): number[] => [
  typeof value === "bigint" ? I64_CONST : I32_CONST,
  ...signed(BigInt(value)),
  END,
];

/** Leaves out the functions that nothing can call. `exported` globals are exported by their position in that list. */
export function writeModule(module: Module, exported: Global[] = []): Uint8Array {
  const reached = new Set([...module.exports.values(), ...module.elements.flatMap(({ functions }) => functions)]);
  // Iterating a Set also visits what is added on the way.
  for (const { code = [] } of reached) for (const piece of code) if ("params" in piece) reached.add(piece);
  const defined = [...reached].filter(({ code }) => code);
  // The sandbox takes each import once, and two parts may both ask for one.
  const keyOf = (it: Func): string => `${it.imported} ${typeOf(it)}`;
  const imports = new Map([...reached].filter(({ code }) => !code).map((it) => [keyOf(it), it]));
  const functions = [...imports.values(), ...defined];
  const indices = new Map<Piece, number>(
    [...functions.entries(), ...module.globals.entries()].map(([index, it]) => [it, index]),
  );
  const indexOf = (it: Func | Global): number[] =>
    varint(indices.get(it) ?? indices.get(imports.get(keyOf(it as Func))!)!);

  const types = module.types.map(typeOf);
  const typeKeys = types.map(String);
  const typeIndexOf = (it: Func): number[] => {
    const key = String(typeOf(it));
    if (!typeKeys.includes(key)) types[typeKeys.push(key) - 1] = typeOf(it);
    return varint(typeKeys.indexOf(key));
  };
  const importEntries = [...imports.values()].map((it) => {
    const [, from, field] = /^([^.]*)\.(.*)$/s.exec(it.imported!)!;
    return join([named(from!), named(field!), [FUNCTION], typeIndexOf(it)]);
  });
  const functionEntries = defined.map(typeIndexOf);
  const { tableSize } = module;
  return join([
    Buffer.from("\0asm\x01\0\0\0"),
    section(1, types),
    section(2, [join([named("env"), named("memory"), [MEMORY, 0], varint(module.pages)]), ...importEntries]),
    section(3, functionEntries),
    section(4, tableSize === undefined ? [] : [[FUNCREF, 1, ...varint(tableSize), ...varint(tableSize)]]),
    section(
      6,
      module.globals.map(({ mutable, value }) => [
        typeof value === "bigint" ? I64 : I32,
        Number(mutable),
        ...constant(value),
      ]),
    ),
    section(7, [
      ...[...module.exports].map(([name, it]) => join([named(name), [FUNCTION], indexOf(it)])),
      ...exported.map((it, position) => join([named(String(position)), [GLOBAL], indexOf(it)])),
    ]),
    section(
      9,
      module.elements.map(({ offset, functions }) => join([[0], constant(offset), vector(functions.map(indexOf))])),
    ),
    section(
      10,
      defined.map(({ code }) => sized(join(code!.map((piece) => ("length" in piece ? piece : indexOf(piece)))))),
    ),
    section(
      11,
      module.data.map(({ offset, bytes }) => join([[0], constant(offset), sized(bytes)])),
    ),
  ]);
}
