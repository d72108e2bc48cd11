/** Compresses the short texts that every transfer stores. Its state, its events and its timeline shrink to a third. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** The first byte of a packed value. UTF-8 never has it, so text that was stored unpacked is told apart. */
const PACKED = Buffer.of(0xfe);

/** Small buffers make a call on a short text much cheaper. */
const WINDOW_BITS = 13;
const MEMORY_LEVEL = 4;
const CHUNK_BYTES = 1536;

export const pack = (text: string, dictionary: Buffer): Buffer =>
  Buffer.concat([
    PACKED,
    deflateRawSync(text, { dictionary, windowBits: WINDOW_BITS, memLevel: MEMORY_LEVEL, chunkSize: CHUNK_BYTES }),
  ]);

export const unpack = (bytes: Buffer, dictionary: Buffer | undefined): string =>
  (bytes[0] === PACKED[0]
    ? inflateRawSync(bytes.subarray(1), { dictionary, windowBits: WINDOW_BITS, chunkSize: CHUNK_BYTES })
    : bytes
  ).toString();

/** Bytes as PostgreSQL reads them, both as a parameter and inside JSON. */
export const bytea = (bytes: Buffer): string => `\\x${bytes.toString('hex')}`;
