import type { TypeObject } from "koffi";
import { DECLARATIONS } from "./declarations.js";
import { koffi } from "./koffi.js";

export type Pointer = bigint;
export type StructName = keyof typeof DECLARATIONS;

type Declared<N extends StructName> = (typeof DECLARATIONS)[N];

type Value<T> = T extends StructName
  ? Struct<T>
  : T extends "void *"
    ? Pointer
    : T extends "uint64_t"
      ? number | bigint
      : T extends `char[${string}`
        ? string
        : T extends `uint64_t[${string}`
          ? BigUint64Array
          : T extends `${string}]`
            ? Uint8Array
            : number;

export type Struct<N extends StructName> = { -readonly [M in keyof Declared<N>]: Value<Declared<N>[M]> };

export type Fields<T> = T extends ArrayBufferView ? T : T extends object ? { [M in keyof T]?: Fields<T[M]> } : T;

const types = new Map<StructName, TypeObject>();

/**
 * The types have no names in koffi, whose names are shared by everything in the process.
 * @internal The published declarations must compile without koffi.
 */
export function structType(name: StructName): TypeObject {
  let type = types.get(name);
  if (!type) {
    const members = Object.entries(DECLARATIONS[name]).map(([member, of]) => [
      member,
      of in DECLARATIONS ? structType(of as StructName) : of,
    ]);
    type = koffi().struct(Object.fromEntries(members));
    types.set(name, type);
  }
  return type;
}

export const sizeOf = (name: StructName): number => structType(name).size;

export function offsetOf<N extends StructName>(name: N, member: keyof Declared<N> & string): number {
  return koffi().offsetof(structType(name), member);
}

export function read<N extends StructName>(name: N, from: Pointer | Buffer, offset = 0): Struct<N> {
  return koffi().decode(from, offset, structType(name));
}

/** A structure whose other members are zero. */
export function build<N extends StructName>(name: N, fields: Fields<Struct<N>>): Buffer {
  const bytes = blank(name);
  koffi().encode(bytes, structType(name), fields);
  return bytes;
}

/** Room for a library to fill. It is twice the size, since later versions of rdma-core append members. */
export function blank(name: StructName): Buffer {
  return Buffer.alloc(2 * sizeOf(name));
}
