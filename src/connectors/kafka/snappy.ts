// Java's producers and brokers wrap Snappy blocks in the frame of the library snappy-java, which the client cannot read.
import { compressionsAlgorithms } from '@platformatic/kafka';

const MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
/** The magic, and two version numbers. Each block then has its length before it. */
const HEADER_BYTES = 16;

const { snappy } = compressionsAlgorithms;
const decompressBlock = snappy.decompressSync.bind(snappy);

function decompressSync(data: Buffer): Buffer {
  if (!data.subarray(0, MAGIC.length).equals(MAGIC)) return decompressBlock(data);
  const blocks: Buffer[] = [];
  for (let at = HEADER_BYTES; at < data.length;) {
    const end = at + 4 + data.readUInt32BE(at);
    blocks.push(decompressBlock(data.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}

Object.assign(snappy, { decompressSync });
