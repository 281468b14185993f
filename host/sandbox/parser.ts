// wasmparser without its disassembler. It declares its enums `const`, so they are typed again here as the plain
// objects that they are at run time.
import parser from "wasmparser/dist/cjs/WasmParser.js";
import type * as Wasm from "wasmparser/dist/cjs/WasmParser.js";

export type { Wasm };

type Enum<Names> = Record<keyof Names, number> & Record<number, string | undefined>;

export const { BinaryReader, BinaryReaderState, ExternalKind, OperatorCode, SectionCode, TypeKind } =
  parser as unknown as {
    BinaryReader: typeof Wasm.BinaryReader;
    BinaryReaderState: Enum<typeof Wasm.BinaryReaderState>;
    ExternalKind: Enum<typeof Wasm.ExternalKind>;
    OperatorCode: Enum<typeof Wasm.OperatorCode>;
    SectionCode: Enum<typeof Wasm.SectionCode>;
    TypeKind: Enum<typeof Wasm.TypeKind>;
  };
