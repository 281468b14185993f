// A WebAssembly module whose parts refer to each other and not to indices, so that two modules can be joined.
// Binaryen could do this too, but takes two seconds to read and write QuickJS, on every save.
import { InputError, messageOf } from "../../base/errors.js";
import {
  BinaryReaderState as State,
  BoundedReader,
  ExternalKind,
  OperatorCode,
  TypeKind,
} from "../../sandbox/parser.js";
import type { Wasm } from "../../sandbox/parser.js";
import { varint } from "../../sandbox/sections.js";

export interface Signature {
  params: number[];
  results: number[];
}

/** Bytes as they are, or the place for an index. */
export type Piece = ArrayLike<number> | Func | Global;

/** It has either `imported`, as "module.field", or `code`. */
export interface Func extends Signature {
  imported?: string;
  code?: Piece[];
}

export interface Global {
  mutable: boolean;
  /** A bigint for an i64. */
  value: number | bigint;
}

export interface Module {
  /** Code names these by index, so they keep their order. */
  types: Signature[];
  imports: Func[];
  exports: Map<string, Func>;
  start?: Func;
  globals: Global[];
  tableSize?: number;
  elements: { offset: number; functions: Func[] }[];
  pages: number;
  data: { offset: number; bytes: Uint8Array }[];
  /** The features that it uses, and that a snapshot cannot hold. */
  unsupported: Set<string>;
}

export const I32 = 0x7f;
export const CALL = 0x10;

const UNSUPPORTED = new Set(
  "table_set table_grow table_fill table_copy table_init elem_drop memory_init data_drop ref_func"
    .split(" ")
    .map((name) => OperatorCode[name as keyof typeof OperatorCode]),
);

const byteOf = ({ kind }: Wasm.Type): number => kind & 0x7f;

/** Each `memory.size` and `memory.grow` becomes a call of an import with that name, unless `ownsPages`. */
export function readModule(bytes: Uint8Array, { ownsPages = false } = {}): Module {
  try {
    new WebAssembly.Module(bytes as BufferSource);
  } catch (error) {
    throw new InputError(`the WebAssembly module is not valid: ${messageOf(error).replace(/^WebAssembly\S+ /, "")}`);
  }
  const size: Func = { imported: "memory.size", params: [], results: [I32] };
  const grow: Func = { imported: "memory.grow", params: [I32], results: [I32] };
  const module: Module = {
    types: [],
    imports: ownsPages ? [] : [size, grow],
    exports: new Map(),
    globals: [],
    elements: [],
    pages: 0,
    data: [],
    unsupported: new Set(),
  };
  const { types, globals, unsupported } = module;
  const functions: Func[] = [];
  const reader = new BoundedReader();
  reader.setData(new Uint8Array(bytes).buffer, 0, bytes.length);
  const current = <T>(): T => reader.result as T;
  let nextBody = 0;
  let offset = 0;

  function readMemory({ limits, shared }: Wasm.IMemoryType): void {
    if (shared) unsupported.add("shared memory");
    module.pages = limits.initial;
  }

  function readImport(entry: Wasm.IImportEntry): void {
    const imported = `${Buffer.from(entry.module)}.${Buffer.from(entry.field)}`;
    if (entry.kind === ExternalKind.Memory) return readMemory(entry.type as Wasm.IMemoryType);
    if (entry.kind !== ExternalKind.Function) return void unsupported.add(`the import ${imported}`);
    nextBody = functions.push({ ...types[entry.funcTypeIndex!]!, imported });
    module.imports.push(functions.at(-1)!);
  }

  /** Each global's value, and each element of a table, is read as an expression. */
  function readConstant({ code, literal, funcIndex }: Wasm.IOperatorInformation): void {
    const segment = module.elements.at(-1);
    if (code === OperatorCode.end) return;
    if (segment && funcIndex !== undefined) segment.functions.push(functions[funcIndex]!);
    else if (code === OperatorCode.i32_const) globals.at(-1)!.value = literal as number;
    else if (code === OperatorCode.i64_const)
      globals.at(-1)!.value = Buffer.from((literal as Wasm.Int64).data).readBigInt64LE();
    else unsupported.add(`a global or table entry made by ${OperatorCode[code]!.replace("_", ".")}`);
  }

  function readCode({ locals }: Wasm.IFunctionInformation): Piece[] {
    const pieces: Piece[] = [
      varint(locals.length),
      locals.flatMap(({ count, type }) => [...varint(count), byteOf(type)]),
    ];
    let copied = reader.position;
    for (let at = copied; reader.read() && reader.state === State.CODE_OPERATOR; at = reader.position) {
      const { code, funcIndex, globalIndex } = current<Wasm.IOperatorInformation>();
      if (UNSUPPORTED.has(code)) unsupported.add(OperatorCode[code]!.replace("_", "."));
      const resized = code === OperatorCode.memory_size ? size : code === OperatorCode.memory_grow ? grow : undefined;
      const target =
        funcIndex !== undefined ? functions[funcIndex] : globalIndex !== undefined ? globals[globalIndex] : undefined;
      if (target) pieces.push(bytes.subarray(copied, at + 1), target);
      else if (resized && !ownsPages) pieces.push(bytes.subarray(copied, at), [CALL], resized);
      else continue;
      copied = reader.position;
    }
    pieces.push(bytes.subarray(copied, reader.position));
    return pieces;
  }

  while (reader.read() && reader.state !== State.END_WASM) {
    switch (reader.state) {
      case State.ERROR:
        throw new InputError(`the WebAssembly module cannot be read: ${reader.error.message}`);
      case State.TYPE_SECTION_ENTRY: {
        const { form, params = [], returns = [] } = current<Wasm.ITypeEntry>();
        if (form !== TypeKind.func) unsupported.add("garbage-collected types");
        types.push({ params: params.map(byteOf), results: returns.map(byteOf) });
        break;
      }
      case State.IMPORT_SECTION_ENTRY:
        readImport(current());
        break;
      case State.FUNCTION_SECTION_ENTRY:
        functions.push({ ...types[current<Wasm.IFunctionEntry>().typeIndex]! });
        break;
      case State.TABLE_SECTION_ENTRY:
        if (module.tableSize !== undefined) unsupported.add("a second table");
        module.tableSize = current<Wasm.ITableType>().limits.initial;
        break;
      case State.MEMORY_SECTION_ENTRY:
        readMemory(current());
        break;
      case State.TAG_SECTION_ENTRY:
        unsupported.add("exception tags");
        break;
      case State.BEGIN_GLOBAL_SECTION_ENTRY:
        globals.push({ mutable: current<Wasm.IGlobalVariable>().type.mutability === 1, value: 0 });
        break;
      case State.EXPORT_SECTION_ENTRY: {
        const { kind, field, index } = current<Wasm.IExportEntry>();
        if (kind === ExternalKind.Function) module.exports.set(Buffer.from(field).toString(), functions[index]!);
        break;
      }
      case State.START_SECTION_ENTRY:
        module.start = functions[current<Wasm.IStartEntry>().index];
        break;
      case State.OFFSET_EXPRESSION_OPERATOR:
        offset = (current<Wasm.IOperatorInformation>().literal as number | undefined) ?? offset;
        break;
      case State.INIT_EXPRESSION_OPERATOR:
        readConstant(current());
        break;
      case State.BEGIN_ELEMENT_SECTION_ENTRY:
      case State.BEGIN_DATA_SECTION_ENTRY:
        if (current<{ mode: number }>().mode !== 0) unsupported.add("passive segments");
        break;
      case State.ELEMENT_SECTION_ENTRY_BODY:
        module.elements.push({ offset, functions: [] });
        break;
      case State.DATA_SECTION_ENTRY_BODY:
        module.data.push({ offset, bytes: current<Wasm.IDataSegmentBody>().data });
        break;
      case State.BEGIN_FUNCTION_BODY:
        functions[nextBody++]!.code = readCode(current());
    }
  }
  return module;
}
